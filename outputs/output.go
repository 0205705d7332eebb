// Package outputs is the contract for plugins that deliver events. Each is a
// folder here, and is linked in by a file in outputs/all.
package outputs

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/condition"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// Options is an output's options struct.
type Options interface {
	// Build checks the options. It opens no socket and writes nothing: `earshot check` calls it too.
	Build(env Env) (Output, error)
}

// Output delivers events. One goroutine calls it.
//
// The engine owns waiting and retrying: after an error it logs, backs off and
// calls the same method again with the same events, for ever in an agent. So a
// method tries once, and forgets nothing that it has taken. Only an error
// marked by Fatal stops the pipeline.
type Output interface {
	// Open takes what the output needs on this machine; its error stops start-up. A peer that is down is no error.
	Open(ctx context.Context) error
	// Write takes all the events or, on an error, none. It copies what it keeps
	// and changes nothing: other outputs read the same events, so even Event.GetText
	// and Event.Scratch are out of bounds. It may deliver in the background, in bounded memory.
	Write(ctx context.Context, events []*event.Event) error
	// Flush returns nil once all that Write took is durable or a dead letter.
	Flush(ctx context.Context) error
	// Close releases everything. What was not flushed may be lost; it was never acknowledged.
	Close() error
}

// Pacer is an output for which a Flush is costly.
type Pacer interface {
	// Pace returns how long events may wait for a Flush: when the input is quiet,
	// and when more keep coming. Without it they are 100 ms and 500 ms, or 5 s behind a backlog.
	Pace() (quiet, busy time.Duration)
}

// Shipper marks the Options of an output that sends to another agent, which
// must be able to tell this host's lines from another's.
type Shipper interface {
	Ships()
}

// Feeder is the Options of an output that sends to another pipeline of this agent.
type Feeder interface {
	Target() string
}

// Remover is an output that can take events back, for `import --replace`.
type Remover interface {
	// Remove durably deletes the dataset's events whose ID.Parent is in ids, whatever
	// their time, and returns how many. It is called after Open and before any Write.
	Remove(ctx context.Context, ids iter.Seq[event.ID]) (int64, error)
}

// Finder is an output that can look for events, so that `import` notices lines stored under another identity.
type Finder interface {
	// Find counts, of a sample of dated events, those that are stored under their
	// own id, and of the rest those for which an event with the same time and
	// the same values in fields is stored. It is called after Open and before any Write.
	Find(ctx context.Context, sample []*event.Event, fields []event.Name) (sameID, otherID int, err error)
}

// Env is an output's surroundings.
type Env struct {
	plugin.Env
	Tally       *Tally
	DeadLetters DeadLetters
	// Downstream is a Feeder's target.
	Downstream inputs.Sink
}

// Tally is counted by the output, as each event's fate is known.
type Tally struct {
	// Written counts events that were delivered.
	Written atomic.Int64
	// Duplicates counts events that the destination already had.
	Duplicates atomic.Int64
}

// DeadLetters keeps the events that a destination will never take.
type DeadLetters interface {
	// Add copies one event, given as event.Encoder wrote it. Any goroutine may call
	// it. The engine makes it durable, and counts it, after the next Flush.
	Add(id event.ID, dated bool, document []byte, reason string)
}

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatal marks an error that no waiting will cure. It returns nil for nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// IsFatal reports whether Fatal marked err.
func IsFatal(err error) bool { return errors.As(err, &fatalError{}) }

// Common holds the options that every output takes.
type Common struct {
	If *condition.Condition `yaml:"if" doc:"Send only the events for which this holds."`
	ID string               `yaml:"id" doc:"Names the output in logs, metrics, its spool and its dead letters. By default its type, numbered from the second of a type."`
}

// Plugin declares an output.
type Plugin = config.Plugin[Options]

// Registry holds every output that is linked in.
var Registry = config.NewRegistry[Options, Common]("output")

// Spec is one output in a config.
type Spec struct{ config.Use[Options, Common] }

// UnmarshalConfig implements config.Unmarshaler.
func (s *Spec) UnmarshalConfig(n config.Node) (err error) {
	s.Use, err = Registry.Decode(n)
	return err
}
