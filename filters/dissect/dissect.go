// Package dissect is the filter that cuts text at fixed delimiters, in Logstash's notation.
package dissect

import (
	"errors"
	"slices"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/grok"
	"earshot/internal/grok/match"
	"earshot/internal/plugin"
)

// FailureTag marks an event whose text lacks a delimiter.
const FailureTag = "_dissectfailure"

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "dissect",
		Doc:    "Cuts text into fields at fixed delimiters, in the notation of Logstash's dissect.",
		Sample: `- dissect: {pattern: '%{day} %{+day} [%{level}] %{text}'}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the dissect filter's options.
type Options struct {
	Pattern         string                              `yaml:"pattern" short:"true" required:"true" doc:"Keys such as %{name} with the delimiters between them."`
	Field           event.Name                          `yaml:"field" default:"message" doc:"The field to cut."`
	ConvertDatatype config.Pairs[event.Name, grok.Type] `yaml:"convert_datatype" doc:"Fields to convert, each to int or float."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	keys, source, err := parse(o.Pattern)
	if err != nil {
		return nil, config.At("pattern", err)
	}
	f := &filter{field: o.Field}
	if f.pattern, err = new(grok.Library).Compile(source); err != nil {
		return nil, config.At("pattern", err)
	}
	if f.targets, err = targetsOf(keys); err != nil {
		return nil, config.At("pattern", err)
	}
	var problems []error
	for _, convert := range o.ConvertDatatype {
		i := slices.IndexFunc(f.targets, func(t target) bool { return t.field == convert.Key })
		if i < 0 {
			problems = append(problems, config.At("convert_datatype."+convert.Key.String(), errors.New("the pattern sets no such field")))
			continue
		}
		f.targets[i].kind = convert.Value
	}
	return f.Fork(), errors.Join(problems...)
}

type filter struct {
	field   event.Name
	pattern *grok.Pattern
	matcher *match.Matcher
	targets []target
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	fork.matcher = f.pattern.NewMatcher()
	return &fork
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	text := e.GetText(f.field)
	if text == "" && !e.Get(f.field).Present() {
		return false
	}
	if f.matcher.Match(text) != match.Matched {
		e.Fail(FailureTag)
		return false
	}
	whole := true
	for i := range f.targets {
		t := &f.targets[i]
		field := t.field
		if t.nameGroup > 0 {
			var ok bool
			if field, ok = event.DataName(f.captured(text, t.nameGroup)); !ok || field == event.Timestamp {
				e.Fail(FailureTag)
				whole = false
				continue
			}
		}
		e.Set(field, t.kind.Value(f.value(e, t, text)))
	}
	return whole
}

func (f *filter) captured(text string, group int) string {
	start, end := f.matcher.Span(group)
	return text[start:end]
}

func (f *filter) value(e *event.Event, t *target, text string) string {
	first := f.captured(text, t.keys[0].group)
	if len(t.keys) == 1 {
		return first
	}
	joined := append(e.Scratch(), first...)
	for i := 1; i < len(t.keys); i++ {
		joined = append(append(joined, t.keys[i].joiner...), f.captured(text, t.keys[i].group)...)
	}
	return e.Keep(joined)
}
