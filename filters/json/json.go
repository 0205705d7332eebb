// Package json is the filter that takes fields out of JSON.
package json

import (
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
)

// FailureTag marks an event whose text is not JSON, is cut off, or nests deeper than event.MaxDepth.
const FailureTag = "_jsonparsefailure"

// maxRecords bounds the events that one line becomes. The rest of the line is a failure.
const maxRecords = 20_000

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "json",
		Doc:    "Sets a field for each member of a JSON object. Several objects on one line, or an array of them, become an event each.",
		Sample: `- json: {field: message}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the json filter's options.
type Options struct {
	Field      event.Name `yaml:"field" short:"true" default:"message" doc:"The field that holds the JSON."`
	Target     event.Name `yaml:"target" doc:"Put the whole value, of any JSON type, into this one field. Its members are then read as target.name."`
	KeepSource bool       `yaml:"keep_source" doc:"Keep the field that held the JSON. By default it is removed once it is parsed."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return &filter{Options: *o}, nil }

type filter struct {
	Options
	decoder event.Decoder
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter { return &filter{Options: f.Options} }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	text := e.GetText(f.Field)
	if text == "" && !e.Get(f.Field).Present() {
		return false
	}
	var parsed bool
	if f.Target != 0 {
		parsed = f.intoTarget(e, text)
	} else {
		parsed = f.intoFields(e, text)
	}
	if !parsed {
		e.Fail(FailureTag)
	}
	return parsed
}

func (f *filter) intoTarget(e *event.Event, text string) bool {
	value, err := e.ParseValue(text)
	if err == nil {
		f.consume(e)
		e.Set(f.Target, value)
	}
	return err == nil
}

func (f *filter) consume(e *event.Event) {
	if !f.KeepSource {
		e.Delete(f.Field)
	}
}

func (f *filter) intoFields(e *event.Event, text string) bool {
	text = SkipSeparators(text)
	rest, err := f.decoder.Scan(e, text)
	if err != nil {
		return false
	}
	if SkipSeparators(rest) == "" {
		f.consume(e)
		f.decoder.Fill(e)
		return true
	}
	for count := 0; err == nil && count < maxRecords; count++ {
		child := f.spawn(e, strings.TrimSpace(text[:len(text)-len(rest)]))
		f.consume(child)
		f.decoder.Fill(child)
		if text = SkipSeparators(rest); text == "" {
			return true
		}
		rest, err = f.decoder.Scan(e, text)
	}
	f.spawn(e, text).Fail(FailureTag)
	return true
}

// spawn makes an event of a part of the line, which is all that it is kept with if it fails.
func (f *filter) spawn(e *event.Event, part string) *event.Event {
	child := e.Spawn()
	child.Set(f.Field, event.Text(part))
	if f.Field == event.Message {
		child.SetRaw(part)
	}
	return child
}

// SkipSeparators passes what stands between records, also in an array or where files were joined.
func SkipSeparators(text string) string {
	if text == "" || text[0] == '{' {
		return text
	}
	return strings.TrimLeft(text, " \t\r\n,[]\x1e\uFEFF")
}
