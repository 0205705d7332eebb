package query

import (
	"math"
	"net/netip"
	"slices"
)

// Op is a filter's kind.
type Op uint8

// The kinds of filter. Their constructors say what each means.
const (
	OpAnd Op = iota
	OpOr
	OpNot
	OpIn
	OpRange
	OpExists
	OpPrefix
	OpInNetworks
	OpUndated
)

// Filter is true or false for every event, never unknown: a test of an absent
// field is false, so its Not is true. A test of a list holds if it holds for
// any item. The zero Filter matches everything.
type Filter struct {
	Op       Op
	Field    string
	Values   []string
	Min, Max float64
	Networks []netip.Prefix
	Filters  []Filter
}

// And matches when all the filters do.
func And(filters ...Filter) Filter { return Filter{Op: OpAnd, Filters: filters} }

// Or matches when any of the filters does, so never if there are none.
func Or(filters ...Filter) Filter { return Filter{Op: OpOr, Filters: filters} }

// Not matches when the filter does not.
func Not(filter Filter) Filter { return Filter{Op: OpNot, Filters: []Filter{filter}} }

// In matches a field that equals one of the values, which are read as the field's type: "200", "true".
func In(field string, values ...string) Filter { return Filter{Op: OpIn, Field: field, Values: values} }

// Equal is In with one value.
func Equal(field, value string) Filter { return In(field, value) }

// Contains matches a list that has the item.
func Contains(field, item string) Filter { return In(field, item) }

// IsTrue matches a boolean field that is set and true.
func IsTrue(field string) Filter { return In(field, "true") }

// Between matches a number, also one written as text, from low to high inclusive.
func Between(field string, low, high float64) Filter {
	return Filter{Op: OpRange, Field: field, Min: low, Max: high}
}

// AtLeast matches a number that is low or more.
func AtLeast(field string, low float64) Filter { return Between(field, low, math.Inf(1)) }

// AtMost matches a number that is high or less.
func AtMost(field string, high float64) Filter { return Between(field, math.Inf(-1), high) }

// Above matches a number that is more than low.
func Above(field string, low float64) Filter {
	return And(AtLeast(field, low), Not(AtMost(field, low)))
}

// Exists matches a field that has a value. Null and an empty list are none.
func Exists(field string) Filter { return Filter{Op: OpExists, Field: field} }

// Prefix matches text that starts with one of the prefixes, in the same letter case.
func Prefix(field string, prefixes ...string) Filter {
	return Filter{Op: OpPrefix, Field: field, Values: prefixes}
}

// InNetworks matches an IP address in one of the networks.
func InNetworks(field string, networks ...netip.Prefix) Filter {
	return Filter{Op: OpInNetworks, Field: field, Networks: networks}
}

// Undated matches an event that has no time of its own, only that of its reading.
func Undated() Filter { return Filter{Op: OpUndated} }

// MatchesAll reports whether the filter is the zero Filter, or an And of nothing else.
func (f Filter) MatchesAll() bool {
	return f.Op == OpAnd && !slices.ContainsFunc(f.Filters, func(inner Filter) bool { return !inner.MatchesAll() })
}

func (f Filter) appendFields(fields []string) []string {
	for _, inner := range f.Filters {
		fields = inner.appendFields(fields)
	}
	return append(fields, f.Field)
}
