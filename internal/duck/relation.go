package duck

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/columnar"
)

// Type is a column's type, as SQL spells it.
type Type string

// The types that a relation's columns have.
const (
	Text      Type = "VARCHAR"
	Int       Type = "BIGINT"
	Float     Type = "DOUBLE"
	Bool      Type = "BOOLEAN"
	Timestamp Type = "TIMESTAMP" // in UTC
	List      Type = "VARCHAR[]"
)

var sqlTypes = map[columnar.Type]Type{
	columnar.Text: Text, columnar.JSON: Text, columnar.List: List, columnar.Int: Int,
	columnar.Float: Float, columnar.Bool: Bool, columnar.Time: Timestamp,
}

// Column is a field of a relation.
type Column struct {
	Name string
	// Type is Float for a field that held integers and floats, List for one that held text and lists, and Text for other mixtures.
	Type Type
	// SQL is the expression that gives the field in a query on the relation.
	SQL string

	// Sole is the one stored column that holds all of the field's values, if there is such a one.
	Sole *store.Column

	// nested is set if the field may hold JSON objects.
	nested bool
}

// Undated is true where a row has no time of its own. No field's column has a tab in its name.
const Undated = "\"\tundated\""

// Relation is a dataset, or the part of it in a range of time.
type Relation struct {
	// SQL is a SELECT in parentheses, to put after FROM.
	SQL string
	// MarkedSQL is SQL with the column Undated too.
	MarkedSQL string
	// Columns are the whole dataset's, whatever the range.
	Columns []Column
	// First and Last are the whole dataset's earliest and latest times, or zero if it has no rows.
	First, Last time.Time
	// Snapshot has the files that SQL reads, and Within is the range that it takes of them. The session closes it.
	Snapshot *store.Snapshot
	Within   store.Range
	// Rows is how many rows the files have, and Whole is set if the range takes them all.
	Rows  int64
	Whole bool
}

// Dataset returns the rows from one time up to, but without, another; a zero
// time sets no bound. A missing dataset is a store.ErrNoDataset, and a missing
// or cut-off file a store.DamageError. Pass the errors of queries through Explain.
func (s *Session) Dataset(name string, from, to time.Time) (*Relation, error) {
	moment, err := s.moment(name)
	if err != nil {
		return nil, err
	}
	within := store.Between(from, to)
	snapshot, err := moment.Within(within)
	if err != nil {
		return nil, err
	}
	return newRelation(snapshot, within), nil
}

func (s *Session) moment(name string) (*store.Moment, error) {
	if moment := s.moments[name]; moment != nil {
		return moment, nil
	}
	if s.store == nil {
		return nil, store.ErrNoStore
	}
	dataset, err := s.store.Dataset(name)
	if err != nil {
		return nil, err
	}
	moment, err := dataset.Moment()
	if err == nil {
		s.moments[name] = moment
	}
	return moment, err
}

func newRelation(snapshot *store.Snapshot, within store.Range) *Relation {
	r := &Relation{Snapshot: snapshot, Within: within, Whole: true}
	if extent := snapshot.Extent; extent.First <= extent.Last {
		r.First, r.Last = time.UnixMicro(extent.First).UTC(), time.UnixMicro(extent.Last).UTC()
	}
	inFiles := map[string]bool{}
	for _, f := range snapshot.Files {
		r.Rows, r.Whole = r.Rows+f.Rows, r.Whole && within.Holds(f)
		for _, place := range f.Columns {
			inFiles[snapshot.Schema[place].Name] = true
		}
	}
	var selected []string
	for _, parts := range snapshot.Schema.LiveFields() {
		column := Column{Name: parts[0].Field, Type: commonType(parts), SQL: Ident(parts[0].Label)}
		var values []string
		for _, part := range parts {
			column.nested = column.nested || part.Type == columnar.JSON
			if inFiles[part.Name] && part.Type != columnar.Null {
				values = append(values, convert(Ident(part.Name), sqlTypes[part.Type], column.Type))
			}
		}
		if held := slices.DeleteFunc(parts, func(part store.Column) bool { return part.Type == columnar.Null }); len(held) == 1 {
			column.Sole = &held[0]
		}
		r.Columns = append(r.Columns, column)
		selected = append(selected, firstOf(values, column.Type)+" AS "+column.SQL)
	}
	columns, from, undated := strings.Join(selected, ", "), source(snapshot, within, r.Whole), "false"
	if inFiles[store.UndatedName] {
		undated = Ident(store.UndatedName)
	}
	r.SQL = fmt.Sprintf("(SELECT %s %s)", columns, from)
	r.MarkedSQL = fmt.Sprintf("(SELECT %s, %s AS %s %s)", columns, undated, Undated, from)
	return r
}

// commonType returns the narrowest type that holds all of a field's values.
func commonType(parts []store.Column) Type {
	var types []columnar.Type
	wide := false
	for _, part := range parts {
		if wide = wide || part.Wide; part.Type != columnar.Null {
			types = append(types, part.Type)
		}
	}
	slices.Sort(types)
	switch {
	case len(types) == 1:
		return sqlTypes[types[0]]
	case slices.Equal(types, []columnar.Type{columnar.Float, columnar.Int}) && !wide:
		return Float
	case slices.Equal(types, []columnar.Type{columnar.List, columnar.Text}):
		return List
	default:
		return Text
	}
}

func convert(value string, from, to Type) string {
	switch {
	case from == to:
		return value
	case to == List:
		return fmt.Sprintf("CASE WHEN %[1]s IS NOT NULL THEN [%[1]s] END", value)
	case from == List:
		return fmt.Sprintf("to_json(%s)::VARCHAR", value)
	case from == Timestamp:
		return fmt.Sprintf("replace(%s::VARCHAR, ' ', 'T') || 'Z'", value)
	default:
		return value + "::" + string(to)
	}
}

func firstOf(values []string, t Type) string {
	switch len(values) {
	case 0:
		return "NULL::" + string(t)
	case 1:
		return values[0]
	default:
		return "coalesce(" + strings.Join(values, ", ") + ")"
	}
}

// source returns the FROM and WHERE clauses.
func source(snapshot *store.Snapshot, within store.Range, whole bool) string {
	if len(snapshot.Files) == 0 {
		return "WHERE false"
	}
	var paths []string
	differ := false
	for _, f := range snapshot.Files {
		paths = append(paths, Literal(snapshot.Path(f)))
		differ = differ || !slices.Equal(f.Columns, snapshot.Files[0].Columns)
	}
	clauses := fmt.Sprintf("FROM read_parquet([%s], union_by_name = %t, hive_partitioning = false)", strings.Join(paths, ", "), differ)
	if !whole {
		clauses += fmt.Sprintf(` WHERE "@timestamp" BETWEEN make_timestamp(%d) AND make_timestamp(%d)`,
			max(within.First, snapshot.Extent.First), min(within.Last, snapshot.Extent.Last))
	}
	return clauses
}

// Column finds a field by its exact name. A dotted name also reaches into
// nested JSON, and any name into the overflow; what is found there is Text.
func (r *Relation) Column(name string) (Column, bool) {
	var own Column
	var inside []string
	for _, c := range r.Columns {
		if c.Name == name {
			own = c
		} else if rest, ok := strings.CutPrefix(name, c.Name+"."); ok && c.nested {
			inside = append(inside, member(c.SQL, strings.Split(rest, ".")...))
		}
	}
	overflow := slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == event.Overflow.String() })
	if own.Name == "" && len(inside) == 0 && overflow >= 0 {
		inside = append(inside, member(r.Columns[overflow].SQL, name))
		if strings.Contains(name, ".") {
			inside = append(inside, member(r.Columns[overflow].SQL, strings.Split(name, ".")...))
		}
	}
	if len(inside) == 0 {
		return own, own.Name != ""
	}
	if own.Name != "" {
		inside = slices.Insert(inside, 0, convert(own.SQL, own.Type, Text))
	}
	return Column{Name: name, Type: Text, SQL: firstOf(inside, Text)}, true
}

// member reads from JSON by a pointer, in which no key has a special meaning. Other text gives NULL.
func member(object string, keys ...string) string {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	pointer := ""
	for _, key := range keys {
		pointer += "/" + escape.Replace(key)
	}
	return fmt.Sprintf("try(json_extract_string(%s, %s))", object, Literal(pointer))
}
