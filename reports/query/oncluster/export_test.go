package oncluster

import (
	"earshot/internal/cluster"
	"earshot/reports/query"
)

// NewWithSmallPages lets a few events need many pages and slices.
func NewWithSmallPages(client *cluster.Client) query.Backend {
	return backend{client, limits{buckets: 600, hits: 40, sketches: 200, eventsPerSlice: 400, clauses: 3}}
}
