package twitch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"earshot/internal/twitchevent"
	"earshot/reports"
	"earshot/reports/format"
)

const (
	newFor     = 15 * time.Minute
	topLeaders = 10
	liveRule   = " Each live stream counts by its latest sample, unless it has ended: a later complete sweep that would have found it lacks it, or the sample is 30 minutes old."
)

var (
	viewersColumn = reports.Measure("viewers", format.Integer)
	streamsColumn = reports.Measure("streams", format.Integer)
)

func init() {
	registerNow("twitch-games", "Twitch categories by viewers", games)
	registerNow("twitch-tags", "The most used tags on Twitch", tags)
	registerNow("twitch-new", "Twitch streams begun in the last 15 minutes", newStreams)
	registerNow("twitch-leaders", "The top streamer of each of the top 10 Twitch categories", leaders)
}

func registerNow(name, summary string, shape func(*reports.Job, names, []stream)) {
	register(reports.Report{
		Name: name, Summary: summary + ", now or at a time",
		Example: "  earshot report " + name + " --top 20\n  earshot report " + name + " --at '2026-10-05 20:00' --where language=en",
		Dataset: twitchevent.Streams, Dimensions: streamDimensions, Lookback: patience, Options: []string{"at"},
	}, []string{channel, game, tag}, func(ctx context.Context, j *reports.Job, n names) error {
		live, err := liveStreams(ctx, j, n)
		shape(j, n, live)
		if j.Top > 0 {
			j.Result.Rows = j.Result.Rows[:min(len(j.Result.Rows), j.Top)]
		}
		j.Result.Rule = summary + "." + liveRule
		return err
	})
}

// total is the streams of one game or tag.
type total struct {
	name             string
	viewers, streams int64
	largest          stream
}

// totals returns the groups with the most viewers first. The streams come largest first.
func totals(live []stream, groupsOf func(stream) []string) []*total {
	var all []*total
	byName := map[string]*total{}
	for _, s := range live {
		for _, name := range groupsOf(s) {
			if byName[name] == nil {
				byName[name] = &total{name: name, largest: s}
				all = append(all, byName[name])
			}
			byName[name].viewers += s.viewers
			byName[name].streams++
		}
	}
	slices.SortFunc(all, func(a, b *total) int { return cmp.Or(cmp.Compare(b.viewers, a.viewers), cmp.Compare(a.name, b.name)) })
	return all
}

func gameOf(s stream) []string { return []string{s.game} }

func games(j *reports.Job, _ names, live []stream) {
	var rows [][]format.Cell
	for _, t := range totals(live, gameOf) {
		rows = append(rows, []format.Cell{format.TextCell(t.name), format.IntegerCell(t.viewers), format.IntegerCell(t.streams)})
	}
	j.TableOf(rows, reports.Group(game), viewersColumn, streamsColumn)
}

func tags(j *reports.Job, n names, live []stream) {
	all := totals(live, func(s stream) (named []string) {
		for _, name := range s.tags {
			named = append(named, n.of(tag, name))
		}
		slices.Sort(named)
		return slices.Compact(named)
	})
	slices.SortStableFunc(all, func(a, b *total) int { return cmp.Compare(b.streams, a.streams) })
	var rows [][]format.Cell
	for _, t := range all {
		rows = append(rows, []format.Cell{format.TextCell(t.name), format.IntegerCell(t.streams), format.IntegerCell(t.viewers)})
	}
	j.TableOf(rows, reports.Group(tag), streamsColumn, viewersColumn)
}

func newStreams(j *reports.Job, _ names, live []stream) {
	var rows [][]format.Cell
	for _, s := range live {
		if s.started.Valid && !s.started.Time.Before(j.End.Add(-newFor-time.Millisecond)) {
			rows = append(rows, []format.Cell{
				format.TextCell(s.channel), format.TextCell(s.game), format.TimeCell(s.started.Time.In(j.Zone.Location())), format.IntegerCell(s.viewers), format.TextCell(s.title),
			})
		}
	}
	j.TableOf(rows, reports.Group(channel), reports.Label(game, format.Text), reports.Label("started_at", format.Time), viewersColumn, reports.Label("title", format.Text))
}

func leaders(j *reports.Job, _ names, live []stream) {
	var rows [][]format.Cell
	for _, t := range totals(live, gameOf) {
		if t.name != none {
			rows = append(rows, []format.Cell{format.TextCell(t.name), format.TextCell(t.largest.channel), format.IntegerCell(t.largest.viewers), format.IntegerCell(t.viewers)})
		}
	}
	j.Top = cmp.Or(j.Top, topLeaders)
	j.TableOf(rows, reports.Group(game), reports.Label(channel, format.Text), viewersColumn, reports.Measure("game_viewers", format.Integer))
}
