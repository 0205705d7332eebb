// Package storetool does the work of the commands `sql` and `store`.
package storetool

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"earshot/internal/duck"
	"earshot/internal/store"
	"earshot/reports/format"
)

// sqlMemory is more than a report gets, since an ad-hoc query is not written to spare it.
const sqlMemory = 1400 << 20

var kindOfShape = map[duck.Shape]format.Kind{
	duck.TextShape: format.Text, duck.NumberShape: format.Number, duck.BoolShape: format.Bool,
	duck.TimeShape: format.Time, duck.JSONShape: format.JSON,
}

// SQL runs a read-only query on the store in dir, and writes its rows as they come.
func SQL(ctx context.Context, dir, text, formatName string, out io.Writer) error {
	session, err := duck.Open(ctx, duck.Options{Store: dir, MemoryLimit: sqlMemory})
	if err != nil {
		return err
	}
	defer session.Close()
	if err := createViews(ctx, session, dir, text); err != nil {
		return err
	}
	query, err := session.Prepare(ctx, text)
	if err != nil {
		return err
	}
	head := format.Head{Title: "Query"}
	for _, column := range query.Columns {
		head.Columns = append(head.Columns, format.Column{Name: column.Name, Kind: kindOfShape[column.Shape]})
	}
	writer, err := format.New(formatName, out, head)
	if err != nil {
		return err
	}
	cells := make([]format.Cell, len(query.Columns))
	err = query.Stream(ctx, func(row []sql.NullString) error {
		for i, value := range row {
			cells[i] = cellOf(value, query.Columns[i].Shape)
		}
		return writer.Row(cells)
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// UntilClosed writes to standard output, and ends quietly when a reader such as head has had
// enough. The signal would end the process before it had deleted what the query spilled.
func UntilClosed(stdout io.Writer, write func(io.Writer) error) error {
	signal.Ignore(syscall.SIGPIPE)
	if err := write(stdout); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}

// createViews opens only the datasets that the query names, if it names any.
func createViews(ctx context.Context, session *duck.Session, dir, query string) error {
	s, err := store.Open(dir)
	if err != nil {
		return err
	}
	names, err := s.Datasets()
	if err != nil {
		return err
	}
	query = strings.ToLower(query)
	if named := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(query, name) }); len(named) > 0 {
		names = named
	}
	for _, name := range names {
		relation, err := session.Dataset(name, time.Time{}, time.Time{})
		if err != nil {
			return err
		}
		if _, err := session.DB.ExecContext(ctx, fmt.Sprintf("CREATE VIEW %s AS %s", duck.Ident(name), relation.SQL)); err != nil {
			return session.Explain(err)
		}
	}
	return nil
}

func cellOf(value sql.NullString, shape duck.Shape) format.Cell {
	text := value.String
	switch {
	case !value.Valid:
		return format.Cell{}
	case shape == duck.NumberShape && !strings.HasSuffix(text, "nan") && !strings.HasSuffix(text, "inf"):
		return format.NumberCell(withLeadingZero(text))
	case shape == duck.BoolShape:
		return format.BoolCell(text == "true")
	case shape == duck.JSONShape && json.Valid([]byte(text)): // a list can hold NaN
		return format.JSONCell(text)
	case shape == duck.TimeShape:
		if t, err := time.Parse(time.DateTime, text); err == nil {
			return format.TimeCell(t)
		}
	}
	return format.TextCell(text)
}

// withLeadingZero mends DuckDB's spelling of a decimal that has no whole part, which is not JSON's.
func withLeadingZero(number string) string {
	if strings.HasPrefix(strings.TrimPrefix(number, "-"), ".") {
		return strings.Replace(number, ".", "0.", 1)
	}
	return number
}
