package columnar

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// sampleValues are enough to choose an encoding by.
const sampleValues = 2048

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
		if e.indexNumbers() {
			if e.offerIndexed(e.encodeAs(format.Plain, e.distinct), len(e.distinct)); len(e.distinct) <= fewEntries/8 {
				return
			}
		}
		encoding := format.Plain
		if t != Float && e.sampleSize(format.DeltaBinaryPacked) < e.sampleSize(format.Plain) {
			encoding = format.DeltaBinaryPacked
		}
		e.offer(encoding, e.encodeAs(encoding, e.numbers))
	}
}

func (e *Encoder) encodeAs(encoding format.Encoding, numbers []int64) []byte {
	if encoding == format.DeltaBinaryPacked {
		e.values = e.check((&delta.BinaryPackedEncoding{}).EncodeInt64(e.values, numbers))
		return e.values
	}
	e.values = resized(e.values, 8*len(numbers))
	for i, n := range numbers {
		binary.LittleEndian.PutUint64(e.values[8*i:], uint64(n))
	}
	return e.values
}

func (e *Encoder) sampleSize(encoding format.Encoding) int {
	middle := e.numbers[len(e.numbers)/2:]
	e.compress(&e.trial.data, e.encodeAs(encoding, middle[:min(len(middle), sampleValues)]))
	return len(e.trial.data.compressed)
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
