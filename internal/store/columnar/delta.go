package columnar

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// appendWholeByteDeltas writes DELTA_BINARY_PACKED with one base for the whole
// page and widths in whole bytes. That is larger than the tightest packing, but
// equal steps become equal bytes, which zstd then all but removes.
func appendWholeByteDeltas(dst []byte, numbers []int64) []byte {
	const blockValues, miniblocks = 1024, 1
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, blockValues), miniblocks)
	dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(len(numbers))), numbers[0])
	var least, most int64
	for i := 1; i < len(numbers); i++ {
		step := numbers[i] - numbers[i-1]
		least, most = min(least, step), max(most, step)
	}
	width := (bits.Len64(uint64(most-least)) + 7) / 8
	previous := numbers[0]
	for block := range slices.Chunk(numbers[1:], blockValues) {
		dst = append(binary.AppendVarint(dst, least), byte(8*width))
		start := len(dst)
		dst = resized(dst, start+blockValues*width+8) // each step is written as eight bytes, over the next
		for i, n := range block {
			binary.LittleEndian.PutUint64(dst[start+i*width:], uint64(n-previous-least))
			previous = n
		}
		dst = dst[:len(dst)-8]
	}
	return dst
}

// encodeShared writes e.codes as DELTA_BYTE_ARRAY: of each text, only what it does not share with the one before.
func (e *Encoder) encodeShared(d *dictionary) []byte {
	shared, own := resized(e.numbers, len(e.codes)), resized(e.distinct, len(e.codes))
	e.whole = e.whole[:0]
	d.prefetch(e.codes)
	previous, previousCode := "", uint32(0)
	for i, code := range e.codes {
		text, common := previous, len(previous)
		if code != previousCode {
			text, common = d.entry(code), 0
			for common < min(len(text), len(previous)) && text[common] == previous[common] {
				common++
			}
			// A chance match of a character or two costs more to describe than it saves.
			if common < minShared {
				common = 0
			}
			e.whole = append(e.whole, text[common:]...)
		}
		shared[i], own[i] = int64(common), int64(len(text)-common)
		previous, previousCode = text, code
	}
	e.numbers, e.distinct = shared, own
	e.values = append(appendWholeByteDeltas(appendWholeByteDeltas(e.values[:0], shared), own), e.whole...)
	return e.values
}

const minShared = 3
