package onstore

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"earshot/internal/duck"
	"earshot/internal/store"
	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

// direct answers a query straight from the files. It tests each different text once, and decodes only the columns
// that it comes to need, which is several times quicker than SQL. It converts nothing: where a field has held
// several types, is nested, or is asked for as another type, it declines and the query goes through SQL.
type direct struct {
	*duck.Relation
	masks    *masks
	declined bool
}

// storedField is where a field's values are. Its place is -1 if the dataset has never had it.
type storedField struct {
	place int
	held  columnar.Type
}

// field finds a field, and declines unless it holds one of the types.
func (d *direct) field(name string, types ...columnar.Type) storedField {
	column, exists := d.Column(name)
	if exists && column.Sole != nil && slices.Contains(types, column.Sole.Type) {
		return storedField{d.Snapshot.Schema.Place(column.Sole.Name), column.Sole.Type}
	}
	d.declined = d.declined || exists
	return storedField{place: -1, held: types[0]}
}

// fieldAs finds a field that needs no conversion to be of a type.
func (d *direct) fieldAs(name string, t query.Type) storedField {
	held, plain := map[query.Type]columnar.Type{query.Text: columnar.Text, query.Int: columnar.Int, query.Time: columnar.Time}[t]
	d.declined = d.declined || !plain || t == query.Time && name != query.Timestamp
	return d.field(name, held)
}

func (f storedField) in(g *store.Group) *columnar.Column {
	if f.place >= 0 {
		return g.Column(f.place)
	}
	var empty columnar.Table
	empty.Resize(g.Rows())
	return empty.Add(0, f.held)
}

var rowLists = sync.Pool{New: func() any { return new([]int32) }}

// reader returns a function that visits those row groups of a file in which rows are in the range and match.
func (d *direct) reader(where query.Filter) func(context.Context, store.File, func(g *store.Group, rows []int32)) error {
	matches, times := d.matcher(where), d.fieldAs(query.Timestamp, query.Time)
	inRange := numberMatcher(times, d.Within.First, d.Within.Last)
	return func(ctx context.Context, f store.File, visit func(*store.Group, []int32)) error {
		matches := matches
		if !d.Within.Holds(f) {
			matches = allOf(matches, inRange)
		}
		rows := rowLists.Get().(*[]int32)
		defer rowLists.Put(rows)
		err := d.Snapshot.EachGroup(f, func(g *store.Group) {
			if ctx.Err() != nil {
				return
			}
			if *rows = matches(g).AppendRows((*rows)[:0], g.Rows()); len(*rows) > 0 {
				visit(g, *rows)
			}
		})
		return cmp.Or(err, ctx.Err())
	}
}

// Pieces implements query.Scanner, with a piece for each file.
func (s source) Pieces(ctx context.Context, q query.Query, marks query.Filter) ([]query.Piece, bool, error) {
	checked := q
	checked.Where = query.And(q.Where, marks)
	statement, err := s.statement(ctx, checked)
	if err != nil {
		return nil, false, err
	}
	d := &direct{Relation: statement.relation, masks: s.masks}
	read, marked := d.reader(q.Where), d.matcher(marks)
	fields := make([]storedField, len(q.Columns))
	for i, c := range q.Columns {
		fields[i] = d.fieldAs(c.Field, c.Type)
	}
	var pieces []query.Piece
	for _, f := range d.Snapshot.Files {
		pieces = append(pieces, query.Piece{From: time.UnixMicro(f.First), Read: func(ctx context.Context, visit func(*query.Block)) error {
			return read(ctx, f, func(g *store.Group, rows []int32) {
				columns := make([]*columnar.Column, len(fields))
				visit(&query.Block{Rows: rows, Marks: marked(g), Column: func(place int) *columnar.Column {
					if columns[place] == nil {
						columns[place] = fields[place].in(g)
					}
					return columns[place]
				}})
			})
		}})
	}
	slices.SortFunc(pieces, func(a, b query.Piece) int { return a.From.Compare(b.From) })
	return pieces, !d.declined, nil
}
