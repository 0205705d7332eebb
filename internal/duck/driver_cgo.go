//go:build cgo

package duck

import (
	"database/sql/driver"
	"errors"

	"github.com/duckdb/duckdb-go/v2"
)

// Available reports whether this build has DuckDB.
const Available = true

func newConnector() (driver.Connector, error) {
	return duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false&allow_community_extensions=false", nil)
}

func newAppender(conn driver.Conn, table string) (appender, error) {
	return duckdb.NewAppenderFromConn(conn, "", table)
}

// mayBeDamage spares a mistake in the query the reading of every file.
func mayBeDamage(err error) bool {
	var failure *duckdb.Error
	if !errors.As(err, &failure) {
		return false
	}
	switch failure.Type {
	case duckdb.ErrorTypeParser, duckdb.ErrorTypeBinder, duckdb.ErrorTypeCatalog, duckdb.ErrorTypeConversion,
		duckdb.ErrorTypePermission, duckdb.ErrorTypeInterrupt:
		return false
	default:
		return true
	}
}

// describe returns the columns of a query, and refuses any other statement without running it.
func describe(conn driver.Conn, query string) ([]ResultColumn, error) {
	prepared, err := conn.Prepare(query)
	var failure *duckdb.Error
	if errors.As(err, &failure) {
		return nil, failure
	} else if err != nil {
		return nil, ErrNotAQuery
	}
	defer prepared.Close()
	statement := prepared.(*duckdb.Stmt)
	if kind, err := statement.StatementType(); err != nil || kind != duckdb.STATEMENT_TYPE_SELECT {
		return nil, ErrNotAQuery
	}
	count, err := statement.ColumnCount()
	columns := make([]ResultColumn, count)
	for i := range columns {
		name, nameErr := statement.ColumnName(i)
		t, typeErr := statement.ColumnType(i)
		columns[i], err = ResultColumn{name, shapeOf(t)}, errors.Join(err, nameErr, typeErr)
	}
	return columns, err
}

func shapeOf(t duckdb.Type) Shape {
	switch t {
	case duckdb.TYPE_TINYINT, duckdb.TYPE_SMALLINT, duckdb.TYPE_INTEGER, duckdb.TYPE_BIGINT, duckdb.TYPE_HUGEINT,
		duckdb.TYPE_UTINYINT, duckdb.TYPE_USMALLINT, duckdb.TYPE_UINTEGER, duckdb.TYPE_UBIGINT, duckdb.TYPE_UHUGEINT,
		duckdb.TYPE_FLOAT, duckdb.TYPE_DOUBLE, duckdb.TYPE_DECIMAL, duckdb.TYPE_BIGNUM:
		return NumberShape
	case duckdb.TYPE_BOOLEAN:
		return BoolShape
	case duckdb.TYPE_TIMESTAMP, duckdb.TYPE_TIMESTAMP_S, duckdb.TYPE_TIMESTAMP_MS, duckdb.TYPE_TIMESTAMP_NS, duckdb.TYPE_TIMESTAMP_TZ:
		return TimeShape
	case duckdb.TYPE_LIST, duckdb.TYPE_ARRAY, duckdb.TYPE_STRUCT, duckdb.TYPE_MAP:
		return JSONShape
	default:
		return TextShape
	}
}
