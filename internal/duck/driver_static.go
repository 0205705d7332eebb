//go:build !cgo

package duck

import (
	"database/sql"
	"database/sql/driver"
	"sync"
)

// Available reports whether this build has DuckDB.
const Available = false

func newConnector() (driver.Connector, error) { return nil, ErrUnavailable }

func newAppender(driver.Conn, string) (appender, error) { return nil, ErrUnavailable }

func describe(driver.Conn, string) ([]ResultColumn, error) { return nil, ErrUnavailable }

func registerVisitor(*sql.Conn, string, *Row, *sync.Mutex, func()) error { return ErrUnavailable }

func mayBeDamage(error) bool { return false }
