package elasticsearch_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/internal/store/storetest"
	"earshot/internal/testenv"
	"earshot/outputs"
	"earshot/outputs/outputtest"
)

// site is a real cluster, and an index prefix that is the test's own.
type site struct {
	*testing.T
	url, prefix string
}

func TestOnOpenSearch(t *testing.T) {
	url := testenv.OpenSearch(t)
	for name, test := range map[string]func(site){
		"conformance": site.conforms, "repeats": site.storesRepeatsOnce, "awkward values": site.losesNoAwkwardValue,
		"write block": site.passesABlockedIndex, "remove and find": site.removesAndFinds, "retention": site.prunes, "versions": site.respectsVersions,
		"backfill": site.carriesFieldsToTheNextDay,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(site{t, url, testenv.IndexPrefix(t, url)})
		})
	}
}

func (s site) options() string { return fmt.Sprintf("urls: [%q], index_prefix: %s", s.url, s.prefix) }

func (s site) open(dataset string) subject { return open(s.T, dataset, "%s", s.options()) }

// call fills @ in the path with the prefix.
func (s site) call(method, path, body string) gjson.Result {
	s.Helper()
	status, reply := testenv.Call(s, method, s.url+strings.ReplaceAll(path, "@", s.prefix), body)
	if status >= 300 {
		s.Fatalf("%s %s: %s", method, path, reply)
	}
	return gjson.Parse(reply)
}

func (s site) search(body string) gjson.Result {
	s.call(http.MethodPost, "/@-*/_refresh", "")
	return s.call(http.MethodPost, "/@-*/_search?size=1000", body)
}

func (s site) expectIndices(want ...string) {
	s.Helper()
	var got []string
	for name := range s.call(http.MethodGet, "/@-*/_alias", "").Map() {
		got = append(got, strings.TrimPrefix(name, s.prefix+"-"))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.Errorf("indices %q, want %q", got, want)
	}
}

func (s site) conforms() {
	env, _ := outputtest.Env("d")
	outputtest.Conformance(s.T, "elasticsearch: {"+s.options()+"}", env, func() (documents []string) {
		for _, source := range s.search("").Get("hits.hits.#._source").Array() {
			documents = append(documents, source.Raw)
		}
		return documents
	})
	s.call(http.MethodGet, "/_cluster/health/@-*?wait_for_status=green", "")
	// The fields were never declared, and their first ratio is a whole number.
	figures := s.search(`{"aggs":{"ratio":{"sum":{"field":"ratio"}},"text":{"cardinality":{"field":"text"}}}}`).Get("aggregations")
	if figures.Get("ratio.value").Num != 119*120/2/4 || figures.Get("text.value").Num != 5 {
		s.Errorf("aggregations %s", figures)
	}
}

func (s site) storesRepeatsOnce() {
	out, events := s.open("d"), storetest.Events(s, `{"@timestamp":"2026-10-05T10:00:00Z"}`, `{"@timestamp":"2026-10-05T10:00:00Z"}`, `{"message":"junk"}`, `{}`)
	events[3].Delete(event.Timestamp)
	outputtest.Deliver(s, out, events)
	events[2].Set(event.Timestamp, event.Time(time.Now().AddDate(0, 0, 3).UnixMicro())) // read again on another day
	outputtest.Deliver(s, out, events)
	out.expect(s.T, 4, 4, 0)
	if timed := s.search(`{"query":{"exists":{"field":"@timestamp"}}}`).Get("hits.total.value").Int(); timed != 4 {
		s.Errorf("%d events have a time", timed)
	}
	s.expectIndices("d-2026.10.05", "d-undated")
}

func (s site) carriesFieldsToTheNextDay() {
	out := s.open("d")
	events := storetest.Events(s, `{"@timestamp":"2026-10-05T10:00:00Z","score":1}`, `{"@timestamp":"2026-10-06T10:00:00Z"}`, `{"@timestamp":"2026-10-07T10:00:00Z","score":{"of":3}}`)
	for i := range events {
		outputtest.Deliver(s, out, events[i:i+1])
	}
	out.expect(s.T, 3, 0, 0)
	mapping := s.call(http.MethodGet, "/@-d-2026.10.06/_mapping", "").Get("*.mappings")
	if mapping.Get("properties.score.type").Str != "double" || !mapping.Get("dynamic_templates.0").Exists() {
		s.Errorf("the second day has the mapping %s", mapping)
	}
}

func (s site) losesNoAwkwardValue() {
	long := strings.Repeat("é", 20_000)
	members := []string{
		`"clientip":"192.0.2.1","bot":true,"count":1,"name":"a","box":{"w":1},"bytes":"12","duration":1.5,"flag":true`,
		`"clientip":"unix:"`, `"bot":"perhaps"`, `"count":2.5`, `"count":"many"`, `"count":false`, `"count":{"of":3}`, `"count":1e999`,
		`"name":7`, `"name":{"first":"a"}`, `"name.last":"b"`, `"box":"small"`, `"box":{"w":{"cm":1}}`, `"flag":[1,"a",{"b":null}]`,
		`"bytes":1.5`, `"bytes":"1.5"`, `"bytes":"-"`, `"bytes":"99999999999999999999999"`, `"response":{"ok":true}`, `"duration":"5m"`,
		`"mixed":[1,"a",2.5]`, `"_id":"mine","_index":"x","_source":1`, `"a..b":1," ":2,".c":3`, `"deep":{"":1}`, `"_text":"mine","_original":5`,
		`"deeper":` + strings.Repeat(`{"a":`, 30) + "1" + strings.Repeat("}", 30),
		`"message":"` + long + `1"`, `"message":"` + long + `2"`, `"count":"` + long + `"`, `"box":"` + long + `"`, `"list":["` + long + `"]`,
		`"clientip":"?","bot":3,"name":{},"box":1,"duration":true`,
	}
	out := s.open("d")
	for i := range members {
		members[i] = fmt.Sprintf(`{"@timestamp":"2026-10-05T10:00:00Z","n":%d,%s}`, i, members[i])
	}
	events := storetest.Events(s, members...)
	outputtest.Deliver(s, out, events[:1])
	outputtest.Deliver(s, out, events[1:])
	out.expect(s.T, len(members), 0, 0)
	reply := s.search(`{"aggs":{"count":{"sum":{"field":"count"}},"bytes":{"sum":{"field":"bytes"}},"message":{"cardinality":{"field":"message"}}}}`)
	if got := reply.Get("aggregations.[count.value,bytes.value,message.value]").Raw; got != "[3.5,12.0,2]" {
		s.Errorf("aggregations %s", got)
	}
	for _, source := range reply.Get("hits.hits.#._source").Array() {
		kept, originals := source.Map(), source.Get("_original").Map()
		for name, want := range gjson.Parse(members[source.Get("n").Int()]).Map() {
			if kept[name].Raw != want.Raw && originals[name].Raw != want.Raw {
				s.Errorf("%s is lost from %.300s", name, source)
			}
		}
	}
}

func (s site) passesABlockedIndex() {
	out, events := s.open("d"), storetest.Events(s, `{"@timestamp":"2026-10-05T10:00:00Z"}`, `{"@timestamp":"2026-10-05T11:00:00Z"}`, `{"@timestamp":"2026-10-06T10:00:00Z"}`)
	must(s, out.attempt(s.T, events[:1]))
	s.call(http.MethodPut, "/@-d-2026.10.05/_settings", `{"index.blocks.write":true}`)
	must(s, out.attempt(s.T, events[1:2]))
	must(s, out.attempt(s.T, events[2:]))
	if out.expect(s.T, 2, 0, 1); !strings.Contains(out.letters.All()[0].Reason, "block") {
		s.Errorf("dead letters %v", out.letters.All())
	}
}

func (s site) removesAndFinds() {
	line := func(path string) string {
		return fmt.Sprintf(`{"@timestamp":"2026-10-05T10:00:00.1234Z","clientip":"192.0.2.1","bytes":5,"request_path":%q}`, path)
	}
	out, events := s.open("d"), storetest.Events(s, line("/a"), line("/b"), line("/c"), `{"message":"junk"}`)
	fields := []event.Name{event.NameOf("clientip"), event.NameOf("bytes"), event.NameOf("request_path"), event.NameOf("agent")}
	if same, other, err := out.Output.(outputs.Finder).Find(s.Context(), events[:3], fields); same+other != 0 || err != nil {
		s.Errorf("in no index it finds %d and %d: %v", same, other, err)
	}
	stored := []*event.Event{events[0], events[1], events[2].Spawn(), events[2].Spawn(), events[3]}
	outputtest.Deliver(s, out, stored)
	outputtest.Deliver(s, s.open("d-other"), stored)

	sample := append(storetest.Events(s, line("/b"), line("/z")), events[0])
	if same, other, err := out.Output.(outputs.Finder).Find(s.Context(), sample, fields); same != 1 || other != 1 || err != nil {
		s.Errorf("it finds %d under the same id and %d under another: %v", same, other, err)
	}
	removed, err := out.Output.(outputs.Remover).Remove(s.Context(), slices.Values([]event.ID{events[0].ID, events[2].ID, events[3].ID}))
	if left := s.search("").Get("hits.total.value").Int(); removed != 4 || left != 6 || err != nil {
		s.Errorf("it removed %d and left %d: %v", removed, left, err)
	}
	outputtest.Deliver(s, out, stored)
	out.expect(s.T, 9, 1, 0)
}

func (s site) prunes() {
	old, edge := time.Now().UTC().AddDate(0, 0, -12), time.Now().UTC().AddDate(0, 0, -10).Add(time.Hour)
	events := storetest.Events(s, fmt.Sprintf(`{"@timestamp":%q}`, old.Format(time.RFC3339)), fmt.Sprintf(`{"@timestamp":%q}`, edge.Format(time.RFC3339)), `{}`)
	outputtest.Deliver(s, s.open("d"), events)
	outputtest.Deliver(s, s.open("d-other"), events[:1])
	must(s, open(s.T, "d", "%s, retention: 10d", s.options()).Flush(s.Context()))
	s.expectIndices("d-"+edge.Format("2006.01.02"), "d-undated", "d-other-"+old.Format("2006.01.02"))
}

func (s site) respectsVersions() {
	put := func(version int) {
		s.call(http.MethodPut, "/_index_template/@", fmt.Sprintf(`{"index_patterns":["%s-*"],"priority":7,"version":%d}`, s.prefix, version))
	}
	put(1)
	must(s, s.open("d").attempt(s.T, numbered(s.T, 1)))
	if s.call(http.MethodGet, "/_index_template/@", "").Get("index_templates.0.index_template.priority").Int() != 7 {
		s.Error("the user's change to the template is gone")
	}
	put(2)
	if err := s.open("d").attempt(s.T, numbered(s.T, 1)); !outputs.IsFatal(err) {
		s.Errorf("a newer template gives %v", err)
	}
}
