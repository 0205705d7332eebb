// Package grok is the filter that takes fields out of text with named patterns.
package grok

import (
	"errors"
	"slices"
	"strconv"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/grok"
	"earshot/internal/grok/match"
	"earshot/internal/plugin"
)

// The tags of an event that no pattern matched, and of one on which a pattern ran out of its budget.
const (
	FailureTag = "_grokparsefailure"
	TimeoutTag = "_groktimeout"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "grok",
		Doc:    "Takes fields out of text with Logstash's grok patterns, or with an nginx log_format.",
		Sample: `- grok: {patterns: ['%{IPORHOST:clientip} %{WORD:verb} %{NUMBER:seconds:float}']}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the grok filter's options.
type Options struct {
	Patterns          []string                     `yaml:"patterns" short:"true" doc:"Patterns, tried in order."`
	LogFormat         string                       `yaml:"log_format" doc:"An nginx log_format, bare or as it stands in nginx.conf. It is tried before the patterns."`
	Field             event.Name                   `yaml:"field" default:"message" doc:"The field to match."`
	Definitions       config.Pairs[string, string] `yaml:"definitions" doc:"Named patterns of your own. They replace stock patterns, and those in files, of the same name."`
	PatternFiles      []config.Path                `yaml:"pattern_files" doc:"Logstash pattern files, or directories of them."`
	BreakOnMatch      bool                         `yaml:"break_on_match" default:"true" doc:"Stop at the first pattern that matches. If false, each pattern that matches sets its fields."`
	KeepEmptyCaptures bool                         `yaml:"keep_empty_captures" doc:"Set a field for a capture that matched no text."`
	Append            bool                         `yaml:"append" doc:"As in Logstash, make a list of a field that exists and its capture, where otherwise the capture replaces it."`
	Overwrite         []event.Name                 `yaml:"overwrite" doc:"With append, the fields that a capture still replaces."`
	Required          bool                         `yaml:"required" doc:"Treat an event without the field as a failure."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return o.build() }

func (o *Options) build() (*filter, error) {
	if len(o.Patterns) == 0 && o.LogFormat == "" {
		return nil, errors.New("grok needs patterns or a log_format")
	}
	library, err := o.Library()
	if err != nil {
		return nil, err
	}
	f := &filter{field: o.Field, all: !o.BreakOnMatch, keepEmpty: o.KeepEmptyCaptures, appends: o.Append, overwrite: o.Overwrite, required: o.Required}
	var problems []error
	if o.LogFormat != "" {
		pattern, err := compileLogFormat(o.LogFormat)
		if problems = append(problems, config.At("log_format", err)); err == nil {
			f.rules = append(f.rules, newRule(pattern, true))
		}
	}
	for i, source := range o.Patterns {
		pattern, err := library.Compile(source)
		if problems = append(problems, config.At("patterns."+strconv.Itoa(i), err)); err == nil {
			f.rules = append(f.rules, newRule(pattern, false))
		}
	}
	return f, errors.Join(problems...)
}

// Library returns the named patterns that the options make available.
func (o *Options) Library() (*grok.Library, error) {
	library := &grok.Library{}
	var problems []error
	for i, path := range o.PatternFiles {
		problems = append(problems, config.At("pattern_files."+strconv.Itoa(i), library.Load(string(path))))
	}
	for _, def := range o.Definitions {
		problems = append(problems, config.At("definitions."+def.Key, library.Define(def.Key, def.Value)))
	}
	return library, errors.Join(problems...)
}

type filter struct {
	field          event.Name
	rules          []rule
	all, keepEmpty bool

	appends, required bool
	overwrite         []event.Name
}

// rule is a pattern and what to do with its captures.
type rule struct {
	pattern  *grok.Pattern
	matcher  *match.Matcher
	targets  []target
	dashless bool // a value that is "-" or empty makes no field
}

// target is a field and the captures that fill it.
type target struct {
	grok.Capture
	others []grok.Capture
}

func newRule(pattern *grok.Pattern, dashless bool) rule {
	r := rule{pattern: pattern, matcher: pattern.NewMatcher(), dashless: dashless}
	for _, capture := range pattern.Captures {
		if i := slices.IndexFunc(r.targets, func(t target) bool { return t.Field == capture.Field }); i >= 0 {
			r.targets[i].others = append(r.targets[i].others, capture)
		} else {
			r.targets = append(r.targets, target{Capture: capture})
		}
	}
	return r
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	fork.rules = slices.Clone(f.rules)
	for i := range fork.rules {
		fork.rules[i].matcher = fork.rules[i].pattern.NewMatcher()
	}
	return &fork
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	text := e.GetText(f.field)
	if text == "" && !e.Get(f.field).Present() {
		if f.required {
			e.Fail(FailureTag)
		}
		return false
	}
	matched := false
	for i := range f.rules {
		r := &f.rules[i]
		switch r.matcher.Match(text) {
		case match.Timeout:
			e.Fail(TimeoutTag)
			return false
		case match.Matched:
			if f.appends {
				f.appendFields(e, r, text)
			} else {
				f.setFields(e, r, text)
			}
			if !f.all {
				return true
			}
			matched = true
		case match.NoMatch:
		}
	}
	if !matched {
		e.Fail(FailureTag)
	}
	return matched
}

func (f *filter) setFields(e *event.Event, r *rule, text string) {
	for i := range r.targets {
		t := &r.targets[i]
		if t.others != nil {
			f.setShared(e, r, t, text)
			continue
		}
		switch value, ok := f.captured(r, t.Group, text); {
		case !ok:
		case t.Type == grok.String: // apart from the numbers, so that the value stays in registers
			e.Set(t.Field, event.Text(value))
		default:
			e.Set(t.Field, t.Type.Value(value))
		}
	}
}

func (f *filter) appendFields(e *event.Event, r *rule, text string) {
	for _, capture := range r.pattern.Captures {
		switch value, ok := f.captured(r, capture.Group, text); {
		case !ok:
		case slices.Contains(f.overwrite, capture.Field):
			e.Set(capture.Field, capture.Type.Value(value))
		default:
			e.Extend(capture.Field, capture.Type.Value(value))
		}
	}
}

func (f *filter) captured(r *rule, group int, text string) (string, bool) {
	start, end := r.matcher.Span(group)
	if start < 0 {
		return "", false
	}
	value := text[start:end]
	if value == "" {
		return "", f.keepEmpty && !r.dashless
	}
	return value, value != "-" || !r.dashless
}

// setShared sets a field that has several captures. If more than one took part, it is a list, as in Logstash.
func (f *filter) setShared(e *event.Event, r *rule, t *target, text string) {
	count, kind := 0, t.Type
	only, ok := f.captured(r, t.Group, text)
	list := e.Scratch()
	if ok {
		count, list = 1, event.AppendItem(list, only)
	}
	for _, capture := range t.others {
		if value, ok := f.captured(r, capture.Group, text); ok {
			count, kind, only, list = count+1, capture.Type, value, event.AppendItem(list, value)
		}
	}
	if count == 1 {
		e.Set(t.Field, kind.Value(only))
	} else if count > 1 {
		e.Set(t.Field, event.List(e.Keep(list)))
	}
}
