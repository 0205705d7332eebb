package duck

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"earshot/internal/durable"
)

// ErrNotAQuery refuses a statement that could change something.
var ErrNotAQuery = errors.New("expected one query, such as SELECT, DESCRIBE, SUMMARIZE or SHOW TABLES: the store is read-only here")

// Shape says how to take the text of a result's value.
type Shape uint8

// The shapes of values.
const (
	TextShape   Shape = iota
	NumberShape       // with all its digits; or nan, inf or -inf
	BoolShape
	TimeShape // in UTC, as 2026-11-01 12:00:00.5
	JSONShape
)

// ResultColumn is a column of a user's query.
type ResultColumn struct {
	Name  string
	Shape Shape
}

// Query is a user's statement that was found to be one that only reads.
type Query struct {
	Columns []ResultColumn

	session *Session
	text    string
}

// Prepare checks a user's statement without running it.
func (s *Session) Prepare(ctx context.Context, text string) (*Query, error) {
	conn, err := s.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	columns, err := describe(conn, text)
	return &Query{columns, s, text}, s.Explain(err)
}

// Stream runs the query and passes each row on as it comes. The driver would
// hold a whole result in memory, so DuckDB writes it to a pipe instead.
func (q *Query) Stream(ctx context.Context, visit func([]sql.NullString) error) error {
	path := filepath.Join(q.session.spill, "rows")
	if err := unix.Mkfifo(path, durable.FileMode); err != nil {
		return err
	}
	defer os.Remove(path)
	// While this end is open the reader sees no end of file, whether or not DuckDB gets to open the pipe.
	holder, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer holder.Close()
	pipe, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pipe.Close()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := q.session.DB.ExecContext(ctx, q.copyTo(path))
		done <- errors.Join(err, holder.Close())
	}()
	if err := q.readRows(pipe, visit); err != nil {
		cancel()
		_, _ = io.Copy(io.Discard, pipe)
		<-done
		return err
	}
	return q.session.Explain(<-done)
}

// copyTo returns the statement that writes each row as a line: a JSON array of texts and nulls.
func (q *Query) copyTo(path string) string {
	values := make([]string, len(q.Columns))
	for i, column := range q.Columns {
		switch values[i] = fmt.Sprint("#", i+1); column.Shape {
		case JSONShape:
			values[i] = "to_json(" + values[i] + ")"
		case TimeShape:
			values[i] = "replace(" + values[i] + "::VARCHAR, '+00', '')"
		}
		values[i] += "::VARCHAR"
	}
	return fmt.Sprintf("COPY (SELECT json_array(%s) FROM query(%s)) TO %s (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', USE_TMP_FILE false)",
		strings.Join(values, ", "), Literal(q.text), Literal(path))
}

func (q *Query) readRows(pipe io.Reader, visit func([]sql.NullString) error) error {
	lines := bufio.NewScanner(pipe)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	var row []sql.NullString
	for lines.Scan() {
		row = row[:0]
		gjson.Parse(lines.Text()).ForEach(func(_, value gjson.Result) bool {
			row = append(row, sql.NullString{String: value.Str, Valid: value.Type == gjson.String})
			return true
		})
		if len(row) != len(q.Columns) {
			return fmt.Errorf("DuckDB gave a row of %d values for %d columns", len(row), len(q.Columns))
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return lines.Err()
}
