// Package drop is the filter that takes events out of a pipeline, and counts them.
package drop

import (
	"cmp"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "drop",
		Doc:    "Takes events out of the pipeline. They are counted under a reason.",
		Sample: `- drop: {if: 'request_path == "/health"', reason: health check}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the drop filter's options.
type Options struct {
	Reason string `yaml:"reason" doc:"What the dropped events are counted as, in the summary and the metrics."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	return filter(cmp.Or(o.Reason, "drop filter")), nil
}

type filter string

// Apply implements filters.Filter.
func (reason filter) Apply(e *event.Event) bool {
	e.Drop(string(reason))
	return true
}
