// Package query is the one flat model in which every report asks for data. A
// Backend turns a Query into a relation in a DuckDB session, with the same
// columns and rows from the store and from a cluster, so that what needs order
// is one SQL step, written once.
package query

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Timestamp is the field that holds an event's time. Both backends give it to the millisecond.
const Timestamp = "@timestamp"

// Query asks for groups (Keys and Measures) or for one row per event (Columns).
type Query struct {
	Dataset string
	// From and To bound @timestamp; To is exclusive, and a zero time is no bound.
	From, To time.Time
	Where    Filter

	// Keys group the events. Only groups that have an event are given, but without keys there is always one row.
	Keys     []Key
	Measures []Measure
	// Estimate lets a cluster approximate Distinct measures. The store is always exact.
	Estimate bool

	Columns []Column

	// Optional names fields that count as absent if the dataset has never had them.
	// Any other field that it lacks is a *MissingFieldError.
	Optional []string
}

// Type is a column's type. Values are converted to it; one that cannot be is NULL.
type Type uint8

// The types, with their names in SQL.
const (
	Text  Type = iota // VARCHAR
	Int               // BIGINT
	Float             // DOUBLE
	Bool              // BOOLEAN
	Time              // TIMESTAMP, in UTC
	List              // VARCHAR[], sorted and without repeats; NULL if empty
)

// SQL returns the type's name in DuckDB.
func (t Type) SQL() string {
	return [...]string{"VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "TIMESTAMP", "VARCHAR[]"}[t]
}

// Column is a field under a name and a type. An absent field is NULL; a list asked for as Text gives its least item.
type Column struct {
	Name, Field string
	Type        Type
}

// Select is the column of a field, under the field's own name.
func Select(field string, t Type) Column { return Column{Name: field, Field: field, Type: t} }

// As renames the column.
func (c Column) As(name string) Column {
	c.Name = name
	return c
}

// Key is one column to group by. Make it with Terms, Periods or Cases.
type Key struct {
	Column
	Period *Period
	Cases  []Case
	// Else labels the events that match none of Cases. If it is empty, their key is NULL.
	Else string
}

// Case is a named filter.
type Case struct {
	Name  string
	Where Filter
}

// Terms groups by a field's value, as Text. Events without it form a NULL group,
// and an event with a list counts once under each different item.
func Terms(name, field string) Key { return Key{Column: Column{Name: name, Field: field}} }

// Typed gives a Terms key another type than Text.
func (k Key) Typed(t Type) Key {
	k.Type = t
	return k
}

// Periods groups by the period that @timestamp is in. The column is the period's first instant.
// A query takes one such key.
func Periods(name string, period Period) Key {
	return Key{Column: Column{Name: name, Field: Timestamp, Type: Time}, Period: &period}
}

// Cases groups by the name of the first case that matches, else by otherwise. A query takes one such key.
func Cases(name, otherwise string, cases ...Case) Key {
	return Key{Column: Column{Name: name}, Cases: cases, Else: otherwise}
}

// IsTerms reports whether Terms made the key.
func (k Key) IsTerms() bool { return k.Period == nil && k.Field != "" }

// IsCases reports whether Cases made the key.
func (k Key) IsCases() bool { return k.Field == "" }

// Func is what a Measure computes.
type Func uint8

// The measures. Their constructors say what each gives.
const (
	FuncCount Func = iota
	FuncSum
	FuncMin
	FuncMax
	FuncDistinct
)

// Measure is one figure for each group.
type Measure struct {
	Column
	Func  Func
	Where Filter
}

// Count counts events, as an Int.
func Count(name string) Measure { return measure(FuncCount, name, "", Int) }

// Sum adds up a field's numbers, also those written as text, as a Float. It is 0 if there are none.
func Sum(name, field string) Measure { return measure(FuncSum, name, field, Float) }

// Min is a field's least number as a Float, or the earliest @timestamp as a Time. It is NULL if there is none.
func Min(name, field string) Measure { return measure(FuncMin, name, field, extremeType(field)) }

// Max is the counterpart of Min.
func Max(name, field string) Measure { return measure(FuncMax, name, field, extremeType(field)) }

// Distinct counts a field's different values, or a list's different items, as an Int. Absence is no value.
func Distinct(name, field string) Measure { return measure(FuncDistinct, name, field, Int) }

// If measures only the group's events that match. Several such measures make a funnel in one query.
func (m Measure) If(where Filter) Measure {
	m.Where = where
	return m
}

func measure(f Func, name, field string, t Type) Measure {
	return Measure{Func: f, Column: Column{Name: name, Field: field, Type: t}}
}

func extremeType(field string) Type {
	if field == Timestamp {
		return Time
	}
	return Float
}

// Output lists the columns of the query's relation: Columns, or Keys and then Measures.
func (q Query) Output() []Column {
	columns := slices.Clone(q.Columns)
	for _, key := range q.Keys {
		columns = append(columns, key.Column)
	}
	for _, m := range q.Measures {
		columns = append(columns, m.Column)
	}
	return columns
}

// Fields lists the fields that the query reads, sorted.
func (q Query) Fields() []string {
	fields := q.Where.appendFields(nil)
	for _, column := range q.Output() {
		fields = append(fields, column.Field)
	}
	for _, key := range q.Keys {
		for _, c := range key.Cases {
			fields = c.Where.appendFields(fields)
		}
	}
	for _, m := range q.Measures {
		fields = m.Where.appendFields(fields)
	}
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(field string) bool { return field == "" })
}

// Check reports a query that is malformed, or that needs a field which the dataset lacks.
func (q Query) Check(dataset Dataset) error {
	if (len(q.Columns) == 0) == (len(q.Keys)+len(q.Measures) == 0) {
		return errors.New("a query takes either columns, or keys and measures")
	}
	var periods, cases int
	for _, key := range q.Keys {
		switch {
		case key.Type == List:
			return fmt.Errorf("the key %q cannot be a list", key.Name)
		case key.Period != nil:
			periods++
		case key.IsCases():
			cases++
		}
	}
	if periods > 1 || cases > 1 {
		return errors.New("a query takes one key of periods and one of cases at most")
	}
	for _, field := range q.Fields() {
		if !dataset.Has(field) && !slices.Contains(q.Optional, field) {
			return &MissingFieldError{Dataset: dataset.Name, Field: field, Known: dataset.FieldNames()}
		}
	}
	return nil
}

// Span returns the part of the query's time range in which the dataset has
// events, in whole milliseconds. It is empty unless from is before to.
func (q Query) Span(dataset Dataset) (from, to time.Time) {
	from, to = dataset.First.Truncate(time.Millisecond), dataset.Last.Truncate(time.Millisecond).Add(time.Millisecond)
	if !q.From.IsZero() && q.From.After(from) {
		from = q.From.Truncate(time.Millisecond)
	}
	if !q.To.IsZero() && q.To.Before(to) {
		to = q.To.Truncate(time.Millisecond)
	}
	return from, to
}
