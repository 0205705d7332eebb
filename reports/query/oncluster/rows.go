package oncluster

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
	"earshot/reports/query"
)

const (
	scrollLife   = 5 * time.Minute
	clearTimeout = 2 * time.Second
)

var scrollReplyFields = []string{"_scroll_id", "timed_out", "_shards", "hits.total.value", "hits.hits.fields"}

// fetch answers a row query from doc values, which spares the cluster unpacking any document.
type fetch struct {
	*plan
	// places are the fields to ask for. The first is @timestamp, which every hit has, so that none is filtered out of a reply.
	places  []string
	columns []fetchedColumn
}

type fetchedColumn struct {
	field field
	// places are positions in fetch.places; the first that has values counts.
	places []int
	// held is the type in the table, from which SQL converts.
	held query.Type
}

func (p *plan) rows(ctx context.Context) (string, error) {
	f := &fetch{plan: p, places: []string{cluster.TimeField}}
	var types []query.Type
	for _, column := range p.query.Columns {
		types = append(types, f.addColumn(column))
	}
	// A scroll for each index, because a node allows only some hundred shards to be scrolled at once.
	var tasks []task
	for _, index := range p.indicesFor(p.from, p.to) {
		tasks = append(tasks, func(ctx context.Context, into *table) error { return f.scroll(ctx, index, into) })
	}
	t, err := p.fill(ctx, types, tasks)
	if err != nil {
		return "", err
	}
	selected := make([]string, len(types))
	for i, column := range p.query.Columns {
		selected[i] = t.column(i).As(column.Type)
	}
	return p.query.SelectSQL(selected, t.name), nil
}

func (f *fetch) addColumn(column query.Column) query.Type {
	c := fetchedColumn{field: f.fields[column.Field]}
	if column.Type == query.List {
		c.held = query.List
	} else if c.field.plain() {
		c.held = c.field.queryType()
	}
	for _, place := range c.field.places() {
		if !slices.Contains(f.places, place) {
			f.places = append(f.places, place)
		}
		c.places = append(c.places, slices.Index(f.places, place))
	}
	f.columns = append(f.columns, c)
	return c.held
}

// scroll reads one index as it was at the first request. A point in time would do too, but Elasticsearch and OpenSearch spell it differently.
func (f *fetch) scroll(ctx context.Context, index string, into *table) error {
	search := cluster.Search{
		Query: new(cluster.All(between(f.from, f.to), f.where)), Size: f.limits.hits, Sort: []string{"_doc"}, StoredFields: "_none_",
		DocValueFields: []cluster.DocValueField{{Field: cluster.TimeField, Format: "epoch_millis"}},
	}
	for _, place := range f.places[1:] {
		search.DocValueFields = append(search.DocValueFields, cluster.DocValueField{Field: place})
	}
	reply, err := f.client.Complete(ctx, esapi.SearchRequest{
		Index: []string{index}, Body: cluster.Body(search), Scroll: scrollLife, FilterPath: scrollReplyFields, AllowPartialSearchResults: new(false),
	})
	id := reply.Get("_scroll_id").Str
	defer func() { f.clearScroll(ctx, id) }()
	for missing := reply.Get("hits.total.value").Int(); err == nil; {
		var count int64
		if count, err = f.addHits(reply.Get("hits.hits"), into); err != nil || count == missing {
			return err
		}
		if missing -= count; count == 0 {
			return fmt.Errorf("the cluster at %s left out %d events of %s; try again", f.client, missing, index)
		}
		id = reply.Get("_scroll_id").Str
		reply, err = f.client.Complete(ctx, esapi.ScrollRequest{
			Body: cluster.Body(map[string]string{"scroll_id": id}), Scroll: scrollLife, FilterPath: scrollReplyFields,
		})
	}
	return err
}

// clearScroll also runs after a cancellation. If it fails, the scroll expires.
func (f *fetch) clearScroll(ctx context.Context, id string) {
	if id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), clearTimeout)
		defer cancel()
		_, _ = cluster.Call[struct{}](ctx, f.client, esapi.ClearScrollRequest{Body: cluster.Body(map[string][]string{"scroll_id": {id}})})
	}
}

func (f *fetch) addHits(hits gjson.Result, into *table) (count int64, err error) {
	values, row := make([]gjson.Result, len(f.places)), make([]driver.Value, len(f.columns))
	hits.ForEach(func(_, hit gjson.Result) bool {
		clear(values)
		hit.Get("fields").ForEach(func(place, list gjson.Result) bool {
			if at := slices.Index(f.places, place.Str); at >= 0 {
				values[at] = list
			}
			return true
		})
		for i, c := range f.columns {
			row[i] = nil
			if at := slices.IndexFunc(c.places, func(place int) bool { return values[place].Exists() }); at >= 0 {
				row[i] = c.value(values[c.places[at]], f.places[c.places[at]])
			}
		}
		count++
		err = into.add(row)
		return err == nil
	})
	return count, err
}

// value takes the values of one place, which come sorted.
func (c fetchedColumn) value(list gjson.Result, place string) driver.Value {
	text := func(item gjson.Result) string {
		text, _ := c.field.text(item)
		if place == c.field.twin {
			return strings.TrimSuffix(text, ".0")
		}
		return text
	}
	switch first := gjson.Parse(list.Raw[1:]); c.held {
	case query.Time:
		return timeOf(first)
	case query.Int:
		return first.Int()
	case query.Float:
		return first.Num
	case query.Bool:
		return first.Bool()
	case query.Text:
		return text(first)
	default:
		var items []string
		for _, item := range list.Array() {
			items = append(items, text(item))
		}
		return items
	}
}
