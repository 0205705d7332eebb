package logstash

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"earshot/internal/config"
	"earshot/internal/logstash/syntax"
)

// use is one plugin under conversion. Each setting must be taken, or finish refuses it.
type use struct {
	*converter
	syntax.Plugin
	options *yaml.Node
	taken   map[string]bool
}

func (c *converter) begin(plugin syntax.Plugin) *use {
	u := &use{converter: c, Plugin: plugin, options: mapping(), taken: map[string]bool{}}
	u.ignore("id", "enable_metric", "periodic_flush")
	u.only("ecs_compatibility", "disabled")
	return u
}

func (u *use) finish() {
	for _, setting := range u.Settings {
		if !u.taken[setting.Name] {
			u.refuse(setting.Place, "%s: the setting %s cannot be converted", u.Name, setting.Name)
		}
	}
}

// ignore takes settings that only tune Logstash.
func (u *use) ignore(names ...string) {
	for _, name := range names {
		u.taken[name] = true
	}
}

func (u *use) take(name string) (values []syntax.Value) {
	u.taken[name] = true
	for _, setting := range u.Settings {
		if setting.Name == name {
			values = append(values, setting.Value)
		}
	}
	return values
}

func (u *use) placeOf(name string) syntax.Place {
	if i := slices.IndexFunc(u.Settings, func(s syntax.Setting) bool { return s.Name == name }); i >= 0 {
		return u.Settings[i].Place
	}
	return u.Place
}

func (u *use) cannot(setting, why string) {
	u.refuse(u.placeOf(setting), "%s: %s: %s", u.Name, setting, why)
}

func (u *use) flatten(setting string, values ...syntax.Value) (all []string) {
	for _, value := range values {
		switch value.Kind {
		case syntax.List:
			all = append(all, u.flatten(setting, value.Items...)...)
		case syntax.Text, syntax.Number:
			all = append(all, value.Text)
		default:
			u.cannot(setting, "expected text or a list of it")
		}
	}
	return all
}

func (u *use) strings(name string) []string { return u.flatten(name, u.take(name)...) }

func (u *use) string(name, fallback string) string {
	values := u.strings(name)
	if len(values) == 0 {
		return fallback
	}
	if len(values) > 1 {
		u.cannot(name, "expected one value")
	}
	return values[0]
}

func (u *use) required(name string) string {
	value := u.string(name, "")
	if value == "" {
		u.cannot(name, "it is required")
	}
	return value
}

func (u *use) flag(name string) bool {
	u.only(name, "true", "false")
	return u.string(name, "") == "true"
}

// only refuses any value of a setting but those that Earshot can honour.
func (u *use) only(name string, allowed ...string) {
	if value := u.string(name, allowed[0]); !slices.Contains(allowed, value) {
		u.cannot(name, "only "+strings.Join(allowed, " or ")+" can be converted")
	}
}

// pass copies settings that mean the same. "from:to" renames one.
func (u *use) pass(into *yaml.Node, names ...string) {
	for _, name := range names {
		from, to, renamed := strings.Cut(name, ":")
		if !renamed {
			to = from
		}
		switch values := u.strings(from); {
		case len(values) > 1:
			set(into, to, texts(values...))
		case len(values) == 0:
		case values[0] == "true" || values[0] == "false":
			set(into, to, boolean(values[0] == "true"))
		default:
			set(into, to, text(values[0]))
		}
	}
}

type entry struct {
	key    string
	values []string
}

// hash reads a hash, or a list of keys and values by turns, and joins the values of a key that repeats.
func (u *use) hash(name string) (entries []entry) {
	position := map[string]int{}
	add := func(key string, value syntax.Value) {
		if _, seen := position[key]; !seen {
			position[key], entries = len(entries), append(entries, entry{key: key})
		}
		e := &entries[position[key]]
		e.values = append(e.values, u.flatten(name, value)...)
	}
	for _, value := range u.take(name) {
		if value.Kind != syntax.Hash && (value.Kind != syntax.List || len(value.Items)%2 == 1) {
			u.cannot(name, `expected { "key" => "value" }`)
		}
		for _, setting := range value.Settings {
			add(setting.Name, setting.Value)
		}
		for i := 0; i+1 < len(value.Items); i += 2 {
			add(value.Items[i].Text, value.Items[i+1])
		}
	}
	return entries
}

// pairs converts a hash that has one value for each key.
func (u *use) pairs(name string, key, value func(string) string) *yaml.Node {
	pairs := mapping()
	for _, e := range u.hash(name) {
		if len(e.values) != 1 {
			u.cannot(name, e.key+" has other than one value")
			continue
		}
		converted := value(e.values[0])
		set(pairs, key(e.key), text(converted))
	}
	return pairs
}

func same(text string) string { return text }

func each(values []string, convert func(string) string) *yaml.Node {
	for i, value := range values {
		values[i] = convert(value)
	}
	return texts(values...)
}

// path is absolute, since Logstash starts from its working directory and Earshot from the config's folder.
func (u *use) path(path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "${") {
		return path
	}
	beside := filepath.Join(filepath.Dir(u.File), path)
	if _, err := os.Stat(beside); err == nil {
		path = beside
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// try loads converted YAML as Earshot will, so that its faults are shown at the Logstash line.
// What depends on this machine's files or variables is left to `earshot check`.
func try[T any](c *converter, at syntax.Place, node *yaml.Node, build func(T) error) {
	var decoded T
	placeAll(node, at)
	err := config.Decode(config.Node{YAML: node, Source: &config.Source{Name: at.File}}, &decoded)
	if err == nil && build != nil {
		if err = build(decoded); err != nil && !errors.As(err, new(*config.Problem)) {
			err = at.Problem(err)
		}
	}
	switch {
	case err == nil:
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, config.ErrUnset):
		c.Notes = append(c.Notes, err)
	default:
		c.Problems = append(c.Problems, err)
	}
}

func placeAll(node *yaml.Node, at syntax.Place) {
	node.Line, node.Column = at.Line, at.Column
	for _, child := range node.Content {
		placeAll(child, at)
	}
}
