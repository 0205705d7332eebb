// Package lookup is the filter that adds a look-up table's columns to events.
package lookup

import (
	"context"
	"fmt"
	"time"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/lookup"
	"earshot/internal/plugin"
)

// FailureTag marks an event that met a table which had never loaded, or had lost a column.
const FailureTag = "_lookupfailure"

const retryPause = time.Second

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "lookup",
		Doc:    "Finds a field's value in a table from the config's tables section, and sets fields from that row. With no such row it does nothing.",
		Sample: `- lookup: {table: games, field: game_id, columns: {genre: genre}}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the lookup filter's options.
type Options struct {
	Table   string                           `yaml:"table" required:"true" doc:"The table's name."`
	Field   event.Name                       `yaml:"field" required:"true" doc:"The field that holds the key. A list of keys gives lists."`
	Columns config.Pairs[event.Name, string] `yaml:"columns" doc:"The fields to set, each with its column. By default, a field for every column but the key."`
	Default *string                          `yaml:"default" doc:"What the fields are set to when the table has no such key."`
}

// Build implements filters.Options.
func (o *Options) Build(env plugin.Env) (filters.Filter, error) {
	table, err := env.Tables.Get(o.Table)
	if err != nil {
		return nil, config.At("table", err)
	}
	f := &filter{Options: *o, table: table, env: env}
	if table.Spec.File == "" {
		return f, nil // a database that is down must not keep the other pipelines from starting
	}
	return f, f.load(context.Background())
}

type target struct {
	field  event.Name
	column int
}

type filter struct {
	Options
	table *lookup.Table
	env   plugin.Env

	rows    *lookup.Rows
	targets []target
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	return &fork
}

// Probe implements plugin.Prober.
func (f *filter) Probe(ctx context.Context) error { return f.load(ctx) }

// load takes up the table's latest rows, if they still have the columns.
func (f *filter) load(ctx context.Context) error {
	rows, err := f.table.Recent(ctx)
	if err != nil || rows == f.rows {
		return err
	}
	if column, err := rows.Column(f.Field.String()); err == nil && column != rows.Key && f.table.Spec.Key == "" {
		return config.At("field", fmt.Errorf("the table has a column %q but would be searched by %q; set its key to the one you mean", f.Field, rows.Columns[rows.Key]))
	}
	var targets []target
	for _, pair := range f.Columns {
		column, err := rows.Column(pair.Value)
		if err != nil {
			return config.At("columns", err)
		}
		targets = append(targets, target{pair.Key, column})
	}
	for column, name := range rows.Columns {
		if len(f.Columns) == 0 && column != rows.Key {
			targets = append(targets, target{event.NameOf(name), column})
		}
	}
	f.rows, f.targets = rows, targets
	return nil
}

// Prepare implements filters.Preparer. An agent waits for a table that has never loaded, since stored events cannot be mended.
func (f *filter) Prepare(ctx context.Context, _ []*event.Event) {
	for err := f.load(ctx); err != nil; err = f.load(ctx) {
		f.env.Log.Warn("a look-up table cannot be used", "table", f.Table, "error", err)
		if f.rows != nil {
			return
		}
		if f.env.Once {
			f.env.Counters.Damage()
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
	}
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	key := e.Get(f.Field)
	switch {
	case !key.Present():
		return false
	case f.rows == nil:
		e.Fail(FailureTag)
		return false
	case key.Kind() == event.KindList:
		return f.applyList(e, key)
	}
	row := f.rows.Find(e.GetText(f.Field))
	for _, t := range f.targets {
		if value := f.cell(row, t); value.Present() {
			e.Set(t.field, value)
		}
	}
	return row != nil
}

func (f *filter) cell(row []event.Value, t target) event.Value {
	switch {
	case row != nil:
		return row[t.column]
	case f.Default != nil:
		return event.Text(*f.Default)
	default:
		return event.Value{}
	}
}

func (f *filter) applyList(e *event.Event, keys event.Value) (found bool) {
	for _, t := range f.targets {
		packed := e.Scratch()
		for key := range keys.Items() {
			row := f.rows.Find(key)
			found = found || row != nil
			if value := f.cell(row, t); value.Kind() == event.KindText {
				packed = event.AppendItem(packed, value.Text())
			} else if value.Present() {
				packed = event.AppendItem(packed, value.String())
			}
		}
		if len(packed) > 0 {
			e.Set(t.field, event.List(e.Keep(packed)))
		}
	}
	return found
}
