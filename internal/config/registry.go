package config

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"
)

// Plugin declares an input, a filter or an output. O is its kind's options interface.
type Plugin[O any] struct {
	Name string
	// Doc is a sentence or two for the reference.
	Doc string
	// Sample is a list item that uses the plugin, such as "- drop: {if: bot}". A test loads it.
	Sample string
	// New returns a pointer to an empty options struct.
	New func() O
}

// Registry holds the plugins of one kind. C is the struct of options that all of them take.
type Registry[O, C any] struct {
	kind    string
	plugins map[string]Plugin[O]
}

// NewRegistry returns a registry whose plugins are called kind in errors.
func NewRegistry[O, C any](kind string) *Registry[O, C] {
	return &Registry[O, C]{kind: kind, plugins: map[string]Plugin[O]{}}
}

// Register adds a plugin. Plugins call it from init.
func (r *Registry[O, C]) Register(p Plugin[O]) { r.plugins[p.Name] = p }

// Plugins lists the plugins by name.
func (r *Registry[O, C]) Plugins() []Plugin[O] {
	var plugins []Plugin[O]
	for _, name := range slices.Sorted(maps.Keys(r.plugins)) {
		plugins = append(plugins, r.plugins[name])
	}
	return plugins
}

// Use is one use of a plugin in a config.
type Use[O, C any] struct {
	Name    string
	Options O
	Common  C
	// Node is where the options stand, to Place errors.
	Node Node
	// Broken is set when the options had problems, so that building them would only add noise.
	Broken bool
}

// Decode reads a list item: "name", "name: shorthand" or "name: {options}".
// The common options may also stand beside the name.
func (r *Registry[O, C]) Decode(item Node) (Use[O, C], error) {
	use := Use[O, C]{Node: item, Broken: true}
	entries := item.Entries()
	if !item.IsNull() && item.YAML.Kind == yaml.ScalarNode {
		entries = []Entry{{Key: item, Value: item.child(&yaml.Node{Tag: nullTag, Line: item.YAML.Line, Column: item.YAML.Column})}}
	}
	if len(entries) == 0 {
		return use, item.Errorf("expected the name of one %s, as in \"- name: {options}\"", r.kind)
	}
	named := max(0, slices.IndexFunc(entries, func(e Entry) bool { return r.plugins[e.Key.YAML.Value].New != nil }))
	key, value := entries[named].Key, entries[named].Value
	plugin, ok := r.plugins[key.YAML.Value]
	if !ok {
		return use, key.Place(Unknown(r.kind, key.YAML.Value, slices.Sorted(maps.Keys(r.plugins))))
	}
	beside := slices.Delete(entries, named, named+1)
	for _, entry := range beside {
		if other := entry.Key.YAML.Value; r.plugins[other].New != nil {
			return use, entry.Key.Errorf("%q is a second %s in one list item; start its line with \"- \"", other, r.kind)
		}
	}
	use.Name, use.Options, use.Node = plugin.Name, plugin.New(), value
	var d decoder
	d.structs(value, append(value.Entries(), beside...), plugin.Name,
		reflect.ValueOf(use.Options).Elem(), reflect.ValueOf(&use.Common).Elem())
	use.Broken = len(d.problems) > 0
	return use, errors.Join(d.problems...)
}
