package store

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// A hashed id with no time to go by is looked for in its source's latest files, as far as either of these.
const (
	recentRows  = 2_000_000
	recentFiles = 100
)

// idClass says what an id is looked for by. The numbers are stored.
type idClass uint8

const (
	byPosition idClass = iota
	byTime             // hashed, of a dated event
	byRecency          // hashed, of an event that has only its moment of reading
)

// origin is a source, and the class of some of its ids.
type origin struct {
	source uint64
	class  idClass
}

const originBytes = 9

func (o origin) key() []byte {
	return append(binary.BigEndian.AppendUint64(nil, o.source), byte(o.class))
}

// cover is the positions, or else the times, between which some rows of one origin lie.
// It only tells which files to look in: whether an id is stored is decided by the rows.
type cover struct{ low, high int64 }

// coverage is the covers of some rows.
type coverage struct {
	covers map[origin]*cover
	// latest spares a run of rows from one origin the map.
	latest   *cover
	latestOf origin
}

func (c *coverage) of(o origin) *cover {
	if c.latest == nil || c.latestOf != o {
		c.latest, c.latestOf = c.covers[o], o
	}
	return c.latest
}

func (c *coverage) add(o origin, at int64) {
	if known := c.of(o); known != nil {
		*known = cover{min(known.low, at), max(known.high, at)}
		return
	}
	if c.covers == nil {
		c.covers = map[origin]*cover{}
	}
	c.covers[o] = &cover{at, at}
}

func (c *coverage) holds(o origin, at int64) bool {
	known := c.of(o)
	return known != nil && known.low <= at && at <= known.high
}

func (c *coverage) addRows(ids idColumns, rows []int32) {
	for _, row := range rows {
		c.add(ids.place(int(row)))
	}
}

// idColumns reads what identifies a table's rows.
type idColumns struct{ time, source, position, check, part, undated *columnar.Column }

func idsOf(t *columnar.Table) idColumns {
	return idColumns{t.Column(timeColumn), t.Column(sourceColumn), t.Column(positionColumn),
		t.Column(checkColumn), t.Column(partColumn), t.Column(undatedColumn)}
}

func (c *idColumns) id(row int) event.ID {
	return event.ID{Source: uint64(c.source.Number(row)), Position: uint64(c.position.Number(row)),
		Check: uint32(c.check.Number(row)), Part: uint32(c.part.Number(row))}
}

func (c *idColumns) dated(row int) bool { return c.undated.Number(row) == 0 }

// place returns what a row's cover must hold.
func (c *idColumns) place(row int) (origin, int64) {
	id := event.ID{Source: uint64(c.source.Number(row)), Position: uint64(c.position.Number(row))}
	switch {
	case !id.Hashed():
		return origin{id.Source, byPosition}, int64(id.Position)
	case c.dated(row):
		return origin{id.Source, byTime}, c.time.Number(row)
	default:
		return origin{id.Source, byRecency}, c.time.Number(row)
	}
}

// A cover's key is its origin, its high end and its file's key, so that one seek
// passes all covers that end before a place. Its value is its low end.
func (c *cover) record(o origin, f File) (key, value []byte) {
	return append(binary.BigEndian.AppendUint64(o.key(), ordinal(c.high)), f.key()...), binary.AppendVarint(nil, c.low)
}

func parseCover(key, value []byte) (c cover, fileKey []byte) {
	low, _ := binary.Varint(value)
	return cover{low, fromOrdinal(key[originBytes:])}, key[originBytes+8:]
}

func (c *coverage) records(f File) map[string][]byte {
	values := map[string][]byte{}
	for o, known := range c.covers {
		key, value := known.record(o, f)
		values[string(key)] = value
	}
	return values
}

func (c catalog) putCovers(f File, covered *coverage) error {
	var all []byte
	values := covered.records(f)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := c.tx.Bucket(coversBucket).Put([]byte(key), values[key]); err != nil {
			return err
		}
		all = append(all, key[:originBytes+8]...)
	}
	return c.tx.Bucket(coversOfBucket).Put(f.key(), all)
}

func (c catalog) coverKeys(f File) [][]byte {
	var keys [][]byte
	for head := range slices.Chunk(c.tx.Bucket(coversOfBucket).Get(f.key()), originBytes+8) {
		keys = append(keys, slices.Concat(head, f.key()))
	}
	return keys
}

func (c catalog) deleteCovers(f File) error {
	for _, key := range c.coverKeys(f) {
		if err := c.tx.Bucket(coversBucket).Delete(key); err != nil {
			return err
		}
	}
	return c.tx.Bucket(coversOfBucket).Delete(f.key())
}

// suspects is where some ids may already be stored.
type suspects struct {
	files []File
	// overlap holds the places of all ids that may be in the files.
	overlap coverage
}

// suspectsOf finds the files, taken after the given serial, that may hold ids of a coverage.
func (c catalog) suspectsOf(wanted *coverage, after uint64) suspects {
	var found suspects
	listed := map[string]bool{}
	for o, want := range wanted.covers {
		suspect := func(fileKey []byte, low, high int64) {
			if binary.BigEndian.Uint64(fileKey[periodKeyBytes:]) <= after {
				return
			}
			found.overlap.add(o, max(low, want.low))
			found.overlap.add(o, min(high, want.high))
			if !listed[string(fileKey)] {
				listed[string(fileKey)] = true
				found.files = append(found.files, c.file(fileKey))
			}
		}
		if o.class != byRecency {
			c.overlappingCovers(o, want, suspect)
		} else {
			c.latestCovers(origin{o.source, byTime}, suspect)
		}
		if o.class != byPosition {
			c.latestCovers(origin{o.source, byRecency}, suspect)
		}
	}
	return found
}

func (c catalog) overlappingCovers(o origin, want *cover, visit func(fileKey []byte, low, high int64)) {
	cursor, prefix := c.tx.Bucket(coversBucket).Cursor(), o.key()
	key, value := cursor.Seek(binary.BigEndian.AppendUint64(o.key(), ordinal(want.low)))
	for ; bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
		if stored, fileKey := parseCover(key, value); stored.low <= want.high {
			visit(fileKey, stored.low, stored.high)
		}
	}
}

func (c catalog) latestCovers(o origin, visit func(fileKey []byte, low, high int64)) {
	cursor, prefix := c.tx.Bucket(coversBucket).Cursor(), o.key()
	key, value := lastBefore(cursor, origin{o.source, o.class + 1}.key())
	for rows, files := int64(0), 0; rows < recentRows && files < recentFiles && bytes.HasPrefix(key, prefix); key, value = cursor.Prev() {
		_, fileKey := parseCover(key, value)
		visit(fileKey, AllTime.First, AllTime.Last)
		rows, files = rows+c.file(fileKey).Rows, files+1
	}
}
