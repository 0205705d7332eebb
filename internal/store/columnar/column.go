package columnar

import (
	"unicode/utf8"

	"earshot/event"
)

// Column holds a value, or none, for each row of its Table.
type Column struct {
	Type Type

	// A textual column has codes into its dictionary, with 0 for no value.
	codes []uint32
	dictionary
	staged []stagedText
	likely []uint32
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

// Codes gives each row of a textual column the number of its text, or 0 if it has none. Two codes may have one text.
func (c *Column) Codes() []uint32 { return c.codes }

// CodeCount is one more than the highest code.
func (c *Column) CodeCount() int { return len(c.ends) + 1 }

// TextOf returns a code's text, which lives until the table is reset.
func (c *Column) TextOf(code uint32) string { return c.entry(code) }

// Numbers gives each row's number, and a 1 for each row that has one.
func (c *Column) Numbers() (numbers []int64, present []uint8) { return c.numbers, c.present }

// CopyText gives a row text at once.
func (c *Column) CopyText(row int, text string) { c.codes[row] = c.intern(text) }

// SetNumber gives a row a number.
func (c *Column) SetNumber(row int, n int64) { c.numbers[row], c.present[row] = n, 1 }

// SetText gives a row text, which must stay as it is until Table.Settle copies it.
func (c *Column) SetText(row int, text string) {
	c.staged = append(c.staged, stagedText{text: text, row: int32(row)})
}

type stagedText struct {
	text string
	row  int32
	hash uint32
}

// cachedEntries is a dictionary that is small enough to stay in the processor's cache.
const cachedEntries = 1024

func (c *Column) settle() {
	if len(c.ends) > cachedEntries {
		c.settleLarge()
	} else {
		c.settleSmall()
	}
	c.staged = c.staged[:0]
}

func (c *Column) settleSmall() {
	previous, code := "", uint32(0)
	for _, s := range c.staged {
		if code == 0 || s.text != previous {
			previous, code = s.text, c.admit(s.text, hashOf(s.text))
		}
		c.codes[s.row] = code
	}
}

// settleLarge takes each step for all the texts in turn, so that the cache misses of their look-ups overlap.
func (c *Column) settleLarge() {
	for i := range c.staged {
		c.staged[i].hash = hashOf(c.staged[i].text)
	}
	mask := uint32(len(c.slots) - 1)
	c.likely = resized(c.likely, len(c.staged))
	for i, s := range c.staged {
		c.likely[i] = uint32(c.slots[s.hash&mask])
	}
	c.prefetch(c.likely)
	for _, s := range c.staged {
		c.codes[s.row] = c.admit(s.text, s.hash)
	}
}

// admit is intern for text that may need repair, which only new text is checked for.
func (c *Column) admit(text string, hash uint32) uint32 {
	if code := c.find(text, hash); code != 0 {
		return code
	}
	if valid := repair(text, c.Type); valid != text {
		return c.intern(valid)
	}
	return c.insert(text, hash)
}

// repair puts U+FFFD for each byte that is not UTF-8.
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
		c.codes, c.staged = resized(c.codes, rows), c.staged[:0]
	} else {
		c.numbers, c.present = resized(c.numbers, rows), resized(c.present, rows)
	}
}

func resized[T any](s []T, n int) []T {
	if n <= len(s) {
		return s[:n]
	}
	if n > cap(s) {
		return append(make([]T, 0, max(n, 2*cap(s))), s...)[:n]
	}
	clear(s[len(s):n])
	return s[:n]
}
