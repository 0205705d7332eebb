package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxValues bounds what aliases can multiply a file into.
const maxValues = 200_000

// Unmarshaler is an option that decodes itself from YAML. For a scalar, encoding.TextUnmarshaler does.
type Unmarshaler interface {
	UnmarshalConfig(n Node) error
}

// Locator is an options struct that wants to know where it stands, to Place later errors.
type Locator interface {
	Locate(n Node)
}

// Decode fills options, defaults first, and reports every problem at once.
func Decode[T any](n Node, options *T) error {
	var d decoder
	d.value(n, reflect.ValueOf(options).Elem(), "")
	return errors.Join(d.problems...)
}

// DecodeText is Decode for YAML that is in no file. Relative paths stay relative.
func DecodeText[T any](text string, options *T) error {
	node, err := Parse(&Source{Name: "config"}, []byte(text))
	if err != nil {
		return err
	}
	return Decode(node, options)
}

// Defaults returns options as they are when the user sets none.
func Defaults[T any]() T {
	var options T
	var d decoder
	d.defaults(Node{Source: &Source{}}, reflect.ValueOf(&options).Elem())
	return options
}

type decoder struct {
	problems []error
	values   int
}

func (d *decoder) fail(n Node, label string, err error) {
	if err == nil {
		return
	}
	var placed *Problem
	if label != "" && !errors.As(err, &placed) {
		err = fmt.Errorf("%s: %w", label, err)
	}
	d.problems = append(d.problems, n.Place(err))
}

func (d *decoder) value(n Node, into reflect.Value, label string) {
	if d.values++; d.values >= maxValues {
		if d.values == maxValues {
			d.fail(n, label, fmt.Errorf("the config expands to over %d values", maxValues))
		}
		return
	}
	switch target := into.Addr().Interface().(type) {
	case *Node:
		*target = n
		return
	case Unmarshaler:
		d.fail(n, label, target.UnmarshalConfig(n))
		return
	case encoding.TextUnmarshaler:
		d.scalar(n, label, func(text string) error { return target.UnmarshalText([]byte(text)) })
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(n, into.Elem(), label)
	case reflect.Struct:
		d.structs(n, n.Entries(), label, into)
	case reflect.Slice:
		items := n.Items()
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			d.value(item, into.Index(i), label)
		}
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		d.pairs(n, into.Type().Key(), into.Type().Elem(), label, into.SetMapIndex)
	default:
		d.scalar(n, label, func(text string) error { return setScalar(into, text, n.YAML.Value) })
	}
}

func (d *decoder) pairs(n Node, keyType, valueType reflect.Type, label string, add func(key, value reflect.Value)) {
	if !n.IsNull() && n.YAML.Kind != yaml.MappingNode {
		d.fail(n, label, fmt.Errorf("expected {name: value}, found %s", describe(n)))
	}
	for _, entry := range d.distinct(n.Entries()) {
		key, value := reflect.New(keyType).Elem(), reflect.New(valueType).Elem()
		d.value(entry.Key, key, label)
		d.value(entry.Value, value, entry.Key.YAML.Value)
		add(key, value)
	}
}

func (d *decoder) distinct(entries []Entry) []Entry {
	firstLine := map[string]int{}
	for _, entry := range entries {
		key := entry.Key.YAML
		if line, twice := firstLine[key.Value]; twice {
			d.fail(entry.Key, "", fmt.Errorf("%q is already set on line %d", key.Value, line))
		}
		firstLine[key.Value] = key.Line
	}
	return entries
}

func (d *decoder) scalar(n Node, label string, set func(text string) error) {
	if n.IsNull() {
		return
	}
	if n.YAML.Kind != yaml.ScalarNode {
		d.fail(n, label, fmt.Errorf("expected a single value, found %s; if this is text, put it in quotes", describe(n)))
		return
	}
	text, err := n.Text()
	if err == nil {
		err = set(text)
	}
	d.fail(n, label, err)
}

// setScalar shows only what was written in its errors, since a variable may hold a secret.
func setScalar(into reflect.Value, text, written string) error {
	digits := strings.ReplaceAll(text, "_", "")
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		var value bool
		if yaml.Unmarshal([]byte(strings.ToLower(text)), &value) != nil {
			return fmt.Errorf("expected true or false, found %q", written)
		}
		into.SetBool(value)
	case into.CanInt():
		value, err := strconv.ParseInt(digits, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("expected a whole number, found %q", written)
		}
		into.SetInt(value)
	case into.CanFloat():
		value, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			return fmt.Errorf("expected a number, found %q", written)
		}
		into.SetFloat(value)
	default:
		return fmt.Errorf("an option cannot have the type %s", into.Type())
	}
	return nil
}

type boundOption struct {
	Option
	field reflect.Value
}

// structs decodes one mapping into the options of several structs.
func (d *decoder) structs(n Node, entries []Entry, label string, targets ...reflect.Value) {
	var options []boundOption
	for _, target := range targets {
		d.defaults(n, target)
		if locator, ok := target.Addr().Interface().(Locator); ok {
			locator.Locate(n)
		}
		for _, option := range OptionsOf(target.Type()) {
			options = append(options, boundOption{option, target.FieldByIndex(option.index)})
		}
	}
	set := map[string]bool{}
	if !n.IsNull() && n.YAML.Kind != yaml.MappingNode {
		short := slices.IndexFunc(options, func(o boundOption) bool { return o.Short })
		if short < 0 {
			d.fail(n, label, fmt.Errorf("expected options as {name: value}, found %s", describe(n)))
			return
		}
		set[options[short].Name] = d.option(n, options[short])
	}
	names := make([]string, len(options))
	for i, option := range options {
		names[i] = option.Name
	}
	misspelled := false
	for _, entry := range d.distinct(entries) {
		name := entry.Key.YAML.Value
		if i := slices.Index(names, name); i >= 0 {
			set[name] = d.option(entry.Value, options[i])
		} else {
			d.fail(entry.Key, label, Unknown("option", name, names))
			misspelled = true
		}
	}
	for _, option := range options {
		if option.Required && !set[option.Name] && !misspelled {
			d.fail(n, label, fmt.Errorf("%q is required: %s", option.Name, option.Doc))
		}
	}
}

// option reports whether the user gave the option a value.
func (d *decoder) option(n Node, option boundOption) bool {
	if n.IsNull() && option.field.Kind() != reflect.Pointer {
		return false
	}
	d.value(n, option.field, option.Name)
	for _, item := range n.Items() {
		if option.Enum == nil || item.YAML.Kind != yaml.ScalarNode {
			break
		}
		if text, err := item.Text(); err == nil && !slices.Contains(option.Enum, text) {
			d.fail(item, option.Name, Unknown("value", text, option.Enum))
		}
	}
	return len(n.Items()) > 0
}

// defaults reads the default tags: YAML for a list or a mapping, else the value as it stands.
func (d *decoder) defaults(at Node, target reflect.Value) {
	for _, option := range OptionsOf(target.Type()) {
		field := target.FieldByIndex(option.index)
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: option.Default}
		switch kind := field.Kind(); {
		case option.Default == "":
			if kind == reflect.Struct {
				d.defaults(at, field)
			}
			continue
		case kind == reflect.Slice || kind == reflect.Map:
			parsed, err := Parse(at.Source, []byte(option.Default))
			if err != nil {
				d.fail(at, option.Name, err)
				continue
			}
			node = parsed.YAML
		}
		d.value(at.child(node), field, option.Name)
	}
}

func describe(n Node) string {
	switch n.YAML.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return "a single value"
	}
}
