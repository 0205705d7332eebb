package query

import (
	"context"

	"earshot/internal/duck"
)

// Backend is where events are kept: onstore.New or oncluster.New. Any goroutine may use it.
type Backend interface {
	// Open starts a session for one report. Close it after.
	Open(ctx context.Context) (*Session, error)
	// Datasets lists the names of the datasets, sorted.
	Datasets(ctx context.Context) ([]string, error)
	// String names the backend for messages, without credentials.
	String() string
}

// Estimator is a Backend on which Query.Estimate saves work.
type Estimator interface {
	Backend
	Estimates()
}

// Versioned is a Backend that can tell whether a dataset has changed.
type Versioned interface {
	Backend
	// Version returns text that is another whenever the dataset's events are.
	Version(ctx context.Context, dataset string) (string, error)
}

// Source is a backend's part of a Session.
type Source interface {
	// Describe returns a dataset's fields and time extent, or a *MissingDatasetError.
	Describe(ctx context.Context, dataset string) (Dataset, error)
	// Relation returns SQL to put after FROM, which has the query's Output columns and lasts as long as the session.
	//
	// Its rows have no order. Where a report's own order ties, it orders by the
	// remaining columns too: rows that are equal in all of them are interchangeable,
	// so the answer is the same on every run and from both backends.
	Relation(ctx context.Context, q Query) (string, error)
}

// Session is a DuckDB database in which queries become relations. One goroutine uses it at a time.
type Session struct {
	*duck.Session
	Source
}
