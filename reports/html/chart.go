package html

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"earshot/reports/format"
)

// ChartKind says how a chart is drawn.
type ChartKind string

// The kinds of charts. Columns and Areas are stacked.
const (
	Columns ChartKind = "columns"
	Areas   ChartKind = "areas"
	Lines   ChartKind = "lines"
	Bars    ChartKind = "bars"
	Cloud   ChartKind = "cloud"
)

// MaxSeries is how many colours a reader can tell apart.
const MaxSeries = 8

// Chart is what charts.js draws.
type Chart struct {
	Kind ChartKind `json:"kind"`
	// Labels name the points. Ticks are what the axis says of each, if anything.
	Labels []string `json:"labels"`
	Ticks  []string `json:"ticks"`
	Series []Series `json:"series"`
}

// Series is one colour of a chart. A null value is a gap.
type Series struct {
	Name   string        `json:"name"`
	Values []format.Cell `json:"values"`
	// URL is where a click leads.
	URL string `json:"url,omitempty"`
	// Other marks the sum of the smaller groups, and Reference a dashed line that is not stacked.
	Other     bool `json:"other,omitempty"`
	Reference bool `json:"reference,omitempty"`
}

// Chart draws a measure along a column, with a series for each combination of the columns in by.
// Series keep the order of the rows, but beyond MaxSeries the smallest are summed if stacked, and else left out.
func (d Data) Chart(kind ChartKind, along, measure string, by ...string) *Chart {
	chart := &Chart{Kind: kind}
	points, series := map[string]int{}, map[string]int{}
	for _, row := range d.Rows {
		label := d.Cell(row, along).String()
		if _, seen := points[label]; !seen {
			points[label], chart.Labels = len(chart.Labels), append(chart.Labels, label)
		}
	}
	shown := d.largest(measure, by)
	other := Series{Name: "Other", Other: true}
	for _, row := range d.Rows {
		name, at, value := d.groupName(row, by), points[d.Cell(row, along).String()], d.Cell(row, measure)
		if !shown[name] {
			if other.Values == nil {
				other.Values = make([]format.Cell, len(points))
			}
			other.Values[at] = format.DecimalCell(other.Values[at].Float() + value.Float())
			continue
		}
		if _, seen := series[name]; !seen {
			series[name] = len(chart.Series)
			chart.Series = append(chart.Series, Series{Name: cmp.Or(name, Words(measure)), Values: make([]format.Cell, len(points))})
		}
		chart.Series[series[name]].Values[at] = value
	}
	if other.Values != nil && (kind == Columns || kind == Areas) {
		chart.Series = append(chart.Series, other)
	}
	chart.spellLabels()
	return chart
}

// Rename gives series other names, where there are any.
func (c *Chart) Rename(names map[string]string) {
	for i, series := range c.Series {
		c.Series[i].Name = cmp.Or(names[series.Name], series.Name)
	}
}

func (d Data) groupName(row []format.Cell, by []string) string {
	parts := make([]string, len(by))
	for i, name := range by {
		parts[i] = d.Cell(row, name).String()
	}
	return strings.Join(parts, " · ")
}

func (d Data) largest(measure string, by []string) map[string]bool {
	var names []string
	totals := map[string]float64{}
	for _, row := range d.Rows {
		name := d.groupName(row, by)
		if _, seen := totals[name]; !seen {
			names = append(names, name)
		}
		totals[name] += d.Cell(row, measure).Float()
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(totals[b], totals[a]) })
	shown := map[string]bool{}
	for _, name := range names[:min(len(names), MaxSeries)] {
		shown[name] = true
	}
	return shown
}

// spellLabels turns the labels of periods into what a reader would say. Other labels stay.
func (c *Chart) spellLabels() {
	c.Ticks = slices.Clone(c.Labels)
	if days := parseAll(time.DateOnly, c.Labels); days != nil {
		label, tick := "Mon 2 Jan 2006", "2 Jan"
		if len(days) > 1 && !slices.ContainsFunc(days, func(t time.Time) bool { return t.Day() != 1 }) {
			label, tick = "January 2006", "Jan 2006"
		}
		for i, day := range days {
			c.Labels[i], c.Ticks[i] = day.Format(label), day.Format(tick)
		}
	}
	moments := parseAll(time.RFC3339, c.Labels)
	for i, t := range moments {
		c.Labels[i], c.Ticks[i] = t.Format("Mon 2 Jan 15:04"), ""
		switch length := moments[len(moments)-1].Sub(moments[0]); {
		case length <= 2*time.Hour:
			if c.Labels[i] = t.Format("Mon 2 Jan 15:04:05"); i == 0 || t.Sub(moments[i-1].Truncate(time.Minute)) >= time.Minute {
				c.Ticks[i] = t.Format("15:04")
			}
		case i > 0 && t.Day() != moments[i-1].Day() || t.Hour()+t.Minute() == 0:
			c.Ticks[i] = t.Format("Mon 2 Jan")
		case length <= 48*time.Hour && t.Minute() == 0:
			c.Ticks[i] = t.Format("15:04")
		}
	}
}

func parseAll(layout string, labels []string) []time.Time {
	var times []time.Time
	for _, label := range labels {
		t, err := time.Parse(layout, label)
		if err != nil {
			return nil
		}
		times = append(times, t)
	}
	return times
}
