package dashboard

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"earshot/internal/cli"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/html"
)

// maxTableRows keeps a page light. A panel's CSV has every row.
const maxTableRows = 200

// The widths of panels.
const (
	third     = 2
	half      = 3
	twoThirds = 4
	whole     = 6
)

// frame is what is known of a panel before its data.
type frame struct {
	id, title, subtitle string
	width               int
	// empty is said when there is nothing to show, in place of the usual advice.
	empty string
}

// panel adds a panel, and has draw fill it if the answer has anything to show.
func (v *view) panel(f frame, a answer, draw func(*html.Panel)) {
	var p html.Panel
	if a.err == nil {
		p = a.Panel()
	}
	p.ID, p.Title, p.Subtitle, p.Width = f.id, f.title, f.subtitle, f.width
	if v.served() {
		p.Command = a.command
	}
	switch {
	case a.err != nil:
		p.Message = explain(a.err)
	case a.hasFigures():
		draw(&p)
	case f.empty != "":
		p.Message = &html.Message{Text: f.empty}
	default:
		p.Message = &html.Message{Text: "Nothing was counted in this range.", Advice: fmt.Sprintf("The data runs from %s to %s. Choose other dates, or fewer filters.",
			v.moment(v.first), v.moment(v.last))}
	}
	v.section.Panels = append(v.section.Panels, p)
}

func (a answer) hasFigures() bool {
	measures := a.Names(format.Measure)
	return slices.ContainsFunc(a.Rows, func(row []format.Cell) bool {
		return measures == nil || slices.ContainsFunc(measures, func(name string) bool { return a.Cell(row, name).Float() != 0 })
	})
}

// explain says what went wrong, and what to do about it.
func explain(err error) *html.Message {
	if lack, ok := errors.AsType[*reports.LackError](err); ok {
		return &html.Message{Text: "The logs were stored without the field " + lack.Field + ".", Advice: "To see this, " + lack.Advice + "."}
	}
	message := &html.Message{Text: html.Capital(err.Error()) + ".", Failure: true}
	switch {
	case isLack(err):
		message.Failure = false
	case errors.Is(err, context.DeadlineExceeded):
		message.Text, message.Advice = "This took too long to count.", "Choose a shorter range, or raise dashboard.timeout in the config."
	case errors.Is(err, errBusy):
		message.Advice = "Load the page again in a moment."
	case cli.IsUsage(err):
		message.Advice = "Choose a range above, remove the filters, or correct the address."
	default:
		message.Advice = "Check that the store, the cluster and the feeds can be reached, with: earshot check -c FILE. This page tries again by itself."
	}
	return message
}

// timeline adds a chart of a measure over time, in which a click on a group filters the page to it.
// The report's notes stay in view, since they tell an outage from no audience.
func (v *view) timeline(f frame, a answer, kind html.ChartKind, measure, dimension string, more ...html.Series) {
	v.panel(f, a, func(p *html.Panel) {
		p.Chart, p.Table = a.Chart(kind, "period", measure, dimension), a.Table(maxTableRows)
		for i, series := range p.Chart.Series {
			if !series.Other {
				p.Chart.Series[i].URL = v.narrowed(dimension, series.Name)
			}
		}
		p.Chart.Series = append(p.Chart.Series, more...)
		// The Pipeline page deals with lines that could not be parsed.
		p.Warnings = slices.DeleteFunc(slices.Clone(p.Notes), func(note string) bool { return strings.HasPrefix(note, "Lines that") })
	})
}

// ranking adds a table of groups with bars, each of which leads to the page filtered to it.
func (v *view) ranking(f frame, a answer, dimension, measure string, more ...string) {
	v.panel(f, a, func(p *html.Panel) {
		p.Table = a.Ranking(maxTableRows, measure, append([]string{dimension, measure}, more...)...)
		for i, fields := range p.Table.Rows {
			fields[0].URL = v.narrowed(dimension, a.Cell(a.Rows[i], dimension).String())
			if title := a.Cell(a.Rows[i], "title").String(); dimension == "episode" && title != "" {
				fields[0].Text = format.Harmless(title)
			}
		}
	})
}

// table adds the columns that are named, or all.
func (v *view) table(f frame, a answer, columns ...string) {
	v.panel(f, a, func(p *html.Panel) { p.Table = a.Table(maxTableRows, columns...) })
}

// value returns a measure of the first row.
func (a answer) value(measure string) format.Cell {
	if len(a.Rows) == 0 {
		return format.Cell{}
	}
	return a.Cell(a.Rows[0], measure)
}

// compared adds a figure from the first row of an answer, against that of an earlier time, which may have no rows.
func (v *view) compared(label, measure string, now, before answer, when string) {
	value, was := now.value(measure), before.value(measure)
	if value.Kind() == format.Null {
		return
	}
	figure := html.Figure{Label: label, Value: rounded(value), Rule: now.Rule, Estimate: now.Estimated(), Detail: "No data for " + when}
	var change format.Cell
	if before.err != nil {
		figure.Detail = "Not known for " + when
	}
	if was.Kind() != format.Null {
		figure.Detail = "vs " + rounded(was) + " " + when
		figure.Rule += " Compared with: " + before.command
	}
	if was.Float() > 0 {
		change = format.DecimalCell((value.Float() - was.Float()) / was.Float() * 100)
		figure.Change, figure.Trend = percent(change.Float())
	}
	v.section.Figures = append(v.section.Figures, figure)
	v.headlines = append(v.headlines, []format.Cell{format.TextCell(v.page.id), format.TextCell(label), value, was, change})
}

// figure adds a figure that is compared with nothing.
func (v *view) figure(label string, value format.Cell, detail, rule string) {
	v.section.Figures = append(v.section.Figures, html.Figure{Label: label, Value: rounded(value), Detail: format.Harmless(detail), Rule: rule})
	v.headlines = append(v.headlines, []format.Cell{format.TextCell(v.page.id), format.TextCell(label), value, {}, {}})
}

// rounded drops the decimals of a figure that is too large for them to matter.
func rounded(value format.Cell) string {
	if value.Kind() == format.Decimal && value.Float() >= 10 {
		value = format.IntegerCell(int64(math.Round(value.Float())))
	}
	return html.Number(value)
}

func percent(change float64) (text, trend string) {
	switch {
	case change >= 0.05:
		return fmt.Sprintf("▲ %.1f%%", change), "up"
	case change <= -0.05:
		return fmt.Sprintf("▼ %.1f%%", -change), "down"
	default:
		return "No change", ""
	}
}
