// Package onstore answers queries from the local store: straight from the files that a time range needs, or as SQL over them.
package onstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"earshot/internal/duck"
	"earshot/internal/store"
	"earshot/reports/query"
)

var types = map[duck.Type]query.Type{
	duck.Text: query.Text, duck.Int: query.Int, duck.Float: query.Float,
	duck.Bool: query.Bool, duck.Timestamp: query.Time, duck.List: query.List,
}

type backend struct{ dir string }

// New returns the backend of the store in a folder.
func New(dir string) query.Backend { return backend{dir} }

func (b backend) String() string { return "the store in " + b.dir }

func (b backend) Datasets(context.Context) ([]string, error) {
	opened, err := store.Open(b.dir)
	if err != nil {
		return nil, err
	}
	return opened.Datasets()
}

// Version implements query.Versioned. Files never change, so their list says it all.
func (b backend) Version(_ context.Context, name string) (string, error) {
	opened, err := store.Open(b.dir)
	if err != nil {
		return "", err
	}
	dataset, err := opened.Dataset(name)
	if err != nil {
		return "", err
	}
	snapshot, err := dataset.Snapshot(store.AllTime)
	if err != nil {
		return "", err
	}
	var sum uint64
	for _, file := range snapshot.Files {
		sum += file.Sum
	}
	return fmt.Sprintf("%d-%x", len(snapshot.Files), sum), snapshot.Close()
}

func (b backend) Open(ctx context.Context) (*query.Session, error) {
	session, err := duck.Open(ctx, duck.Options{Store: b.dir})
	if err != nil {
		return nil, err
	}
	return &query.Session{Session: session, Source: source{b, session, newMasks()}}, nil
}

type source struct {
	backend backend
	session *duck.Session
	masks   *masks
}

func (s source) Describe(ctx context.Context, name string) (query.Dataset, error) {
	noTime := time.Unix(0, 0) // an empty range opens no file
	_, dataset, err := s.read(ctx, name, noTime, noTime)
	return dataset, err
}

func (s source) read(ctx context.Context, name string, from, to time.Time) (*duck.Relation, query.Dataset, error) {
	relation, err := s.session.Dataset(name, from.Truncate(time.Millisecond), to.Truncate(time.Millisecond))
	if errors.Is(err, store.ErrNoDataset) || err == nil && relation.Last.IsZero() {
		known, _ := s.backend.Datasets(ctx) // only a hint
		err = query.NewMissingDatasetError(s.backend, name, known)
	}
	if err != nil {
		return nil, query.Dataset{}, err
	}
	dataset := query.Dataset{
		Name: name, Fields: map[string]query.Type{},
		First: relation.First.Truncate(time.Millisecond), Last: relation.Last.Truncate(time.Millisecond),
	}
	for _, column := range relation.Columns {
		dataset.Fields[column.Name] = types[column.Type]
	}
	return relation, dataset, nil
}

// statement checks a query against the dataset.
func (s source) statement(ctx context.Context, q query.Query) (*statement, error) {
	relation, dataset, err := s.read(ctx, q.Dataset, q.From, q.To)
	if err != nil {
		return nil, err
	}
	fields := map[string]query.Expr{}
	for _, name := range q.Fields() {
		fields[name] = query.Absent
		// Nested fields are found here, though the dataset does not list them.
		if column, ok := relation.Column(name); ok {
			fields[name], dataset.Fields[name] = query.Expr{SQL: column.SQL, Type: types[column.Type]}, types[column.Type]
		}
	}
	scope := query.Scope{Session: s.session, From: relation.MarkedSQL, Field: func(name string) query.Expr { return fields[name] }}
	return &statement{Scope: scope, query: q, dataset: dataset, relation: relation}, q.Check(dataset)
}

func (s source) Relation(ctx context.Context, q query.Query) (string, error) {
	statement, err := s.statement(ctx, q)
	if err != nil {
		return "", err
	}
	if statement.relation.Whole && countsAll(q) {
		return fmt.Sprintf("(SELECT %d::BIGINT AS %s)", statement.relation.Rows, duck.Ident(q.Measures[0].Name)), nil
	}
	if table, err := (&direct{Relation: statement.relation, masks: s.masks}).groups(ctx, s.session, q); table != "" || err != nil {
		return table, err
	}
	return statement.build(ctx)
}

// countsAll reports whether q asks only how many events there are, which the list of files tells.
func countsAll(q query.Query) bool {
	return len(q.Keys) == 0 && len(q.Measures) == 1 && q.Measures[0].Func == query.FuncCount && q.Where.MatchesAll() && q.Measures[0].Where.MatchesAll()
}
