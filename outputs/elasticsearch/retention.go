package elasticsearch

import (
	"context"
	"net/http"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"earshot/internal/cluster"
)

const pruneEvery = time.Hour

func (o *output) keepPruning() {
	for first := true; ; first = false {
		if err := o.prune(o.background, time.Now().Add(-o.options.Retention.Duration)); err != nil && o.background.Err() == nil {
			o.env.Log.Warn("cannot delete old indices; trying again in an hour", "error", err)
		}
		if first {
			close(o.pruned)
		}
		select {
		case <-time.After(pruneEvery):
		case <-o.background.Done():
			return
		}
	}
}

// prune deletes, each by its full name, the dataset's daily indices whose day ended before a time.
func (o *output) prune(ctx context.Context, before time.Time) error {
	indices, _, err := o.client.Indices(ctx, o.env.Dataset)
	for _, index := range indices {
		if _, day, _ := o.client.Parse(index); day.IsZero() || day.AddDate(0, 0, 1).After(before) {
			continue
		}
		_, failure := cluster.Call[struct{}](ctx, o.client, esapi.IndicesDeleteRequest{Index: []string{index}})
		if failure == nil {
			o.env.Log.Info("deleted an index that is past its retention", "index", index)
		} else if !cluster.HasStatus(failure, http.StatusNotFound) { // another agent may have been first
			err = failure
		}
	}
	return err
}
