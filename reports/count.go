package reports

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"earshot/reports/format"
	"earshot/reports/query"
)

func init() {
	options := []string{"distinct", "sum", "estimate"}
	Register(Report{
		Name: "count", Summary: "Events of any dataset over time, or a field's distinct values or sum",
		Example: `  earshot report count --every hour --by response --from today
  earshot report count --sum bytes --every month
  earshot report count --dataset comments --distinct author --where subreddit=radio`,
		Dataset: "requests", Every: "day", AnyField: true, Dimensions: requestDimensions, Options: options, Run: count,
	})
	Register(Report{
		Name: "top", Summary: "The most frequent values of any field",
		Example: `  earshot report top --by referrer --top 10
  earshot report top --by request_path --where response=404 --from -7d
  earshot report top --by clientip --sum bytes --top 20`,
		Dataset: "requests", Every: wholeRange, AnyField: true, Dimensions: requestDimensions, Options: options, Run: count,
		Check: func(request *Request) error {
			if len(request.By) == 0 {
				return errors.New("report top needs --by FIELD, as in --by referrer")
			}
			return nil
		},
	})
}

func count(ctx context.Context, j *Job) error {
	var measures, parts, rules []string
	columns := j.ByColumns()
	add := func(column format.Column, part, rule string) {
		measures = append(measures, fmt.Sprintf("coalesce(sum(n) FILTER (part = %d), 0)", len(parts)))
		parts = append(parts, fmt.Sprintf("SELECT period, %s n, %d AS part FROM %s", j.byList(), len(parts), part))
		columns, rules = append(columns, column), append(rules, rule)
	}
	if j.Distinct != "" {
		if err := j.checkField("distinct", j.Distinct); err != nil {
			return err
		}
		part, err := j.distinct(ctx, j.Query(), j.Dimension(j.Distinct).Field)
		if err != nil {
			return err
		}
		add(Measure("distinct", format.Integer), part, "the different values of "+j.Distinct)
	}
	if j.Sum != "" || j.Distinct == "" {
		q, column, rule := j.Query(), Measure("count", format.Integer), "the events"
		q.Measures = []query.Measure{query.Count("n")}
		if j.Sum != "" {
			kind, err := j.sumKind(ctx)
			if err != nil {
				return err
			}
			q.Measures, column, rule = []query.Measure{query.Sum("n", j.Sum)}, Measure("sum", kind), "the sum of "+j.Sum
		}
		part, err := j.Aggregate(ctx, q)
		if err != nil {
			return err
		}
		add(column, part, rule)
	}
	j.Result.Rule = "Counts " + strings.Join(rules, " and ") + " in dataset " + j.Dataset + "."
	step := fmt.Sprintf("SELECT period, %s %s FROM (%s) GROUP BY ALL", j.byList(), strings.Join(measures, ", "), strings.Join(parts, " UNION ALL "))
	return j.Series(ctx, step, columns...)
}

// sumKind checks the field of --sum, and says whether its sums are whole.
func (j *Job) sumKind(ctx context.Context) (format.Kind, error) {
	if err := j.checkField("sum", j.Sum); err != nil || j.Data.Fields[j.Sum] == query.Int {
		return format.Integer, err
	}
	if j.Data.Fields[j.Sum] == query.Float {
		return format.Decimal, nil
	}
	q := j.Query(query.Exists(j.Sum))
	q.Measures = []query.Measure{query.Count("present"), query.Count("numbers").If(query.Or(query.AtLeast(j.Sum, 0), query.AtMost(j.Sum, 0)))}
	var present, numbers int64
	err := j.One(ctx, q, &present, &numbers)
	switch {
	case err == nil && present > 0 && numbers == 0:
		err = usagef("--sum: %s holds no numbers; to count its values, use --distinct", j.Sum)
	case numbers < present:
		j.Note("Values of %s that are not numbers add nothing: %d of %d.", j.Sum, present-numbers, present)
	}
	return format.Decimal, err
}
