// Package oncluster answers queries from Elasticsearch or OpenSearch. The cluster
// filters and groups; its answer is paged into a table of the session.
package oncluster

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
	"earshot/internal/duck"
	"earshot/reports/query"
)

type backend struct {
	client *cluster.Client
	limits limits
}

// limits bound the work of one request.
type limits struct {
	// buckets stays well under search.max_buckets, and hits at index.max_result_window.
	buckets, hits int
	// sketches is how many estimates a page holds, each of which takes up to 320 KB on the cluster.
	sketches int
	// eventsPerSlice cuts the time range, since every page of buckets scans all of its slice again.
	eventsPerSlice int64
	// clauses is how many networks or numbers one filter may list; a whole query may have 1024.
	clauses int
}

// New returns the backend of a cluster. The caller closes the client.
func New(client *cluster.Client) query.Backend {
	return backend{client, limits{buckets: 30_000, hits: 10_000, sketches: 200, eventsPerSlice: 50_000, clauses: 64}}
}

func (b backend) String() string { return "the cluster at " + b.client.String() }

// Estimates implements query.Estimator.
func (backend) Estimates() {}

func (b backend) Datasets(ctx context.Context) ([]string, error) {
	catalog, err := b.client.Catalog(ctx, []string{b.client.Prefix + "-*"}, cluster.TimeField)
	var datasets []string
	for _, index := range catalog.Indices {
		if dataset, _, ok := b.client.Parse(index); ok {
			datasets = append(datasets, dataset)
		}
	}
	slices.Sort(datasets)
	return slices.Compact(datasets), err
}

func (b backend) Open(ctx context.Context) (*query.Session, error) {
	session, err := duck.Open(ctx, duck.Options{})
	if err != nil {
		return nil, err
	}
	return &query.Session{Session: session, Source: &source{backend: b, session: session, datasets: map[string]*dataset{}}}, nil
}

type source struct {
	backend
	session  *duck.Session
	datasets map[string]*dataset
}

// dataset is what a session has learnt of a dataset's indices.
type dataset struct {
	query.Dataset
	// indices has their names, and expression matches them all.
	indices, expression []string
	fields              map[string]field
}

func (s *source) Describe(ctx context.Context, name string) (query.Dataset, error) {
	d, err := s.dataset(ctx, name)
	if err != nil {
		return query.Dataset{}, err
	}
	return d.Dataset, nil
}

func (s *source) dataset(ctx context.Context, name string) (d *dataset, err error) {
	if d = s.datasets[name]; d != nil {
		return d, nil
	}
	d = &dataset{Dataset: query.Dataset{Name: name, Fields: map[string]query.Type{}}}
	// The name goes into a URL, where these would name other indices.
	if !strings.ContainsAny(name, "*,/:?# ") {
		if d.indices, d.expression, err = s.client.Indices(ctx, name); err != nil {
			return nil, err
		}
	}
	if len(d.indices) > 0 {
		if err := s.survey(ctx, d); err != nil {
			return nil, err
		}
	}
	if d.Last.IsZero() {
		known, _ := s.Datasets(ctx) // only a hint
		return nil, query.NewMissingDatasetError(s.backend, name, known)
	}
	s.datasets[name] = d
	return d, nil
}

// survey finds the dataset's time extent and its fields.
func (s *source) survey(ctx context.Context, d *dataset) error {
	if err := s.client.CheckFormat(ctx, d.expression); err != nil {
		return err
	}
	if err := s.client.Refresh(ctx, d.expression); err != nil {
		return err
	}
	times := &cluster.Values{Field: cluster.TimeField}
	reply, err := s.client.Search(ctx, d.expression, cluster.Search{Aggs: map[string]cluster.Agg{"first": {Min: times}, "last": {Max: times}}})
	if err != nil || reply.Get("hits.total.value").Int() == 0 {
		return err
	}
	d.First, d.Last = timeOf(reply.Get("aggregations.first.value")), timeOf(reply.Get("aggregations.last.value"))
	catalog, err := s.client.Catalog(ctx, d.expression, "*")
	if err != nil {
		return err
	}
	d.fields = fieldsOf(catalog)
	unused, err := s.unusedFields(ctx, d)
	for name, f := range d.fields {
		if slices.Contains(unused, name) && f.aside == "" {
			delete(d.fields, name)
		} else {
			d.Fields[name] = f.queryType()
		}
	}
	return err
}

// unusedFields returns the declared fields that no event has. Each search stops
// at a few events of each index, which rule out at least one more field.
func (s *source) unusedFields(ctx context.Context, d *dataset) ([]string, error) {
	unused := cluster.DeclaredFields(d.Name)
	for len(unused) > 0 {
		tests := queriesOf(unused, cluster.Exists)
		reply, err := s.client.Search(ctx, d.expression, cluster.Search{
			Query: new(cluster.Any(tests...)), TerminateAfter: 200,
			Aggs: map[string]cluster.Agg{"fields": {Filters: &cluster.Filters{Filters: tests}}},
		})
		if err != nil {
			return nil, err
		}
		var rest []string
		for i, name := range unused {
			if reply.Get("aggregations.fields.buckets."+strconv.Itoa(i)+".doc_count").Int() == 0 {
				rest = append(rest, name)
			}
		}
		if len(rest) == len(unused) {
			break
		}
		unused = rest
	}
	return unused, nil
}

func (s *source) Relation(ctx context.Context, q query.Query) (string, error) {
	d, err := s.dataset(ctx, q.Dataset)
	if err != nil {
		return "", err
	}
	if err := q.Check(d.Dataset); err != nil {
		return "", err
	}
	p := &plan{source: s, dataset: d, query: q}
	p.from, p.to = q.Span(d.Dataset)
	if err := p.resolveFields(ctx); err != nil {
		return "", err
	}
	if p.where, err = p.filter(ctx, q.Where); err != nil {
		return "", err
	}
	if len(q.Columns) > 0 {
		return p.rows(ctx)
	}
	return p.groups(ctx)
}

// plan is one query on its way.
type plan struct {
	*source
	dataset  *dataset
	query    query.Query
	from, to time.Time
	fields   map[string]field
	where    cluster.Query
}

// indicesFor names the indices that can hold events of a time range.
func (p *plan) indicesFor(from, to time.Time) (indices []string) {
	for _, index := range p.dataset.indices {
		if _, day, _ := p.client.Parse(index); day.IsZero() || day.Before(to) && day.AddDate(0, 0, 1).After(from) {
			indices = append(indices, index)
		}
	}
	return indices
}

// search limits a search to a time range, and spares the other indices if their names fit a request line.
func (p *plan) search(ctx context.Context, from, to time.Time, search cluster.Search) (gjson.Result, error) {
	const maxNameBytes = 3000
	indices := p.indicesFor(from, to)
	if len(indices) == 0 || !from.Before(to) {
		return gjson.Result{}, nil
	}
	if len(indices)*(len(indices[0])+1) > maxNameBytes {
		indices = p.dataset.expression
	}
	search.Query = new(cluster.All(between(from, to), *search.Query))
	return p.client.Search(ctx, indices, search)
}

func between(from, to time.Time) cluster.Query {
	return cluster.Query{Range: map[string]cluster.Range{cluster.TimeField: {GTE: cluster.TimeText(from), LT: cluster.TimeText(to)}}}
}

func timeOf(millis gjson.Result) time.Time { return time.UnixMilli(millis.Int()).UTC() }
