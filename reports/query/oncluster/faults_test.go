package oncluster_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"earshot/internal/cluster"
	"earshot/internal/testenv"
	"earshot/reports/query"
	"earshot/reports/query/oncluster"
)

// TestIndicesOfFormat1 reads an index as the first release laid it out. The files in testdata never change.
func TestIndicesOfFormat1(t *testing.T) {
	address := testenv.OpenSearch(t)
	options := cluster.OptionsFor(address)
	options.IndexPrefix = testenv.IndexPrefix(t, address)
	index := address + "/" + options.IndexPrefix + "-plays-2026.10.05"
	put := func(path, body string) {
		if status, reply := testenv.Call(t, http.MethodPut, index+path, body); status != http.StatusOK || strings.Contains(reply, `"errors":true`) {
			t.Fatal(reply)
		}
	}
	for _, step := range [][2]string{{"", "testdata/format1-index.json"}, {"/_bulk", "testdata/format1-events.ndjson"}} {
		body, err := os.ReadFile(step[1])
		must(t, err)
		put(step[0], string(body))
	}
	grouped := query.Query{Dataset: "plays", Keys: []query.Key{query.Terms("ip", "clientip")}, Measures: []query.Measure{query.Sum("bytes", "bytes"), query.Distinct("ids", "id")}}
	rows := query.Query{Dataset: "plays", Columns: []query.Column{query.Select("bytes", query.Float)}}

	t.Run("are read", func(t *testing.T) {
		got := answer(t, open(t, oncluster.New(connect(t, options))), grouped)
		if want := []string{"192.0.2.1|101.5|2|", "unix:|7|0|"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
	t.Run("give no partial answer", func(t *testing.T) { refusesPartialAnswers(t, options, grouped, rows) })
	t.Run("are told from newer ones", func(t *testing.T) {
		put("/_mapping", `{"_meta":{"earshot_format":2}}`)
		if _, err := open(t, oncluster.New(connect(t, options))).Relation(t.Context(), grouped); !errors.Is(err, cluster.ErrNewerFormat) {
			t.Errorf("got %v", err)
		}
	})
}

func refusesPartialAnswers(t *testing.T, options cluster.Options, grouped, rows query.Query) {
	target, err := url.Parse(options.URLs[0].Reveal())
	must(t, err)
	var forged atomic.Pointer[string]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reply := forged.Load(); reply != nil {
			_, _ = w.Write([]byte(*reply))
		} else {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	}))
	defer proxy.Close()
	options.URLs = cluster.OptionsFor(proxy.URL).URLs
	session := open(t, oncluster.New(connect(t, options)))
	answer(t, session, grouped)
	expect := func(q query.Query, reply, want string) {
		forged.Store(&reply)
		if _, err := session.Relation(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", reply, err, want)
		}
	}
	for _, q := range []query.Query{grouped, rows} {
		expect(q, `{"timed_out":true,"_shards":{"total":1,"successful":1}}`, "timed out")
		expect(q, `{"_shards":{"total":2,"successful":1,"failed":1,"failures":[{"reason":{"type":"circuit_breaking_exception"}}]}}`, "circuit_breaking")
		expect(q, `{"_shards":{"total":2,"successful":1,"failed":0}}`, "1 shards")
		expect(q, `{"_shards":{"total":1,"successful":1},"aggregations":{"pa`, "does not answer as")
	}
	expect(rows, `{"_shards":{"total":1,"successful":1},"hits":{"total":{"value":3}}}`, "left out 3 events")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := session.Relation(ctx, grouped); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gives %v", err)
	}
}
