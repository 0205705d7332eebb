package twitch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"earshot/internal/duck"
	"earshot/reports"
	"earshot/reports/query"
)

const (
	// sameSample is the wall-clock interval within which equal samples are one.
	sameSample = 10 * time.Minute
	// partsAhead keeps the cores reading while a part is being added up.
	partsAhead = 3
)

// facts are what many samples in a row have in common.
type facts struct {
	streamID string
	owner
	game   string
	chosen bool
}

type run struct {
	facts
	stream int32
	seen   span
	// tally is where the run's previous sample went.
	tally *tally
}

type sample struct {
	at      int64 // in Unix milliseconds
	viewers uint32
	run     int32
}

// part holds the live samples of some whole days. Putting them in order here
// takes a third of the time of SQL's grouping and windows.
type part struct {
	runs    []run
	samples []sample
	// streams has each stream's samples in order, without repeats.
	streams [][]sample

	runOf    map[facts]int32
	streamOf map[string]int32
	counts   []int
	current  int32
}

func (p *part) add(row *duck.Row) {
	f := facts{row.Texts[0], owner{row.Texts[1], row.Texts[2]}, row.Texts[3], row.Numbers[2] != 0}
	at := row.Numbers[0]
	if len(p.runs) == 0 || p.runs[p.current].facts != f {
		p.current = p.findRun(f, at)
	}
	r := &p.runs[p.current]
	r.seen = span{min(r.seen.first, at), max(r.seen.last, at)}
	p.counts[r.stream]++
	p.samples = append(p.samples, sample{at, uint32(min(max(row.Numbers[1], 0), math.MaxUint32)), p.current})
}

func (p *part) findRun(f facts, at int64) int32 {
	if index, ok := p.runOf[f]; ok {
		return index
	}
	f = facts{strings.Clone(f.streamID), owner{strings.Clone(f.userID), strings.Clone(f.login)}, strings.Clone(f.game), f.chosen}
	stream, ok := p.streamOf[f.streamID]
	if !ok {
		stream = int32(len(p.counts))
		p.streamOf[f.streamID], p.counts = stream, append(p.counts, 0)
	}
	p.runOf[f] = int32(len(p.runs))
	p.runs = append(p.runs, run{facts: f, stream: stream, seen: span{at, at}})
	return int32(len(p.runs) - 1)
}

func (p *part) arrange() {
	room := make([]sample, len(p.samples))
	for _, count := range p.counts {
		p.streams, room = append(p.streams, room[:0:count]), room[count:]
	}
	for _, s := range p.samples {
		stream := &p.streams[p.runs[s.run].stream]
		*stream = append(*stream, s)
	}
	p.samples = nil
	for i, stream := range p.streams {
		slices.SortFunc(stream, p.compare)
		p.streams[i] = p.withoutRepeats(stream)
	}
}

// compare orders samples of one moment too, so that the answer never depends on the order of reading.
func (p *part) compare(a, b sample) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	x, y := &p.runs[a.run], &p.runs[b.run]
	return cmp.Or(cmp.Compare(a.viewers, b.viewers), cmp.Compare(x.game, y.game), cmp.Compare(y.userID, x.userID), cmp.Compare(x.login, y.login), falseLast(x.chosen)-falseLast(y.chosen))
}

func falseLast(b bool) int {
	if b {
		return 0
	}
	return 1
}

func (p *part) withoutRepeats(stream []sample) []sample {
	kept, first := stream[:0], 0
	for _, s := range stream {
		if len(kept) > 0 && kept[first].at/sameSample.Milliseconds() != s.at/sameSample.Milliseconds() {
			first = len(kept)
		}
		if !slices.ContainsFunc(kept[first:], func(k sample) bool { return k.viewers == s.viewers && p.runs[k.run].game == p.runs[s.run].game }) {
			kept = append(kept, s)
		}
	}
	return kept
}

// readParts hands over the samples of a time in parts, the earliest first.
func readParts(ctx context.Context, j *reports.Job, from, to time.Time, take func(*part)) (err error) {
	var reading []func() (*part, error)
	finishOne := func() {
		p, failure := reading[0]()
		if reading[0], reading, err = nil, reading[1:], cmp.Or(err, failure); err == nil {
			take(p)
		}
	}
	bounds := j.Parts(from, to)
	for i := 1; i < len(bounds) && err == nil; i++ {
		q := j.Between(bounds[i-1], bounds[i], liveSamples.Filter(), j.ChosenOn(channel))
		q.Columns = []query.Column{
			query.Select(query.Timestamp, query.Time).As("ts"), query.Select("viewers", query.Int), query.Select("stream_id", query.Text),
			query.Select("user_id", query.Text), query.Select(channel, query.Text), query.Select(game, query.Text), query.Select("game_id", query.Text),
		}
		var relation string
		if relation, err = j.Marked(ctx, q); err == nil {
			reading = append(reading, startPart(ctx, j, relation))
		}
		if len(reading) == partsAhead {
			finishOne()
		}
	}
	for len(reading) > 0 {
		finishOne()
	}
	return err
}

// startPart reads a relation in the background, and returns a function that waits for it.
func startPart(ctx context.Context, j *reports.Job, relation string) func() (*part, error) {
	p, done := &part{runOf: map[facts]int32{}, streamOf: map[string]int32{}}, make(chan error, 1)
	go func() {
		err := j.Visit(ctx, relation, []string{"stream_id", "user_id", channel, "coalesce(game, game_id)"}, []string{"epoch_ms(ts)", "viewers", "chosen"}, p.add)
		p.arrange()
		done <- err
	}()
	return func() (*part, error) { return p, <-done }
}
