package store

import (
	"sync"

	"earshot/internal/store/columnar"
)

// Group is a row group of a file. Each column is decoded when it is first asked for.
type Group struct {
	ID GroupID

	schema Schema
	file   *openFile
	table  *columnar.Table
	err    error
}

// GroupID tells a dataset's row groups apart.
type GroupID struct {
	serial uint64
	index  int
}

// readers keep their buffers from one file to the next.
var readers = sync.Pool{New: func() any { return new(worker) }}

// EachGroup visits the row groups of one of the snapshot's files. Any number of goroutines may call it at once.
// If it fails, what the last visit saw is not to be trusted.
func (s *Snapshot) EachGroup(f File, visit func(*Group)) error {
	w := readers.Get().(*worker)
	defer readers.Put(w)
	w.Dataset = s.Dataset
	opened, err := w.open(f, false)
	if err != nil {
		return err
	}
	defer opened.file.Close()
	for index := range opened.Groups() {
		g := Group{ID: GroupID{f.Serial, index}, schema: s.Schema, file: opened, table: &w.group, err: opened.read(index, nil, &w.group)}
		if visit(&g); g.err != nil {
			return g.err
		}
	}
	return nil
}

// Rows returns the number of rows.
func (g *Group) Rows() int { return g.table.Rows() }

// Values returns how many values the column at a place has, without decoding it. A list has one for each item.
func (g *Group) Values(place int) int { return g.file.Values(g.ID.index, g.schema.field(place)) }

// Extremes is columnar.Reader's Extremes.
func (g *Group) Extremes(place int) (least, most int64, known bool) {
	return g.file.Extremes(g.ID.index, g.schema.field(place))
}

// Column returns the column at a place, which lives until the visit ends. If the file lacks it, no row has a value.
func (g *Group) Column(place int) *columnar.Column {
	field := g.schema.field(place)
	if g.table.Column(place) == nil && g.err == nil {
		if err := g.file.ReadColumn(g.ID.index, field, g.table); err != nil {
			g.err = &DamageError{g.file.file.Name(), err}
		}
	}
	return g.table.Add(place, field.Type)
}

// Intact reports whether all the columns that were asked for could be read.
func (g *Group) Intact() bool { return g.err == nil }
