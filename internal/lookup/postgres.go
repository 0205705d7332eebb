package lookup

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"earshot/event"
	"earshot/internal/config"
)

const queryTimeout = time.Minute

// database connects for each read: minutes pass between them, and the server may have restarted.
type database struct {
	config *pgconn.Config
	query  string
}

func newDatabase(address config.Secret, query string) (source, error) {
	parsed, err := pgconn.ParseConfig(address.Reveal())
	if err != nil {
		// The library's error quotes the string, and cannot always find the password in a malformed one.
		return nil, errors.New("postgres: expected a connection string such as postgres://user:password@host/database, with any @ : / or % in the password percent-encoded")
	}
	return &database{config: parsed, query: query}, nil
}

func (d *database) read(ctx context.Context) (*grid, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	conn, err := pgconn.ConnectConfig(ctx, d.config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if err := conn.Exec(ctx, "BEGIN READ ONLY; SET LOCAL client_encoding = 'UTF8'").Close(); err != nil {
		return nil, err
	}
	result := conn.ExecParams(ctx, d.query, nil, nil, nil, nil)
	g := &grid{origin: "the query's result", unit: "row"}
	fields := result.FieldDescriptions()
	for _, field := range fields {
		g.columns = append(g.columns, columnName(field.Name))
	}
	for place := 1; result.NextRow(); place++ {
		row := make([]event.Value, len(fields))
		for i, text := range result.Values() {
			row[i] = databaseCell(fields[i].DataTypeOID, string(text))
		}
		if err := g.add(place, row); err != nil {
			return nil, err
		}
	}
	if _, err := result.Close(); err != nil {
		return nil, err
	}
	return g, nil
}

// databaseCell keeps numbers and booleans typed. Anything else is the text that PostgreSQL prints.
func databaseCell(oid uint32, text string) event.Value {
	switch oid {
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return event.Int(n)
		}
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return event.Float(f)
		}
	case pgtype.BoolOID:
		if text != "" {
			return event.Bool(text == "t")
		}
	}
	return textCell(text)
}
