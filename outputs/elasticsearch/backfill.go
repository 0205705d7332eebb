package elasticsearch

import (
	"context"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"earshot/internal/cluster"
)

const (
	// backfillPace is how soon after one another two new days must come to be a backfill. An agent that is
	// up to date starts each day afresh, so that a field which has changed its type for good gets the new one.
	backfillPace = 10 * time.Minute
	// maxCarriedFields keeps fields that come and go from piling up in later indices.
	maxCarriedFields = 200
)

// backfill creates each day's index with the fields that the one before has learnt,
// since every field that an index has to learn holds up indexing for an update of the cluster's state.
type backfill struct {
	previous string
	began    time.Time
}

// prepare only saves time. Where it fails, the index exists already, or the bulk creates it or says why it cannot.
func (b *backfill) prepare(ctx context.Context, client *cluster.Client, indices []string) {
	if len(indices) == 0 {
		return
	}
	before := *b
	if b.previous, b.began = indices[len(indices)-1], time.Now(); time.Since(before.began) > backfillPace {
		return
	}
	reply, err := cluster.Call[map[string]cluster.Mappings](ctx, client, esapi.IndicesGetMappingRequest{Index: []string{before.previous}})
	learnt := reply[before.previous]
	if err != nil || learnt.Mappings.Meta.Format != cluster.FormatVersion || len(learnt.Mappings.Properties) > maxCarriedFields {
		return
	}
	for _, index := range indices {
		_, err := cluster.Call[struct{}](ctx, client, esapi.IndicesCreateRequest{Index: index, Body: cluster.Body(learnt), WaitForActiveShards: "0"})
		if err != nil {
			return
		}
	}
}
