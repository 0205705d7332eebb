package dashboard

import (
	"context"
	"time"

	"earshot/reports/format"
	"earshot/reports/html"
	"earshot/reports/query"
)

// current is how old the latest figures may be and still be called "now".
const current = 30 * time.Minute

func fillLive(ctx context.Context, v *view) {
	// A period that has only begun would look like a fall.
	shown := v.span.until(tenMinutes(v.now))
	unit := shown.every(400, query.TenMinutes, query.Hour, query.Day, query.Week)
	every, subtitle := "every="+string(unit), "Average listeners at one time, per "+unitName(unit)

	byClient := v.askAbout(ctx, shown, "listeners", every, "by=client", top)
	v.timeline(frame{id: "clients", title: "Listeners by client", subtitle: subtitle, width: whole},
		byClient, html.Areas, "listeners", "client", v.weekAgo(ctx, shown, unit)...)
	byStream := v.askAbout(ctx, shown, "listeners", every, "by=stream", top)
	byStream.Notes = nil // they are those of the chart above
	v.timeline(frame{id: "streams", title: "Listeners by stream", subtitle: subtitle, width: twoThirds}, byStream, html.Lines, "listeners", "stream")

	lengths := v.askAbout(ctx, shown, "sessions")
	v.panel(frame{id: "sessions", title: "Session lengths", width: third}, lengths, func(p *html.Panel) {
		p.Table = lengths.Ranking(maxTableRows, "sessions", "length", "sessions")
	})
	for _, dimension := range []string{"stream", "client"} {
		a := v.askAbout(ctx, shown, "audience", "every=all", "by="+dimension, top)
		v.ranking(frame{id: dimension + "-audience", title: "Audience by " + dimension, subtitle: "TLH is hours listened, and cume is distinct listeners", width: half},
			a, dimension, "tlh", "sessions", "cume")
	}
	v.listenersNow(ctx, shown)
	v.liveTotals(ctx, shown)
}

func unitName(unit query.Unit) string {
	if unit == query.TenMinutes {
		return "10 minutes"
	}
	return string(unit)
}

// weekAgo returns a line of all listeners seven days before each period, where the data reaches back so far.
func (v *view) weekAgo(ctx context.Context, shown span, unit query.Unit) []html.Series {
	if unit == query.Month || !v.first.Before(shown.shifted(0, -7).end) {
		return nil
	}
	a := v.askAbout(ctx, shown.shifted(0, -7), "listeners", "every="+string(unit))
	byLabel := map[string]format.Cell{}
	for _, row := range a.Rows {
		byLabel[a.Cell(row, "period").String()] = a.Cell(row, "listeners")
	}
	line, periods := html.Series{Name: "A week ago", Reference: true}, query.Period{Unit: unit, Zone: v.now.Location()}
	layout := time.RFC3339
	if unit.Length() > time.Hour {
		layout = time.DateOnly
	}
	for t := periods.Start(shown.start); t.Before(shown.end); t = periods.Next(t) {
		var value format.Cell
		if then := t.AddDate(0, 0, -7); periods.Next(then).After(v.first) {
			value = byLabel[then.Format(layout)]
		}
		line.Values = append(line.Values, value)
	}
	return []html.Series{line}
}

// listenersNow adds the listeners of the latest whole ten minutes of the range that has data.
func (v *view) listenersNow(ctx context.Context, shown span) {
	end := tenMinutes(shown.until(v.last.Add(time.Minute)).end)
	latest, label := span{end.Add(-10 * time.Minute), end}, "Listeners now"
	if !v.served() || v.now.Sub(end) > current {
		label = "Listeners, " + end.Format("2 Jan 15:04")
	}
	var before answer
	if then := latest.shifted(0, -7); !v.first.After(then.start) {
		before = v.askAbout(ctx, then, "listeners", "every=all")
	}
	now := v.askAbout(ctx, latest, "listeners", "every=all")
	if now.value("provisional") == format.BoolCell(true) {
		label += " (provisional)"
	}
	v.compared(label, "listeners", now, before, "a week ago")
}

func (v *view) liveTotals(ctx context.Context, shown span) {
	before, when, known := v.previous()
	if v.span.days() <= 7 {
		// Listening follows the week, so a Monday is not held against a Sunday.
		before, known = v.earlier(0, 7)
		before, when = before.until(shown.end.AddDate(0, 0, -7)), "a week ago"
	}
	var earlier answer
	if known {
		earlier = v.askAbout(ctx, before, "audience", "every=all")
	}
	audience := v.askAbout(ctx, shown, "audience", "every=all")
	v.compared("Hours listened", "tlh", audience, earlier, when)
	v.compared("Cume (listeners)", "cume", audience, earlier, when)
	v.compared("Hours per session", "atsl", audience, earlier, when)
}
