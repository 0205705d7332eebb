package pipelines

import (
	"context"
	"sync"
	"sync/atomic"

	"earshot/event"
	"earshot/inputs"
)

var batches = sync.Pool{New: func() any { return event.NewBatch() }}

func newBatch() *event.Batch {
	b := batches.Get().(*event.Batch)
	b.Reset()
	return b
}

// sharedBatch goes back to the pool when the last lane has copied what it needs.
type sharedBatch struct {
	batch *event.Batch
	users atomic.Int32
}

func (s *sharedBatch) release() {
	if s != nil && s.users.Add(-1) == 0 {
		batches.Put(s.batch)
	}
}

// source is one way into a pipeline, and that input's inputs.Sink.
type source struct {
	pipeline *pipeline
	name     string
	input    inputs.Input
	common   inputs.Common
}

func (s *source) NewBatch() *event.Batch { return newBatch() }

func (s *source) Send(b *event.Batch, delivered func()) error {
	return s.pipeline.submit(job{batch: b, source: s}, delivered)
}

func (s *source) Wait() error {
	done := make(chan struct{})
	if err := s.pipeline.submit(job{batch: newBatch(), source: s, urgent: true}, func() { close(done) }); err != nil {
		return err
	}
	select {
	case <-done:
		return nil
	case <-s.pipeline.ctx.Done():
		return context.Cause(s.pipeline.ctx)
	}
}
