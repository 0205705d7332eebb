package columnar

import (
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"earshot/event"
)

// Column holds a value, or none, for each row of its Table.
type Column struct {
	Type Type

	// A textual column has codes into its dictionary, with 0 for no value.
	codes []uint32
	dictionary
	// Other columns have numbers, and a 1 in present for each that counts.
	numbers []int64
	present []uint8
}

// Has reports whether a row has a value. A nil column has none.
func (c *Column) Has(row int) bool {
	if c == nil {
		return false
	}
	if row < len(c.codes) {
		return c.codes[row] != 0
	}
	return c.present[row] != 0
}

// Text returns a row's text, which lives until the table is reset.
func (c *Column) Text(row int) string { return c.entry(c.codes[row]) }

// Number returns a row's number, and 0 if it has none or the column is nil.
func (c *Column) Number(row int) int64 {
	if c == nil {
		return 0
	}
	return c.numbers[row]
}

// SetNumber gives a row a number.
func (c *Column) SetNumber(row int, n int64) { c.numbers[row], c.present[row] = n, 1 }

// SetText gives a row a copy of text, with U+FFFD for each byte that is not UTF-8.
func (c *Column) SetText(row int, text string) {
	hash := uint32(xxh3.HashString(text))
	code := c.find(text, hash)
	if code == 0 {
		if valid := repair(text, c.Type); valid != text {
			code = c.intern(valid)
		} else {
			code = c.insert(text, hash)
		}
	}
	c.codes[row] = code
}

func repair(text string, t Type) string {
	if t != List {
		if utf8.ValidString(text) {
			return text
		}
		return string([]rune(text))
	}
	for item := range event.List(text).Items() {
		if utf8.ValidString(item) {
			continue
		}
		var packed []byte
		for item := range event.List(text).Items() {
			packed = event.AppendItem(packed, repair(item, Text))
		}
		return string(packed)
	}
	return text
}

// Width is the memory that a column of the type takes for each row.
func (t Type) Width() int {
	if t.Textual() {
		return 4
	}
	return 9
}

// resize cuts the column short, or adds rows without a value.
func (c *Column) resize(rows int) {
	if c.Type.Textual() {
		c.codes = resized(c.codes, rows)
	} else {
		c.numbers, c.present = resized(c.numbers, rows), resized(c.present, rows)
	}
}

func resized[T any](s []T, n int) []T {
	if n <= len(s) {
		return s[:n]
	}
	if n > cap(s) {
		s = slices.Grow(s, max(n, cap(s)*3/2)-len(s))
	}
	clear(s[len(s):n])
	return s[:n]
}

// dictionary holds text end to end. Its codes count from 1.
type dictionary struct {
	data []byte
	ends []uint32
	// slots is an open hash table of hash<<32 | code. It knows only what insert added.
	slots []uint64
}

func (d *dictionary) entry(code uint32) string {
	switch code {
	case 0:
		return ""
	case 1:
		return event.View(d.data[:d.ends[0]])
	default:
		return event.View(d.data[d.ends[code-2]:d.ends[code-1]])
	}
}

// push adds an entry without looking for an equal one.
func (d *dictionary) push(text string) uint32 {
	if need := len(d.data) + len(text); need > cap(d.data) {
		d.data = slices.Grow(d.data, need*3/2-len(d.data))
	}
	d.data = append(d.data, text...)
	d.ends = append(d.ends, uint32(len(d.data)))
	return uint32(len(d.ends))
}

func (d *dictionary) find(text string, hash uint32) uint32 {
	if len(d.slots) == 0 {
		return 0
	}
	mask := uint32(len(d.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := d.slots[i]
		if slot == 0 || uint32(slot>>32) == hash && d.entry(uint32(slot)) == text {
			return uint32(slot)
		}
	}
}

func (d *dictionary) insert(text string, hash uint32) uint32 {
	if 3*len(d.ends) >= 2*len(d.slots) {
		old := d.slots
		d.slots = make([]uint64, max(16, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				d.place(slot)
			}
		}
	}
	code := d.push(text)
	d.place(uint64(hash)<<32 | uint64(code))
	return code
}

func (d *dictionary) place(slot uint64) {
	mask := uint32(len(d.slots) - 1)
	i := uint32(slot>>32) & mask
	for d.slots[i] != 0 {
		i = (i + 1) & mask
	}
	d.slots[i] = slot
}

func (d *dictionary) intern(text string) uint32 {
	hash := uint32(xxh3.HashString(text))
	if code := d.find(text, hash); code != 0 {
		return code
	}
	return d.insert(text, hash)
}

// entryBytes is what an entry takes besides its text: its end and two slots.
const entryBytes = 20

func (d *dictionary) bytes() int { return len(d.data) + entryBytes*len(d.ends) }

func (d *dictionary) reset() {
	d.data, d.ends = d.data[:0], d.ends[:0]
	clear(d.slots)
}
