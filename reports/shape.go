package reports

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"earshot/reports/format"
)

const (
	// maxFilledRows bounds the rows of zeros that periods times groups can come to.
	maxFilledRows = 1_000_000
	maxWideGroups = 1000
)

// group is the rows that have the same dimensions.
type group struct {
	name  string
	total float64
	// sample is one of the rows, for its dimensions and labels.
	sample []format.Cell
	// byPeriod holds the rows by the index of their period.
	byPeriod map[int][]format.Cell
}

func columnsWith(columns []format.Column, role format.Role) []int {
	var found []int
	for i, column := range columns {
		if column.Role == role {
			found = append(found, i)
		}
	}
	return found
}

func joined(row []format.Cell, columns []int) string {
	var key strings.Builder
	for _, i := range columns {
		key.WriteString(row[i].String())
		key.WriteByte(0)
	}
	return key.String()
}

// topSQL keeps the largest groups of a table. Backends add fractions in different orders, which must not decide a tie.
const topSQL = `
FROM {table} SEMI JOIN (
	SELECT row({groups}) AS kept FROM {table} GROUP BY {groups} ORDER BY round(sum({measure}), 4) DESC, {groups} LIMIT {top}
) ON row({groups}) IS NOT DISTINCT FROM kept`

// top narrows a step to the groups of --top, so that the others never leave the database.
func (j *Job) top(ctx context.Context, step string) (string, error) {
	var all, groups []string
	for i, column := range j.Result.Columns {
		if all = append(all, "c"+strconv.Itoa(i)); column.Role == format.Dimension {
			groups = append(groups, all[i])
		}
	}
	if j.Top == 0 || groups == nil {
		return step, nil
	}
	table, err := j.Keep(ctx, "FROM ("+step+") AS step ("+strings.Join(all, ", ")+")")
	if err != nil {
		return "", err
	}
	var count int
	if err = j.Scan(ctx, "SELECT count(*) FROM (SELECT DISTINCT "+strings.Join(groups, ", ")+" FROM "+table+")", &count); count > j.Top {
		j.Note("Only the top %d of %d groups are shown.", j.Top, count)
	}
	return fill(topSQL, "table", table, "groups", strings.Join(groups, ", "), "top", strconv.Itoa(j.Top),
		"measure", all[columnsWith(j.Result.Columns, format.Measure)[0]]), err
}

// series turns rows that begin with the index of their period into one row per period and group,
// largest group first, with what --change and --moving-average ask for.
func (j *Job) series(rows [][]format.Cell) {
	columns := j.Result.Columns
	measure := columnsWith(columns, format.Measure)[0]
	groups := j.groups(rows, measure)
	zeros := len(groups)*len(j.Periods) <= maxFilledRows
	present := make([][]*group, len(j.Periods))
	for _, g := range groups {
		for period := range g.byPeriod {
			present[period] = append(present[period], g)
		}
	}
	if !zeros {
		j.Note("Rows of zeros are left out, since %d groups in %d periods would make too many.", len(groups), len(j.Periods))
	}
	for i, period := range j.Periods {
		if zeros {
			present[i] = groups
		}
		label := format.TextCell(period.Label)
		for _, g := range present[i] {
			row := g.byPeriod[i]
			if row == nil {
				row = zeroRow(columns, g.sample)
			}
			row = append([]format.Cell{label}, row[1:]...)
			j.Result.Rows = append(j.Result.Rows, j.withTrends(row, g, i, measure))
		}
	}
	if j.Change {
		j.Result.Columns = append(j.Result.Columns, Measure("change", columns[measure].Kind), Measure("change_percent", format.Decimal))
	}
	if j.MovingAverage > 0 {
		j.Result.Columns = append(j.Result.Columns, Measure("moving_average", format.Decimal))
	}
	j.Result.Series = len(j.Periods) > 1
}

func (j *Job) groups(rows [][]format.Cell, measure int) []*group {
	dimensions := columnsWith(j.Result.Columns, format.Dimension)
	if len(dimensions) == 0 && len(rows) == 0 {
		return []*group{{sample: make([]format.Cell, len(j.Result.Columns))}}
	}
	var groups []*group
	byName := map[string]*group{}
	for _, row := range rows {
		name := joined(row, dimensions)
		g := byName[name]
		if g == nil {
			g = &group{name: name, sample: row, byPeriod: map[int][]format.Cell{}}
			byName[name], groups = g, append(groups, g)
		}
		g.byPeriod[max(0, int(row[0].Int()))] = row
		g.total += row[measure].Float()
	}
	if j.ordered {
		return groups
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(math.Round(b.total*1e4), math.Round(a.total*1e4)), cmp.Compare(a.name, b.name))
	})
	if j.order != nil {
		last := len(dimensions) - 1
		slices.SortStableFunc(groups, func(a, b *group) int {
			rank := func(g *group) int { return slices.Index(j.order, g.sample[dimensions[last]].String()) }
			return cmp.Or(cmp.Compare(joined(a.sample, dimensions[:last]), joined(b.sample, dimensions[:last])), rank(a)-rank(b))
		})
	}
	return groups
}

func zeroRow(columns []format.Column, sample []format.Cell) []format.Cell {
	row := slices.Clone(sample)
	for i, column := range columns {
		if column.Role == format.Measure {
			row[i] = number(column.Kind, 0)
		}
	}
	return row
}

func number(kind format.Kind, value float64) format.Cell {
	if kind == format.Integer {
		return format.IntegerCell(int64(value))
	}
	return format.DecimalCell(value)
}

// withTrends appends the columns that compare a period with those before it. They are
// null where the range does not reach back far enough, as is a percent of zero.
func (j *Job) withTrends(row []format.Cell, g *group, period, measure int) []format.Cell {
	value := func(period int) float64 {
		if row := g.byPeriod[period]; row != nil {
			return row[measure].Float()
		}
		return 0
	}
	if j.Change {
		var change, percent format.Cell
		before := value(period - 1)
		if period > 0 {
			change = number(j.Result.Columns[measure].Kind, value(period)-before)
		}
		if before != 0 {
			percent = format.DecimalCell((value(period) - before) / math.Abs(before) * 100)
		}
		row = append(row, change, percent)
	}
	if n := j.MovingAverage; n > 0 {
		var mean format.Cell
		if period+1 >= n {
			sum := 0.0
			for back := range n {
				sum += value(period - back)
			}
			mean = format.DecimalCell(sum / float64(n))
		}
		row = append(row, mean)
	}
	return row
}

// widen turns the values of the last dimension into columns.
func (r *Result) widen() error {
	dimensions, measures := columnsWith(r.Columns, format.Dimension), columnsWith(r.Columns, format.Measure)
	if len(dimensions) == 0 {
		return usagef("--wide turns a dimension into columns; name one with --by")
	}
	pivot := dimensions[len(dimensions)-1]
	kept := append(columnsWith(r.Columns, format.Period), dimensions[:len(dimensions)-1]...)
	if r.sparse && len(dimensions) > 1 {
		kept = append(kept, columnsWith(r.Columns, format.Label)...)
	}
	columns, offsets, err := r.wideColumns(kept, pivot, measures)
	if err != nil {
		return err
	}
	var rows [][]format.Cell
	byKey := map[string][]format.Cell{}
	for _, row := range r.Rows {
		key := joined(row, kept)
		wide := byKey[key]
		if wide == nil {
			wide = make([]format.Cell, len(columns))
			if !r.sparse {
				wide = zeroRow(columns, wide)
			}
			for i, column := range kept {
				wide[i] = row[column]
			}
			byKey[key], rows = wide, append(rows, wide)
		}
		for i, column := range measures {
			wide[offsets[row[pivot].String()]+i] = row[column]
		}
	}
	r.Columns, r.Rows, r.Series = columns, rows, false
	return nil
}

// wideColumns returns the columns of a wide result, and where each value's measures begin.
func (r *Result) wideColumns(kept []int, pivot int, measures []int) ([]format.Column, map[string]int, error) {
	var columns []format.Column
	taken := map[string]bool{}
	add := func(column format.Column) {
		for taken[column.Name] {
			column.Name += "_"
		}
		taken[column.Name], columns = true, append(columns, column)
	}
	for _, i := range kept {
		add(r.Columns[i])
	}
	offsets := map[string]int{}
	for _, row := range r.Rows {
		value := row[pivot].String()
		if _, seen := offsets[value]; seen {
			continue
		}
		if len(offsets) == maxWideGroups {
			return nil, nil, usagef("--wide would make over %d columns of %s; add --top", maxWideGroups, r.Columns[pivot].Name)
		}
		offsets[value] = len(columns)
		for _, i := range measures {
			column := r.Columns[i]
			if len(measures) > 1 {
				column.Name = value + " " + column.Name
			} else {
				column.Name = value
			}
			add(column)
		}
	}
	return columns, offsets, nil
}
