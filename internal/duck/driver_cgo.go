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
