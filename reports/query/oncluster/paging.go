package oncluster

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
)

// paging asks for every combination of some keys in a time range.
type paging struct {
	from, to time.Time
	where    cluster.Query
	sources  []map[string]cluster.Source
	aggs     map[string]cluster.Agg
	size     int
}

func (g *paging) addSource(source cluster.Source) {
	g.sources = append(g.sources, map[string]cluster.Source{strconv.Itoa(len(g.sources)): source})
}

// eachBucket visits the buckets in the order of their keys. Without sources there is one, if any event matches.
func (p *plan) eachBucket(ctx context.Context, g paging, visit func(key []gjson.Result, bucket gjson.Result) error) error {
	page := cluster.Agg{Aggs: g.aggs}
	if len(g.sources) == 0 {
		page.Filter = new(cluster.All())
	} else {
		page.Composite = &cluster.Composite{Size: g.size, Sources: g.sources}
	}
	key := make([]gjson.Result, len(g.sources))
	for {
		reply, err := p.search(ctx, g.from, g.to, cluster.Search{Query: &g.where, TrackTotalHits: new(false), Aggs: map[string]cluster.Agg{"page": page}})
		if err != nil {
			return err
		}
		found := reply.Get("aggregations.page")
		if page.Composite == nil {
			if found.Get("doc_count").Int() == 0 {
				return nil
			}
			return visit(nil, found)
		}
		count := 0
		found.Get("buckets").ForEach(func(_, bucket gjson.Result) bool {
			bucket.Get("key").ForEach(func(name, value gjson.Result) bool {
				key[name.Int()] = value
				return true
			})
			count++
			err = visit(key, bucket)
			return err == nil
		})
		after := found.Get("after_key")
		if err != nil || count < g.size || !after.Exists() {
			return err
		}
		page.Composite.After = json.RawMessage(after.Raw)
	}
}
