package reports

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"time"

	"earshot/internal/duck"
	"earshot/reports/format"
	"earshot/reports/query"
)

// This file is for reports in other packages, and for those whose step is in Go.

// parseMoment makes the range of a report on a moment: its Lookback up to and including --at.
func (j *Job) parseMoment() (err error) {
	if j.report.Lookback == 0 {
		return nil
	}
	at := j.Now
	if j.At != "" {
		if at, err = ParseTime(j.At, j.Now); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	j.End = at.Truncate(time.Millisecond).Add(time.Millisecond)
	j.Start = j.End.Add(-j.report.Lookback)
	return nil
}

// Chooses reports whether --where names a dimension.
func (j *Job) Chooses(name string) bool { return slices.Contains(j.mentioned(), name) }

// Match sets the events that a value of a dimension stands for in --where.
func (j *Job) Match(name string, match func(own query.Filter, value string) query.Filter) {
	j.derived[name] = &derivation{match: match}
}

// ChosenOn returns the part of --where that is about one dimension.
func (j *Job) ChosenOn(name string) query.Filter {
	only := *j
	only.conditions = slices.DeleteFunc(slices.Clone(j.conditions), func(c condition) bool { return c.name != name })
	return only.Chosen()
}

// Marked returns a subquery with all of q's rows and the column chosen, which says whether a row passes --where.
func (j *Job) Marked(ctx context.Context, q query.Query) (string, error) { return j.marked(ctx, q) }

// Visit is duck.Session's Visit.
func (j *Job) Visit(ctx context.Context, relation string, texts, numbers []string, visit func(*duck.Row)) error {
	return j.session.Visit(ctx, relation, texts, numbers, visit)
}

// Load makes a table from rows of Go values. Its columns are written as in SQL: "path VARCHAR, size BIGINT".
func (j *Job) Load(ctx context.Context, definition string, rows [][]driver.Value) (string, error) {
	return j.load(ctx, definition, rows)
}

// PeriodAt returns the index of the period that t is in, or -1 outside the range.
func (j *Job) PeriodAt(t time.Time) int {
	if t.Before(j.Start) || !t.Before(j.End) {
		return -1
	}
	return j.periodAt(t)
}

// SeriesOf is Series for rows from Go, each of which begins with the index of its period.
func (j *Job) SeriesOf(rows [][]format.Cell, columns ...format.Column) {
	j.Result.Columns = append([]format.Column{PeriodColumn}, columns...)
	for _, row := range rows {
		j.Periods[row[0].Int()].filled = true
	}
	if j.Top > 0 {
		groups := j.groups(rows, columnsWith(j.Result.Columns, format.Measure)[0])
		if len(groups) > j.Top {
			j.Note("Only the top %d of %d groups are shown.", j.Top, len(groups))
		}
		rows = nil
		for _, g := range groups[:min(len(groups), j.Top)] {
			rows = slices.AppendSeq(rows, maps.Values(g.byPeriod))
		}
	}
	j.series(rows)
}

// OrderedSeriesOf is SeriesOf for a report that has applied --top itself, and whose groups keep the order in which they come.
func (j *Job) OrderedSeriesOf(rows [][]format.Cell, columns ...format.Column) {
	j.Top, j.ordered = 0, true
	j.SeriesOf(rows, columns...)
}

// TableOf is Table for rows from Go.
func (j *Job) TableOf(rows [][]format.Cell, columns ...format.Column) {
	j.Result.Columns, j.Result.Rows, j.Result.sparse = columns, rows, true
}

// PeriodColumn is the first column of a series.
var PeriodColumn = format.Column{Name: "period", Kind: format.Text, Role: format.Period}

// Tests are a rule's conditions in order, each with a name for the events that fail it.
type Tests struct{ sieve sieve }

// Then adds a condition.
func (t Tests) Then(removes string, passes query.Filter) Tests {
	return Tests{append(slices.Clip(t.sieve), test{removes, passes})}
}

// Filter matches the events that pass all the tests.
func (t Tests) Filter() query.Filter { return t.sieve.filter() }

// Funnel starts the funnel, if it was asked for, with the tests and then --where.
func (j *Job) Funnel(ctx context.Context, tests Tests) error {
	return j.explain(ctx, append(slices.Clip(tests.sieve), j.chosenTest()))
}

// Leave adds a step to the funnel, if it was asked for, by what is left after it.
func (j *Job) Leave(name string, left int) {
	if j.Explain {
		j.leave(name, int64(left))
	}
}

// Fill puts values in place of the {names} of an SQL template.
func Fill(template string, pairs ...string) string { return fill(template, pairs...) }
