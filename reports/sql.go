package reports

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/internal/duck"
	"earshot/reports/query"
)

// Timestamp spells a time in SQL.
func Timestamp(t time.Time) string { return fmt.Sprintf("make_timestamp((%d)::BIGINT)", t.UnixMicro()) }

// Relation asks the backend, and returns what to select from in SQL.
func (j *Job) Relation(ctx context.Context, q query.Query) (string, error) {
	key := q
	q.Optional = slices.Concat(q.Optional, j.optional)
	if !j.sitting.sharing || len(q.Columns) > 0 {
		return j.session.Relation(ctx, q)
	}
	return once(j.sitting, key, func() (string, error) {
		relation, err := j.session.Relation(ctx, q)
		if err != nil || !strings.HasPrefix(relation, "(") { // a table is kept already
			return relation, err
		}
		return j.Keep(ctx, "FROM "+relation)
	})
}

// One asks the backend for measures without keys, and scans them.
func (j *Job) One(ctx context.Context, q query.Query, into ...any) error {
	relation, err := j.Relation(ctx, q)
	if err != nil {
		return err
	}
	return j.Scan(ctx, "FROM "+relation, into...)
}

// Scan runs SQL that gives one row.
func (j *Job) Scan(ctx context.Context, step string, into ...any) error {
	return j.session.DB.QueryRowContext(ctx, step).Scan(into...)
}

// Each runs SQL and calls scan for each row.
func (j *Job) Each(ctx context.Context, step string, scan func(*sql.Rows) error) error {
	rows, err := j.session.DB.QueryContext(ctx, step)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (j *Job) exec(ctx context.Context, statement string) error {
	_, err := j.session.DB.ExecContext(ctx, statement)
	return err
}

// Keep runs SQL now, and returns the name of a table with its rows, which lasts until the report ends.
func (j *Job) Keep(ctx context.Context, step string) (string, error) {
	name := query.NewTableName()
	return name, j.exec(ctx, "CREATE TABLE "+name+" AS "+step)
}

// drop frees tables. A failure costs only memory, until the report ends.
func (j *Job) drop(ctx context.Context, tables ...string) {
	for _, name := range tables {
		_ = j.exec(ctx, "DROP TABLE IF EXISTS "+name)
	}
}

// load makes a table from rows of Go values. Its columns are written as in SQL: "path VARCHAR, size BIGINT".
func (j *Job) load(ctx context.Context, definition string, rows [][]driver.Value) (string, error) {
	var columns []duck.Column
	for column := range strings.SplitSeq(definition, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		columns = append(columns, duck.Column{Name: name, Type: duck.Type(kind)})
	}
	name := query.NewTableName()
	return name, j.session.Load(ctx, name, columns, rows)
}

// values lists the values of a field among q's events that match a regular expression.
// It stands in for the tests on text that the query model lacks.
func (j *Job) values(ctx context.Context, q query.Query, field, pattern string) ([]string, error) {
	q.Keys = []query.Key{query.Terms("item", field)}
	relation, err := j.Relation(ctx, q)
	if err != nil {
		return nil, err
	}
	var found []string
	err = j.Each(ctx, "SELECT item FROM "+relation+" WHERE regexp_matches(item, "+duck.Literal(pattern)+")", func(rows *sql.Rows) error {
		found = append(found, "")
		return rows.Scan(&found[len(found)-1])
	})
	return found, err
}

// fieldsBehind returns the fields of some dimensions, sorted.
func (j *Job) fieldsBehind(names []string) []string {
	var fields []string
	for _, name := range names {
		fields = append(fields, j.Dimension(name).fields()...)
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// fieldsOf returns a column for each field behind some dimensions, and a function that names the column of a field.
func (j *Job) fieldsOf(names []string) (columns []query.Column, column func(field string) string) {
	fields := j.fieldsBehind(names)
	column = func(field string) string { return fmt.Sprintf("f%d", slices.Index(fields, field)) }
	for _, field := range fields {
		columns = append(columns, query.Select(field, query.Text).As(column(field)))
	}
	return columns, column
}

// labels returns "… AS d0, … AS d1, " for the --by dimensions.
func (j *Job) labels(column func(field string) string) string {
	var list strings.Builder
	for i, name := range j.By {
		fmt.Fprintf(&list, "%s AS d%d, ", j.Dimension(name).label(column), i)
	}
	return list.String()
}

// Events returns a subquery with a row for each event of q: d0, d1… for the --by dimensions, ts, and q's columns.
func (j *Job) Events(ctx context.Context, q query.Query) (string, error) {
	fields, column := j.fieldsOf(j.By)
	q.Columns = append([]query.Column{query.Select(query.Timestamp, query.Time).As("ts")}, q.Columns...)
	selected := names(q.Columns)
	q.Columns = append(q.Columns, fields...)
	relation, err := j.Relation(ctx, q)
	return "(SELECT " + j.labels(column) + strings.Join(selected, ", ") + " FROM " + relation + ")", err
}

// marked returns a subquery with all of q's rows and the column chosen, which says whether a row passes --where.
// A rule that looks at several events must see them all, whichever of them the user chose.
func (j *Job) marked(ctx context.Context, q query.Query) (string, error) {
	if len(j.conditions) == 0 {
		relation, err := j.Relation(ctx, q)
		return "(SELECT *, true AS chosen FROM " + relation + ")", err
	}
	var parts []string
	where := q.Where
	for i, filter := range []query.Filter{j.Chosen(), query.Not(j.Chosen())} {
		q.Where = query.And(where, filter)
		relation, err := j.Relation(ctx, q)
		if err != nil {
			return "", err
		}
		parts = append(parts, fmt.Sprintf("SELECT *, %t AS chosen FROM %s", i == 0, relation))
	}
	return "(" + strings.Join(parts, " UNION ALL ") + ")", nil
}

func names(columns []query.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

// fill puts values in place of the {names} of an SQL template: fill("FROM {t}", "t", table).
// What a value holds is never taken for a name.
func fill(template string, pairs ...string) string {
	pairs = slices.Clone(pairs)
	for i := 0; i < len(pairs); i += 2 {
		pairs[i] = "{" + pairs[i] + "}"
	}
	return strings.NewReplacer(pairs...).Replace(template)
}
