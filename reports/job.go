package reports

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/reports/format"
	"earshot/reports/query"
)

// Job is one run of a report: the request with everything resolved, and the means to answer it.
type Job struct {
	Request
	// Now is the time of the run, in the report's zone.
	Now time.Time
	// Data describes the whole dataset.
	Data query.Dataset
	// Start and End are the range, without End. First and Last are its outermost events, or zero if it has none.
	Start, End, First, Last time.Time
	// Periods divide the range. With --every all there is one.
	Periods []Period
	// Result is what the report fills. It sets Rule itself.
	Result Result

	report     *Report
	sitting    *Sitting
	session    *query.Session
	calendar   *query.Period // nil for the whole range
	conditions []condition
	derived    map[string]*derivation
	optional   []string
	estimated  bool
	audience   bool     // its figures are the station's audience, where a missing day matters
	order      []string // the values of the last dimension, if they have an order of their own
	ordered    bool     // the groups come in the order in which they are shown

	// What the survey of the range found.
	openStart, openEnd bool
	events, failed     int64
}

// Answer runs the report for a request. Relative times count from now.
func (r *Report) Answer(ctx context.Context, backend query.Backend, request Request, now time.Time) (*Result, error) {
	j, err := r.newJob(request, now)
	if err != nil {
		return nil, err
	}
	if r.Compose != nil {
		return r.Compose(ctx, backend, j.Request, now)
	}
	sitting, err := Sit(ctx, backend, now)
	if err != nil {
		return nil, err
	}
	defer sitting.Close()
	return j.answer(ctx, sitting)
}

func (j *Job) answer(ctx context.Context, sitting *Sitting) (_ *Result, err error) {
	j.sitting, j.session = sitting, sitting.session
	j.derived = map[string]*derivation{}
	j.Allow(tagsField, "message", "response")
	if j.Data, err = j.session.Describe(ctx, j.Dataset); err != nil {
		return nil, err
	}
	for i, name := range j.mentioned() {
		flag := "where"
		if i < len(j.By) {
			flag = "by"
		}
		if err := j.checkField(flag, name); err != nil {
			return nil, err
		}
	}
	for _, step := range []func(context.Context) error{j.survey, j.run, j.noteCoverage} {
		if err := step(ctx); err != nil {
			return nil, j.session.Explain(err)
		}
		if err := cmp.Or(checkBuckets(ctx, len(j.Periods), "periods"), checkBuckets(ctx, len(j.Result.Rows), "rows")); err != nil {
			return nil, err
		}
	}
	return j.finish()
}

func (j *Job) run(ctx context.Context) error { return j.report.Run(ctx, j) }

func (j *Job) finish() (*Result, error) {
	result, zone := j.Result, j.Zone.Location()
	result.Title, result.From, result.To = j.report.Name, j.Start.In(zone), j.End.In(zone)
	if len(j.By) > 0 {
		result.Title += " by " + strings.Join(j.By, " and ")
	}
	if len(j.Where) > 0 {
		result.Rule += " Only where " + strings.Join(j.Where, ", ") + "."
	}
	result.Rule += fmt.Sprintf(" From %s until %s, in the zone %s.", j.Moment(j.Start), j.Moment(j.End), zone)
	if j.estimated {
		result.Notes = append(result.Notes, "Distinct counts are estimates, usually within 1% on a cluster. Leave out --estimate for exact figures.")
		for _, i := range columnsWith(result.Columns, format.Measure) {
			result.Columns[i].Estimate = result.Columns[i].Name != "sum"
		}
	}
	if j.Wide && (j.Given("wide") || len(columnsWith(result.Columns, format.Dimension)) > 0) {
		return &result, result.widen()
	}
	return &result, nil
}

// Note adds a sentence on what was assumed, or where the data is short.
func (j *Job) Note(format string, args ...any) {
	j.Result.Notes = append(j.Result.Notes, fmt.Sprintf(format, args...))
}

// Allow lets all the job's queries use fields that the data may never have had.
func (j *Job) Allow(fields ...string) { j.optional = append(j.optional, fields...) }

// Between starts a query for the parsed events of a time, at which a zero is no bound, that pass the filters.
func (j *Job) Between(from, to time.Time, where ...query.Filter) query.Query {
	return query.Query{Dataset: j.Dataset, From: from, To: to, Where: query.And(append([]query.Filter{j.parsed()}, where...)...)}
}

// Query starts a query for the parsed events of the range that pass --where and the filters.
func (j *Job) Query(where ...query.Filter) query.Query {
	return j.Between(j.Start, j.End, append(slices.Clip(where), j.Chosen())...)
}

// Series runs the report's SQL step and makes the result of it. The step gives the start of a period
// (from PeriodOf, or a key of periods) and then the columns, in one row at most per period and group.
// Series fills in zeros and applies --top, --change and --moving-average, by the first measure.
func (j *Job) Series(ctx context.Context, step string, columns ...format.Column) error {
	j.Result.Columns = append([]format.Column{{Name: "period", Kind: format.Text, Role: format.Period}}, columns...)
	step, err := j.top(ctx, step)
	if err != nil {
		return err
	}
	rows, err := j.read(ctx, step, j.Result.Columns, func(start time.Time) format.Cell {
		i := j.periodAt(start)
		if i >= 0 {
			j.Periods[i].filled = true
		}
		return format.IntegerCell(int64(i))
	})
	if err == nil {
		j.series(rows)
	}
	return err
}

// Table runs the report's SQL step and takes its rows as they are, in its order; --top is the step's to apply.
// A column in the role of a period takes a TIMESTAMP, and shows the label of its period.
func (j *Job) Table(ctx context.Context, step string, columns ...format.Column) (err error) {
	j.Result.Columns, j.Result.sparse = columns, true
	j.Result.Rows, err = j.read(ctx, step, columns, func(t time.Time) format.Cell {
		return format.TextCell(j.Periods[max(0, j.periodAt(t))].Label)
	})
	return err
}

// MaxRows bounds a result, which is held in memory.
const MaxRows = 5_000_000

func (j *Job) read(ctx context.Context, step string, columns []format.Column, period func(time.Time) format.Cell) ([][]format.Cell, error) {
	var result [][]format.Cell
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	err := j.Each(ctx, step, func(rows *sql.Rows) error {
		if len(result) == MaxRows {
			return usagef("the result has over %d rows; narrow it with --top, --where, --from or a longer --every", MaxRows)
		}
		err := cmp.Or(checkBuckets(ctx, len(result)+1, "rows"), rows.Scan(targets...))
		row := make([]format.Cell, len(columns))
		for i, value := range values {
			switch t, isTime := value.(time.Time); {
			case isTime && columns[i].Role == format.Period && columns[i].Kind == format.Text:
				row[i] = period(t)
			case isTime:
				row[i] = format.TimeCell(t.In(j.Zone.Location()))
			default:
				row[i] = cellOf(value, columns[i].Kind)
			}
		}
		result = append(result, row)
		return err
	})
	return result, err
}

func cellOf(value any, kind format.Kind) format.Cell {
	if f, ok := value.(float64); ok && (kind == format.Decimal || kind == format.Integer) {
		return number(kind, f)
	}
	switch cell := format.CellOf(value); {
	case cell.Kind() == format.Null || cell.Kind() == kind:
		return cell
	case kind == format.Decimal || kind == format.Integer:
		return number(kind, cell.Float())
	default:
		return cell
	}
}
