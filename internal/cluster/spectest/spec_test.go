// Package spectest holds our requests to the types that are generated from Elasticsearch's
// specification, since the other tests run on OpenSearch. It is apart because they compile slowly.
package spectest

import (
	"encoding/json"
	"io"
	"strconv"
	"testing"

	"github.com/elastic/go-elasticsearch/v8/typedapi/core/search"
	"github.com/elastic/go-elasticsearch/v8/typedapi/indices/putindextemplate"
	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
)

func TestSearchRoundTrips(t *testing.T) {
	script := cluster.Values{Script: &cluster.Script{Source: "return 1;", Params: map[string][]string{"places": {"a"}}}}
	field := cluster.Values{Field: "bytes"}
	where := cluster.All(
		cluster.Any(cluster.Terms("a", "1", "2"), cluster.Exists("a"), cluster.Any()),
		cluster.None(cluster.Query{Script: &script}, cluster.Query{Prefix: map[string]string{"a": "b"}}),
		cluster.Query{Match: map[string]cluster.Match{"a": {Query: "b", Lenient: true}}},
		cluster.Query{Range: map[string]cluster.Range{"a": {GTE: "1", LTE: "2", LT: "3"}}},
	)
	roundTrip[search.Request](t, cluster.Body(cluster.Search{
		Query: &where, Size: 10, TerminateAfter: 1, TrackTotalHits: new(true), Sort: []string{"_doc"}, StoredFields: "_none_",
		DocValueFields: []cluster.DocValueField{{Field: cluster.TimeField, Format: "epoch_millis"}},
		Aggs: map[string]cluster.Agg{"page": {
			Composite: &cluster.Composite{Size: 5, After: json.RawMessage(`{"0":1}`), Sources: []map[string]cluster.Source{
				{"0": {DateHistogram: &cluster.DateHistogram{Field: cluster.TimeField, CalendarInterval: "week", TimeZone: "+05:45"}}},
				{"1": {DateHistogram: &cluster.DateHistogram{Field: cluster.TimeField, FixedInterval: "10m"}}},
				{"2": {Terms: &cluster.TermsSource{Values: field, MissingBucket: true}}},
				{"3": {Terms: &cluster.TermsSource{Values: script}}},
			}},
			Aggs: map[string]cluster.Agg{
				"a": {Filters: &cluster.Filters{Filters: []cluster.Query{where}}}, "b": {Filter: &where},
				"c": {Sum: &field}, "d": {Min: &script}, "e": {Max: &field},
				"f": {Cardinality: &cluster.Cardinality{Values: field, PrecisionThreshold: 40_000}},
			},
		}},
	}))
}

func TestTemplateRoundTrips(t *testing.T) {
	roundTrip[putindextemplate.Request](t, cluster.Body(cluster.Names{Prefix: "earshot"}.Template("earshot-requests-*")))
}

// roundTrip fails for every value that the typed request drops or changes.
func roundTrip[T any](t *testing.T, body io.Reader) {
	sent, _ := io.ReadAll(body)
	var typed T
	if err := json.Unmarshal(sent, &typed); err != nil {
		t.Fatal(err)
	}
	back, err := json.Marshal(typed)
	if err != nil {
		t.Fatal(err)
	}
	compare(t, "", gjson.ParseBytes(sent), gjson.ParseBytes(back))
}

func compare(t *testing.T, path string, sent, back gjson.Result) {
	switch {
	case sent.IsArray() && len(sent.Array()) == len(back.Array()):
		for i, item := range sent.Array() {
			compare(t, path+"."+strconv.Itoa(i), item, back.Array()[i])
		}
	case sent.IsObject() && back.IsObject():
		for key, member := range sent.Map() {
			if key == "aggs" {
				key = "aggregations"
			}
			compare(t, path+"."+key, member, back.Map()[key])
		}
	// The types write out two short forms: an item for a list of one, and a value for {"value": ...}.
	case sent.String() != back.String() && sent.String() != back.Get("0").String() && sent.String() != back.Get("value").String():
		t.Errorf("%s: sent %s, got back %s", path, sent.Raw, back.Raw)
	}
}
