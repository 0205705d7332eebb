// Package kv is the filter that takes fields out of key=value text.
package kv

import (
	"slices"
	"strings"
	"unicode/utf8"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// FailureTag marks an event with too many pairs, or a key that cannot be a field's name. Its other pairs are set.
const FailureTag = "_kv_filter_error"

const maxPairs = 1000

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "kv",
		Doc:    "Sets a field for each key=value pair in text. Values may be quoted, and a repeated key gives a list. For URLs use query, which lets no client create fields.",
		Sample: `- kv: {field: message, include_keys: [user, action], prefix: kv_}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the kv filter's options.
type Options struct {
	Field                event.Name                       `yaml:"field" short:"true" default:"message" doc:"The field that holds the pairs."`
	FieldSplit           string                           `yaml:"field_split" default:" " doc:"Characters, any of which ends a pair."`
	ValueSplit           string                           `yaml:"value_split" default:"=" doc:"Characters, any of which ends a key."`
	Prefix               string                           `yaml:"prefix" doc:"What the new fields' names begin with."`
	Target               event.Name                       `yaml:"target" doc:"Name the new fields target.key."`
	IncludeKeys          []string                         `yaml:"include_keys" doc:"Take only these keys."`
	ExcludeKeys          []string                         `yaml:"exclude_keys" doc:"Leave out these keys."`
	DefaultKeys          config.Pairs[event.Name, string] `yaml:"default_keys" doc:"Values for fields that are absent afterwards."`
	TrimKey              string                           `yaml:"trim_key" doc:"Characters to trim from both ends of keys."`
	TrimValue            string                           `yaml:"trim_value" doc:"Characters to trim from both ends of values."`
	IncludeBrackets      bool                             `yaml:"include_brackets" default:"true" doc:"Treat (), [] and <> around a value as quotes."`
	AllowEmptyValues     bool                             `yaml:"allow_empty_values" doc:"Set a field for a key whose value is empty."`
	AllowDuplicateValues bool                             `yaml:"allow_duplicate_values" default:"true" doc:"Keep a value that repeats under one key."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	f := &filter{Options: *o, namePrefix: o.Prefix}
	if o.Target != 0 {
		f.namePrefix = o.Target.String() + "." + o.Prefix
	}
	f.role[' '] = blank
	for _, option := range []struct {
		name, characters string
		role             role
	}{{"value_split", o.ValueSplit, endsKey}, {"field_split", o.FieldSplit, endsPair}} {
		if option.characters == "" || utf8.RuneCountInString(option.characters) != len(option.characters) {
			return nil, config.At(option.name, errSeparators)
		}
		for _, c := range []byte(option.characters) {
			f.role[c] = option.role
		}
	}
	return f, nil
}

type filter struct {
	Options
	role       [256]role
	namePrefix string

	names event.NameCache
	name  []byte
	pairs []pair
}

type pair struct {
	name  event.Name
	value string
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	return &filter{Options: f.Options, role: f.role, namePrefix: f.namePrefix}
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	source := e.Get(f.Field)
	f.pairs = f.pairs[:0]
	ok, count := true, 0
	for text := range source.Items() {
		for text != "" && count <= maxPairs {
			var key, value string
			if key, value, text = f.next(text); key != "" {
				count++
				ok = count <= maxPairs && f.add(key, value) && ok
			}
		}
	}
	f.setPairs(e)
	for _, fallback := range f.DefaultKeys {
		if source.Present() && !e.Get(fallback.Key).Present() {
			e.Set(fallback.Key, event.Text(fallback.Value))
		}
	}
	if !ok {
		e.Fail(FailureTag)
	}
	return ok && len(f.pairs) > 0
}

func (f *filter) add(key, value string) bool {
	key, value = strings.Trim(key, f.TrimKey), strings.Trim(value, f.TrimValue)
	if key == "" || value == "" && !f.AllowEmptyValues ||
		slices.Contains(f.ExcludeKeys, key) || len(f.IncludeKeys) > 0 && !slices.Contains(f.IncludeKeys, key) {
		return true
	}
	f.name = append(append(f.name[:0], f.namePrefix...), key...)
	name, ok := f.names.Name(event.View(f.name))
	if name == event.Timestamp {
		name = event.UnparsedTimestamp
	}
	if ok && (f.AllowDuplicateValues || !slices.Contains(f.pairs, pair{name, value})) {
		f.pairs = append(f.pairs, pair{name, value})
	}
	return ok
}

// setPairs makes a list of the values of a key that repeats.
func (f *filter) setPairs(e *event.Event) {
	for i, first := range f.pairs {
		if first.name == 0 {
			continue
		}
		var list []byte
		for j := i + 1; j < len(f.pairs); j++ {
			if repeat := &f.pairs[j]; repeat.name == first.name {
				if list == nil {
					list = event.AppendItem(e.Scratch(), first.value)
				}
				list, repeat.name = event.AppendItem(list, repeat.value), 0
			}
		}
		if list == nil {
			e.Set(first.name, event.Text(first.value))
		} else {
			e.Set(first.name, event.List(e.Keep(list)))
		}
	}
}
