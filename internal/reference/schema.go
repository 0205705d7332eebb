package reference

import (
	"bytes"
	"encoding/json"
	"slices"

	"earshot/internal/config"
)

// schema is the part of JSON Schema draft 7 that is needed. That draft is the one that editors support best.
type schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	OneOf       []*schema          `json:"oneOf,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

func ref(name string) *schema         { return &schema{Ref: "#/definitions/" + name} }
func typed(names ...string) *schema   { return &schema{Type: names} }
func anyOf(forms ...*schema) *schema  { return &schema{AnyOf: forms} }
func spelled(pattern string) *schema  { return &schema{Type: []string{"string"}, Pattern: pattern} }
func orVariable(s ...*schema) *schema { return anyOf(append(s, ref("variable"))...) }

// Schema returns the JSON Schema of a config.
func Schema() ([]byte, error) {
	root := objectSchema(topLevel())
	root.Draft, root.Title = "http://json-schema.org/draft-07/schema#", "Earshot config"
	root.Definitions = map[string]*schema{
		"variable": anyOf(spelled(`\$\{[A-Za-z_]`), typed("null")),
		"text":     typed("string", "number", "boolean", "null"),
		"boolean":  orVariable(typed("boolean"), spelled(`^(true|false|True|False|yes|no|on|off)$`)),
		"integer":  orVariable(typed("integer"), spelled(`^-?[0-9_]+$`)),
		"number":   orVariable(typed("number"), spelled(`^-?[0-9_.]+$`)),
	}
	for _, k := range kinds() {
		root.Definitions[k.name] = useSchema(k, root.Definitions)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(root)
	return out.Bytes(), err
}

// useSchema describes a list item: a bare name, or one name with its options, and perhaps the common ones beside it.
func useSchema(k kind, definitions map[string]*schema) *schema {
	item, bare := objectSchema(nil), &schema{}
	for _, option := range k.common {
		name := k.name + "-option-" + option.Name
		definitions[name], item.Properties[option.Name] = optionSchema(option), ref(name)
	}
	for _, p := range k.plugins {
		options := sectionSchema(p.options)
		for _, option := range k.common {
			options.AnyOf[0].Properties[option.Name] = item.Properties[option.Name]
		}
		options.Description = p.doc
		item.Properties[p.name] = options
		item.OneOf = append(item.OneOf, &schema{Required: []string{p.name}})
		if len(options.AnyOf[0].Required) == 0 {
			bare.Enum = append(bare.Enum, p.name)
		}
	}
	return anyOf(item, bare)
}

func objectSchema(options []config.Option) *schema {
	object := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Additional: json.RawMessage("false")}
	for _, option := range options {
		object.Properties[option.Name] = optionSchema(option)
		if option.Required {
			object.Required = append(object.Required, option.Name)
		}
	}
	return object
}

// sectionSchema has the mapping as its first form, and then nothing or the shorthand where they will do.
func sectionSchema(options []config.Option) *schema {
	object := objectSchema(options)
	forms := anyOf(object)
	if len(object.Required) == 0 {
		forms.AnyOf = append(forms.AnyOf, typed("null"))
	}
	short := slices.IndexFunc(options, func(o config.Option) bool { return o.Short })
	if short >= 0 && !slices.ContainsFunc(object.Required, func(name string) bool { return name != options[short].Name }) {
		forms.AnyOf = append(forms.AnyOf, valueSchema(shapeOf(options[short].Type), options[short].Enum))
	}
	return forms
}

func optionSchema(option config.Option) *schema {
	s := valueSchema(shapeOf(option.Type), option.Enum)
	if s.Ref != "" { // draft 7 ignores whatever stands beside a reference
		s = &schema{AllOf: []*schema{s}}
	}
	if s.Description = option.Doc; option.Default != "" {
		s.Description += " Default: " + option.Default
	}
	return s
}

func valueSchema(s shape, enum []string) *schema {
	switch s.form {
	case anything:
		return &schema{}
	case list:
		item := valueSchema(shapeOf(s.inner), enum)
		return anyOf(&schema{Type: []string{"array", "null"}, Items: item}, item)
	case mapping:
		values, _ := json.Marshal(valueSchema(shapeOf(s.inner), nil)) // a schema always has a JSON form
		return &schema{Type: []string{"object", "null"}, Additional: values}
	case section:
		return sectionSchema(config.OptionsOf(s.inner))
	case scalar:
		if enum != nil {
			return orVariable(&schema{Enum: enum})
		}
		return ref("text")
	default:
		return ref(s.label)
	}
}
