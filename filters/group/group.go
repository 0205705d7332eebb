// Package group is the filter that puts several others under one condition.
package group

import (
	"earshot/event"
	"earshot/filters"
	"earshot/internal/condition"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name: "group",
		Doc:  "Runs a list of filters under one condition, which is tested once, before the first of them. With else_if and else it chooses one of several lists.",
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
	ElseIf  []Branch       `yaml:"else_if" doc:"Further conditions, tried in order when the group's does not hold. Only the first that holds has its filters run."`
	Else    []filters.Spec `yaml:"else" doc:"The filters for events for which no condition holds."`
}

// Branch is one entry of else_if.
type Branch struct {
	If      *condition.Condition `yaml:"if" required:"true" doc:"The condition."`
	Filters []filters.Spec       `yaml:"filters" required:"true" doc:"The filters, in order."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	if len(o.ElseIf)+len(o.Else) == 0 {
		return List(o.Filters), nil
	}
	otherwise := o.Else
	if len(o.ElseIf) > 0 {
		var next filters.Spec
		next.Options, next.Common.If = &Options{Filters: o.ElseIf[0].Filters, ElseIf: o.ElseIf[1:], Else: o.Else}, o.ElseIf[0].If
		otherwise = []filters.Spec{next}
	}
	return choice{List(o.Filters), otherwise}, nil
}

type choice struct {
	List
	otherwise []filters.Spec
}

// ElseSpecs implements filters.Alternative.
func (c choice) ElseSpecs() []filters.Spec { return c.otherwise }

// List is a filters.Group of the given filters.
type List []filters.Spec

// Specs implements filters.Group.
func (l List) Specs() []filters.Spec { return l }

// Apply is never called, since the chain runs the list's filters in its place.
func (List) Apply(*event.Event) bool { return false }
