package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Option is one declared option.
type Option struct {
	Name, Doc, Default string
	Enum               []string
	Required, Short    bool
	Type               reflect.Type
	index              []int
}

// OptionsOf lists the options that a struct type declares.
func OptionsOf(structType reflect.Type) []Option {
	var options []Option
	for _, field := range reflect.VisibleFields(structType) {
		name := field.Tag.Get("yaml")
		if name == "" || name == "-" {
			continue
		}
		option := Option{
			Name: name, Doc: field.Tag.Get("doc"), Default: field.Tag.Get("default"),
			Required: field.Tag.Get("required") == "true", Short: field.Tag.Get("short") == "true",
			Type: field.Type, index: field.Index,
		}
		if enum := field.Tag.Get("enum"); enum != "" {
			option.Enum = strings.Split(enum, ",")
		}
		options = append(options, option)
	}
	return options
}

const maxListedNames = 30

// Unknown returns the error for a name that is not one of valid, with the nearest that is.
func Unknown(what, name string, valid []string) error {
	nearest, distance := "", len(name)/3+2
	for _, candidate := range valid {
		have, want := strings.ToLower(name), strings.ToLower(candidate)
		d := levenshtein.ComputeDistance(have, want)
		if min(len(have), len(want)) >= 3 && (strings.Contains(want, have) || strings.Contains(have, want)) {
			d = min(d, 2)
		}
		if slices.Equal(slices.Sorted(slices.Values([]rune(have))), slices.Sorted(slices.Values([]rune(want)))) {
			d = min(d, 1) // the same letters in another order
		}
		if d < distance {
			nearest, distance = candidate, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, nearest) //nolint:revive,staticcheck // a question
	case len(valid) == 0 || len(valid) > maxListedNames:
		return fmt.Errorf("unknown %s %q", what, name)
	default:
		return fmt.Errorf("unknown %s %q; expected one of %s", what, name, strings.Join(slices.Sorted(slices.Values(valid)), ", "))
	}
}
