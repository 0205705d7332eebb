package dashboard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"earshot/reports/format"
	"earshot/reports/html"
	"earshot/reports/query"
)

// top bounds the groups of a panel: clients choose many of the values, so there is no end to them.
const top = "top=50"

func fillPodcasts(ctx context.Context, v *view) {
	dimensions := []string{"show", "episode", "app", "device", "country"}
	v.sitting.Share(dimensions...)
	// All reports ask about the same range, so that they share the work.
	unit, shown := query.Hour, v.span.until(v.now.Truncate(time.Hour).Add(time.Hour))
	if v.span.days() > 2 {
		unit, shown = v.span.every(120, query.Day, query.Week), v.span.until(v.tomorrow())
	}
	by := map[string]answer{}
	for _, dimension := range dimensions {
		by[dimension] = v.askAbout(ctx, shown, "downloads", "every=all", "by="+dimension, top)
	}
	stackedBy := "show"
	if show, one := v.chosen("show"); one {
		stackedBy, v.section.Title = "episode", format.Harmless(show)
	}
	series := v.askAbout(ctx, shown, "downloads", "every="+string(unit), "by="+stackedBy, top)
	v.timeline(frame{id: "downloads", title: fmt.Sprintf("Downloads per %s, by %s", unit, stackedBy), width: whole}, series, html.Columns, "downloads", stackedBy)
	if chart := v.section.Panels[0].Chart; chart != nil {
		chart.Rename(series.Titles())
	}

	v.ranking(frame{id: stackedBy + "s", title: html.Capital(stackedBy) + "s", width: third}, by[stackedBy], stackedBy, "downloads")
	launches := v.askAbout(ctx, shown, "episodes", "days=7", fmt.Sprint("top=", html.MaxSeries))
	v.panel(frame{
		id: "first-week", title: "Episodes in their first week", subtitle: "Downloads since launch, for the largest new episodes", width: twoThirds,
		empty: "No episode is known to have come out in this range. Choose a longer one, or name the feeds under report.feed in the config.",
	}, launches, func(p *html.Panel) {
		p.Chart, p.Table = launches.Curves("day"), launches.Table(maxTableRows, "episode", "day", "downloads", "total")
	})
	v.ranking(frame{id: "apps", title: "Apps", width: third}, by["app"], "app", "downloads")
	v.ranking(frame{id: "devices", title: "Devices", width: third}, by["device"], "device", "downloads")
	v.ranking(frame{id: "countries", title: "Countries", width: third}, by["country"], "country", "downloads")
	funnelWidth := whole
	if stackedBy == "show" {
		funnelWidth = half
		v.ranking(frame{id: "episodes", title: "Episodes", width: half}, by["episode"], "episode", "downloads")
	}
	v.funnel(funnelWidth, v.askAbout(ctx, shown, "downloads", "every=all", "explain"))

	v.podcastTotals(ctx, shown)
	v.podcastLeaders(by, stackedBy)
}

func (v *view) podcastLeaders(by map[string]answer, stackedBy string) {
	for _, dimension := range []string{"show", "episode"} {
		if a := by[dimension]; a.hasFigures() && (dimension == "episode" || stackedBy == "show") {
			name := a.Cell(a.Rows[0], dimension).String()
			if title := a.value("title").String(); title != "" {
				name = title
			}
			v.figure("Top "+dimension, a.value("downloads"), "downloads of "+name, "The "+dimension+" with the most downloads in the range.")
		}
	}
}

// podcastTotals adds the figures that are compared with the previous period.
func (v *view) podcastTotals(ctx context.Context, shown span) {
	downloads, listeners := v.askAbout(ctx, shown, "downloads", "every=all"), v.askAbout(ctx, shown, "podcast-audience", "every=all")
	var downloadsBefore, listenersBefore answer
	before, when, known := v.previous()
	if known {
		v.sitting.Share()
		downloadsBefore, listenersBefore = v.askAbout(ctx, before, "downloads", "every=all"), v.askAbout(ctx, before, "podcast-audience", "every=all")
	}
	v.compared("Downloads", "downloads", downloads, downloadsBefore, when)
	v.compared("Listeners", "listeners", listeners, listenersBefore, when)
}

func (v *view) funnel(width int, a answer) {
	a.Data = a.Steps()
	v.panel(frame{id: "funnel", title: "From requests to downloads", width: width}, a, func(p *html.Panel) {
		// Steps that removed nothing are in the CSV.
		a.Rows = slices.DeleteFunc(a.Rows, func(row []format.Cell) bool { return a.Cell(row, "removed") == format.IntegerCell(0) })
		p.Table = a.Ranking(maxTableRows, "left")
		for _, fields := range p.Table.Rows {
			fields[0].Text = html.Capital(fields[0].Text)
		}
	})
}
