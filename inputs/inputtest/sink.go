// Package inputtest stands in for the engine in tests of inputs.
package inputtest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

const patience = 30 * time.Second

// Sink keeps every batch, and delivers at once unless it is held.
type Sink struct {
	mu      sync.Mutex
	events  []*event.Event
	held    bool
	waiting []func()
}

// NewBatch implements inputs.Sink.
func (*Sink) NewBatch() *event.Batch { return event.NewBatch() }

// Send implements inputs.Sink.
func (s *Sink) Send(b *event.Batch, delivered func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, b.Events...)
	if delivered != nil && s.held {
		s.waiting = append(s.waiting, delivered)
	} else if delivered != nil {
		delivered()
	}
	return nil
}

// Wait implements inputs.Sink. A held sink answers as a pipeline that has given up.
func (s *Sink) Wait() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held {
		return errors.New("the outputs are down")
	}
	return nil
}

// Hold takes batches without delivering them, as during an outage.
func (s *Sink) Hold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = true
}

// Release delivers what was held.
func (s *Sink) Release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, delivered := range s.waiting {
		delivered()
	}
	s.held, s.waiting = false, nil
}

// Events returns all that was sent.
func (s *Sink) Events() []*event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.events[:len(s.events):len(s.events)]
}

// Await returns the events once there are at least count.
func (s *Sink) Await(tb testing.TB, count int) []*event.Event {
	tb.Helper()
	for deadline := time.Now().Add(patience); len(s.Events()) < count; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("got %d events, want %d", len(s.Events()), count)
		}
	}
	return s.Events()
}

// Messages returns each event's message.
func Messages(events []*event.Event) []string {
	messages := make([]string, len(events))
	for i, e := range events {
		messages[i] = e.Get(event.Message).Text()
	}
	return messages
}

// Build builds an input from YAML such as "stdin: {}".
func Build(yaml string, env plugin.Env) (inputs.Input, error) {
	var spec inputs.Spec
	if err := config.DecodeText(yaml, &spec); err != nil {
		return nil, err
	}
	input, err := spec.Options.Build(env)
	return input, spec.Node.Place(err)
}

// Start runs an input until stop is called or the test ends. Stop returns Run's error.
func Start(tb testing.TB, input inputs.Input, sink inputs.Sink) (stop func() error) {
	tb.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- input.Run(ctx, sink) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	tb.Cleanup(func() { _ = stop() })
	return stop
}
