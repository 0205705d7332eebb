// Package lookup holds the config's look-up tables, and keeps them fresh.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"earshot/internal/config"
)

// fileCheck is how often a file in use is looked at for changes.
const fileCheck = time.Second

// Spec is one entry under `tables:`.
type Spec struct {
	File     config.Path     `yaml:"file" short:"true" doc:"A CSV or JSON file. It is read again when it changes."`
	Postgres config.Secret   `yaml:"postgres" doc:"A PostgreSQL connection string, in place of a file."`
	Query    string          `yaml:"query" doc:"The query whose result is the table. It runs in a read-only transaction."`
	Refresh  config.Duration `yaml:"refresh" default:"5m" doc:"How long the query's result is used before it is run again."`
	Key      string          `yaml:"key" doc:"The column that rows are found by, in any letter case. The default is one called key, login, user_login, channel, id, tag, tag_id or game_id, else the first."`
	Names    string          `yaml:"names" enum:"channel,game,tag,team" doc:"The column of the Twitch reports whose values this table renames."`
	Label    string          `yaml:"label" doc:"The column with the names for reports. The default is the first that is not the key."`
}

// source reads a table's cells.
type source interface {
	// read returns nil if nothing has changed since the last call.
	read(ctx context.Context) (*grid, error)
}

// Table is a look-up table. Any goroutine may use it.
type Table struct {
	Name string
	Spec Spec

	source source
	gap    time.Duration
	log    atomic.Pointer[slog.Logger]

	mu      sync.Mutex
	rows    *Rows
	err     error
	checked time.Time
	// loading is closed when the read that is under way ends.
	loading chan struct{}
}

// UnmarshalConfig implements config.Unmarshaler. It reads no file and opens no connection.
func (t *Table) UnmarshalConfig(n config.Node) (err error) {
	if err := config.Decode(n, &t.Spec); err != nil {
		return err
	}
	switch spec := t.Spec; {
	case spec.File != "" && spec.Postgres == "" && spec.Query == "":
		t.source, t.gap = &file{path: string(spec.File), key: spec.Key}, fileCheck
	case spec.File == "" && spec.Postgres != "" && spec.Query != "":
		t.gap = spec.Refresh.Duration
		t.source, err = newDatabase(spec.Postgres, spec.Query)
	default:
		err = errors.New("a table needs either file, or postgres and query")
	}
	return err
}

// Tables is the `tables:` section of a config.
type Tables map[string]*Table

// UnmarshalConfig implements config.Unmarshaler.
func (t *Tables) UnmarshalConfig(n config.Node) error {
	err := config.Decode(n, (*map[string]*Table)(t))
	for name, table := range *t {
		table.Name = name
	}
	return err
}

// ValueType tells the reference and the schema what the mapping holds.
func (Tables) ValueType() reflect.Type { return reflect.TypeFor[Spec]() }

// LogTo sets where the tables say that they could not be read again.
func (t Tables) LogTo(log *slog.Logger) {
	for _, table := range t {
		table.log.Store(log)
	}
}

// Get returns the table with a name.
func (t Tables) Get(name string) (*Table, error) {
	if len(t) == 0 {
		return nil, fmt.Errorf("unknown table %q; declare it under tables: in the config", name)
	}
	if t[name] == nil {
		return nil, config.Unknown("table", name, slices.Sorted(maps.Keys(t)))
	}
	if t[name].source == nil {
		return nil, fmt.Errorf("table %q has a fault of its own", name)
	}
	return t[name], nil
}

// Rows returns the table, after reading it again if that is due. When a read fails, the rows from before stay.
func (t *Table) Rows(ctx context.Context) (*Rows, error) {
	if _, loading := t.refresh(); loading != nil {
		select {
		case <-loading:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows == nil {
		return nil, fmt.Errorf("table %q: %w", t.Name, t.err)
	}
	return t.rows, nil
}

// Problem returns why the latest read failed, if it did.
func (t *Table) Problem() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

// Recent is Rows for a pipeline: once a database has answered, it never waits for it again.
func (t *Table) Recent(ctx context.Context) (*Rows, error) {
	if rows, _ := t.refresh(); rows != nil && t.Spec.File == "" {
		return rows, nil
	}
	return t.Rows(ctx)
}

func (t *Table) refresh() (*Rows, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	gap := t.gap
	if t.rows == nil {
		gap = min(gap, fileCheck)
	}
	if t.loading == nil && time.Since(t.checked) >= gap {
		t.loading = make(chan struct{})
		go t.load()
	}
	return t.rows, t.loading
}

func (t *Table) load() {
	var rows *Rows
	cells, err := t.source.read(context.Background())
	if cells != nil {
		rows, err = index(cells, t.Spec)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if log := t.log.Load(); err != nil && t.rows != nil && log != nil {
		log.Warn("a look-up table could not be read again, so its old rows stay in use", "table", t.Name, "error", err)
	}
	if rows != nil {
		t.rows = rows
	}
	if err != nil || rows != nil {
		t.err = err
	}
	close(t.loading)
	t.loading, t.checked = nil, time.Now()
}
