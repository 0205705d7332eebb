// Package fail is the filter that marks events as not understood.
package fail

import (
	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "fail",
		Doc:    "Marks events as failed, as a parser does: they are tagged, counted and kept with their line. An event that has failed already is left alone.",
		Sample: `- fail: {if: 'response == nil', tag: _notarequest}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the fail filter's options.
type Options struct {
	Tag string `yaml:"tag" short:"true" required:"true" doc:"The tag that the events get, and are counted under."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return filter(o.Tag), nil }

type filter string

// Apply implements filters.Filter.
func (tag filter) Apply(e *event.Event) bool {
	if e.Failure() == "" {
		e.Fail(string(tag))
	}
	return true
}
