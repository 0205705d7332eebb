package duck

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
)

type appender interface {
	AppendRow(values ...driver.Value) error
	Close() error
}

// Table takes rows for a table that lasts as long as its session.
type Table struct {
	conn driver.Conn
	rows appender
}

// NewTable creates a table from the columns' Name and Type. Queries see its rows after Close.
func (s *Session) NewTable(ctx context.Context, name string, columns []Column) (*Table, error) {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = Ident(c.Name) + " " + string(c.Type)
	}
	if _, err := s.DB.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", Ident(name), strings.Join(definitions, ", "))); err != nil {
		return nil, err
	}
	conn, err := s.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := newAppender(conn, name)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &Table{conn, rows}, nil
}

// Load makes a table that has the rows.
func (s *Session) Load(ctx context.Context, name string, columns []Column, rows [][]driver.Value) error {
	table, err := s.NewTable(ctx, name, columns)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err = table.Append(row...); err != nil {
			break
		}
	}
	return errors.Join(err, table.Close())
}

// Append adds a row of nil, string, int64, float64, bool, time.Time and []string values.
func (t *Table) Append(values ...driver.Value) error { return t.rows.AppendRow(values...) }

// Close stores the last rows.
func (t *Table) Close() error { return errors.Join(t.rows.Close(), t.conn.Close()) }
