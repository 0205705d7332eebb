package twitch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"earshot/internal/store/columnar"
	"earshot/reports"
	"earshot/reports/query"
)

// sameSample is the wall-clock interval within which equal samples are one.
const sameSample = 10 * time.Minute

// run is what many samples of a stream have in common. Two runs may be equal.
type run struct {
	owner
	game   string
	chosen bool
	key    streamKey
	// stream is the place of the key in the part.
	stream int32
	count  int
	seen   span
	// account and tally are where the run's previous sample went.
	account *account
	tally   *tally
}

// streamKey is the hash of a stream's id, which spares the collector millions of strings.
type streamKey = xxh3.Uint128

type partStream struct {
	key   streamKey
	count int
	// samples are in order and without repeats, once the part is arranged.
	samples []sample
}

type sample struct {
	at      int64 // in Unix milliseconds
	viewers uint32
	run     int32
}

// reading is some of a day's live samples, as they were read.
type reading struct {
	runs    []run
	samples []sample
}

// The places of sampleColumns.
const (
	timePlace = iota
	viewersPlace
	streamPlace
	userPlace
	loginPlace
	gamePlace
	gameIDPlace
)

var sampleColumns = []query.Column{
	query.Select(query.Timestamp, query.Time), query.Select("viewers", query.Int), query.Select("stream_id", query.Text),
	query.Select("user_id", query.Text), query.Select(channel, query.Text), query.Select(game, query.Text), query.Select("game_id", query.Text),
}

func readSamples(block *query.Block) reading {
	combinations := columnar.Combine(block.Rows)
	for place := streamPlace; place <= gameIDPlace; place++ {
		combinations.Split(block.Column(place).Codes(), block.Column(place).CodeCount())
	}
	if !block.Marks.IsAll() {
		chosen := make([]uint32, len(block.Column(streamPlace).Codes()))
		for _, row := range block.Rows {
			chosen[row] = uint32(falseLast(block.Marks.Has(row)))
		}
		combinations.Split(chosen, 2)
	}
	var kept strings.Builder
	keep := func(text string) string {
		kept.WriteString(text)
		return kept.String()[kept.Len()-len(text):]
	}
	r := reading{runs: make([]run, len(combinations.Firsts)), samples: make([]sample, len(block.Rows))}
	for i, row := range combinations.Firsts {
		text := func(place int) string { return block.Column(place).Text(int(row)) }
		r.runs[i] = run{
			owner: owner{keep(text(userPlace)), keep(text(loginPlace))}, game: keep(cmp.Or(text(gamePlace), text(gameIDPlace))),
			chosen: block.Marks.Has(row), key: xxh3.HashString128(text(streamPlace)), seen: span{math.MaxInt64, math.MinInt64},
		}
	}
	micros, _ := block.Column(timePlace).Numbers()
	viewers, _ := block.Column(viewersPlace).Numbers()
	for i, row := range block.Rows {
		at, run := query.UnixMilli(micros[row]), &r.runs[combinations.Of[i]]
		run.seen, run.count = run.seen.with(span{at, at}), run.count+1
		r.samples[i] = sample{at, uint32(min(max(viewers[row], 0), math.MaxUint32)), combinations.Of[i]}
	}
	return r
}

// part holds the live samples of a day, by stream. Putting them in order here
// is quicker than SQL's grouping and windows, and spills nothing.
type part struct {
	runs     []run
	streams  []partStream
	streamOf map[streamKey]int32
	// room is the memory of the streams' samples.
	room []sample
}

// arrange replaces the part's samples.
func (p *part) arrange(readings []reading) {
	clear(p.streamOf)
	p.runs, p.streams = p.runs[:0], p.streams[:0]
	total := 0
	for _, r := range readings {
		p.runs, total = append(p.runs, r.runs...), total+len(r.samples)
	}
	for i := range p.runs {
		r, known := &p.runs[i], false
		if r.stream, known = p.streamOf[r.key]; !known {
			r.stream = int32(len(p.streams))
			p.streamOf[r.key], p.streams = r.stream, append(p.streams, partStream{key: r.key})
		}
		p.streams[r.stream].count += r.count
	}
	p.room = slices.Grow(p.room[:0], total)
	room := p.room[:total]
	for i := range p.streams {
		stream := &p.streams[i]
		stream.samples, room = room[:0], room[stream.count:]
	}
	firstRun := int32(0)
	for _, r := range readings {
		for _, s := range r.samples {
			s.run += firstRun
			stream := &p.streams[p.runs[s.run].stream]
			stream.samples = append(stream.samples, s)
		}
		firstRun += int32(len(r.runs))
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
func readParts(ctx context.Context, j *reports.Job, from, to time.Time, take func(*part)) error {
	q, p := j.Between(from, to, liveSamples.Filter(), j.ChosenOn(channel)), part{streamOf: map[streamKey]int32{}}
	q.Columns = sampleColumns
	return reports.DayScan[reading]{Query: q, Days: reports.Days(time.UTC), Digest: readSamples, Take: func(_ query.Stretch, readings []reading) {
		p.arrange(readings)
		take(&p)
	}}.Run(ctx, j)
}
