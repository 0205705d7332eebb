package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"earshot/reports/query"
)

// condition is one --where.
type condition struct {
	name, operator, value string
	number                float64
}

func (j *Job) parseWhere() error {
	for _, text := range j.Where {
		at := strings.IndexAny(text, "=!<>")
		rest := text[max(at, 0):]
		operators := []string{"!=", "<=", ">=", "==", "=", "<", ">"}
		i := slices.IndexFunc(operators, func(operator string) bool { return strings.HasPrefix(rest, operator) })
		if at <= 0 || i < 0 {
			return fmt.Errorf("--where: expected FIELD=VALUE, found %q", text)
		}
		c := condition{name: strings.TrimSpace(text[:at]), operator: operators[i], value: rest[len(operators[i]):]}
		if c.name != text[:at] {
			c.value = strings.TrimSpace(c.value) // typed as "show = news"
		}
		if c.name == query.Timestamp {
			return fmt.Errorf("--where: choose times with --from and --to, not %q", text)
		}
		if strings.ContainsAny(c.operator, "<>") {
			var err error
			if c.number, err = strconv.ParseFloat(strings.TrimSpace(c.value), 64); err != nil || c.number-c.number != 0 {
				return fmt.Errorf("--where: expected a number after %s, found %q", c.operator, c.value)
			}
		}
		j.conditions = append(j.conditions, c)
	}
	return nil
}

// Chosen returns the filter for --where. Equalities on one field are alternatives; all else must hold.
func (j *Job) Chosen() query.Filter {
	var all []query.Filter
	alternatives := map[string]int{}
	for _, c := range j.conditions {
		d := j.Dimension(c.name)
		switch c.operator {
		case "!=":
			all = append(all, query.Not(d.match(c.value)))
		case ">=":
			all = append(all, query.AtLeast(d.Field, c.number))
		case "<=":
			all = append(all, query.AtMost(d.Field, c.number))
		case ">":
			all = append(all, query.Above(d.Field, c.number))
		case "<":
			all = append(all, query.And(query.AtMost(d.Field, c.number), query.Not(query.AtLeast(d.Field, c.number))))
		default:
			if i, seen := alternatives[c.name]; seen {
				all[i].Filters = append(all[i].Filters, d.match(c.value))
			} else {
				alternatives[c.name], all = len(all), append(all, query.Or(d.match(c.value)))
			}
		}
	}
	return query.And(all...)
}

// mentioned lists the dimensions and fields that --by and --where name.
func (j *Job) mentioned() []string {
	names := slices.Clone(j.By)
	for _, c := range j.conditions {
		names = append(names, c.name)
	}
	return names
}
