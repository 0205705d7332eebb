package columnar

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"earshot/event"
)

type page struct {
	compressed []byte
	size       int
}

// chunk is one column of one row group, encoded.
type chunk struct {
	encoding         format.Encoding
	dictionary, data page
	entries, levels  int
	statistics       format.Statistics
	used             bool
}

func (c *chunk) size() int { return len(c.dictionary.compressed) + len(c.data.compressed) }

// Encoder holds the memory in which pages are made. The zero Encoder is ready; one Writer uses it at a time.
type Encoder struct {
	// quick compresses most pages. thorough takes over while a column is so repetitive that it has little to do.
	quick, thorough *zstd.Encoder
	repetitive      bool
	err             error
	// best is the smallest encoding of the column so far, and trial the latest.
	best, trial chunk

	definitions, repetitions []uint8
	// head is the encoded levels, with which a data page begins.
	head          []byte
	values, whole []byte

	codes   []uint32
	indexes []int32
	// indexOf maps a code to 1 + its index in the page's dictionary. It is all zeros between columns.
	indexOf []int32
	entries []uint32
	items   dictionary

	numbers, distinct []int64
	slots             []int32
}

func (e *Encoder) check(encoded []byte, err error) []byte {
	e.err = errors.Join(e.err, err)
	return encoded
}

func newZstd(level zstd.EncoderLevel) (*zstd.Encoder, error) {
	// Keys and ids have no repeats to find, but half of each hex digit is slack.
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
		zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20))
}

// encode returns a chunk that lives until the next call. The column may be nil.
func (e *Encoder) encode(c *Column, t Type, rows []int32) (_ *chunk, err error) {
	if e.quick == nil {
		if e.thorough, err = newZstd(zstd.SpeedBetterCompression); err == nil {
			e.quick, err = newZstd(zstd.SpeedFastest)
		}
		if err != nil {
			return nil, err
		}
	}
	e.err, e.best.data.size, e.repetitive = nil, 0, false
	values := e.gather(c, t, rows)
	e.encodeLevels(t)
	statistics := format.Statistics{NullCount: int64(len(e.definitions) - values)}
	switch {
	case values == 0:
		e.offer(format.Plain, nil)
	case t == List:
		e.encodeText(&e.items)
	case t.Textual():
		e.encodeText(&c.dictionary)
	default:
		e.encodeNumbers(t)
	}
	if values > 0 && t.physical() == format.Int64 {
		statistics.MinValue = binary.LittleEndian.AppendUint64(nil, uint64(slices.Min(e.numbers)))
		statistics.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(slices.Max(e.numbers)))
	}
	e.best.levels, e.best.statistics = len(e.definitions), statistics
	e.best.used = values > 0 || slices.Contains(e.definitions, levelValue)
	return &e.best, e.err
}

// gather collects the rows' levels, and their values into codes or numbers. It returns the number of values.
func (e *Encoder) gather(c *Column, t Type, rows []int32) int {
	e.definitions, e.repetitions = resized(e.definitions[:0], len(rows)), e.repetitions[:0]
	count := 0
	switch {
	case c == nil:
		e.repetitions = resized(e.repetitions, len(rows))
	case t == List:
		e.gatherLists(c, rows)
		count = len(e.codes)
	case t.Textual():
		e.codes = pick(e.codes, c.codes, rows)
		for i, code := range e.codes {
			e.definitions[i] = uint8(min(code, 1))
		}
		e.codes = keepPresent(e.codes, e.definitions)
		count = len(e.codes)
	default:
		e.definitions = pick(e.definitions, c.present, rows)
		e.numbers = keepPresent(pick(e.numbers, c.numbers, rows), e.definitions)
		count = len(e.numbers)
	}
	return count
}

// pick does nothing else, so that many of its scattered reads are under way at once.
func pick[T any](dst, values []T, rows []int32) []T {
	dst = resized(dst, len(rows))
	for i, row := range rows {
		dst[i] = values[row]
	}
	return dst
}

func keepPresent[T any](values []T, present []uint8) []T {
	if bytes.IndexByte(present, 0) < 0 {
		return values
	}
	count := 0
	for i, value := range values {
		values[count] = value
		count += int(present[i])
	}
	return values[:count]
}

func (e *Encoder) gatherLists(c *Column, rows []int32) {
	e.items.reset()
	e.definitions, e.codes = e.definitions[:0], e.codes[:0]
	for _, row := range rows {
		code, repetition := c.codes[row], uint8(0)
		for item := range event.List(c.entry(code)).Items() {
			e.codes = append(e.codes, e.items.intern(item))
			e.definitions, e.repetitions = append(e.definitions, levelItem), append(e.repetitions, repetition)
			repetition = 1
		}
		if repetition == 0 {
			e.definitions, e.repetitions = append(e.definitions, uint8(min(code, levelValue))), append(e.repetitions, 0)
		}
	}
}

func (e *Encoder) encodeLevels(t Type) {
	e.head = e.head[:0]
	add := func(levels []uint8, width int) {
		e.values = e.check((&rle.Encoding{BitWidth: width}).EncodeLevels(e.values, levels))
		e.head = append(binary.LittleEndian.AppendUint32(e.head, uint32(len(e.values))), e.values...)
	}
	if t == List {
		add(e.repetitions, 1)
		add(e.definitions, 2)
	} else {
		add(e.definitions, 1)
	}
}

func (e *Encoder) compress(p *page, content []byte) {
	compressor := e.quick
	if e.repetitive {
		compressor = e.thorough
	}
	p.compressed, p.size = compressor.EncodeAll(content, p.compressed[:0]), len(content)
}

// offer makes a data page of encoded values, and keeps it if it is the column's smallest so far.
func (e *Encoder) offer(encoding format.Encoding, values []byte) {
	if e.trial.encoding = encoding; encoding != format.RLEDictionary {
		e.trial.dictionary.compressed = e.trial.dictionary.compressed[:0]
	}
	e.whole = append(append(e.whole[:0], e.head...), values...)
	e.compress(&e.trial.data, e.whole)
	if e.best.data.size == 0 || e.trial.size() < e.best.size() {
		e.best, e.trial = e.trial, e.best
	}
}

// offerIndexed offers e.indexes into a dictionary whose entries are given plainly encoded.
func (e *Encoder) offerIndexed(plain []byte, entries int) {
	e.compress(&e.trial.dictionary, plain)
	e.trial.entries = entries
	// Indexes that do not straddle bytes let zstd see their runs and their skew.
	width := bits.Len(uint(entries - 1))
	if width <= 8 {
		width = 1 << bits.Len(uint(max(width, 1)-1))
	} else {
		width = (width + 7) / 8 * 8
	}
	if e.repetitive {
		e.whole = appendRuns(e.whole[:0], e.indexes, width)
	} else {
		e.whole = e.check((&rle.Encoding{BitWidth: width}).EncodeInt32(e.whole, e.indexes))
	}
	e.values = append(append(e.values[:0], byte(width)), e.whole...)
	e.offer(format.RLEDictionary, e.values)
}

// longRun is the mean length from which runs of equal values are best written one by one.
const longRun = 8

// appendRuns writes Parquet's RLE hybrid as runs alone, where parquet-go would pack the eight values around the end of each.
func appendRuns(dst []byte, indexes []int32, width int) []byte {
	for start, end := 0, 0; start < len(indexes); start = end {
		for end < len(indexes) && indexes[end] == indexes[start] {
			end++
		}
		dst = binary.LittleEndian.AppendUint32(binary.AppendUvarint(dst, uint64(end-start)<<1), uint32(indexes[start]))
		dst = dst[:len(dst)-4+(width+7)/8]
	}
	return dst
}

// fewEntries is a dictionary so small that nothing else is worth a try.
const fewEntries = 256

// maxRepeatedText bounds the memory of a reader, who must spell out each repeat that is not in a dictionary.
const maxRepeatedText = 16 << 20

func (e *Encoder) encodeText(d *dictionary) {
	runs := e.indexText(d)
	e.repetitive = runs*longRun <= len(e.codes)
	// Text that comes in one short run, as a sort key and all that depends on it does,
	// gains nothing from a dictionary and would pay for the indexes.
	if !e.repetitive && len(e.entries) > fewEntries && 2*runs < 3*len(e.entries) && d.lengthOf(e.codes) <= len(d.data)+maxRepeatedText {
		e.offer(format.DeltaByteArray, e.encodeShared(d))
		return
	}
	e.values = e.values[:0]
	for _, code := range e.entries {
		text := d.entry(code)
		e.values = append(binary.LittleEndian.AppendUint32(e.values, uint32(len(text))), text...)
	}
	e.offerIndexed(e.values, len(e.entries))
}

// indexText numbers the codes in the order in which they first come, and counts their runs.
func (e *Encoder) indexText(d *dictionary) (runs int) {
	e.indexOf, e.indexes = resized(e.indexOf, max(len(e.indexOf), len(d.ends)+1)), resized(e.indexes, len(e.codes))
	e.entries = e.entries[:0]
	indexOf, indexes, previous := e.indexOf, e.indexes, uint32(0)
	for i, code := range e.codes {
		if indexOf[code] == 0 {
			e.entries = append(e.entries, code)
			indexOf[code] = int32(len(e.entries))
		}
		runs += int(min(code^previous, 1))
		indexes[i], previous = indexOf[code]-1, code
	}
	for _, code := range e.entries {
		e.indexOf[code] = 0
	}
	return runs
}
