package columnar

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// Compare orders two rows, of any tables, by the columns at the given places, as Sort does.
func Compare(a *Table, rowA int, b *Table, rowB int, places []int) int {
	for _, place := range places {
		x, y := a.Column(place), b.Column(place)
		order := cmp.Or(strings.Compare(x.sortText(rowA), y.sortText(rowB)), cmp.Compare(x.sortNumber(rowA), y.sortNumber(rowB)))
		if order != 0 {
			return order
		}
	}
	return 0
}

func (c *Column) sortText(row int) string {
	if c == nil || !c.Type.Textual() {
		return ""
	}
	return c.Text(row)
}

func (c *Column) sortNumber(row int) int64 {
	if c == nil || c.Type.Textual() {
		return 0
	}
	return c.numbers[row]
}

type keyed struct {
	key  uint64
	item int32
}

// Sorter sorts rows, and keeps its memory between calls. The zero Sorter is ready.
type Sorter struct {
	items, other []keyed
	ranks        []uint32
}

// Sort orders row numbers by the columns at the given places. Equal rows keep their order.
func (s *Sorter) Sort(t *Table, rows []int32, places []int) {
	for _, place := range slices.Backward(places) {
		c := t.Column(place)
		if c == nil {
			continue
		}
		if c.Type.Textual() {
			s.rank(&c.dictionary)
			s.SortBy(rows, func(row int32) int64 { return int64(s.ranks[c.codes[row]]) })
		} else {
			s.SortBy(rows, func(row int32) int64 { return c.numbers[row] })
		}
	}
}

// SortBy orders row numbers by a number. Equal rows keep their order.
func (s *Sorter) SortBy(rows []int32, key func(row int32) int64) {
	s.items = resized(s.items, len(rows))
	for i, row := range rows {
		s.items[i] = keyed{uint64(key(row)) ^ 1<<63, row}
	}
	s.radixSort()
	for i, sorted := range s.items {
		rows[i] = sorted.item
	}
}

// rank finds each code's place in the order of the dictionary's texts.
func (s *Sorter) rank(d *dictionary) {
	s.items = resized(s.items, len(d.ends))
	for i := range s.items {
		var prefix [8]byte
		copy(prefix[:], d.entry(uint32(i+1)))
		s.items[i] = keyed{binary.BigEndian.Uint64(prefix[:]), int32(i + 1)}
	}
	s.radixSort()
	for start, end := 0, 0; start < len(s.items); start = end {
		for end < len(s.items) && s.items[end].key == s.items[start].key {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(s.items[start:end], func(a, b keyed) int {
				return strings.Compare(d.entry(uint32(a.item)), d.entry(uint32(b.item)))
			})
		}
	}
	s.ranks = resized(s.ranks, len(d.ends)+1)
	for rank, sorted := range s.items {
		if s.ranks[sorted.item] = uint32(rank + 1); rank == 0 && d.entry(uint32(sorted.item)) == "" {
			s.ranks[sorted.item] = 0 // the same as no value
		}
	}
}

func (s *Sorter) radixSort() {
	const digitBits, digitMask = 11, 1<<11 - 1
	var varying uint64
	sorted := true
	for i := 1; i < len(s.items); i++ {
		varying |= s.items[i].key ^ s.items[0].key
		sorted = sorted && s.items[i-1].key <= s.items[i].key
	}
	if sorted {
		return
	}
	s.other = resized(s.other, len(s.items))
	for varying != 0 {
		shift := bits.TrailingZeros64(varying)
		varying &^= digitMask << shift
		var next [digitMask + 1]int32
		for _, item := range s.items {
			next[item.key>>shift&digitMask]++
		}
		total := int32(0)
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, item := range s.items {
			at := &next[item.key>>shift&digitMask]
			s.other[*at] = item
			*at++
		}
		s.items, s.other = s.other, s.items
	}
}
