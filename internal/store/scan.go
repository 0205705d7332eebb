package store

import (
	"context"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// rebuilder turns rows back into the events that they were made from.
type rebuilder struct {
	names   []event.Name
	kinds   []event.Kind
	decoder event.Decoder
}

func newRebuilder(schema Schema) *rebuilder {
	r := &rebuilder{names: make([]event.Name, len(schema)), kinds: make([]event.Kind, len(schema))}
	for place := fixedColumns; place < len(schema); place++ {
		c := schema[place]
		var ok bool
		if r.names[place], ok = event.DataName(c.Field); !ok {
			r.names[place] = event.NameOf(c.Field)
		}
		for kind, t := range typeOfKind {
			if t == c.Type {
				r.kinds[place] = event.Kind(kind)
			}
		}
	}
	return r
}

// add appends a row to a batch. The event's text lives as long as the table's.
func (r *rebuilder) add(b *event.Batch, t *columnar.Table, row int) *event.Event {
	ids := idsOf(t)
	e := b.Add(ids.id(row))
	if overflow := t.Column(overflowColumn); overflow.Has(row) {
		if r.decoder.Decode(e, overflow.Text(row)) != nil {
			e.Set(event.Overflow, event.JSON(overflow.Text(row)))
		}
	}
	if at := ids.time.Number(row); ids.dated(row) {
		e.SetTime(at)
	} else {
		e.Set(event.Timestamp, event.Time(at))
	}
	for place, c := range t.Columns() {
		switch {
		case place < fixedColumns || !c.Has(row):
		case c.Type == columnar.Null:
			e.Set(r.names[place], event.JSON("null"))
		case c.Type.Textual():
			e.Set(r.names[place], event.FromParts(r.kinds[place], c.Text(row), 0))
		default:
			e.Set(r.names[place], event.FromParts(r.kinds[place], "", c.Number(row)))
		}
	}
	return e
}

// Scan gives back the events in the snapshot's files, with their ids, in no
// particular order. They live until visit returns.
func (s *Snapshot) Scan(ctx context.Context, visit func([]*event.Event) error) error {
	w := &worker{Dataset: s.Dataset, schema: s.Schema}
	r, batch := newRebuilder(s.Schema), event.NewBatch()
	for _, f := range s.Files {
		err := w.eachGroup(f, f.Columns, func(t *columnar.Table) error {
			for start := 0; start < t.Rows() && ctx.Err() == nil; start += event.BatchEvents {
				batch.Reset()
				for row := start; row < min(start+event.BatchEvents, t.Rows()); row++ {
					r.add(batch, t, row)
				}
				if err := visit(batch.Events); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}
