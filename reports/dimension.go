package reports

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/internal/cli"
	"earshot/internal/config"
	"earshot/internal/duck"
	"earshot/reports/format"
	"earshot/reports/query"
)

// Dimension is something that --by can group by and --where can choose by.
type Dimension struct {
	Name, Field string
	// Absent labels the events that lack the field or have it empty. By default it is "(none)".
	Absent string
	// Optional allows data that has never had the field. Otherwise that is an error, with Hint as its advice.
	Optional bool
	Hint     string

	derived *derivation
}

// derivation labels events from a second field as well, for a dimension such as the show of an untagged request.
type derivation struct {
	field string
	// label returns the label's SQL, given that of the dimension's own field and the column of the second.
	label func(own, second string) string
	// fallback is the same for a step in Go: the label, if any, of an event that has none of its own.
	fallback func(second string) string
	// match returns the filter for a label, given the one on the dimension's own field.
	match func(own query.Filter, label string) query.Filter
	// cases, if set, tell the same as the second field in fewer groups, and override the dimension's own field.
	cases []query.Case
}

func (d Dimension) absent() string { return cmp.Or(d.Absent, "(none)") }

func (d Dimension) ownLabel(column string) string {
	return fmt.Sprintf("coalesce(nullif(%s, ''), %s)", column, duck.Literal(d.absent()))
}

func (d Dimension) fields() []string {
	if d.derived != nil {
		return []string{d.Field, d.derived.field}
	}
	return []string{d.Field}
}

// label returns the SQL for the dimension, given the column that holds each field.
func (d Dimension) label(column func(field string) string) string {
	own := d.ownLabel(column(d.Field))
	if d.derived == nil {
		return own
	}
	return d.derived.label(own, column(d.derived.field))
}

// labelOf is label for a step in Go, given each field's value.
func (d Dimension) labelOf(value func(field string) string) string {
	own := cmp.Or(value(d.Field), d.absent())
	if d.derived == nil || own != d.absent() {
		return own
	}
	return cmp.Or(d.derived.fallback(value(d.derived.field)), own)
}

func (d Dimension) match(label string) query.Filter {
	own := query.Equal(d.Field, label)
	if label == d.absent() {
		own = query.Or(own, blank(d.Field))
	}
	if d.derived == nil {
		return own
	}
	return d.derived.match(own, label)
}

func blank(field string) query.Filter {
	return query.Or(query.Not(query.Exists(field)), query.Equal(field, ""))
}

func (r *Report) dimension(name string) (Dimension, bool) {
	if i := slices.IndexFunc(r.Dimensions, func(d Dimension) bool { return d.Name == name }); i >= 0 {
		return r.Dimensions[i], true
	}
	return Dimension{Name: name, Field: name}, false
}

// DimensionNames lists the declared dimensions.
func (r *Report) DimensionNames() []string {
	names := make([]string, len(r.Dimensions))
	for i, d := range r.Dimensions {
		names[i] = d.Name
	}
	return names
}

// Dimension returns a declared dimension, else the field of that name.
func (j *Job) Dimension(name string) Dimension {
	d, _ := j.lookUp(name)
	return d
}

func (j *Job) lookUp(name string) (d Dimension, declared bool) {
	d, declared = j.report.dimension(name)
	if j.report.AnyField && (j.Dataset != j.report.Dataset || j.Data.Has(name)) {
		return Dimension{Name: name, Field: name}, false
	}
	d.derived = j.derived[name]
	return d, declared
}

// checkField refuses a name from the user that the data does not have.
func (j *Job) checkField(flag, name string) error {
	d, declared := j.lookUp(name)
	switch {
	case j.Data.Has(d.Field):
		return nil
	case d.Optional || name == tagsField:
		j.optional = append(j.optional, d.Field)
		return nil
	case declared:
		return j.Need(d.Field, d.Hint)
	default:
		known := append(j.Data.FieldNames(), j.report.DimensionNames()...)
		known = slices.DeleteFunc(known, func(other string) bool { return other == name })
		return cli.Usage(fmt.Errorf("--%s: in dataset %s, %w", flag, j.Dataset, config.Unknown("field", name, known)))
	}
}

// Need fails, with advice, if the data has never had a field.
func (j *Job) Need(field, advice string) error {
	if j.Data.Has(field) {
		return nil
	}
	return &LackError{Dataset: j.Dataset, Field: field, Advice: advice}
}

// LackError says that the data has never had a field that a report needs.
type LackError struct{ Dataset, Field, Advice string }

func (e *LackError) Error() string {
	return fmt.Sprintf("no event of dataset %s has the field %s, which this report needs; %s", e.Dataset, e.Field, e.Advice)
}

// ByColumns returns the result's columns for --by.
func (j *Job) ByColumns() []format.Column {
	columns := make([]format.Column, len(j.By))
	for i, name := range j.By {
		columns[i] = Group(name)
	}
	return columns
}

// byList returns "d0, d1, ", the SQL names of the --by dimensions, to stand before further columns.
func (j *Job) byList() string {
	var list strings.Builder
	for i := range j.By {
		fmt.Fprintf(&list, "d%d, ", i)
	}
	return list.String()
}

// Aggregate has the backend group the events of q by period, by the --by dimensions and by q's own keys.
// It returns a subquery with the columns period, d0, d1… and then q's keys and measures. Several of its
// rows may have the same labels, so the caller must add them up.
func (j *Job) Aggregate(ctx context.Context, q query.Query) (string, error) {
	selected := names(q.Output())
	var keys []query.Key
	labels := []string{Timestamp(j.Start) + " AS period"}
	if j.calendar != nil {
		keys, labels[0] = append(keys, query.Periods("period", *j.calendar)), "period"
	}
	column := func(field string) string {
		name := fmt.Sprintf("k%d", len(keys))
		keys = append(keys, query.Terms(name, field))
		return name
	}
	for i, name := range j.By {
		var label string
		if d := j.Dimension(name); d.derived != nil && d.derived.cases != nil {
			keys = append(keys, query.Cases("first_case", "", d.derived.cases...))
			label = "coalesce(nullif(first_case, ''), " + d.ownLabel(column(d.Field)) + ")"
		} else {
			label = d.label(column)
		}
		labels = append(labels, fmt.Sprintf("%s AS d%d", label, i))
	}
	q.Keys = append(keys, q.Keys...)
	relation, err := j.Relation(ctx, q)
	return "(SELECT " + strings.Join(append(labels, selected...), ", ") + " FROM " + relation + ")", err
}

// distinct returns a table with the columns period, d0, d1… and n, the number of a field's values.
func (j *Job) distinct(ctx context.Context, q query.Query, field string) (string, error) {
	count := func(selected string, q query.Query) (string, error) {
		return j.keepParts(ctx, j.partition(q.From, q.To, j.calendar), func(from, to time.Time) (string, error) {
			q.From, q.To = from, to
			groups, err := j.Aggregate(ctx, q)
			return "SELECT period, " + j.byList() + selected + " AS n FROM " + groups + " GROUP BY ALL", err
		})
	}
	if !slices.ContainsFunc(j.By, func(name string) bool { return j.derived[name] != nil }) {
		counted := q
		counted.Measures, counted.Estimate = []query.Measure{query.Distinct("n", field)}, j.Estimate
		table, err := count("CASE WHEN count(*) = 1 THEN max(n) END", counted)
		var shared bool
		if err == nil {
			err = j.Scan(ctx, "SELECT EXISTS (FROM "+table+" WHERE n IS NULL)", &shared)
		}
		if j.estimated = j.Estimate && !shared; err != nil || !shared {
			return table, err
		}
	}
	// Distinct counts cannot be added up, so groups that share a label must give their values.
	q.Keys = []query.Key{query.Terms("item", field)}
	return count("count(DISTINCT item)", q)
}
