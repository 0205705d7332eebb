package store

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// MaxFields is how many fields of a dataset get columns. Later ones share the column _overflow.
const MaxFields = 400

// Column is a Parquet column: the values of one type that one field took.
// Its name has that meaning in every file of the dataset.
type Column struct {
	Name string        `json:"name"`
	Type columnar.Type `json:"type"`
	// Field is the event's field, or empty for a part of the id.
	Field string `json:"field,omitempty"`
	// Label is Field, changed if need be to differ from all other fields in more than letter case.
	Label string `json:"label,omitempty"`
	// Files counts the live files that have the column.
	Files int `json:"files"`
	// Wide is set once an integer came that a float could not hold.
	Wide bool `json:"wide,omitempty"`
}

// Schema is every column that a dataset ever had. It only grows, so places in it are stable.
type Schema []Column

// The places of the columns with which every Schema begins.
const (
	timeColumn = iota
	sourceColumn
	positionColumn
	checkColumn
	partColumn
	undatedColumn
	overflowColumn
	fixedColumns
)

// UndatedName names the column that is true where @timestamp is only the moment of reading.
const UndatedName = "_undated"

func newSchema() Schema {
	field := func(name event.Name, t columnar.Type) Column {
		return Column{Name: name.String(), Field: name.String(), Label: name.String(), Type: t}
	}
	return Schema{
		timeColumn:     field(event.Timestamp, columnar.Time),
		sourceColumn:   {Name: "_id_source", Type: columnar.Int},
		positionColumn: {Name: "_id_position", Type: columnar.Int},
		checkColumn:    {Name: "_id_check", Type: columnar.Int32},
		partColumn:     {Name: "_id_part", Type: columnar.Int},
		undatedColumn:  {Name: UndatedName, Type: columnar.Bool},
		overflowColumn: field(event.Overflow, columnar.JSON),
	}
}

// Place returns where the column of a name is, or -1.
func (s Schema) Place(name string) int {
	return slices.IndexFunc(s, func(c Column) bool { return c.Name == name })
}

// find returns the place of a field's column of one type, or -1.
func (s Schema) find(field string, t columnar.Type) int {
	return slices.IndexFunc(s, func(c Column) bool { return c.Field == field && c.Type == t })
}

// labels maps each field that has columns to its label.
func (s Schema) labels() map[string]string {
	labels := map[string]string{}
	for _, c := range s[fixedColumns:] {
		labels[c.Field] = c.Label
	}
	return labels
}

// admits reports whether a field has columns or can get them, given the schema's labels.
func admits(labels map[string]string, field string) bool {
	if _, known := labels[field]; known {
		return true
	}
	return len(labels) < MaxFields && field != event.Overflow.String() &&
		utf8.ValidString(field) && !strings.ContainsFunc(field, unicode.IsControl)
}

// add gives a field a column of a type, unless it has one or belongs in the overflow.
func (s *Schema) add(field string, t columnar.Type) {
	labels := s.labels()
	if s.find(field, t) >= 0 || !admits(labels, field) {
		return
	}
	label, known := labels[field]
	if !known {
		label = s.unused(field)
	}
	name := label
	// The plain name goes to the first type that holds values.
	if t == columnar.Null || s.Place(label) >= 0 {
		name = s.unused(label + "~" + string(t))
	}
	*s = append(*s, Column{Name: name, Type: t, Field: field, Label: label})
}

// unused numbers a name until no column or label is like it.
func (s Schema) unused(wanted string) string {
	name := wanted
	taken := func(c Column) bool { return strings.EqualFold(c.Name, name) || strings.EqualFold(c.Label, name) }
	for n := 2; slices.ContainsFunc(s, taken); n++ {
		name = fmt.Sprintf("%s~%d", wanted, n)
	}
	return name
}

func (s Schema) field(place int) columnar.Field {
	return columnar.Field{Place: place, Name: s[place].Name, Type: s[place].Type}
}

// fields describes the columns at some places to package columnar.
func (s Schema) fields(places ...int) []columnar.Field {
	fields := make([]columnar.Field, len(places))
	for i, place := range places {
		fields[i] = s.field(place)
	}
	return fields
}

// placesOf returns where the columns of some fields are, field by field.
func (s Schema) placesOf(fields ...string) []int {
	var places []int
	for _, field := range fields {
		for place, c := range s {
			if c.Field == field {
				places = append(places, place)
			}
		}
	}
	return places
}

// LiveFields groups by field the columns that some file has. @timestamp is always among them.
func (s Schema) LiveFields() [][]Column {
	var fields [][]Column
	indexes := map[string]int{}
	for place, c := range s {
		if c.Field == "" || c.Files == 0 && place != timeColumn {
			continue
		}
		if _, seen := indexes[c.Field]; !seen {
			indexes[c.Field], fields = len(fields), append(fields, nil)
		}
		fields[indexes[c.Field]] = append(fields[indexes[c.Field]], c)
	}
	return fields
}
