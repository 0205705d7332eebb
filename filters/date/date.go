// Package date is the filter that reads an event's time from a field.
package date

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// FailureTag marks an event whose time fits none of the formats.
const FailureTag = "_dateparsefailure"

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "date",
		Doc:    "Sets @timestamp, or another field, from a time written in a field.",
		Sample: `- date: {field: timestamp, formats: ['dd/MMM/yyyy:HH:mm:ss Z', ISO8601]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the date filter's options.
type Options struct {
	Field    event.Name  `yaml:"field" short:"true" required:"true" doc:"The field that holds the time."`
	Formats  []string    `yaml:"formats" default:"[auto]" doc:"Formats, tried in order: a Logstash (Joda) pattern, ISO8601, UNIX, UNIX_MS, or auto for any spelling that can mean only one time."`
	Timezone config.Zone `yaml:"timezone" default:"UTC" doc:"The zone of a time that is written without one."`
	Target   event.Name  `yaml:"target" default:"@timestamp" doc:"The field to set."`
	Required bool        `yaml:"required" doc:"Treat an event without the field as a failure, unless it has a time or has failed already."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	f := &filter{field: o.Field, target: o.Target, required: o.Required, zone: o.Timezone.Location()}
	var problems []error
	names := o.Formats
	if len(names) == 0 {
		names = []string{"auto"}
	}
	for i, name := range names {
		parse, err := formatOf(name)
		f.formats, problems = append(f.formats, parse), append(problems, config.At("formats."+strconv.Itoa(i), err))
	}
	return f, errors.Join(problems...)
}

type filter struct {
	field, target event.Name
	required      bool
	zone          *time.Location
	formats       []format

	// Neighbouring lines mostly share their second.
	lastText   []byte
	lastMicros int64
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	fork.lastText = nil
	return &fork
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	field := f.field
	if field == event.Timestamp && e.Get(event.UnparsedTimestamp).Present() {
		field = event.UnparsedTimestamp
	}
	value := e.Get(field)
	if !value.Present() || value == event.JSON("null") {
		if f.required && e.Failure() == "" && !e.Dated() {
			e.Fail(FailureTag)
		}
		return false
	}
	micros, ok := f.read(e, value)
	switch {
	case !ok:
		e.Fail(FailureTag)
		return false
	case f.target != event.Timestamp:
		e.Set(f.target, event.Time(micros))
	case field == event.UnparsedTimestamp:
		e.Delete(field)
		e.SetTime(micros)
	case field != event.Timestamp:
		e.SetTime(micros)
	}
	return true
}

func (f *filter) read(e *event.Event, value event.Value) (int64, bool) {
	if value.Kind() == event.KindTime {
		return value.Int(), true
	}
	text := value.Text()
	if value.Kind() != event.KindText {
		text = event.View(value.Append(e.Scratch()))
	}
	if text == string(f.lastText) {
		return f.lastMicros, text != ""
	}
	trimmed := strings.TrimSpace(text)
	for _, parse := range f.formats {
		if micros, ok := parse(trimmed, f.zone, e.Time()); ok {
			f.lastText, f.lastMicros = append(f.lastText[:0], text...), micros
			return micros, true
		}
	}
	return 0, false
}
