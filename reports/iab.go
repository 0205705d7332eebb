package reports

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"earshot/reports/query"
)

const (
	// probeBytes is the most that a player asks for just to learn a file's size.
	probeBytes = 2
	// maxSharedEvents bounds the memory of the downloads that a sitting keeps, at 24 bytes each.
	maxSharedEvents = 25_000_000
)

var windowRules = map[string]string{
	"day":         "a calendar day",
	"first-touch": "24 hours of the request that opened its window",
	"last-touch":  "a window that ends 24 hours after its latest request",
}

// judgement is the outcome of the iab rule for a range.
type judgement struct {
	verdicts
	groups *groups
	tests  sieve
	// A sitting that shares also keeps the downloads, the same added up by day, and the notes that were made on the way.
	downloads, daily keptDownloads
	notes            []string
}

// iab returns a table that counts the downloads of the range or their listeners, as n, by ts, the start of their slot, and by d0, d1…
func (p *podcast) iab(ctx context.Context, slot slotter) (string, error) {
	p.Result.Rule = fmt.Sprintf("iab: a download is a session (address, user agent and file) that was sent one minute of audio, "+
		"or all of a shorter file, within %s. It counts %s and follows the IAB Podcast Measurement Guidelines 2.3.",
		windowRules[p.Window], eligibleRule)
	if p.Estimate && p.Given("estimate") {
		p.Note("The figures are exact: only --rule simple can be estimated.")
	}
	var counts *tally
	var found judgement
	var err error
	if p.sitting.sharing && p.events <= maxSharedEvents {
		found, err = p.sharedJudgement(ctx)
		counts = p.newTally(found.groups, slot)
		kept := found.downloads
		if !p.withListeners && p.Hours == 0 && (p.calendar == nil || p.calendar.Unit.Length() >= day) {
			kept = found.daily
		}
		for _, downloads := range kept {
			counts.add(downloads)
		}
	} else {
		found, err = p.judge(ctx, p.mentioned(), p.withListeners, func(groups *groups) sink {
			counts = p.newTally(groups, slot)
			return counts
		})
	}
	if err != nil {
		return "", err
	}
	if err := p.account(ctx, found); err != nil {
		return "", err
	}
	return counts.table(ctx)
}

// sharedJudgement applies the rule once for all of a sitting's reports on a range.
func (p *podcast) sharedJudgement(ctx context.Context) (judgement, error) {
	names := slices.DeleteFunc(slices.Clone(p.sitting.expected), func(name string) bool { return !p.Data.Has(p.Dimension(name).Field) })
	names = slices.Compact(slices.Sorted(slices.Values(append(names, p.mentioned()...))))
	type scope struct {
		names      []string
		start, end int64
		options    Request
	}
	key := scope{names, p.Start.UnixMilli(), p.End.UnixMilli(), p.Only(append([]string{"dataset", "zone", "where"}, podcastOptions...))}
	key.options.Explain = false
	before := len(p.Result.Notes)
	found, err := once(p.sitting, key, func() (judgement, error) {
		var kept keptDownloads
		found, err := p.judge(ctx, names, p.Data.Has("listener_key"), func(*groups) sink {
			kept = nil
			return &kept
		})
		found.downloads, found.daily, found.notes = kept, kept.byDay(p.Zone.Location()), slices.Clone(p.Result.Notes[before:])
		return found, err
	})
	p.Result.Notes = append(p.Result.Notes[:before], found.notes...)
	return found, err
}

// judge finds the downloads, grouped by some dimensions, and hands them to what begin returns. Under first-touch a window
// depends on where its session's chain of requests began, and under last-touch on where it ends. So it begins again,
// reading further out, until no chain that matters can go on beyond what was read.
func (p *podcast) judge(ctx context.Context, names []string, listeners bool, begin func(*groups) sink) (judgement, error) {
	needs, err := p.minutes(ctx)
	if err != nil {
		return judgement{}, err
	}
	shards := shardingFor(p.events / int64(1+p.Last.Sub(p.First)/day))
	for reach := 2 * day; ; reach *= 4 {
		from, to := p.readFor(reach)
		tests, err := p.sieve(ctx, from, to)
		if err != nil {
			return judgement{}, err
		}
		tests = append(tests, test{"probes of two bytes or fewer", query.AtLeast("bytes", probeBytes+1)})
		groups := &groups{fields: p.fieldsBehind(names), numbers: map[string]int32{}}
		reader := newResponseReader(groups, shards, needs, p.defaultMinute(), listeners)
		j := &judge{
			kind: p.Window, groups: groups, within: stretchOf(p.Start, p.End), read: stretchOf(from, to),
			found: begin(groups), carried: make([][]window, shards.count()),
		}
		q := p.Between(from, to, tests.filter())
		q.Columns = reader.columns
		scan := DayScan[*responses]{Query: q, Days: Days(p.Zone.Location()), Digest: reader.read, Take: func(day query.Stretch, blocks []*responses) {
			j.take(day.End, blocks)
			reader.recycle(blocks)
		}}
		if err := scan.Run(ctx, p.Job); err != nil {
			return judgement{}, err
		}
		j.finish()
		if again := j.beginsEarlier && p.Data.First.Before(from) || j.endsLater && !p.Data.Last.Before(to); !again {
			return judgement{verdicts: j.verdicts, groups: groups, tests: tests}, nil
		}
	}
}

// readFor returns the time whose requests the range's windows depend on, if no chain is longer than reach.
func (p *podcast) readFor(reach time.Duration) (from, to time.Time) {
	from, to, _ = p.around(reach)
	switch p.Window {
	case "first-touch":
		return from, p.End.Add(day)
	case "last-touch":
		return p.Start.Add(-day), to
	default:
		days := Days(p.Zone.Location())
		return days.Start(p.Start), days.Next(p.End.Add(-time.Millisecond))
	}
}

// account makes the funnel, and says how many downloads rest on an assumption.
func (p *podcast) account(ctx context.Context, found judgement) error {
	if found.assumed > 0 {
		p.Note("Downloads that rest on partial responses whose Range was not logged: %s. Their bytes were added up as if they did not overlap; "+
			"log $http_range to be sure.", humanize.Comma(found.assumed))
	}
	if err := p.explain(ctx, found.tests); err != nil || !p.Explain {
		return err
	}
	p.leave("further requests of a session within its window", found.windows)
	p.leave("windows with less than a minute of audio", found.passed)
	p.leave(notChosen, found.chosen)
	return nil
}
