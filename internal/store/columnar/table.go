package columnar

import "iter"

// Table is rows in memory. Columns are known by a small number, their place,
// which means the same in every table of a dataset. The zero Table is empty.
type Table struct {
	rows    int
	columns []*Column
	// spare has the columns from before Reset, for their memory.
	spare []*Column
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

// Column returns the column at a place, or nil.
func (t *Table) Column(place int) *Column {
	if place < 0 || place >= len(t.columns) {
		return nil
	}
	return t.columns[place]
}

// Columns yields the columns with their places, in order.
func (t *Table) Columns() iter.Seq2[int, *Column] {
	return func(yield func(int, *Column) bool) {
		for place, c := range t.columns {
			if c != nil && !yield(place, c) {
				return
			}
		}
	}
}

// Add returns the column at a place, making it if need be.
func (t *Table) Add(place int, typ Type) *Column {
	if c := t.Column(place); c != nil {
		return c
	}
	c := &Column{Type: typ}
	if place < len(t.spare) && t.spare[place] != nil && t.spare[place].Type == typ {
		c, t.spare[place] = t.spare[place], nil
		c.resize(0)
		c.reset()
	}
	c.resize(t.rows)
	t.columns = resized(t.columns, max(len(t.columns), place+1))
	t.columns[place] = c
	return c
}

// Settle completes the calls of SetText.
func (t *Table) Settle() {
	for _, c := range t.Columns() {
		c.settle()
	}
}

// Resize drops the last rows, or adds rows without values. Text that is not settled is forgotten.
func (t *Table) Resize(rows int) {
	t.rows = rows
	for _, c := range t.Columns() {
		c.resize(rows)
	}
}

// Reset drops all rows and columns, and keeps their memory for the next.
func (t *Table) Reset() {
	if t.rows = 0; len(t.columns) > 0 {
		clear(t.spare)
		t.columns, t.spare = t.spare[:0], t.columns
	}
}

// Bytes is about the memory that the rows need.
func (t *Table) Bytes() int {
	total := 0
	for _, c := range t.Columns() {
		total += t.rows*c.Type.Width() + c.bytes()
	}
	return total
}

// AppendRows copies the rows from start up to end of another table.
func (t *Table) AppendRows(from *Table, start, end int) {
	at := t.rows
	t.Resize(at + end - start)
	for place, source := range from.Columns() {
		c := t.Add(place, source.Type)
		if !c.Type.Textual() {
			copy(c.numbers[at:], source.numbers[start:end])
			copy(c.present[at:], source.present[start:end])
			continue
		}
		// recent spares most rows a hash: it maps the codes lately seen to this table's.
		var recent [256]struct{ theirs, ours uint32 }
		for i, code := range source.codes[start:end] {
			known := &recent[uint8(code)]
			if code == 0 {
				continue
			} else if known.theirs != code {
				known.theirs, known.ours = code, c.intern(source.entry(code))
			}
			c.codes[at+i] = known.ours
		}
	}
}
