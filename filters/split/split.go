// Package split is the filter that makes an event of each part of a field.
package split

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// FailureTag marks an event whose field is no text, list or array, or has too many parts. It is kept whole.
const FailureTag = "_split_type_failure"

const maxParts = 10_000

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "split",
		Doc:    "Makes a copy of the event for each item of a list or JSON array, or each part of a text. The copies have stable ids of their own.",
		Sample: `- split: {field: results, target: result}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the split filter's options.
type Options struct {
	Field      event.Name `yaml:"field" short:"true" default:"message" doc:"The field to split."`
	Terminator string     `yaml:"terminator" doc:"What stands between the parts of a text. By default, a line break."`
	Target     event.Name `yaml:"target" doc:"The field for each copy's part. By default, the field that was split."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	if o.Target == event.Timestamp {
		return nil, config.At("target", errors.New("@timestamp cannot hold text: give the part to the date filter"))
	}
	return &filter{field: o.Field, target: cmp.Or(o.Target, o.Field), terminator: cmp.Or(o.Terminator, "\n")}, nil
}

type filter struct {
	field, target event.Name
	terminator    string
	parts         []event.Value
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	return &filter{field: f.field, target: f.target, terminator: f.terminator}
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	whole := e.Get(f.field)
	if !whole.Present() {
		return false
	}
	f.parts = f.parts[:0]
	if !f.cut(e, whole) || len(f.parts) > maxParts {
		e.Fail(FailureTag)
		return false
	}
	if len(f.parts) == 0 {
		return false
	}
	if f.target == f.field {
		e.Delete(f.field) // once, rather than from each copy's nested JSON
	}
	for _, part := range f.parts {
		e.Spawn().Set(f.target, part)
	}
	return true
}

func (f *filter) cut(e *event.Event, whole event.Value) bool {
	add := func(part event.Value) bool {
		if part != event.Text("") {
			f.parts = append(f.parts, part)
		}
		return len(f.parts) <= maxParts
	}
	switch {
	case whole.Kind() == event.KindText:
		strings.SplitSeq(whole.Text(), f.terminator)(func(part string) bool { return add(event.Text(part)) })
	case whole.Kind() == event.KindList:
		whole.Items()(func(part string) bool { return add(event.Text(part)) })
	case strings.HasPrefix(whole.Text(), "["):
		gjson.Parse(whole.Text()).ForEach(func(_, item gjson.Result) bool { return add(e.ValueOf(item.Raw)) })
	default:
		return false
	}
	return true
}
