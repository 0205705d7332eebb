package twitch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"earshot/internal/duck"
	"earshot/reports"
	"earshot/reports/query"
)

const (
	// sameSample is the wall-clock interval within which equal samples are one.
	sameSample = 10 * time.Minute
	// partsAhead keeps the cores reading while a part is being added up.
	partsAhead = 3
	// runsTried bounds the search for a sample's run. A second, equal run does no harm.
	runsTried = 8
)

// partSamples is about how many samples are in memory for each part.
var partSamples int64 = 250_000

// run is what many samples of a stream have in common.
type run struct {
	owner
	game   string
	chosen bool
	stream int32
	// earlier is the index of another run of the stream, or -1.
	earlier int32
	seen    span
	// account and tally are where the run's previous sample went.
	account *account
	tally   *tally
}

// streamKey is the hash of a stream's id, which spares the collector millions of strings.
type streamKey = xxh3.Uint128

type partStream struct {
	key     streamKey
	lastRun int32
	count   int
	// samples are in order and without repeats, once the part is arranged.
	samples []sample
}

type sample struct {
	at      int64 // in Unix milliseconds
	viewers uint32
	run     int32
}

// part holds the live samples of some whole days. Putting them in order here
// is quicker than SQL's grouping and windows, and spills nothing.
type part struct {
	runs    []run
	streams []partStream
	// samples are as they were read, and room has them by stream.
	samples, room []sample
	streamOf      map[streamKey]int32
	// text holds the runs' strings.
	text strings.Builder

	currentID  []byte
	currentRun int32
}

// reset readies the part for another time: growing its tables anew would take as long as filling them.
func (p *part) reset() {
	if clear(p.streamOf); p.streamOf == nil {
		p.streamOf = map[streamKey]int32{}
	}
	*p = part{runs: p.runs[:0], streams: p.streams[:0], samples: p.samples[:0], streamOf: p.streamOf, room: p.room}
}

func (r *run) matches(row *duck.Row) bool {
	return r.game == row.Texts[3] && r.userID == row.Texts[1] && r.login == row.Texts[2] && r.chosen == (row.Numbers[2] != 0)
}

func (p *part) add(row *duck.Row) {
	if len(p.runs) == 0 || string(p.currentID) != row.Texts[0] || !p.runs[p.currentRun].matches(row) {
		p.currentID, p.currentRun = append(p.currentID[:0], row.Texts[0]...), p.findRun(row)
	}
	r, at := &p.runs[p.currentRun], row.Numbers[0]
	r.seen = r.seen.with(span{at, at})
	p.streams[r.stream].count++
	p.samples = append(p.samples, sample{at, uint32(min(max(row.Numbers[1], 0), math.MaxUint32)), p.currentRun})
}

func (p *part) findRun(row *duck.Row) int32 {
	key := xxh3.HashString128(row.Texts[0])
	index, ok := p.streamOf[key]
	if !ok {
		index = int32(len(p.streams))
		p.streamOf[key], p.streams = index, append(p.streams, partStream{key: key, lastRun: -1})
	}
	stream := &p.streams[index]
	for i, tries := stream.lastRun, 0; i >= 0 && tries < runsTried; i, tries = p.runs[i].earlier, tries+1 {
		if p.runs[i].matches(row) {
			return i
		}
	}
	p.runs = append(p.runs, run{
		owner: owner{p.keep(row.Texts[1]), p.keep(row.Texts[2])}, game: p.keep(row.Texts[3]), chosen: row.Numbers[2] != 0,
		stream: index, earlier: stream.lastRun, seen: span{row.Numbers[0], row.Numbers[0]},
	})
	stream.lastRun = int32(len(p.runs) - 1)
	return stream.lastRun
}

func (p *part) keep(text string) string {
	p.text.WriteString(text)
	return p.text.String()[p.text.Len()-len(text):]
}

func (p *part) arrange() {
	p.room = slices.Grow(p.room[:0], len(p.samples))
	room := p.room[:len(p.samples)]
	for i := range p.streams {
		stream := &p.streams[i]
		stream.samples, room = room[:0], room[stream.count:]
	}
	for _, s := range p.samples {
		stream := &p.streams[p.runs[s.run].stream]
		stream.samples = append(stream.samples, s)
	}
	for i := range p.streams {
		stream := &p.streams[i]
		slices.SortFunc(stream.samples, p.compare)
		stream.samples = p.withoutRepeats(stream.samples)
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
		if reading, err = reading[1:], cmp.Or(err, failure); err == nil {
			take(p)
		}
	}
	var parts [partsAhead]part
	bounds := j.Parts(from, to, &query.Period{Unit: query.Day}, partSamples)
	for i := 1; i < len(bounds) && err == nil; i++ {
		q := j.Between(bounds[i-1], bounds[i], liveSamples.Filter(), j.ChosenOn(channel))
		q.Columns = []query.Column{
			query.Millis("ms"), query.Select("viewers", query.Int), query.Select("stream_id", query.Text),
			query.Select("user_id", query.Text), query.Select(channel, query.Text), query.Select(game, query.Text), query.Select("game_id", query.Text),
		}
		var relation string
		if relation, err = j.Marked(ctx, q); err == nil {
			reading = append(reading, parts[i%partsAhead].start(ctx, j, relation))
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

// start reads a relation in the background, and returns a function that waits for it.
func (p *part) start(ctx context.Context, j *reports.Job, relation string) func() (*part, error) {
	p.reset()
	done := make(chan error, 1)
	go func() {
		err := j.Visit(ctx, relation, []string{"stream_id", "user_id", channel, "coalesce(game, game_id)"}, []string{"ms", "viewers", "chosen"}, p.add)
		p.arrange()
		done <- err
	}()
	return func() (*part, error) { return p, <-done }
}
