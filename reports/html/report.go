package html

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"earshot/reports/format"
)

const (
	// MaxRows is the most rows that a browser can be expected to lay out.
	MaxRows = 200_000
	// maxPoints, maxBars and maxWords keep a chart legible. The table has every row.
	maxPoints = 10_000
	maxBars   = 20
	maxWords  = 120
)

func init() {
	format.Register("html", func(w io.Writer, head format.Head) format.Writer { return &reportWriter{w, Data{Head: head}} })
}

// reportWriter makes one page of any result.
type reportWriter struct {
	out  io.Writer
	data Data
}

func (w *reportWriter) Row(cells []format.Cell) error {
	if len(w.data.Rows) == MaxRows {
		return fmt.Errorf("the result has over %d rows, too many for a web page; ask for fewer, or use --format csv", MaxRows)
	}
	w.data.Rows = append(w.data.Rows, slices.Clone(cells))
	return nil
}

func (w *reportWriter) Close() error {
	d := w.data
	title := cmp.Or(d.Title, "report")
	panel := d.Panel()
	panel.ID, panel.Width, panel.Open = strings.Fields(title)[0], 6, true
	if len(d.Rows) == 0 {
		panel.Message = &Message{Text: "There are no rows.", Advice: "Try a longer range, or fewer filters."}
	} else {
		panel.Chart, panel.Subtitle = d.suggest()
		panel.Table = d.Table(MaxRows)
	}
	section := Section{ID: "report", Title: Capital(title), Panels: []Panel{panel}}
	if len(d.Funnel) > 0 {
		section.Panels = append(section.Panels, Panel{
			ID: "funnel", Title: "What each step removed", Width: 6, Open: true, Table: d.Steps().Ranking(MaxRows, "left"),
		})
	}
	return (&Document{Title: section.Title, Sections: []Section{section}}).Write(w.out)
}

// Capital begins ASCII text with a capital letter.
func Capital(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

// additive are the measures whose groups may be stacked.
var additive = []string{"downloads", "count", "sum", "messages", "tlh", "hours_streamed", "hours_watched"}

// suggest returns the chart that suits the columns, if any does, and what it shows.
func (d Data) suggest() (*Chart, string) {
	d = d.withRoles()
	measures, groups := d.Names(format.Measure), d.Names(format.Dimension)
	if len(measures) == 0 {
		return nil, ""
	}
	measure, periods := measures[0], d.periods()
	switch {
	case slices.Contains(groups, "word") && periods <= 1:
		d.Rows = d.Rows[:min(len(d.Rows), maxWords)]
		return d.Chart(Cloud, "word", measure), "The most frequent words"
	case len(groups) == 2 && groups[0] == "episode" && d.Column("total") >= 0:
		return d.Curves(groups[1]), "Downloads since launch, for the largest episodes"
	case periods > maxPoints:
		return nil, ""
	case periods > 1:
		return d.overTime(periods, measures, groups)
	case len(groups) == 0 || len(d.Rows) < 2:
		return nil, ""
	default:
		return d.bars(measure, groups)
	}
}

// withRoles gives roles to the columns of a query, which has none: the first names the rows, and numbers are figures.
func (d Data) withRoles() Data {
	if len(d.Columns) < 2 || len(d.Names(format.Label)) < len(d.Columns) {
		return d
	}
	d.Columns = slices.Clone(d.Columns)
	d.Columns[0].Role = format.Dimension
	for i := 1; i < len(d.Columns); i++ {
		if d.Columns[i].Kind.Numeric() {
			d.Columns[i].Role = format.Measure
		}
	}
	if d.Columns[0].Kind == format.Time {
		if d.Columns[0].Role = format.Period; d.periods() < len(d.Rows) {
			d.Columns[0].Role = format.Dimension
		}
	}
	return d
}

func (d Data) periods() int {
	seen := map[format.Cell]bool{}
	for _, name := range d.Names(format.Period) {
		for _, row := range d.Rows {
			seen[d.Cell(row, name)] = true
		}
	}
	return len(seen)
}

func (d Data) overTime(periods int, measures, groups []string) (*Chart, string) {
	along, measure, kind := d.Names(format.Period)[0], measures[0], Lines
	if slices.Contains(additive, measure) {
		if kind = Columns; periods > 200 {
			kind = Areas
		}
	}
	chart := d.Chart(kind, along, measure, groups...)
	if d.Series || len(groups) > 0 {
		chart.Rename(d.Titles())
		return chart, Capital(Words(measure)) + " in each period"
	}
	// A wide result has a column for each group.
	chart.Kind = Lines
	for _, name := range measures[1:min(len(measures), MaxSeries)] {
		chart.Series = append(chart.Series, d.Chart(Lines, along, name).Series...)
	}
	return chart, ""
}

func (d Data) bars(measure string, groups []string) (*Chart, string) {
	chart, what := &Chart{Kind: Bars, Series: []Series{{Name: Words(measure)}}}, Capital(Words(measure))
	if len(d.Rows) > maxBars {
		d.Rows, what = d.Rows[:maxBars], fmt.Sprintf("%s, for the first %d rows", what, maxBars)
	}
	for _, row := range d.Rows {
		chart.Labels = append(chart.Labels, cmp.Or(d.Cell(row, "title").String(), d.groupName(row, groups)))
		chart.Series[0].Values = append(chart.Series[0].Values, d.Cell(row, measure))
	}
	chart.Ticks = chart.Labels
	return chart, what
}

// Curves draws the running totals of report episodes side by side. The unit is "day" or "hour".
func (d Data) Curves(unit string) *Chart {
	d.Rows = slices.DeleteFunc(slices.Clone(d.Rows), func(row []format.Cell) bool { return d.Cell(row, "total").Kind() == format.Null })
	shown := d.largest("downloads", []string{"episode"})
	d.Rows = slices.DeleteFunc(d.Rows, func(row []format.Cell) bool { return !shown[d.Cell(row, "episode").String()] })
	chart := d.Chart(Lines, unit, "total", "episode")
	chart.Rename(d.Titles())
	for i, age := range chart.Labels {
		chart.Labels[i] = Capital(unit) + " " + age
	}
	chart.Ticks = chart.Labels
	return chart
}
