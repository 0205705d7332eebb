package query

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"earshot/internal/duck"
)

// Expr is an SQL expression and its type.
type Expr struct {
	SQL  string
	Type Type
}

// Absent stands for a field that a dataset lacks.
var Absent = Expr{SQL: "NULL::VARCHAR"}

// As returns SQL that converts the expression, giving NULL where that cannot be done. Both backends convert here.
func (e Expr) As(to Type) string {
	with := func(format string) string { return strings.ReplaceAll(format, "?", e.SQL) }
	switch {
	case e.Type == List && to == List:
		return with("nullif(list_sort(list_distinct(?)), [])")
	case e.Type == List:
		return Expr{SQL: with("list_min(?)")}.As(to)
	case e.Type == to:
		return e.SQL
	case to == List:
		return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN [%s] END", e.SQL, e.As(Text))
	case e.Type == Float && to == Text:
		return with(`regexp_replace((?)::VARCHAR, '\.0$', '')`)
	case e.Type == Time && to == Text:
		return with(`regexp_replace(strftime(?, '%Y-%m-%dT%H:%M:%S.%fZ'), '(\.000)*000Z', 'Z')`)
	case to == Text, e.Type == Int && to == Float:
		return with("(?)::") + to.SQL()
	case e.Type == Float && to == Int:
		return with("TRY_CAST(trunc(?) AS BIGINT)")
	case e.Type != Text:
		return "NULL::" + to.SQL()
	case to == Int:
		return with("CASE WHEN contains(?, '.') THEN TRY_CAST(trunc(TRY_CAST(? AS DOUBLE)) AS BIGINT) ELSE TRY_CAST(? AS BIGINT) END")
	case to == Float:
		return with("CASE WHEN isfinite(TRY_CAST(? AS DOUBLE)) THEN TRY_CAST(? AS DOUBLE) END")
	case to == Bool:
		return with("CASE ? WHEN 'true' THEN true WHEN 'false' THEN false END")
	default:
		return with("make_timestamp(epoch_us(TRY_CAST(? AS TIMESTAMPTZ)))")
	}
}

// Number is As(Float), but leaves integers as they are, which is quicker to compare and to add.
func (e Expr) Number() string {
	if e.Type == Int {
		return e.SQL
	}
	return e.As(Float)
}

// SelectSQL is for backends. It returns the relation that has an expression for each of the Output columns, grouped by the keys.
func (q Query) SelectSQL(expressions []string, from string) string {
	var selected, positions []string
	for i, column := range q.Output() {
		if selected = append(selected, expressions[i]+" AS "+duck.Ident(column.Name)); i < len(q.Keys) {
			positions = append(positions, strconv.Itoa(i+1))
		}
	}
	if len(positions) > 0 {
		from += " GROUP BY " + strings.Join(positions, ", ")
	}
	return "(SELECT " + strings.Join(selected, ", ") + " FROM " + from + ")"
}

// Scope is a relation on which filters can be written as SQL.
type Scope struct {
	Session *duck.Session
	// From is the relation, as it stands after FROM.
	From string
	// Field gives a field's expression, or Absent.
	Field func(name string) Expr
}

// ScopeOf is the scope of a relation that has these columns, in which a filter's fields are the columns' names.
func (s *Session) ScopeOf(from string, columns []Column) Scope {
	return Scope{Session: s.Session, From: from, Field: func(name string) Expr {
		for _, column := range columns {
			if column.Name == name {
				return Expr{duck.Ident(name), column.Type}
			}
		}
		return Absent
	}}
}

// Condition returns the filter as SQL that is true where it matches. Elsewhere
// it is false or NULL, so negate the filter and not the SQL.
func (s Scope) Condition(ctx context.Context, f Filter) (string, error) {
	switch f.Op {
	case OpAnd:
		return s.join(ctx, f.Filters, " AND ", "true")
	case OpOr:
		return s.join(ctx, f.Filters, " OR ", "false")
	case OpNot:
		// In this form DuckDB skips the row groups in which no value is missing.
		if inner := f.Filters[0]; inner.Op == OpExists && s.Field(inner.Field).Type != List {
			return "(" + s.Field(inner.Field).SQL + " IS NULL)", nil
		}
		inner, err := s.Condition(ctx, f.Filters[0])
		return "(" + inner + " IS NOT TRUE)", err
	case OpUndated:
		return duck.Undated, nil
	case OpInNetworks:
		return s.inNetworks(ctx, f)
	}
	field := s.Field(f.Field)
	if field.Type == List {
		return fmt.Sprintf("(len(list_filter(%s, lambda item: %s)) > 0)", field.SQL, test(f, Expr{SQL: "item"})), nil
	}
	return "(" + test(f, field) + ")", nil
}

func (s Scope) join(ctx context.Context, filters []Filter, operator, empty string) (_ string, err error) {
	parts := make([]string, len(filters))
	for i, f := range filters {
		if parts[i], err = s.Condition(ctx, f); err != nil {
			return "", err
		}
	}
	return "(" + joinOr(parts, operator, empty) + ")", nil
}

func joinOr(parts []string, separator, empty string) string {
	if len(parts) == 0 {
		return empty
	}
	return strings.Join(parts, separator)
}

// shortList is up to how many values list_contains beats IN, since it looks at each entry of a file's dictionary only once.
const shortList = 16

func test(f Filter, field Expr) string {
	var parts []string
	switch f.Op {
	case OpExists:
		return field.SQL + " IS NOT NULL"
	case OpPrefix:
		for _, prefix := range f.Values {
			parts = append(parts, fmt.Sprintf("starts_with(%s, %s)", field.As(Text), duck.Literal(prefix)))
		}
		return joinOr(parts, " OR ", "false")
	case OpRange:
		if !math.IsInf(f.Min, -1) {
			parts = append(parts, field.Number()+" >= "+numberSQL(f.Min))
		}
		if !math.IsInf(f.Max, 1) {
			parts = append(parts, field.Number()+" <= "+numberSQL(f.Max))
		}
		return joinOr(parts, " AND ", field.Number()+" IS NOT NULL")
	}
	for _, value := range f.Values {
		if literal, ok := literalOf(value, field.Type); ok {
			parts = append(parts, literal)
		}
	}
	if len(parts) > 1 && len(parts) <= shortList && (field.Type == Text || field.Type == Int) {
		return "list_contains([" + strings.Join(parts, ", ") + "], " + field.SQL + ")"
	}
	return field.SQL + " IN (" + joinOr(parts, ", ", "NULL") + ")"
}

func numberSQL(n float64) string {
	if n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		return strconv.FormatInt(int64(n), 10)
	}
	return "'" + strconv.FormatFloat(n, 'g', -1, 64) + "'::DOUBLE"
}

// ParseNumber reads a finite number.
func ParseNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsInf(n, 0) && !math.IsNaN(n)
}

// literalOf reports false for a value that no field of the type can have.
func literalOf(value string, t Type) (string, bool) {
	switch t {
	case Int, Float:
		if whole, err := strconv.ParseInt(value, 10, 64); err == nil {
			return strconv.FormatInt(whole, 10), true
		}
		n, ok := ParseNumber(value)
		return numberSQL(n), ok
	case Bool:
		return value, value == "true" || value == "false"
	default:
		return Expr{SQL: duck.Literal(value)}.As(t), true
	}
}
