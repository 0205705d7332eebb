// Package urldecode is the filter that decodes %XX escapes.
package urldecode

import (
	"earshot/event"
	"earshot/filters"
	"earshot/internal/percent"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "urldecode",
		Doc:    "Decodes %XX escapes, once. A bad escape stays as it is, and bytes that are not UTF-8 become U+FFFD.",
		Sample: `- urldecode: {fields: [referrer]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the urldecode filter's options.
type Options struct {
	Fields      []event.Name `yaml:"fields" short:"true" default:"[message]" doc:"The texts or lists to decode."`
	AllFields   bool         `yaml:"all_fields" doc:"Decode every text and list instead."`
	PlusAsSpace bool         `yaml:"plus_as_space" doc:"Read + as a space, as in a form's values."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return &filter{*o}, nil }

type filter struct{ Options }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	decode := func(text string) string { return percent.Mode(f.PlusAsSpace).Decode(e, text) }
	if f.AllFields {
		for name := range e.Fields() {
			e.EditText(name, decode)
		}
		return true
	}
	for _, name := range f.Fields {
		e.EditText(name, decode)
	}
	return true
}
