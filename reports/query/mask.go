package query

import (
	"encoding/binary"
	"math/bits"
)

// Mask says which of some rows match a filter. It never changes. The zero Mask has no row.
type Mask struct {
	// words has a bit for each row, or is nil if all rows are alike. Inverted turns each answer round.
	words    []uint64
	inverted bool
}

// AllRows is the Mask that has every row.
func AllRows() Mask { return Mask{inverted: true} }

// MaskOf packs a 0 or a 1 for each row.
func MaskOf(matches []uint8) Mask {
	words, count := make([]uint64, (len(matches)+63)/64), 0
	for i := range words {
		var chunk [64]uint8
		copy(chunk[:], matches[64*i:])
		for at := 0; at < 64; at += 8 {
			// The product gathers the low bits of eight bytes in its top byte.
			words[i] |= binary.LittleEndian.Uint64(chunk[at:]) * 0x0102040810204080 >> 56 << at
		}
		count += bits.OnesCount64(words[i])
	}
	if count == 0 || count == len(matches) {
		return Mask{inverted: count > 0}
	}
	return Mask{words: words}
}

// IsAll reports whether the mask is known to have every row.
func (m Mask) IsAll() bool { return m.words == nil && m.inverted }

// IsNone reports whether the mask is known to have no row.
func (m Mask) IsNone() bool { return m.words == nil && !m.inverted }

// Bytes is the memory that the mask takes.
func (m Mask) Bytes() int { return 8 * len(m.words) }

// Has reports whether a row matches.
func (m Mask) Has(row int32) bool { return m.word(int(row/64))>>(row%64)&1 != 0 }

func (m Mask) word(i int) (word uint64) {
	if m.words != nil {
		word = m.words[i]
	}
	if m.inverted {
		return ^word
	}
	return word
}

// Not has the rows that m lacks.
func (m Mask) Not() Mask { return Mask{m.words, !m.inverted} }

// And has the rows that both have.
func (m Mask) And(other Mask) Mask {
	switch {
	case m.IsAll() || other.IsNone():
		return other
	case other.IsAll() || m.IsNone():
		return m
	}
	words, some := make([]uint64, len(m.words)), uint64(0)
	for i := range words {
		words[i] = m.word(i) & other.word(i)
		some |= words[i]
	}
	if some == 0 {
		return Mask{}
	}
	return Mask{words: words}
}

// AppendRows lists the rows that match, of so many.
func (m Mask) AppendRows(rows []int32, count int) []int32 {
	for first := 0; first < count && !m.IsNone(); first += 64 {
		word := m.word(first / 64)
		if count-first < 64 {
			word &= 1<<(count-first) - 1
		}
		for ; word != 0; word &= word - 1 {
			rows = append(rows, int32(first+bits.TrailingZeros64(word)))
		}
	}
	return rows
}
