// Package group is the filter that puts several others under one condition.
package group

import (
	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name: "group",
		Doc:  "Runs a list of filters under one condition, which is tested once, before the first of them.",
		Sample: `- group:
    if: 'message startsWith "{"'
    filters:
      - json
      - date: {field: time}`,
		New: func() filters.Options { return &Options{} },
	})
}

// Options are the group filter's options.
type Options struct {
	Filters []filters.Spec `yaml:"filters" required:"true" doc:"The filters, in order."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return List(o.Filters), nil }

// List is a filters.Group of the given filters.
type List []filters.Spec

// Specs implements filters.Group.
func (l List) Specs() []filters.Spec { return l }

// Apply is never called, since the chain runs the list's filters in its place.
func (List) Apply(*event.Event) bool { return false }
