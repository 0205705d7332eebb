package dashboard

import (
	"context"
	"slices"
	"time"

	"earshot/internal/twitchevent"
	"earshot/reports/format"
	"earshot/reports/html"
	"earshot/reports/query"
	_ "earshot/reports/twitch" // the page's reports
)

// monthsShown is the least number of months in which channels are compared.
const monthsShown = 6

func fillTwitch(ctx context.Context, v *view) {
	if v.has(twitchevent.Streams) {
		v.twitchNow(ctx)
		v.twitchMonths(ctx)
	}
	if v.has(twitchevent.Channels) {
		months := v.months(twitchevent.Channels)
		growth := v.askAbout(ctx, months, "twitch-growth", top)
		v.table(frame{id: "growth", title: "Growth", subtitle: "Followers, " + months.String(), width: whole},
			growth, "channel", "first_followers", "last_followers", "growth_percent", "trend", "partnership", "teams")
	}
	if v.has(twitchevent.Chat) {
		shown := v.span.until(v.now)
		unit := shown.every(100, query.Hour, query.Day, query.Week)
		v.timeline(frame{id: "chat", title: "Chat messages per " + string(unit), width: twoThirds},
			v.askAbout(ctx, shown, "twitch-chat", "every="+string(unit), top), html.Columns, "messages", "channel")
		chatters := v.ask(ctx, "twitch-chat", "every=all", top)
		v.ranking(frame{id: "chatters", title: "Chat by channel", width: third}, chatters, "channel", "messages", "chatters")
		if chatters.hasFigures() {
			v.figure("Busiest chat", chatters.value("messages"), "messages to "+chatters.value("channel").String(), chatters.Rule)
		}
	}
}

// has reports whether a dataset has events, and all the fields that the page is filtered by.
func (v *view) has(dataset string) bool {
	data := v.data[dataset]
	return !data.Last.IsZero() && (dataset == twitchevent.Streams || !slices.ContainsFunc(v.filters(), func(filter string) bool { return !data.Has(filterName(filter)) }))
}

// twitchNow shows who is live now or, if the range or the samples ended earlier, who was then.
func (v *view) twitchNow(ctx context.Context) {
	at, when := v.span.until(v.now).end, "now"
	if last := v.data[twitchevent.Streams].Last; at.Sub(last) > current {
		at = last.Truncate(time.Second).Add(time.Second)
	}
	if !v.served() || v.now.Sub(at) > time.Minute {
		when = "on " + v.moment(at)
	}
	ask := func(report string, options ...string) answer {
		return v.askAbout(ctx, span{}, report, append(options, "at="+at.In(v.now.Location()).Format(time.RFC3339))...)
	}
	nobody := "Nobody is live " + when + ", as far as the samples tell."
	games, subtitle := ask("twitch-games"), "Live "+when
	v.ranking(frame{id: "games", title: "Top games", subtitle: subtitle, width: half, empty: nobody}, games, "game", "viewers", "streams")
	v.ranking(frame{id: "tags", title: "Tags", subtitle: subtitle, width: half, empty: nobody}, ask("twitch-tags", top), "tag", "streams", "viewers")
	v.ranking(frame{id: "leaders", title: "Leaders", subtitle: "The top streamer of each top game", width: half, empty: nobody},
		ask("twitch-leaders"), "channel", "viewers", "game")
	v.ranking(frame{id: "new", title: "New streams", subtitle: "Begun in the last 15 minutes", width: half, empty: "No stream has just begun."},
		ask("twitch-new", top), "channel", "viewers", "title")
	if games.err == nil {
		v.figure("Viewers", games.total("viewers"), "of the sampled streams "+when, games.Rule)
		v.figure("Streams", games.total("streams"), "live "+when, games.Rule)
	}
	if games.hasFigures() {
		v.figure("Top game", games.value("viewers"), "viewers of "+games.value("game").String(), games.Rule)
	}
}

func (a answer) total(measure string) format.Cell {
	var total int64
	for _, row := range a.Rows {
		total += a.Cell(row, measure).Int()
	}
	return format.IntegerCell(total)
}

// months widens the page's range to some months, as far as a dataset has them.
func (v *view) months(dataset string) span {
	months, s := query.Period{Unit: query.Month, Zone: v.now.Location()}, v.span
	if earlier := months.Start(s.lastMoment()).AddDate(0, 1-monthsShown, 0); earlier.Before(s.start) {
		s.start = earlier
	}
	if first := months.Start(v.data[dataset].First); first.After(s.start) && first.Before(s.end) {
		s.start = first
	}
	return s
}

func (v *view) twitchMonths(ctx context.Context) {
	a := v.askAbout(ctx, v.months(twitchevent.Streams), "twitch-channels", "every=month", "top=20")
	v.timeline(frame{id: "channels", title: "Channels by month", subtitle: "Median viewers, for the largest; the table has their hours", width: whole},
		a, html.Lines, "median_viewers", "channel")
}
