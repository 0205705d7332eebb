package dashboard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"earshot/internal/plugin"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/html"
	"earshot/reports/query"
)

const (
	maxExamples     = "top=5"
	maxExampleRunes = 300
)

// fillPipeline shows what the data tells of its collection. Only a served page shows raw lines
// and the agent's state: a file gets passed on, and these hold addresses and paths.
func fillPipeline(ctx context.Context, v *view) {
	switch {
	case v.served() && v.monitor.status == nil:
		defer v.agentPanels(ctx) // which can only say how to connect one
	case v.served():
		v.agentPanels(ctx)
	}
	shown := v.span.until(v.now)
	unit := shown.every(400, query.TenMinutes, query.Hour, query.Day, query.Week)
	events := table("Counts the parsed events of each dataset by their own time, not by when they were read.",
		format.Column{Name: "period", Kind: format.Text, Role: format.Period}, reports.Group("dataset"), reports.Measure("events", format.Integer))
	datasets := table("The times of each dataset's first and latest parsed events, and how many events of the range were parsed.",
		reports.Group("dataset"), reports.Measure("events", format.Integer), reports.Label("first_event", format.Text), reports.Label("latest_event", format.Text))
	var stored int64
	for _, name := range slices.Sorted(maps.Keys(v.data)) {
		a := v.askAbout(ctx, shown, "count", "dataset="+name, "every="+string(unit))
		if a.err != nil {
			events.err, datasets.err = a.err, a.err
		}
		var total int64
		for _, row := range a.Rows {
			events.add(a.Cell(row, "period"), format.TextCell(name), a.Cell(row, "count"))
			total += a.Cell(row, "count").Int()
		}
		if data := v.data[name]; !data.Last.IsZero() {
			datasets.add(format.TextCell(name), format.IntegerCell(total), format.TextCell(v.moment(data.First)), format.TextCell(v.moment(data.Last)))
		}
		stored += total
	}
	volume := frame{id: "events", title: "Events per " + unitName(unit), subtitle: "By their own time; a gap may be an outage", width: whole}
	if v.last.IsZero() {
		volume.empty = "No events are stored yet. Add logs with: earshot import FILE"
	}
	v.panel(volume, events, func(p *html.Panel) {
		p.Chart, p.Table = events.Chart(html.Areas, "period", "events", "dataset"), events.Table(maxTableRows)
		if shown.end.Equal(v.now) {
			p.Warnings = []string{"The last period is not over yet."}
		}
	})
	v.table(frame{id: "datasets", title: "Datasets", width: half, empty: "No dataset has events in this range."}, datasets)
	v.figure("Events stored", format.IntegerCell(stored), "in this range", events.Rule)
	v.failures(ctx)
	if v.served() {
		v.deadLetters()
	}
}

// table starts an answer that is put together from others.
func table(rule string, columns ...format.Column) answer {
	return answer{Data: html.Data{Head: format.Head{Rule: rule, Columns: columns}}}
}

func (a *answer) add(cells ...format.Cell) { a.Rows = append(a.Rows, cells) }

// failures adds the stored lines that a filter could not parse.
func (v *view) failures(ctx context.Context) {
	const rule = "A line that a filter cannot parse is kept, with a tag that begins with _ and, if it has no time of its own, the time when it was read."
	counts := table(rule, reports.Group("dataset"), reports.Group("tag"), reports.Measure("lines", format.Integer))
	examples := table(rule+" The values of query parameters are hidden.", reports.Group("dataset"), reports.Group("tag"), reports.Label("line", format.Text))
	var total int64
	for _, name := range slices.Sorted(maps.Keys(v.data)) {
		if !v.data[name].Has("tags") {
			continue
		}
		a, chosen := v.ask(ctx, "top", "dataset="+name, "by=tags", "where=tags!=(none)"), []string(nil)
		if a.err != nil {
			counts.err = a.err
		}
		for _, row := range a.Rows {
			if tag := a.Cell(row, "tags"); strings.HasPrefix(tag.String(), "_") {
				counts.add(format.TextCell(name), tag, a.Cell(row, "count"))
				total, chosen = total+a.Cell(row, "count").Int(), append(chosen, "where=tags="+tag.String())
			}
		}
		if chosen == nil || !v.served() || !v.data[name].Has("message") {
			continue
		}
		a = v.ask(ctx, "top", append(chosen, "dataset="+name, "by=tags,message", maxExamples)...)
		for _, row := range a.Rows {
			examples.add(format.TextCell(name), a.Cell(row, "tags"), excerpt(a.Cell(row, "message").String()))
		}
	}
	v.figure("Parse failures", format.IntegerCell(total), "kept, but in no report", rule)
	v.table(frame{id: "failures", title: "Parse failures", width: half, empty: "Every stored line of this range was parsed."}, counts)
	if len(examples.Rows) > 0 {
		v.table(frame{id: "examples", title: "Lines that failed", subtitle: "See where one stops matching with: earshot grok PATTERN", width: whole}, examples)
	}
}

// excerpt shortens a raw line, and hides what may be credentials.
func excerpt(line string) format.Cell {
	if runes := []rune(line); len(runes) > maxExampleRunes {
		line = string(runes[:maxExampleRunes]) + "…"
	}
	return format.TextCell(plugin.Redact(line))
}
