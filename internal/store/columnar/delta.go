package columnar

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

const blockValues, miniblocks = 1024, 1

// appendWholeByteDeltas writes DELTA_BINARY_PACKED with one base for the whole
// page and widths in whole bytes. That is larger than the tightest packing, but
// equal steps become equal bytes, which zstd then all but removes.
func appendWholeByteDeltas(dst []byte, numbers []int64) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, blockValues), miniblocks)
	dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(len(numbers))), numbers[0])
	var least, most int64
	for i := 1; i < len(numbers); i++ {
		step := numbers[i] - numbers[i-1]
		least, most = min(least, step), max(most, step)
	}
	if least < -128 && least > math.MinInt64/2 {
		least = (least+128)&^255 - 128 // so that small steps up and down differ in their low byte alone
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

// readWholeByteDeltas reads so many numbers that appendWholeByteDeltas wrote, and returns what follows them.
func readWholeByteDeltas(numbers []int64, data []byte, count int) (_ []int64, rest []byte, err error) {
	head := binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(nil, blockValues), miniblocks), uint64(count))
	data, ours := bytes.CutPrefix(data, head)
	previous, size := binary.Varint(data)
	if !ours || size <= 0 {
		return nil, nil, errMalformed
	}
	numbers, data = resized(numbers, count), data[size:]
	numbers[0] = previous
	for block := range slices.Chunk(numbers[1:], blockValues) {
		least, size := binary.Varint(data)
		if size <= 0 || size >= len(data) {
			return nil, nil, errMalformed
		}
		width := int(data[size] / 8)
		if data = data[size+1:]; width > 8 || len(data) < blockValues*width {
			return nil, nil, errMalformed
		}
		previous = addUpSteps(block, data, width, previous, least)
		data = data[blockValues*width:]
	}
	return numbers, data, nil
}

// addUpSteps fills a block from its steps, and returns the last number.
func addUpSteps(block []int64, steps []byte, width int, previous, least int64) int64 {
	if width == 1 {
		for i, step := range steps[:len(block)] {
			previous += least + int64(step)
			block[i] = previous
		}
		return previous
	}
	for i := range block {
		var step [8]byte
		copy(step[:], steps[i*width:][:width])
		previous += least + int64(binary.LittleEndian.Uint64(step[:]))
		block[i] = previous
	}
	return previous
}

// readShared reads what encodeShared wrote. Unlike parquet-go's decoder, it does not spell out a text that repeats.
func (d *Decoder) readShared(words *dictionary, data []byte, count int) (err error) {
	if d.numbers, data, err = readWholeByteDeltas(d.numbers, data, count); err != nil {
		return err
	}
	if d.distinct, data, err = readWholeByteDeltas(d.distinct, data, count); err != nil {
		return err
	}
	d.indexes = resized(d.indexes, count)
	text, ends, previous := words.data, words.ends, 0
	owns, indexes := d.distinct[:count], d.indexes[:count]
	for i, shared := range d.numbers[:count] {
		own, length := owns[i], len(text)-previous
		if uint64(shared) > uint64(length) || uint64(own) > uint64(len(data)) {
			return errMalformed
		}
		if i == 0 || own > 0 || int(shared) < length {
			if previous = len(text); shared > 0 {
				text = append(text, text[previous-length:][:shared]...)
			}
			text = append(text, data[:own]...)
			ends, data = append(ends, uint32(len(text))), data[own:]
		}
		indexes[i] = int32(len(ends) - 1)
	}
	words.data, words.ends = text, ends
	return nil
}
