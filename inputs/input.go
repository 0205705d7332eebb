// Package inputs is the contract for plugins that bring events in. Each is a
// folder here, and is linked in by a file in inputs/all.
package inputs

import (
	"context"
	"time"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// Options is an input's options struct.
type Options interface {
	// Build checks the options. It opens no socket and writes nothing: `earshot check` calls it too.
	Build(env plugin.Env) (Input, error)
}

// Input reads events.
type Input interface {
	// Run sends batches until ctx ends or, under Env.Once, its source does; both
	// return nil. It outlasts faults that may pass: an error stops the agent.
	Run(ctx context.Context, sink Sink) error
}

// Sink takes an input's batches. Several goroutines may use it.
type Sink interface {
	// NewBatch returns an empty batch. One that is never sent needs no release.
	NewBatch() *event.Batch
	// Send hands the batch over, blocking while the pipeline is full. Once every
	// output has made this batch and all earlier ones durable, the engine calls
	// delivered, which may be nil and must not block. An empty batch is fine.
	// Send fails only when the pipeline has given up; Run should then return.
	Send(b *event.Batch, delivered func()) error
	// Wait flushes the outputs and returns once all that was sent is delivered, or the
	// pipeline has given up. An input calls it before it saves its last position.
	Wait() error
}

// Volatile marks an input whose events cannot be read again, so that they go to
// the spool while an output is down.
type Volatile interface {
	Volatile()
}

// Status is what an input says of itself.
type Status struct {
	LagBytes  int64     `json:"lag_bytes"`
	LastRun   time.Time `json:"last_run,omitzero"`
	NextRun   time.Time `json:"next_run,omitzero"`
	LastError string    `json:"last_error,omitempty"`
}

// Reporter is an input with a Status. Any goroutine may ask.
type Reporter interface {
	Status() Status
}

// Poller is an input on a schedule.
type Poller interface {
	// Trigger starts a run now, and reports false if one is under way.
	Trigger() bool
}

// Common holds the options that every input takes.
type Common struct {
	AddFields   config.Pairs[event.Name, string] `yaml:"add_fields" doc:"Fields to set on every event, such as the host's name."`
	AddTags     []string                         `yaml:"add_tags" doc:"Tags to add to every event."`
	OriginField event.Name                       `yaml:"origin_field" doc:"A field for where each event was read: its file's path, or its sender's address."`
}

// Decorate adds the fields and tags to a batch's events.
func (c *Common) Decorate(b *event.Batch) {
	for _, field := range c.AddFields {
		for _, e := range b.Events {
			e.Set(field.Key, event.Text(field.Value))
		}
	}
	if c.OriginField != 0 {
		for _, e := range b.Events {
			e.Set(c.OriginField, event.Text(b.Origin))
		}
	}
	for _, tag := range c.AddTags {
		for _, e := range b.Events {
			e.AddTag(tag)
		}
	}
}

// Plugin declares an input.
type Plugin = config.Plugin[Options]

// Registry holds every input that is linked in.
var Registry = config.NewRegistry[Options, Common]("input")

// Spec is one input in a config.
type Spec struct{ config.Use[Options, Common] }

// UnmarshalConfig implements config.Unmarshaler.
func (s *Spec) UnmarshalConfig(n config.Node) (err error) {
	s.Use, err = Registry.Decode(n)
	return err
}
