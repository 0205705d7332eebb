package reports

import (
	"cmp"
	"math/bits"
	"regexp"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

// response is what the iab rule needs of an eligible request. Sessions and listeners are hashes; 0 is no listener.
type response struct {
	session, listener uint64
	// at is in Unix milliseconds, and start is the first byte that was sent, or unknownStart.
	at, start int64
	// need is how many bytes make a download, and no more than that are counted in bytes.
	bytes, need int32
	group       int32
	chosen      bool
}

const (
	unknownStart = -1
	// maxStart keeps sums far from overflow.
	maxStart = 1 << 60
	// maxMinute, 512 MiB, lets two minutes fit in 32 bits.
	maxMinute = 1 << 29
)

// sharding divides sessions by so many top bits of their hash. A large day is judged a shard at a time, so that the tables stay small.
type sharding int

// shardingFor returns shards of about partEvents, for so many events a day.
func shardingFor(events int64) sharding { return sharding(bits.Len64(uint64(events / partEvents))) }

func (s sharding) count() int { return 1 << s }

func (s sharding) of(session uint64) uint64 { return session >> (64 - s) }

// responses are those of some rows, in the order of their shards.
type responses struct {
	all  []response
	ends []int
}

func (r *responses) shard(i int) []response {
	if i == 0 {
		return r.all[:r.ends[0]]
	}
	return r.all[r.ends[i-1]:r.ends[i]]
}

// responseReader makes responses of the rows of its columns.
type responseReader struct {
	columns []query.Column
	groups  *groups
	shards  sharding
	// needs has the episodes whose minute is not the usual one.
	needs map[string]int64
	usual int64
	// These are places among the columns, or 0 for one that is not read.
	path, listener int
	// used has responses that were judged, for their memory.
	used chan []response
}

// The places of the columns that are always read. The fields of the groups follow them.
const (
	timeColumn = iota
	sessionColumn
	bytesColumn
	statusColumn
	startColumn
	headerColumn
	groupColumns
)

func newResponseReader(groups *groups, shards sharding, needs map[string]int64, usual int64, listeners bool) *responseReader {
	r := &responseReader{groups: groups, shards: shards, needs: needs, usual: usual, used: make(chan []response, maxPiecesAhead), columns: []query.Column{
		query.Select(query.Timestamp, query.Time), query.Select("session_key", query.Text),
		query.Select("bytes", query.Int), query.Select("response", query.Int), query.Select("range_start", query.Int),
		query.Select("range_request", query.Text),
	}}
	read := func(wanted bool, field string) int {
		if !wanted {
			return 0
		}
		r.columns = append(r.columns, query.Select(field, query.Text).As("c"+strconv.Itoa(len(r.columns))))
		return len(r.columns) - 1
	}
	for _, field := range groups.fields {
		read(true, field)
	}
	r.path, r.listener = read(len(needs) > 0, pathField), read(listeners, "listener_key")
	return r
}

func (r *responseReader) read(block *query.Block) *responses {
	micros, _ := block.Column(timeColumn).Numbers()
	bytes, _ := block.Column(bytesColumn).Numbers()
	status, _ := block.Column(statusColumn).Numbers()
	starts, hasStart := block.Column(startColumn).Numbers()
	groups := r.groups.of(block, groupColumns)
	listeners := perText(block, r.listener, hashOf)
	needs := perText(block, r.path, func(path string) int64 { return r.needs[path] })
	sessions, firsts := r.sessionsOf(block)
	read := &responses{all: slices.Grow(r.spare(), len(block.Rows))[:len(block.Rows)], ends: firsts}
	for i, row := range block.Rows {
		need := cmp.Or(needs.at(row), r.usual)
		var start int64
		if status[row] != 200 && hasStart[row] != 0 {
			start = min(max(starts[row], -starts[row]), maxStart)
		} else if status[row] != 200 {
			start = startOf(block.Column(headerColumn).Text(int(row)))
		}
		end := &read.ends[r.shards.of(sessions[i])]
		read.all[*end] = response{
			session: sessions[i], listener: listeners.at(row), at: query.UnixMilli(micros[row]), start: start,
			bytes: int32(min(bytes[row], need)), need: int32(need), group: groups[i], chosen: block.Marks.Has(row),
		}
		*end++
	}
	return read
}

// sessionsOf returns each row's session, and how many rows come before each shard.
func (r *responseReader) sessionsOf(block *query.Block) (sessions []uint64, before []int) {
	hashes := perText(block, sessionColumn, hashOf)
	sessions, before = make([]uint64, len(block.Rows)), make([]int, r.shards.count()+1)
	for i, row := range block.Rows {
		sessions[i] = hashes.at(row)
		before[r.shards.of(sessions[i])+1]++
	}
	for shard := range r.shards.count() {
		before[shard+1] += before[shard]
	}
	return sessions, before
}

func (r *responseReader) spare() []response {
	select {
	case used := <-r.used:
		return used[:0]
	default:
		return nil
	}
}

func (r *responseReader) recycle(blocks []*responses) {
	for _, block := range blocks {
		select {
		case r.used <- block.all:
		default:
		}
	}
}

var rangeHeader = regexp.MustCompile(`(?i)^\s*bytes\s*=\s*(\d+)\s*-`)

// startOf finds where a range starts if a pipeline other than the preset has not set range_start.
func startOf(header string) int64 {
	if header == "" {
		return unknownStart
	}
	if match := rangeHeader.FindStringSubmatch(header); match != nil {
		if start, err := strconv.ParseInt(match[1], 10, 64); err == nil {
			return min(start, maxStart)
		}
	}
	return unknownStart
}

func hashOf(text string) uint64 {
	if text == "" {
		return 0
	}
	return xxh3.HashString(text)
}

// textValues gives a function of a column's text, and works it out again only where the text changes.
type textValues[T any] struct {
	column *columnar.Column
	codes  []uint32
	of     func(string) T
	code   uint32
	value  T
}

// perText gives the zero value for absent text, and for all rows if the place is 0.
func perText[T any](block *query.Block, place int, of func(string) T) *textValues[T] {
	return &textValues[T]{column: block.Column(place), codes: block.Column(place).Codes(), of: of}
}

func (t *textValues[T]) at(row int32) T {
	if len(t.codes) > 0 && t.codes[row] != t.code {
		t.code = t.codes[row]
		t.value = t.of(t.column.TextOf(t.code))
	}
	return t.value
}
