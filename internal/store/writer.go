package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"earshot/event"
)

// Commit tells what became of some events, once that is durable.
type Commit struct {
	Written, Duplicates int
	// Times holds the times of all of them.
	Times Range
	// Full is set if the commit was made for want of memory, not for a Flush.
	Full bool
}

// Writer appends events to a dataset, skipping those whose ids it has. One
// goroutine uses it. After an error it has lost nothing, and can be called again.
type Writer struct {
	dataset   *Dataset
	committed func(Commit)
	schema    Schema
	labels    map[string]string

	filling *chunk
	// sealed is being committed while running is set; it keeps its rows until that succeeds.
	sealed  *chunk
	running chan error
	worker  worker
	ctx     context.Context
	cancel  context.CancelFunc
}

// NewWriter returns a writer that calls committed, from another goroutine, after each commit.
func (d *Dataset) NewWriter(committed func(Commit)) (*Writer, error) {
	w := &Writer{dataset: d, committed: committed, filling: &chunk{}, sealed: &chunk{}, worker: worker{Dataset: d}}
	if err := d.view(func(c catalog) { w.schema = c.schema() }); err != nil {
		return nil, err
	}
	_ = d.sweep() // what stands in its way, such as a full disk, the first commit reports
	w.labels = w.schema.labels()
	w.ctx, w.cancel = context.WithCancel(context.Background())
	return w, nil
}

// Write copies all the events or, on an error, none.
func (w *Writer) Write(ctx context.Context, events []*event.Event) error {
	if err := w.makeRoom(ctx, 0); err != nil {
		return err
	}
	for !w.filling.add(events) {
		if err := w.bind(ctx, w.filling.unbound(events)); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom starts a commit if the chunk is full, or would be with rows that were wider by some bytes.
func (w *Writer) makeRoom(ctx context.Context, wider int) error {
	if t := &w.filling.table; t.Bytes()+t.Rows()*wider < chunkBytes || t.Rows() == 0 {
		return nil
	}
	return w.seal(ctx, true)
}

// bind finds columns for some slots, and adds to the dataset those that it lacks.
func (w *Writer) bind(ctx context.Context, slots []slot) error {
	lacking := slices.DeleteFunc(slices.Clone(slots), func(s slot) bool { return w.place(s) >= 0 || !admits(w.labels, s.field()) })
	if len(lacking) > 0 {
		var schema Schema
		err := w.dataset.update(func(c catalog) error {
			schema = c.schema()
			for _, s := range lacking {
				schema.add(s.field(), typeOfKind[s.kind])
			}
			return c.putSchema(schema)
		})
		if err != nil {
			return w.explain(err)
		}
		w.schema, w.labels = schema, schema.labels()
	}
	wider := 0
	for _, s := range slots {
		if w.place(s) >= 0 {
			wider += typeOfKind[s.kind].Width()
		}
	}
	if err := w.makeRoom(ctx, wider); err != nil {
		return err
	}
	for _, s := range slots {
		w.filling.bind(s, w.place(s))
	}
	return nil
}

// place returns where a slot's column is in the schema, or -1.
func (w *Writer) place(s slot) int {
	if s == (slot{event.Timestamp, event.KindTime}) {
		return timeColumn
	}
	if _, known := w.labels[s.field()]; !known {
		return -1
	}
	return w.schema.find(s.field(), typeOfKind[s.kind])
}

// seal starts the commit of the chunk that was being filled, once the one before it is stored.
func (w *Writer) seal(ctx context.Context, full bool) error {
	if err := w.wait(ctx); err != nil {
		return err
	}
	w.filling, w.sealed = w.sealed, w.filling
	w.start(full)
	return nil
}

func (w *Writer) start(full bool) {
	c, done := w.sealed, make(chan error, 1)
	if c.table.Rows() == 0 {
		return
	}
	w.running, w.worker.schema = done, w.schema
	go func() {
		written, err := w.worker.commit(w.ctx, &c.table)
		if err == nil {
			w.committed(Commit{Written: written, Duplicates: c.table.Rows() - written, Times: c.times, Full: full})
			c.reset()
		}
		done <- err
	}()
}

// wait returns once the sealed chunk is stored. If that failed before, it is tried again.
func (w *Writer) wait(ctx context.Context) error {
	if w.running == nil {
		w.start(false)
	}
	if w.running == nil {
		return nil
	}
	select {
	case err := <-w.running:
		w.running = nil
		return w.explain(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *Writer) explain(err error) error {
	if damage := (*DamageError)(nil); err == nil || errors.As(err, &damage) {
		return err
	}
	return fmt.Errorf("cannot write to the store at %s: %w", w.dataset.dir, err)
}

// Flush returns nil once all that Write took is durable and visible.
func (w *Writer) Flush(ctx context.Context) error {
	if err := w.seal(ctx, false); err != nil {
		return err
	}
	return w.wait(ctx)
}

// Close drops what was not flushed, and frees the writer's memory.
func (w *Writer) Close() {
	w.cancel()
	if w.running != nil {
		<-w.running
	}
	*w = Writer{cancel: w.cancel}
}
