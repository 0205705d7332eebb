// Package reference derives the option reference and the JSON Schema from the options' declarations.
// It describes the plugins that are linked into the program.
package reference

import (
	"encoding"
	"reflect"

	"earshot/event"
	"earshot/filters"
	"earshot/inputs"
	"earshot/internal/addresses"
	"earshot/internal/agent"
	"earshot/internal/condition"
	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/template"
	"earshot/outputs"
)

// form is how a type is written in YAML.
type form int

const (
	anything form = iota
	scalar
	boolean
	integer
	number
	list
	mapping
	section
	pluginUse
)

// shape describes a type as the decoder reads it.
type shape struct {
	form form
	// label names a scalar, or a plugin's kind.
	label string
	// inner is a list's item, a mapping's value or a section's struct.
	inner reflect.Type
}

func knownShapes() map[reflect.Type]shape {
	return map[reflect.Type]shape{
		reflect.TypeFor[config.Node]():         {form: anything},
		reflect.TypeFor[config.Path]():         {form: scalar, label: "path"},
		reflect.TypeFor[config.Secret]():       {form: scalar, label: "secret"},
		reflect.TypeFor[config.Duration]():     {form: scalar, label: "duration"},
		reflect.TypeFor[config.Size]():         {form: scalar, label: "size"},
		reflect.TypeFor[config.Zone]():         {form: scalar, label: "zone"},
		reflect.TypeFor[event.Name]():          {form: scalar, label: "field"},
		reflect.TypeFor[condition.Condition](): {form: scalar, label: "condition"},
		reflect.TypeFor[template.Template]():   {form: scalar, label: "template"},
		reflect.TypeFor[listener.Address]():    {form: scalar, label: "address"},
		reflect.TypeFor[addresses.List]():      {form: list, inner: reflect.TypeFor[string]()},
		reflect.TypeFor[inputs.Spec]():         {form: pluginUse, label: "input"},
		reflect.TypeFor[filters.Spec]():        {form: pluginUse, label: "filter"},
		reflect.TypeFor[outputs.Spec]():        {form: pluginUse, label: "output"},
	}
}

func shapeOf(t reflect.Type) shape {
	if t.Kind() == reflect.Pointer {
		return shapeOf(t.Elem())
	}
	if known, ok := knownShapes()[t]; ok {
		return known
	}
	switch zero := reflect.New(t).Interface().(type) {
	case interface{ ValueType() reflect.Type }:
		return shape{form: mapping, inner: zero.ValueType()}
	case encoding.TextUnmarshaler:
		return shape{form: scalar, label: "text"}
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return shape{form: boolean, label: "boolean"}
	case zero.CanInt():
		return shape{form: integer, label: "integer"}
	case zero.CanFloat():
		return shape{form: number, label: "number"}
	case t.Kind() == reflect.Slice:
		return shape{form: list, inner: t.Elem()}
	case t.Kind() == reflect.Map:
		return shape{form: mapping, inner: t.Elem()}
	case t.Kind() == reflect.Struct:
		return shape{form: section, inner: t}
	default:
		return shape{form: scalar, label: "text"}
	}
}

// kind is the plugins of one registry.
type kind struct {
	name    string
	common  []config.Option
	plugins []pluginInfo
}

type pluginInfo struct {
	name, doc, sample string
	options           []config.Option
}

func kindOf[O, C any](name string, registry *config.Registry[O, C]) kind {
	k := kind{name: name, common: config.OptionsOf(reflect.TypeFor[C]())}
	for _, p := range registry.Plugins() {
		k.plugins = append(k.plugins, pluginInfo{p.Name, p.Doc, p.Sample, config.OptionsOf(reflect.TypeOf(p.New()).Elem())})
	}
	return k
}

func kinds() []kind {
	return []kind{kindOf("input", inputs.Registry), kindOf("filter", filters.Registry), kindOf("output", outputs.Registry)}
}

func topLevel() []config.Option { return config.OptionsOf(reflect.TypeFor[agent.Config]()) }
