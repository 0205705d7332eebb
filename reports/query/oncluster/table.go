package oncluster

import (
	"context"
	"database/sql/driver"
	"errors"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"earshot/internal/duck"
	"earshot/reports/query"
)

// searchesAtOnce keeps the cluster busy while a page is being read here.
const searchesAtOnce = 3

// table takes rows from several searches. Its columns are named by position.
type table struct {
	name  string
	types []query.Type
	mu    sync.Mutex
	rows  *duck.Table
}

func (t *table) column(i int) query.Expr {
	return query.Expr{SQL: "c" + strconv.Itoa(i), Type: t.types[i]}
}

func (t *table) add(row []driver.Value) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.rows.Append(row...)
}

// task adds its part of a table's rows.
type task func(ctx context.Context, into *table) error

// fill makes a table and runs the tasks. The first that fails stops the others.
func (p *plan) fill(ctx context.Context, types []query.Type, tasks []task) (t *table, err error) {
	t = &table{name: query.NewTableName(), types: types}
	columns := make([]duck.Column, len(types))
	for i := range columns {
		columns[i] = duck.Column{Name: t.column(i).SQL, Type: duck.Type(types[i].SQL())}
	}
	if t.rows, err = p.session.NewTable(ctx, t.name, columns); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(searchesAtOnce)
	for _, run := range tasks {
		group.Go(func() error { return run(ctx, t) })
	}
	return t, errors.Join(group.Wait(), t.rows.Close())
}
