// Package syntax parses Logstash's pipeline language.
package syntax

import "earshot/internal/config"

// Place is where something stands in a file.
type Place struct {
	File         string
	Line, Column int
}

// Problem returns err at this place.
func (p Place) Problem(err error) error {
	return &config.Problem{File: p.File, Line: p.Line, Column: p.Column, Err: err}
}

// Pipeline holds the sections of one or more files. Sections of one kind are joined in order.
type Pipeline struct {
	Inputs, Filters, Outputs []Statement
}

// Statement is a plugin or, if Branches is set, an if with its else-ifs and else.
type Statement struct {
	Plugin   Plugin
	Branches []Branch
}

// Plugin is a name and its settings, which may repeat.
type Plugin struct {
	Place
	Name     string
	Settings []Setting
}

// Setting is "name => value", in a plugin or in a hash.
type Setting struct {
	Place
	Name  string
	Value Value
}

// Kind is the type of a Value.
type Kind int

// The kinds of value. Field, Regexp and Operation occur only in conditions.
const (
	Text Kind = iota
	Number
	List
	Hash
	Codec
	Field
	Regexp
	Operation
)

// Value is a setting's value, or a part of a condition.
type Value struct {
	Kind Kind
	// Text is the text as written between its quotes, a codec's name, or an operator.
	Text string
	// Items are a list's items or an operator's operands.
	Items []Value
	// Settings are a hash's or a codec's.
	Settings []Setting
}

// Branch is one arm of an if. An else has no Condition.
type Branch struct {
	Place
	Condition *Value
	Body      []Statement
}
