package twitch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"earshot/internal/twitchevent"
	"earshot/reports"
	"earshot/reports/format"
)

const (
	// longestStream is where Twitch cuts a broadcast, and so how far past the range a segment can end.
	longestStream = 48 * time.Hour
	millisPerHour = float64(time.Hour / time.Millisecond)

	segmentRule = "Only live samples count, and those of one stream with the same viewers and game in one 10-minute interval are one, the earliest. " +
		"A segment joins two consecutive samples of a stream, and belongs to the period and category of the first. " + channelRule
)

func init() {
	named := []string{channel, game, tag}
	register(reports.Report{
		Name: "twitch-channels", Summary: "Each Twitch channel's median viewers, hours streamed and hours watched",
		Example: `  earshot report twitch-channels --top 20 --change
  earshot report twitch-channels --every week --where channel=ada --where game=Chess`,
		Dataset: twitchevent.Streams, Every: "month", Dimensions: streamDimensions,
	}, named, channelsReport)
	register(reports.Report{
		Name: "twitch-categories", Summary: "Each Twitch channel's top categories by hours streamed",
		Example: `  earshot report twitch-categories --every all --top 3
  earshot report twitch-categories --where channel=ada --change`,
		Dataset: twitchevent.Streams, Every: "month", Dimensions: streamDimensions,
	}, named, categoriesReport)
}

// figures are the sums of some samples and of the segments that begin at them.
type figures struct {
	viewers                []uint32
	millis, viewerMillis2x float64
}

// tally has an owner's figures for a period, which lasts from one time until another.
type tally struct {
	figures
	from, until int64
}

type tallyKey struct {
	period int
	game   string
}

// account is all that is known of one owner.
type account struct {
	seen    span
	tallies map[tallyKey]*tally
	// latest spares the report on channels most look-ups.
	latest *tally
}

// open is a stream's latest sample so far. Its tally is nil if it does not count.
type open struct {
	at      int64
	viewers uint32
	tally   *tally
}

// ledger adds up parts in the order of time.
type ledger struct {
	job      *reports.Job
	byGame   bool
	accounts map[owner]*account
	open     map[streamKey]open
	counted  int
}

func (l *ledger) add(p *part) {
	for i := range p.runs {
		r := &p.runs[i]
		if i > 0 && p.runs[i-1].owner == r.owner {
			r.account = p.runs[i-1].account
		} else if r.account = l.accounts[r.owner]; r.account == nil {
			r.account = &account{seen: r.seen, tallies: map[tallyKey]*tally{}}
			l.accounts[owner{strings.Clone(r.userID), strings.Clone(r.login)}] = r.account
		}
		r.account.seen = r.account.seen.with(r.seen)
		if r.chosen && !l.byGame {
			r.tally = r.account.latest
		}
	}
	for _, stream := range p.streams {
		last := l.open[stream.key]
		for _, s := range stream.samples {
			if last.tally != nil {
				length := float64(s.at - last.at)
				last.tally.millis += length
				last.tally.viewerMillis2x += length * (float64(last.viewers) + float64(s.viewers))
			}
			if last = (open{s.at, s.viewers, l.tallyOf(&p.runs[s.run], s.at)}); last.tally == nil {
				continue
			}
			if l.counted++; !l.byGame {
				last.tally.viewers = append(last.tally.viewers, s.viewers)
			}
		}
		l.open[stream.key] = last
	}
}

func (l *ledger) tallyOf(r *run, at int64) *tally {
	if t := r.tally; t != nil && t.from <= at && at < t.until {
		return t
	}
	key := tallyKey{period: l.job.PeriodAt(time.UnixMilli(at))}
	if key.period < 0 || !r.chosen {
		return nil
	}
	if l.byGame {
		key.game = r.game
	}
	if r.tally = r.account.tallies[key]; r.tally == nil {
		period := l.job.Periods[key.period]
		r.tally = &tally{from: period.From.UnixMilli(), until: period.To.UnixMilli()}
		r.account.tallies[tallyKey{key.period, strings.Clone(key.game)}] = r.tally
	}
	r.account.latest = r.tally
	return r.tally
}

// cell is a row of either report.
type cell struct {
	period        int
	channel, game string
}

// addUp returns the figures of each period and channel and, if asked, game.
func addUp(ctx context.Context, j *reports.Job, n names, byGame bool) (map[cell]*figures, error) {
	l, owners := &ledger{job: j, byGame: byGame, accounts: map[owner]*account{}, open: map[streamKey]open{}}, roster{}
	from, to := j.Start.Truncate(sameSample), j.End.Add(longestStream)
	var err error
	if j.Chooses(channel) {
		err = owners.readAll(ctx, j, n, liveSamples.Filter())
	} else { // the samples themselves give the owners in between
		err = cmp.Or(owners.read(ctx, j, time.Time{}, from, liveSamples.Filter()), owners.read(ctx, j, to, time.Time{}, liveSamples.Filter()))
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(j.Funnel(ctx, liveSamples), readParts(ctx, j, from, to, l.add)); err != nil {
		return nil, err
	}
	j.Leave("repeats within a 10-minute interval", l.counted)
	return l.cells(owners, n), nil
}

// cells merges the owners that are one channel, and the games that have one name.
func (l *ledger) cells(owners roster, n names) map[cell]*figures {
	for o, a := range l.accounts {
		owners.see(o, a.seen)
	}
	cells := map[cell]*figures{}
	for o, name := range owners.channels() {
		if l.accounts[o] == nil {
			continue
		}
		for key, t := range l.accounts[o].tallies {
			c := cell{period: key.period, channel: name, game: n.of(game, key.game)}
			if sum := cells[c]; sum == nil {
				cells[c] = &t.figures
			} else {
				*sum = figures{append(sum.viewers, t.viewers...), sum.millis + t.millis, sum.viewerMillis2x + t.viewerMillis2x}
			}
		}
	}
	return cells
}

func channelsReport(ctx context.Context, j *reports.Job, n names) error {
	cells, err := addUp(ctx, j, n, false)
	rows := make([][]format.Cell, 0, len(cells))
	for c, f := range cells {
		rows = append(rows, []format.Cell{
			format.IntegerCell(int64(c.period)), format.TextCell(c.channel),
			format.DecimalCell(median(f.viewers)), format.DecimalCell(f.millis / millisPerHour), format.DecimalCell(f.viewerMillis2x / 2 / millisPerHour),
		})
	}
	j.Result.Rule = "The median of a channel's samples, the hours of its segments, and those hours times the mean of their two viewer counts. " + segmentRule
	j.SeriesOf(rows, reports.Group(channel),
		reports.Measure("median_viewers", format.Decimal), reports.Measure("hours_streamed", format.Decimal), reports.Measure("hours_watched", format.Decimal))
	return err
}

func categoriesReport(ctx context.Context, j *reports.Job, n names) error {
	cells, err := addUp(ctx, j, n, true)
	var rows [][]format.Cell
	for _, c := range rankCategories(cells, j.Top) {
		for _, p := range c.periods {
			rows = append(rows, []format.Cell{format.IntegerCell(int64(p.period)), format.TextCell(c.channel), format.TextCell(c.game), format.DecimalCell(p.millis / millisPerHour)})
		}
	}
	j.Result.Rule = "The hours of a channel's segments in each category; --top keeps each channel's largest. " + segmentRule
	j.OrderedSeriesOf(rows, reports.Group(channel), reports.Group("category"), reports.Measure("hours_streamed", format.Decimal))
	return err
}

// category is the time that a channel spent on a game.
type category struct {
	channel, game string
	millis        float64
	periods       []periodMillis
}

type periodMillis struct {
	period int
	millis float64
}

// rankCategories returns the categories that are shown: the channels by their hours, and so each one's games.
func rankCategories(cells map[cell]*figures, top int) (ranked []*category) {
	type channelTime struct {
		name   string
		millis float64
		games  map[string]*category
	}
	channels := map[string]*channelTime{}
	for c, f := range cells {
		owner := channels[c.channel]
		if owner == nil {
			owner = &channelTime{name: c.channel, games: map[string]*category{}}
			channels[c.channel] = owner
		}
		played := owner.games[c.game]
		if played == nil {
			played = &category{channel: c.channel, game: c.game}
			owner.games[c.game] = played
		}
		owner.millis, played.millis = owner.millis+f.millis, played.millis+f.millis
		played.periods = append(played.periods, periodMillis{c.period, f.millis})
	}
	for _, owner := range slices.SortedFunc(maps.Values(channels), func(a, b *channelTime) int {
		return cmp.Or(cmp.Compare(b.millis, a.millis), cmp.Compare(a.name, b.name))
	}) {
		games := slices.SortedFunc(maps.Values(owner.games), func(a, b *category) int {
			return cmp.Or(cmp.Compare(b.millis, a.millis), cmp.Compare(a.game, b.game))
		})
		games = slices.DeleteFunc(games, func(c *category) bool { return c.millis == 0 })
		ranked = append(ranked, games[:min(len(games), cmp.Or(top, len(games)))]...)
	}
	return ranked
}
