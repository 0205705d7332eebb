// Package filters is the contract for plugins that change events, and the chain
// that runs them. Each is a folder here, and is linked in by a file in filters/all.
package filters

import (
	"context"

	"earshot/event"
	"earshot/internal/condition"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/internal/template"
)

// Options is a filter's options struct.
type Options interface {
	// Build checks the options and does the costly work, once. It writes nothing.
	Build(env plugin.Env) (Filter, error)
}

// Filter changes one event at a time. Several goroutines call it at once,
// unless it is a Forker or Ordered. One that holds a resource is an io.Closer.
type Filter interface {
	// Apply reports whether the filter did its job, which is when add_fields and
	// the like follow. A missing source field is just false; a value that cannot
	// be parsed also calls e.Fail. It may call e.Drop or e.Spawn.
	Apply(e *event.Event) bool
}

// Forker is a filter with scratch state or a cache: each worker gets a fork of its own.
type Forker interface {
	Fork() Filter
}

// Ordered marks a filter that remembers events. It sees them one at a time, in the order of their input.
type Ordered interface {
	Ordered()
}

// Preparer is a filter that asks something outside, once for a whole batch. It keeps
// the answers for Apply, so it is also a Forker or Ordered.
type Preparer interface {
	// Prepare gets the events that Apply is about to. When ctx ends, the batch will not be delivered.
	Prepare(ctx context.Context, events []*event.Event)
}

// Concealer is a filter that takes a client's address out of a field.
type Concealer interface {
	Conceals() event.Name
}

// AddressReader is a filter that would give wrong answers from a concealed address, so it may not follow a Concealer.
type AddressReader interface {
	ReadsAddress(field event.Name) bool
}

// Group is a filter that stands for a list of others, as a preset does. The chain
// runs those in its place, and never calls its Apply.
type Group interface {
	Specs() []Spec
}

// Alternative is a Group with filters for the events that its condition turns away.
type Alternative interface {
	ElseSpecs() []Spec
}

// Local is a Preparer that may need nothing beyond this machine's files, and so can run under Env.Offline.
type Local interface {
	Local() bool
}

// DatasetNamer is a filter's or an input's Options that know which dataset its events belong to.
type DatasetNamer interface {
	Dataset() string
}

// Common holds the options that every filter takes.
type Common struct {
	If           *condition.Condition                          `yaml:"if" doc:"Run the filter only on events for which this holds."`
	AddFields    config.Pairs[event.Name, template.Template]   `yaml:"add_fields" doc:"Fields to set when the filter succeeds. Values may hold %{field}."`
	AppendFields config.Pairs[event.Name, []template.Template] `yaml:"append_fields" doc:"As add_fields, but a field that exists becomes a list with the value added, as with Logstash's add_field."`
	AddTags      []template.Template                           `yaml:"add_tags" doc:"Tags to add when the filter succeeds."`
	RemoveFields []event.Name                                  `yaml:"remove_fields" doc:"Fields to remove when the filter succeeds."`
	RemoveTags   []template.Template                           `yaml:"remove_tags" doc:"Tags to remove when the filter succeeds."`
	OnFailure    string                                        `yaml:"on_failure" default:"tag" enum:"tag,ignore" doc:"Whether an event that the filter cannot parse is tagged and counted as failed, or passes unmarked."`
	TagOnFailure []string                                      `yaml:"tag_on_failure" doc:"Tags for such an event, in place of the filter's own."`
}

// Plugin declares a filter.
type Plugin = config.Plugin[Options]

// Registry holds every filter that is linked in.
var Registry = config.NewRegistry[Options, Common]("filter")

// Spec is one filter in a config.
type Spec struct{ config.Use[Options, Common] }

// UnmarshalConfig implements config.Unmarshaler.
func (s *Spec) UnmarshalConfig(n config.Node) (err error) {
	s.Use, err = Registry.Decode(n)
	return err
}
