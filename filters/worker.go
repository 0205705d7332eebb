package filters

import (
	"context"
	"slices"

	"earshot/event"
	"earshot/internal/plugin"
)

// Worker runs a chain on one goroutine.
type Worker struct {
	// Context ends the waiting of a Preparer.
	Context context.Context

	stages   []stage
	counters *plugin.Counters
	dropped  map[string]int64
	// done and tiles are lists of events, kept for their memory.
	done  []*event.Event
	tiles [2][]*event.Event
}

// NewWorker returns a worker with its own fork of each filter that needs one.
func (c *Chain) NewWorker() *Worker {
	w := &Worker{Context: context.Background(), stages: slices.Clone(c.stages), counters: c.counters, dropped: map[string]int64{}}
	for i, s := range w.stages {
		if forker, ok := s.filter.(Forker); ok && s.turns == nil {
			w.stages[i].filter = forker.Fork()
		}
	}
	return w
}

// tileEvents pass through a run of stages together: few enough to stay in the core's nearest cache.
const tileEvents = 16

// Run filters a batch. Across a chain's workers, batches are numbered from 0 with no gap.
func (w *Worker) Run(b *event.Batch, sequence uint64) {
	for from, to := 0, 0; from < len(w.stages); from = to {
		for to++; to < len(w.stages) && !w.stages[from].wantsBatch() && !w.stages[to].wantsBatch(); {
			to++
		}
		if turns := w.stages[from].turns; turns != nil {
			turns.take(sequence, func() { w.runTiles(b, from, to) })
		} else {
			w.runTiles(b, from, to)
		}
	}
	for reason, n := range w.dropped {
		w.counters.Drop(reason, n)
	}
	clear(w.dropped)
	w.keepFailures(b)
}

// wantsBatch reports whether the stage must have a whole batch to itself.
func (s *stage) wantsBatch() bool {
	_, prepares := s.filter.(Preparer)
	return prepares || s.turns != nil
}

func (w *Worker) runTiles(b *event.Batch, from, to int) {
	s := &w.stages[from]
	if preparer, ok := s.filter.(Preparer); ok {
		preparer.Prepare(w.Context, slices.DeleteFunc(slices.Clone(b.Events), func(e *event.Event) bool {
			return from < e.ResumesAt() || !s.common.If.Holds(e)
		}))
	}
	w.done = w.done[:0]
	for tile := range slices.Chunk(b.Events, tileEvents) {
		for index := from; index < to; {
			wanted, unsettled := w.runStage(index, tile)
			if index = max(index+1, wanted); unsettled {
				tile = event.Settle(w.tiles[0][:0], tile, func(reason string) { w.dropped[reason]++ })
				w.tiles = [2][]*event.Event{w.tiles[1], tile}
			}
		}
		w.done = append(w.done, tile...)
	}
	b.Events, w.done = w.done, b.Events
}

// runStage returns the first stage that any event still wants, and whether any was dropped or has spawned.
func (w *Worker) runStage(index int, events []*event.Event) (wanted int, unsettled bool) {
	wanted = len(w.stages)
	s := &w.stages[index]
	plain := !s.common.decorates() && !s.common.changesFailures()
	for _, e := range events {
		switch {
		case index < e.ResumesAt():
		case !s.common.If.Holds(e):
			e.SkipTo(s.otherwise)
		case plain:
			s.filter.Apply(e)
		default:
			s.common.apply(s.filter, e)
		}
		unsettled, wanted = unsettled || e.Unsettled(), min(wanted, e.ResumesAt())
	}
	return wanted, unsettled
}

// keepFailures counts the events that failed, and gives back the line that a later filter removed.
func (w *Worker) keepFailures(b *event.Batch) {
	var first *event.Event
	var alike int64
	for _, e := range b.Events {
		if e.Failure() == "" {
			continue
		}
		if e.Raw() != "" && !e.Get(event.Message).Present() {
			e.Set(event.Message, event.Text(e.Raw()))
		}
		if first != nil && e.Failure() != first.Failure() {
			w.counters.Fail(first, alike)
			first, alike = nil, 0
		}
		if first == nil {
			first = e
		}
		alike++
	}
	if first != nil {
		w.counters.Fail(first, alike)
	}
}

func (c *Common) decorates() bool {
	return len(c.AddFields)+len(c.AppendFields)+len(c.AddTags)+len(c.RemoveFields)+len(c.RemoveTags) > 0
}

func (c *Common) changesFailures() bool { return c.OnFailure == "ignore" || len(c.TagOnFailure) > 0 }

func (c *Common) apply(filter Filter, e *event.Event) {
	failure, tags := e.Failure(), e.Get(event.Tags)
	if filter.Apply(e) {
		c.decorate(e)
		for _, child := range e.Spawned() {
			c.decorate(child)
		}
		return
	}
	if c.changesFailures() && e.Get(event.Tags) != tags {
		e.Unfail(failure, tags)
		for _, tag := range c.TagOnFailure {
			if c.OnFailure == "ignore" {
				e.AddTag(tag)
			} else {
				e.Fail(tag)
			}
		}
	}
}

func (c *Common) decorate(e *event.Event) {
	for _, field := range c.AddFields {
		e.Set(field.Key, event.Text(field.Value.Fill(e)))
	}
	for _, field := range c.AppendFields {
		for _, value := range field.Value {
			e.Extend(field.Key, event.Text(value.Fill(e)))
		}
	}
	for _, tag := range c.AddTags {
		e.AddTag(tag.Fill(e))
	}
	for _, name := range c.RemoveFields {
		e.Delete(name)
	}
	for _, tag := range c.RemoveTags {
		e.RemoveTag(tag.Fill(e))
	}
}
