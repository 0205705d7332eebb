// Package mutate is the filter that renames, converts, edits and removes fields.
package mutate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/internal/template"
)

// FailureTag marks an event with a value that could not be converted. The value stays as it was.
const FailureTag = "_mutate_error"

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "mutate",
		Doc:    "Renames, converts, edits and removes fields. The steps run in the order in which the options are listed here, which is Logstash's, whatever their order in the config.",
		Sample: `- mutate: {rename: {created_utc: created}, convert: {score: integer}, null_values: ['[deleted]'], remove: [ups]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the mutate filter's options, in the order in which they run.
type Options struct {
	NullValues []string                                    `yaml:"null_values" doc:"Texts that stand for no value, such as [deleted] or -. A field that holds one is removed."`
	NullFields []event.Name                                `yaml:"null_fields" doc:"The fields that null_values applies to. By default, all."`
	Coerce     config.Pairs[event.Name, template.Template] `yaml:"coerce" doc:"Values for fields that hold JSON's null."`
	Rename     config.Pairs[event.Name, event.Name]        `yaml:"rename" doc:"Old names and new ones."`
	Update     config.Pairs[event.Name, template.Template] `yaml:"update" doc:"New values for fields that exist. They may hold %{field}."`
	Replace    config.Pairs[event.Name, template.Template] `yaml:"replace" doc:"Values for fields, whether they exist or not. They may hold %{field}."`
	Convert    config.Pairs[event.Name, Type]              `yaml:"convert" doc:"Fields and their new types: integer, float, string, boolean, or integer_eu and float_eu for a decimal comma."`
	Multiply   config.Pairs[event.Name, float64]           `yaml:"multiply" doc:"Numeric fields and factors, to change a unit. The result is a float."`
	Gsub       []Substitution                              `yaml:"gsub" doc:"Regular expressions to replace in fields."`
	Uppercase  []event.Name                                `yaml:"uppercase" doc:"Fields to put in upper case."`
	Capitalize []event.Name                                `yaml:"capitalize" doc:"Fields to put in lower case with a capital first."`
	Lowercase  []event.Name                                `yaml:"lowercase" doc:"Fields to put in lower case."`
	Strip      []event.Name                                `yaml:"strip" doc:"Fields to trim of white space."`
	Split      config.Pairs[event.Name, string]            `yaml:"split" doc:"Fields to make lists of, and their separators."`
	Join       config.Pairs[event.Name, string]            `yaml:"join" doc:"Lists to make text of, and their separators."`
	Merge      config.Pairs[event.Name, event.Name]        `yaml:"merge" doc:"Lists to extend, and the fields whose values are added to them."`
	Copy       config.Pairs[event.Name, event.Name]        `yaml:"copy" doc:"Fields, and the names to copy them to."`
	Remove     []event.Name                                `yaml:"remove" doc:"Fields to remove."`
}

// step reports false if it failed.
type step func(e *event.Event) bool

type filter []step

// Apply implements filters.Filter.
func (f filter) Apply(e *event.Event) bool {
	ok := true
	for _, run := range f {
		ok = run(e) && ok
	}
	if !ok {
		e.Fail(FailureTag)
	}
	return ok
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	substitutions, err := compileSubstitutions(o.Gsub)
	steps := slices.Concat(
		o.nulls(),
		eachPair(o.Coerce, coerce), eachPair(o.Rename, rename), eachPair(o.Update, update), eachPair(o.Replace, replace),
		eachPair(o.Convert, convert), eachPair(o.Multiply, multiply),
		substitutions,
		eachText(o.Uppercase, strings.ToUpper), eachText(o.Capitalize, capitalize),
		eachText(o.Lowercase, strings.ToLower), eachText(o.Strip, strings.TrimSpace),
		eachPair(o.Split, split), eachPair(o.Join, join), eachPair(o.Merge, merge), eachPair(o.Copy, copyTo),
		each(o.Remove, (*event.Event).Delete),
	)
	return filter(steps), err
}

func each[T any](items []T, change func(*event.Event, T)) []step {
	if len(items) == 0 {
		return nil
	}
	return []step{func(e *event.Event) bool {
		for _, item := range items {
			change(e, item)
		}
		return true
	}}
}

func eachPair[T any](pairs config.Pairs[event.Name, T], change func(*event.Event, event.Name, T) bool) []step {
	if len(pairs) == 0 {
		return nil
	}
	return []step{func(e *event.Event) bool {
		ok := true
		for i := range pairs {
			ok = change(e, pairs[i].Key, pairs[i].Value) && ok
		}
		return ok
	}}
}

func eachText(names []event.Name, change func(string) string) []step {
	return each(names, func(e *event.Event, name event.Name) { e.EditText(name, change) })
}

func (o *Options) nulls() []step {
	nullify := func(e *event.Event, name event.Name, v event.Value) {
		if v.Kind() == event.KindText && slices.Contains(o.NullValues, v.Text()) {
			e.Delete(name)
		}
	}
	switch {
	case len(o.NullValues) == 0:
		return nil
	case len(o.NullFields) > 0:
		return each(o.NullFields, func(e *event.Event, name event.Name) { nullify(e, name, e.Get(name)) })
	}
	return []step{func(e *event.Event) bool {
		for name, v := range e.Fields() {
			nullify(e, name, v)
		}
		return true
	}}
}

func coerce(e *event.Event, name event.Name, value template.Template) bool {
	return e.Get(name) != event.JSON("null") || replace(e, name, value)
}

func update(e *event.Event, name event.Name, value template.Template) bool {
	return !e.Get(name).Present() || replace(e, name, value)
}

func replace(e *event.Event, name event.Name, value template.Template) bool {
	put(e, name, event.Text(value.Fill(e)))
	return true
}

func rename(e *event.Event, from, to event.Name) bool {
	if v := e.Get(from); v.Present() {
		e.Delete(from)
		put(e, to, v)
	}
	return true
}

func copyTo(e *event.Event, from, to event.Name) bool {
	if v := e.Get(from); v.Present() {
		put(e, to, v)
	}
	return true
}

// put keeps @timestamp a time: anything else waits for the date filter, as it does when it comes in JSON.
func put(e *event.Event, name event.Name, v event.Value) {
	switch {
	case name != event.Timestamp:
		e.Replace(name, v)
	case v.Kind() == event.KindTime:
		e.SetTime(v.Int())
	default:
		e.Set(event.UnparsedTimestamp, v)
	}
}

func capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + strings.ToLower(text[size:])
}

// split follows Ruby, and so Logstash: empty items at the end go, and a space stands for any run of white space.
func split(e *event.Event, name event.Name, separator string) bool {
	v := e.Get(name)
	if v.Kind() != event.KindText {
		return true
	}
	text := v.Text()
	if separator == " " {
		text = strings.Join(strings.Fields(text), " ")
	}
	packed, filled := e.Scratch(), 0
	for item := range strings.SplitSeq(text, separator) {
		if packed = event.AppendItem(packed, item); item != "" {
			filled = len(packed)
		}
	}
	e.Replace(name, event.List(e.Keep(packed[:filled])))
	return true
}

func join(e *event.Event, name event.Name, separator string) bool {
	v := e.Get(name)
	if v.Kind() != event.KindList {
		return true
	}
	joined, gap := e.Scratch(), ""
	for item := range v.Items() {
		joined, gap = append(append(joined, gap...), item...), separator
	}
	e.Replace(name, event.Text(e.Keep(joined)))
	return true
}

func merge(e *event.Event, into, from event.Name) bool {
	if !e.Get(from).Present() {
		return true
	}
	packed := e.Scratch()
	for _, v := range [...]event.Value{e.Get(into), e.Get(from)} {
		switch v.Kind() {
		case event.KindAbsent:
		case event.KindList:
			packed = append(packed, v.Text()...)
		case event.KindJSON:
			return false
		default:
			packed = event.AppendItem(packed, v.String())
		}
	}
	e.Replace(into, event.List(e.Keep(packed)))
	return true
}
