package oncluster_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"earshot/reports/query"
)

// record is an event as the plain count sees it: each field's values as text.
type record struct {
	at     time.Time
	fields map[string][]string
}

const null = "<nil>"

func (r record) numbers(field string) (numbers []float64) {
	if field == query.Timestamp {
		return []float64{float64(r.at.UnixMilli())}
	}
	for _, text := range r.fields[field] {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func (r record) matches(f query.Filter) bool {
	has := func(test func(string) bool) bool { return slices.ContainsFunc(r.fields[f.Field], test) }
	switch f.Op {
	case query.OpAnd:
		return !slices.ContainsFunc(f.Filters, func(inner query.Filter) bool { return !r.matches(inner) })
	case query.OpOr:
		return slices.ContainsFunc(f.Filters, r.matches)
	case query.OpNot:
		return !r.matches(f.Filters[0])
	case query.OpExists:
		return len(r.fields[f.Field]) > 0
	case query.OpIn:
		return has(func(text string) bool { return slices.Contains(f.Values, text) })
	case query.OpPrefix:
		return has(func(text string) bool {
			return slices.ContainsFunc(f.Values, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
		})
	case query.OpRange:
		return slices.ContainsFunc(r.numbers(f.Field), func(n float64) bool { return n >= f.Min && n <= f.Max })
	default:
		return has(func(text string) bool {
			address, _ := netip.ParseAddr(text)
			return slices.ContainsFunc(f.Networks, func(network netip.Prefix) bool { return network.Contains(address) })
		})
	}
}

// periodStart walks back along the clock for as long as it shows the same period.
func periodStart(period query.Period, at time.Time) time.Time {
	label := func(t time.Time) string {
		t = t.In(period.Zone)
		year, week := t.ISOWeek()
		_, offset := t.Zone()
		switch period.Unit {
		case query.TenMinutes:
			return fmt.Sprint(t.Hour(), t.Minute()/10, offset)
		case query.Hour:
			return fmt.Sprint(t.Hour(), offset)
		case query.Day:
			return strconv.Itoa(t.Day())
		case query.Week:
			return fmt.Sprint(year, week)
		default:
			return t.Month().String()
		}
	}
	want, start := label(at), at.Truncate(5*time.Minute)
	for _, step := range []time.Duration{period.Unit.Length() / 8 / time.Hour * time.Hour, time.Hour, 5 * time.Minute} {
		for step > 0 && label(start.Add(-step)) == want {
			start = start.Add(-step)
		}
	}
	return start
}

func (r record) keyValues(key query.Key) []string {
	if key.Period != nil {
		return []string{cell(periodStart(*key.Period, r.at))}
	}
	for _, c := range key.Cases {
		if r.matches(c.Where) {
			return []string{c.Name}
		}
	}
	if key.Else != "" {
		return []string{key.Else}
	}
	if values := r.fields[key.Field]; len(values) > 0 {
		return values
	}
	return []string{null}
}

func (r record) column(c query.Column) string {
	values, numbers := r.fields[c.Field], r.numbers(c.Field)
	switch {
	case c.Field == query.Timestamp:
		return cell(r.at)
	case len(values) == 0 || (c.Type == query.Float || c.Type == query.Int) && len(numbers) == 0:
		return null
	case c.Type == query.List:
		return fmt.Sprint(values)
	case c.Type == query.Float:
		return cell(numbers[0])
	case c.Type == query.Int:
		return cell(int64(numbers[0]))
	case c.Type == query.Time:
		at, _ := time.Parse(time.RFC3339, values[0])
		return cell(at)
	default:
		return values[0]
	}
}

func plainMeasure(m query.Measure, group []record) string {
	var numbers []float64
	count, sum, values := 0, 0.0, map[string]bool{}
	for _, r := range group {
		if r.matches(m.Where) {
			count++
			for _, n := range r.numbers(m.Field) {
				numbers, sum = append(numbers, n), sum+n
			}
			for _, value := range r.fields[m.Field] {
				values[value] = true
			}
		}
	}
	switch {
	case m.Func == query.FuncCount:
		return cell(count)
	case m.Func == query.FuncDistinct:
		return cell(len(values))
	case m.Func == query.FuncSum:
		return cell(sum)
	case len(numbers) == 0:
		return null
	}
	extreme := slices.Min(numbers)
	if m.Func == query.FuncMax {
		extreme = slices.Max(numbers)
	}
	if m.Type == query.Time {
		return cell(time.UnixMilli(int64(extreme)))
	}
	return cell(extreme)
}

// plainAnswer works a query out with loops, as sorted lines.
func plainAnswer(q query.Query, records []record) (lines []string) {
	groups := map[string][]record{}
	if len(q.Keys)+len(q.Columns) == 0 {
		groups[""] = nil
	}
	for _, r := range records {
		if r.at.Before(q.From) || !q.To.IsZero() && !r.at.Before(q.To) || !r.matches(q.Where) {
			continue
		}
		if len(q.Columns) > 0 {
			line := ""
			for _, c := range q.Columns {
				line += r.column(c) + "|"
			}
			lines = append(lines, line)
			continue
		}
		for _, name := range r.groups(q.Keys) {
			groups[name] = append(groups[name], r)
		}
	}
	for line, group := range maps.All(groups) {
		for _, m := range q.Measures {
			line += plainMeasure(m, group) + "|"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func (r record) groups(keys []query.Key) (names []string) {
	if len(keys) == 0 {
		return []string{""}
	}
	for _, value := range r.keyValues(keys[0]) {
		for _, rest := range r.groups(keys[1:]) {
			names = append(names, value+"|"+rest)
		}
	}
	return names
}

func cell(value any) string {
	if at, ok := value.(time.Time); ok {
		return at.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}
