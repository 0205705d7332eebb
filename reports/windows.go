package reports

import (
	"cmp"
	"math"
	"slices"

	"earshot/reports/query"
)

const dayMillis = 24 * 60 * 60 * 1000

// window is a session's requests that can make one download. Its times are in Unix milliseconds.
type window struct {
	session, listener uint64
	// opened and latest are the times of its requests. chain is the session's first since a pause of 24 hours.
	opened, latest, chain int64
	// group and chosen are those of its first request.
	group  int32
	chosen bool
	// passed is set once the bytes whose place is known make a download. Until then, parts has what was sent.
	passed bool
	parts  *parts
}

// parts are the responses of a window that are each too small.
type parts struct {
	// known are the stretches of the file that were sent, in order and apart, and covered is their length.
	known   []byteRange
	covered int64
	// loose counts the bytes whose place is not known.
	loose, need int64
	first       [1]byteRange
}

type byteRange struct{ start, end int64 }

func (w *window) send(r *response) {
	if w.passed {
		return
	}
	if w.passed = r.bytes == r.need; !w.passed {
		if w.parts == nil {
			w.parts = &parts{need: int64(r.need)}
			w.parts.known = w.parts.first[:0]
		}
		w.passed = w.parts.add(r.start, int64(r.bytes))
	}
}

// add reports whether the known bytes are now enough.
func (p *parts) add(start, bytes int64) bool {
	if start == unknownStart {
		p.loose += bytes
		return false
	}
	joined := byteRange{start, start + bytes}
	from, _ := slices.BinarySearchFunc(p.known, start, func(r byteRange, start int64) int { return cmp.Compare(r.end, start) })
	to := from
	for ; to < len(p.known) && p.known[to].start <= joined.end; to++ {
		joined = byteRange{min(joined.start, p.known[to].start), max(joined.end, p.known[to].end)}
		p.covered -= p.known[to].end - p.known[to].start
	}
	p.known, p.covered = slices.Replace(p.known, from, to, joined), p.covered+joined.end-joined.start
	return p.covered >= p.need
}

// download is a window of the range that passed, and was chosen. It may stand for count that are alike.
type download struct {
	listener     uint64
	at           int64
	group, count int32
}

// sink takes downloads, which it must not keep.
type sink interface {
	add([]download)
	// forget says that no download is still to come before a time.
	forget(complete int64)
}

// verdicts count the windows that opened in the range, those of them that passed, and those of these that were chosen.
// The assumed ones among the last passed only if the parts of unknown start did not overlap.
type verdicts struct{ windows, passed, chosen, assumed int64 }

// judge divides sessions into windows, a day at a time, and finds the downloads among them.
type judge struct {
	// kind is the value of --window.
	kind   string
	groups *groups
	// within is the range, and read the time that is read for it.
	within, read query.Stretch
	found        sink

	verdicts
	// beginsEarlier and endsLater are set if a window of the range may depend on requests outside what is read.
	beginsEarlier, endsLater bool

	// carried has each shard's windows that were still open at the end of the last day.
	carried [][]window

	// These are of the shard that is being judged. places gives each session's place in open.
	open      []window
	places    hashIndex
	downloads []download
}

// take judges the responses of a day, given when it ends.
func (j *judge) take(end int64, blocks []*responses) {
	complete := end
	for shard := range j.carried {
		j.places.reset()
		j.open = append(j.open[:0], j.carried[shard]...)
		for i := range j.open {
			j.places.number(j.open[i].session)
		}
		for _, responses := range j.inOrder(shard, blocks) {
			var w *window
			for i := range responses {
				if w == nil || w.session != responses[i].session { // the store keeps a session's rows together
					w = j.windowOf(&responses[i])
				}
				j.add(w, &responses[i])
			}
		}
		complete = min(complete, j.settle(shard, end))
		j.found.add(j.downloads)
		j.downloads = j.downloads[:0]
	}
	j.found.forget(complete)
}

// inOrder returns a shard's responses, in the order of time if the kind of window needs that.
func (j *judge) inOrder(shard int, blocks []*responses) (lists [][]response) {
	for _, block := range blocks {
		lists = append(lists, block.shard(shard))
	}
	if j.kind == "day" {
		return lists
	}
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b response) int { return cmp.Compare(a.at, b.at) })
	return [][]response{all}
}

func (j *judge) finish() { j.take(math.MaxInt64, nil) }

// windowOf returns the session's open window, which lasts until the next call.
func (j *judge) windowOf(r *response) *window {
	place, isNew := j.places.number(r.session)
	if isNew {
		j.open = append(j.open, openedBy(r, r.at))
	}
	return &j.open[place]
}

func openedBy(r *response, chain int64) window {
	return window{session: r.session, listener: r.listener, opened: r.at, latest: r.at, chain: chain, group: r.group, chosen: r.chosen}
}

func (j *judge) add(w *window, r *response) {
	switch {
	case j.kind != "day" && r.at-w.latest >= dayMillis:
		j.close(w)
		*w = openedBy(r, r.at)
	case j.kind == "first-touch" && r.at-w.opened >= dayMillis:
		j.close(w)
		*w = openedBy(r, w.chain)
	case r.at < w.opened || r.at == w.opened && j.comesFirst(r, w):
		w.opened, w.group, w.chosen = r.at, r.group, r.chosen
	}
	w.latest = max(w.latest, r.at)
	w.send(r)
}

// comesFirst orders requests of one moment, so that the answer never depends on the order of reading.
func (j *judge) comesFirst(r *response, w *window) bool {
	order := j.groups.compare(r.group, w.group)
	return order < 0 || order == 0 && !r.chosen
}

// settle closes the windows that no request at or after a time can bear on, and returns when the first of the others opened.
func (j *judge) settle(shard int, now int64) (earliest int64) {
	carried, earliest := j.carried[shard][:0], now
	for i := range j.open {
		if w := &j.open[i]; j.kind == "day" || w.latest+dayMillis <= now {
			j.close(w)
		} else {
			carried, earliest = append(carried, *w), min(earliest, w.opened)
		}
	}
	j.carried[shard] = carried
	return earliest
}

func (j *judge) close(w *window) {
	if j.kind == "first-touch" && w.latest >= j.within.Start && w.chain < j.read.Start+dayMillis {
		j.beginsEarlier = true
	}
	if w.opened < j.within.Start || w.opened >= j.within.End {
		return
	}
	if j.kind == "last-touch" && w.latest >= j.read.End-dayMillis {
		j.endsLater = true
	}
	if j.windows++; !w.passed && w.parts.covered+w.parts.loose < w.parts.need {
		return
	}
	if j.passed++; !w.chosen {
		return
	}
	if j.chosen++; !w.passed {
		j.assumed++
	}
	j.downloads = append(j.downloads, download{listener: w.listener, at: w.opened, group: w.group, count: 1})
}
