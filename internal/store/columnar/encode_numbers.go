package columnar

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// sampleValues are enough to choose an encoding by.
const sampleValues = 1025

func (e *Encoder) encodeNumbers(t Type) {
	switch t.physical() {
	case format.Boolean:
		e.values = resized(e.values[:0], (len(e.numbers)+7)/8)
		for i, n := range e.numbers {
			e.values[i/8] |= byte(n) << (i % 8)
		}
		e.offer(format.Plain, e.values)
	case format.Int32:
		e.values = e.values[:0]
		for _, n := range e.numbers {
			e.values = binary.LittleEndian.AppendUint32(e.values, uint32(n))
		}
		e.offer(format.Plain, e.values)
	default:
		e.encodeWide(t)
	}
}

func (e *Encoder) encodeWide(t Type) {
	runs := 1
	for i := 1; i < len(e.numbers); i++ {
		runs += int(min(uint64(e.numbers[i]^e.numbers[i-1]), 1))
	}
	e.repetitive = runs*longRun <= len(e.numbers)
	indexed := e.indexNumbers()
	if indexed {
		if e.offerIndexed(e.plain(e.distinct), len(e.distinct)); len(e.distinct) <= fewEntries/8 {
			return
		}
	}
	candidates := numberEncodings[:]
	if t == Float {
		candidates = candidates[:1]
	}
	best, promised := e.bestForSample(candidates)
	// A small sample promises too much where the numbers compress well, and there a trial costs little.
	if 2*promised < 3*len(e.numbers) {
		e.repetitive, promised = true, promised/3
	}
	if !indexed || promised < e.best.size() {
		e.offer(best.name, best.encode(e, e.numbers))
	}
}

type numberEncoding struct {
	name   format.Encoding
	encode func(*Encoder, []int64) []byte
}

var numberEncodings = [...]numberEncoding{
	{format.Plain, (*Encoder).plain},
	{format.DeltaBinaryPacked, (*Encoder).tightDeltas},
	{format.DeltaBinaryPacked, (*Encoder).wholeByteDeltas},
}

func (e *Encoder) plain(numbers []int64) []byte {
	e.values = resized(e.values, 8*len(numbers))
	for i, n := range numbers {
		binary.LittleEndian.PutUint64(e.values[8*i:], uint64(n))
	}
	return e.values
}

func (e *Encoder) tightDeltas(numbers []int64) []byte {
	e.values = e.check((&delta.BinaryPackedEncoding{}).EncodeInt64(e.values, numbers))
	return e.values
}

func (e *Encoder) wholeByteDeltas(numbers []int64) []byte {
	e.values = appendWholeByteDeltas(e.values[:0], numbers)
	return e.values
}

// bestForSample also returns the size that the sample promises for the whole column.
func (e *Encoder) bestForSample(candidates []numberEncoding) (best numberEncoding, promised int) {
	size := min(len(e.numbers), sampleValues)
	sample, least, leastCost := e.numbers[(len(e.numbers)-size)/2:][:size], 0, math.MaxInt
	for _, encoding := range candidates {
		e.compress(&e.trial.data, encoding.encode(e, sample))
		// Each byte that zstd must go through takes time, so it counts a little too.
		if cost := len(e.trial.data.compressed) + e.trial.data.size/16; cost < leastCost {
			best, least, leastCost = encoding, len(e.trial.data.compressed), cost
		}
	}
	return best, least * len(e.numbers) / size
}

// indexNumbers fills distinct and indexes, and gives up once it is plain that too few numbers repeat.
func (e *Encoder) indexNumbers() bool {
	limit := len(e.numbers)/4 + 1
	width := bits.Len(uint(2 * limit))
	e.slots, e.indexes, e.distinct = resized(e.slots[:0], 1<<width), resized(e.indexes, len(e.numbers)), e.distinct[:0]
	for i, n := range e.numbers {
		at := int(uint64(n) * 0x9e3779b97f4a7c15 >> (64 - width))
		for e.slots[at] != 0 && e.distinct[e.slots[at]-1] != n {
			at = (at + 1) & (1<<width - 1)
		}
		if e.slots[at] == 0 {
			if len(e.distinct) == limit || i == sampleValues && len(e.distinct) == i {
				return false
			}
			e.distinct = append(e.distinct, n)
			e.slots[at] = int32(len(e.distinct))
		}
		e.indexes[i] = e.slots[at] - 1
	}
	return true
}
