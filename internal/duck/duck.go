// Package duck runs SQL on an embedded DuckDB that can read the store and nothing else.
package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"earshot/internal/store"
)

// DefaultMemoryLimit keeps a report's process under 1 GiB. Larger work spills to disk.
const DefaultMemoryLimit = 700 << 20

// ErrUnavailable is Open's answer in a build without cgo.
var ErrUnavailable = errors.New("this is the static build of Earshot, which ships and stores logs but cannot query them: " +
	"reports and SQL need the full build (CGO_ENABLED=1)")

// Options configure a Session.
type Options struct {
	// Store is the folder of the store to read, or empty for none.
	Store string
	// MemoryLimit is in bytes; 0 is DefaultMemoryLimit.
	MemoryLimit int64
}

// Session is a private in-memory database whose zone is UTC. Open one for a
// report and close it after: compaction cannot free the files that it has seen.
// One goroutine uses it at a time.
type Session struct {
	DB *sql.DB

	connector driver.Connector
	spill     string
	store     *store.Store
	// moments hold each dataset as it was when it was first asked for, so that all queries agree.
	moments map[string]*store.Moment
}

// Open starts a session. A missing store is a store.ErrNoStore.
func Open(ctx context.Context, options Options) (_ *Session, err error) {
	s := &Session{moments: map[string]*store.Moment{}}
	if options.Store != "" {
		if s.store, err = store.Open(options.Store); err != nil {
			return nil, err
		}
	}
	if s.connector, err = newConnector(); err != nil {
		return nil, err
	}
	s.DB = sql.OpenDB(s.connector)
	if s.spill, err = os.MkdirTemp("", "earshot-query-"); err == nil {
		_, err = s.DB.ExecContext(ctx, s.settings(options))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting DuckDB: %w", err), s.Close())
	}
	return s, nil
}

func (s *Session) settings(options Options) string {
	if options.MemoryLimit == 0 {
		options.MemoryLimit = DefaultMemoryLimit
	}
	allowed := ""
	if s.store != nil {
		allowed = Literal(s.store.Dir() + string(filepath.Separator))
	}
	return fmt.Sprintf(`SET GLOBAL TimeZone = 'UTC';
		SET memory_limit = '%dB';
		SET temp_directory = %s;
		SET preserve_insertion_order = false;
		SET parquet_metadata_cache = true;
		SET enable_external_file_cache = false;
		SET allowed_directories = [%s];
		SET enable_external_access = false;
		SET allowed_configs = ['threads'];
		SET lock_configuration = true`, options.MemoryLimit, Literal(s.spill), allowed)
}

// Close ends the session and deletes what it spilled.
func (s *Session) Close() error {
	problems := []error{s.DB.Close(), os.RemoveAll(s.spill)}
	for _, moment := range s.moments {
		problems = append(problems, moment.Close())
	}
	return errors.Join(problems...)
}

// Explain returns a query's error or, if a damaged file lies behind it, a
// store.DamageError: DuckDB does not always say which file it could not read.
func (s *Session) Explain(err error) error {
	if err == nil || !mayBeDamage(err) {
		return err
	}
	for _, moment := range s.moments {
		if damage := moment.CheckSums(); damage != nil {
			return damage
		}
	}
	return err
}

// Ident quotes a name for SQL.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes text for SQL.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}
