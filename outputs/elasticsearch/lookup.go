package elasticsearch

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"

	"earshot/event"
	"earshot/internal/cluster"
)

const (
	idsPerDelete  = 10_000
	eventsPerFind = 100
)

// searchable returns an expression for the output's indices, refreshed, or nil if there are none.
func (o *output) searchable(ctx context.Context) ([]string, error) {
	indices := []string{o.encoder.router.pattern}
	if !o.encoder.router.custom {
		own, expression, err := o.client.Indices(ctx, o.env.Dataset)
		if len(own) == 0 {
			return nil, err
		}
		indices = expression
	}
	return indices, o.client.Refresh(ctx, indices)
}

// Remove implements outputs.Remover.
func (o *output) Remove(ctx context.Context, ids iter.Seq[event.ID]) (removed int64, err error) {
	indices, err := o.searchable(ctx)
	if indices == nil || err != nil {
		return 0, err
	}
	var pending []string
	remove := func() error {
		count, err := o.delete(ctx, indices, cluster.Any(cluster.Terms("_id", pending...), cluster.Terms(cluster.ParentField, pending...)))
		removed, pending = removed+count, pending[:0]
		return err
	}
	for id := range ids {
		if pending = append(pending, id.String()); len(pending) == idsPerDelete {
			if err := remove(); err != nil {
				return removed, err
			}
		}
	}
	err = remove()
	return removed, err
}

func (o *output) delete(ctx context.Context, indices []string, matching cluster.Query) (int64, error) {
	reply, err := cluster.Call[struct {
		Deleted  int64             `json:"deleted"`
		TimedOut bool              `json:"timed_out"`
		Failures []json.RawMessage `json:"failures"`
	}](ctx, o.client, esapi.DeleteByQueryRequest{
		Index: indices, Body: cluster.Body(map[string]cluster.Query{"query": matching}), ScrollSize: new(idsPerDelete), Refresh: new(true),
	})
	switch {
	case len(reply.Failures) > 0:
		err = fmt.Errorf("the cluster at %s could not delete every event: %s", o.client, reply.Failures[0])
	case reply.TimedOut:
		err = fmt.Errorf("deleting events timed out on the cluster at %s", o.client)
	}
	return reply.Deleted, err
}

// Find implements outputs.Finder.
func (o *output) Find(ctx context.Context, sample []*event.Event, fields []event.Name) (sameID, otherID int, err error) {
	indices, err := o.searchable(ctx)
	if indices == nil || err != nil {
		return 0, 0, err
	}
	for events := range slices.Chunk(sample, eventsPerFind) {
		var ids, times []string
		var queries []cluster.Query
		for _, e := range events {
			ids, times = append(ids, e.ID.String()), append(times, timeText(e))
			queries = append(queries, cluster.Terms("_id", e.ID.String()), alike(e, fields))
		}
		reply, err := o.client.Search(ctx, indices, cluster.Search{
			Query: new(cluster.Any(cluster.Terms("_id", ids...), cluster.Terms(cluster.TimeField, times...))),
			Aggs:  map[string]cluster.Agg{"found": {Filters: &cluster.Filters{Filters: queries}}},
		})
		if err != nil {
			return 0, 0, err
		}
		for counts := range slices.Chunk(reply.Get("aggregations.found.buckets.#.doc_count").Array(), 2) {
			if counts[0].Int() > 0 {
				sameID++
			} else if counts[len(counts)-1].Int() > 0 {
				otherID++
			}
		}
	}
	return sameID, otherID, nil
}

func timeText(e *event.Event) string {
	return cluster.TimeText(time.UnixMicro(e.Time()))
}

// alike matches the events that have e's time and its values in fields.
func alike(e *event.Event, fields []event.Name) cluster.Query {
	tests := []cluster.Query{cluster.Terms(cluster.TimeField, timeText(e))}
	for _, name := range fields {
		switch value, field := e.Get(name), name.String(); value.Kind() {
		case event.KindAbsent:
			tests = append(tests, cluster.None(cluster.Exists(field)))
		case event.KindList, event.KindJSON: // no single value to compare
		default:
			text := shorten(strings.ToValidUTF8(value.String(), "\uFFFD"))
			tests = append(tests, cluster.Any(
				cluster.Query{Match: map[string]cluster.Match{field: {Query: text, Lenient: true}}},
				cluster.Terms(cluster.TextObject+"."+cluster.TextKey(field), text),
			))
		}
	}
	return cluster.All(tests...)
}
