package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/tidwall/gjson"

	"earshot/event"
)

// Search is the body of a search, in the part of the language that Elasticsearch and OpenSearch share.
type Search struct {
	Query          *Query          `json:"query,omitempty"`
	Size           int             `json:"size"`
	TrackTotalHits *bool           `json:"track_total_hits,omitempty"`
	TerminateAfter int             `json:"terminate_after,omitempty"`
	Aggs           map[string]Agg  `json:"aggs,omitempty"`
	Sort           []string        `json:"sort,omitempty"`
	StoredFields   string          `json:"stored_fields,omitempty"`
	DocValueFields []DocValueField `json:"docvalue_fields,omitempty"`
}

// DocValueField asks for a field of each hit.
type DocValueField struct {
	Field  string `json:"field"`
	Format string `json:"format,omitempty"`
}

// Query has one member set.
type Query struct {
	Bool   *BoolQuery          `json:"bool,omitempty"`
	Terms  map[string][]string `json:"terms,omitempty"`
	Match  map[string]Match    `json:"match,omitempty"`
	Prefix map[string]string   `json:"prefix,omitempty"`
	Range  map[string]Range    `json:"range,omitempty"`
	Exists *Values             `json:"exists,omitempty"`
	Script *Values             `json:"script,omitempty"`
	None   *struct{}           `json:"match_none,omitempty"`
}

// BoolQuery joins queries.
type BoolQuery struct {
	Filter  []Query `json:"filter,omitempty"`
	Should  []Query `json:"should,omitempty"`
	MustNot []Query `json:"must_not,omitempty"`
}

// Match compares a field with a value, which need not be of its type if Lenient.
type Match struct {
	Query   string `json:"query"`
	Lenient bool   `json:"lenient"`
}

// Range bounds a field.
type Range struct {
	GTE string `json:"gte,omitempty"`
	LTE string `json:"lte,omitempty"`
	LT  string `json:"lt,omitempty"`
}

// TimeText writes a time for a query, to the millisecond that a cluster keeps.
func TimeText(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// All matches what all the queries match.
func All(queries ...Query) Query { return Query{Bool: &BoolQuery{Filter: queries}} }

// Any matches what any of the queries matches.
func Any(queries ...Query) Query {
	if len(queries) == 0 {
		return Query{None: &struct{}{}}
	}
	return Query{Bool: &BoolQuery{Should: queries}}
}

// None matches what none of the queries matches.
func None(queries ...Query) Query { return Query{Bool: &BoolQuery{MustNot: queries}} }

// Terms matches a field that has one of the values.
func Terms(field string, values ...string) Query {
	const maxTerms = 65_536 // index.max_terms_count
	var queries []Query
	for chunk := range slices.Chunk(values, maxTerms) {
		queries = append(queries, Query{Terms: map[string][]string{field: chunk}})
	}
	return Any(queries...)
}

// Exists matches a field that has a value.
func Exists(field string) Query { return Query{Exists: &Values{Field: field}} }

// Values says where values come from: a field or a script.
type Values struct {
	Field  string  `json:"field,omitempty"`
	Script *Script `json:"script,omitempty"`
}

// Script is Painless code. What comes from a user is in Params, never in Source.
type Script struct {
	Source string              `json:"source"`
	Params map[string][]string `json:"params"`
}

// Agg has one member set, and perhaps Aggs.
type Agg struct {
	Composite   *Composite     `json:"composite,omitempty"`
	Filter      *Query         `json:"filter,omitempty"`
	Filters     *Filters       `json:"filters,omitempty"`
	Sum         *Values        `json:"sum,omitempty"`
	Min         *Values        `json:"min,omitempty"`
	Max         *Values        `json:"max,omitempty"`
	Cardinality *Cardinality   `json:"cardinality,omitempty"`
	Aggs        map[string]Agg `json:"aggs,omitempty"`
}

// Composite gives every combination of its sources' values, a page at a time.
type Composite struct {
	Size    int                 `json:"size"`
	Sources []map[string]Source `json:"sources"`
	After   json.RawMessage     `json:"after,omitempty"`
}

// Source has one member set.
type Source struct {
	Terms         *TermsSource   `json:"terms,omitempty"`
	DateHistogram *DateHistogram `json:"date_histogram,omitempty"`
}

// TermsSource groups by value.
type TermsSource struct {
	Values
	MissingBucket bool `json:"missing_bucket,omitempty"`
}

// DateHistogram groups by time.
type DateHistogram struct {
	Field            string `json:"field"`
	FixedInterval    string `json:"fixed_interval,omitempty"`
	CalendarInterval string `json:"calendar_interval,omitempty"`
	TimeZone         string `json:"time_zone,omitempty"`
}

// Filters gives a bucket for each query, in order.
type Filters struct {
	Filters []Query `json:"filters"`
}

// Cardinality estimates a distinct count.
type Cardinality struct {
	Values
	PrecisionThreshold int `json:"precision_threshold"`
}

// Search runs a search on all its shards, or fails.
func (c *Client) Search(ctx context.Context, indices []string, search Search) (gjson.Result, error) {
	return c.Complete(ctx, esapi.SearchRequest{Index: indices, Body: Body(search), AllowPartialSearchResults: new(false)})
}

// Complete makes a request that runs on shards, and returns the reply only if it is whole: one with status 200 need not be.
func (c *Client) Complete(ctx context.Context, request esapi.Request) (gjson.Result, error) {
	var body bytes.Buffer
	if err := c.Send(ctx, request, &body); err != nil {
		return gjson.Result{}, err
	}
	reply := gjson.Parse(event.View(body.Bytes()))
	shards := reply.Get("_shards")
	switch failed := max(shards.Get("failed").Int(), shards.Get("total").Int()-shards.Get("successful").Int()); {
	case !shards.Exists() || !gjson.Valid(reply.Raw):
		return reply, fmt.Errorf("%s does not answer as Elasticsearch or OpenSearch does", c)
	case reply.Get("timed_out").Bool():
		return reply, fmt.Errorf("a search timed out on the cluster at %s, so its answer is incomplete; narrow the range or try again", c)
	case failed > 0:
		return reply, fmt.Errorf("%d shards of the cluster at %s did not answer, so the answer is incomplete: %s", failed, c,
			cmp.Or(Reason(shards.Get("failures.0.reason")), "see its _cluster/health"))
	}
	return reply, nil
}

// Refresh lets searches see all that the indices have taken. A user who may only read waits for the cluster's own refresh.
func (c *Client) Refresh(ctx context.Context, indices []string) error {
	_, err := Call[struct{}](ctx, c, esapi.IndicesRefreshRequest{Index: indices})
	if HasStatus(err, http.StatusForbidden) {
		return nil
	}
	return err
}

// Catalog lists indices and the fields that they map.
type Catalog struct {
	Indices []string `json:"indices"`
	// Fields has, for each field, the types that it has in one index or another.
	Fields map[string]map[string]struct{} `json:"fields"`
}

// Catalog describes the indices that match, with the fields that match a pattern. It needs only the right to read.
func (c *Client) Catalog(ctx context.Context, indices []string, fields string) (Catalog, error) {
	catalog, err := Call[Catalog](ctx, c, esapi.FieldCapsRequest{Index: indices, Fields: []string{fields}, IgnoreUnavailable: new(true)})
	if HasStatus(err, http.StatusNotFound) {
		return Catalog{}, nil
	}
	return catalog, err
}

// Indices returns a dataset's indices, and a short expression that matches just those.
func (c *Client) Indices(ctx context.Context, dataset string) (own, expression []string, err error) {
	catalog, err := c.Catalog(ctx, []string{c.Pattern(dataset)}, TimeField)
	own, expression = c.Only(dataset, catalog.Indices)
	return own, expression, err
}
