package oncluster_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/internal/cluster"
	"earshot/internal/store/storetest"
	"earshot/internal/testenv"
	"earshot/outputs/outputtest"
	"earshot/reports/query"
	"earshot/reports/query/oncluster"
	"earshot/reports/query/onstore"

	_ "earshot/outputs/elasticsearch"
)

var must = storetest.Must

// The events fall around these moments: a clock change in Los Angeles and Havana at a month's start, and one on Lord Howe Island.
var moments = []time.Time{time.Date(2026, 11, 1, 8, 0, 0, 0, time.UTC), time.Date(2026, 10, 3, 15, 30, 0, 0, time.UTC)}

// choices are each field's values as JSON. Several change type, within an index and between indices.
var choices = map[string][]string{
	"show":     {`"news"`, `"o'clock \"news\""`, `"日本語"`, `""`, `"News"`},
	"agent":    {`"VLC/3"`, `"VLC/2"`, `"AppleCoreMedia/1"`, `"*?"`},
	"response": {"200", "206", "404"},
	"bytes":    {"0", "8192", "960000", "5000000000", "12.5"},
	"duration": {"30.0", "0.25", "12345678.0"},
	"bot":      {"true", "false"},
	"clientip": {`"192.0.2.1"`, `"192.0.2.200"`, `"198.51.100.7"`, `"2001:db8::1"`, `"2001:db8:1::1"`, `"203.0.113.9"`, `"unix:"`},
	"tags":     {`["a"]`, `["b","a","b"]`, `[]`, `["c","d"]`},
	"score":    {"1", "2", "2.0", "2.5", "-7"},
	"edited":   {"false", "1700000000", `"12"`, `"soon"`},
	"wide":     {"9007199254740993", "9007199254740992", "5"},
	"started":  {`"2026-10-01T10:00:00Z"`, `"2026-10-01T10:00:00+02:00"`},
	"user":     {`{"name":"ann","age":30}`, `{"name":"bob"}`, `"nobody"`},
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func generate(random *rand.Rand, count int) (documents []string, records []record) {
	for range count {
		spread := pick(random, 3*time.Hour, 20*time.Hour)
		at := pick(random, moments...).Add(time.Duration(random.Int64N(int64(2*spread))) - spread).Truncate(pick(random, time.Microsecond, 30*time.Minute))
		session := fmt.Sprint("s", random.IntN(count/4))
		r := record{at: at.Truncate(time.Millisecond), fields: map[string][]string{"session": {session}}}
		document := fmt.Sprintf(`{"@timestamp":%q,"session":%q`, at.Format(time.RFC3339Nano), session)
		for _, field := range slices.Sorted(maps.Keys(choices)) {
			if random.IntN(6) > 0 {
				value := pick(random, choices[field]...)
				document += fmt.Sprintf(",%q:%s", field, value)
				r.set(field, value)
			}
		}
		documents, records = append(documents, document+"}"), append(records, r)
	}
	return documents, records
}

func (r record) set(field, value string) {
	var texts []string
	var members map[string]json.RawMessage
	switch value[0] {
	case '{':
		_ = json.Unmarshal([]byte(value), &members)
		for name, member := range members {
			r.set(field+"."+name, string(member))
		}
	case '"':
		_ = json.Unmarshal([]byte("["+value+"]"), &texts)
	case '[':
		_ = json.Unmarshal([]byte(value), &texts)
	default:
		texts = []string{strings.TrimSuffix(value, ".0")}
	}
	slices.Sort(texts)
	r.fields[field] = slices.Compact(texts)
}

var (
	textFields   = []string{"show", "agent", "response", "bytes", "duration", "bot", "clientip", "tags", "score", "edited", "wide", "user.name", "session", "never"}
	numberFields = []string{"response", "bytes", "duration", "score", "edited", "user.age", "never"}
)

func networks(cidrs ...string) (prefixes []netip.Prefix) {
	for _, cidr := range cidrs {
		prefixes = append(prefixes, netip.MustParsePrefix(cidr))
	}
	return prefixes
}

var tests = []query.Filter{
	query.In("show", "news", `o'clock "news"`, ""), query.In("response", "200", "206", "ok", "1.5"), query.In("show"), query.In("response", "404", "x"),
	query.Equal("score", "2"), query.Equal("edited", "false"), query.Equal("wide", "9007199254740993"), query.Equal("duration", "30"),
	query.In("clientip", "unix:", "192.0.2.1"), query.Equal("user.name", "ann"), query.Equal("never", "x"), query.Equal("bot", "maybe"),
	query.IsTrue("bot"), query.Contains("tags", "b"),
	query.AtLeast("bytes", 8192), query.Between("score", 1.5, 2.5), query.Above("edited", 12), query.AtMost("response", 205.5), query.AtLeast("show", 0),
	query.Exists("tags"), query.Exists("edited"), query.Exists("score"), query.Exists("clientip"), query.Exists("never"),
	query.Prefix("agent", "VLC", "*"), query.Prefix("response", "2"), query.Prefix("tags", "c"), query.Prefix("show", "N"),
	query.InNetworks("clientip", networks("192.0.2.0/25", "2001:db8::/48", "203.0.113.9/32")...), query.InNetworks("clientip"),
	query.InNetworks("clientip", networks("192.0.2.128/25", "10.0.0.0/8", "2001:db8:1::/48", "198.51.100.7/32")...),
	query.InNetworks("agent", networks("0.0.0.0/0")...),
}

func randomFilter(random *rand.Rand, depth int) query.Filter {
	if depth == 0 {
		return pick(random, tests...)
	}
	a, b := randomFilter(random, depth-1), randomFilter(random, depth-1)
	return pick(random, query.And(a, query.Not(b)), query.Or(a, b), query.Not(query.And(a, b)), a, query.Filter{})
}

func randomPeriod(random *rand.Rand) query.Period {
	zone, _ := time.LoadLocation(pick(random, "UTC", "America/Los_Angeles", "America/Havana", "Asia/Kathmandu", "Australia/Lord_Howe"))
	return query.Period{Zone: zone, Unit: pick(random, query.TenMinutes, query.Hour, query.Day, query.Week, query.Month)}
}

func randomQuery(random *rand.Rand) query.Query {
	q := query.Query{Dataset: "plays", Optional: []string{"never"}, Where: randomFilter(random, 2), Estimate: random.IntN(4) == 0}
	if random.IntN(2) == 0 {
		q.From = pick(random, moments...).Add(time.Duration(random.IntN(20)-16) * 30 * time.Minute)
		q.To = q.From.Add(pick(random, 0, 90*time.Minute, 30*time.Hour, 40*24*time.Hour))
	}
	if random.IntN(5) == 0 {
		q.Columns = []query.Column{
			query.Select(query.Timestamp, query.Time), query.Select("tags", query.List), query.Select("bot", query.Bool), query.Select("started", query.Time),
			query.Select(pick(random, textFields...), query.Text).As("text"), query.Select(pick(random, textFields...), query.List).As("list"),
			query.Select(pick(random, numberFields...), query.Float).As("float"), query.Select(pick(random, numberFields...), query.Int).As("int"),
		}
		return q
	}
	for _, key := range []query.Key{
		query.Terms("show", pick(random, textFields...)), query.Periods("period", randomPeriod(random)), query.Terms("tags", pick(random, "tags", "bot")),
		query.Cases("case", pick(random, "", "other", "a"),
			query.Case{Name: "a", Where: pick(random, tests...)}, query.Case{Name: "b'", Where: pick(random, tests...)}, query.Case{Name: "a", Where: pick(random, tests...)}),
	} {
		if random.IntN(2) == 0 {
			q.Keys = append(q.Keys, key)
		}
	}
	timeOrNumber := append([]string{query.Timestamp, query.Timestamp}, numberFields...)
	for _, m := range []query.Measure{
		query.Count("count"), query.Sum("sum", pick(random, numberFields...)), query.Distinct("distinct", pick(random, textFields...)),
		query.Min("min", pick(random, timeOrNumber...)), query.Max("max", pick(random, timeOrNumber...)),
	} {
		q.Measures = append(q.Measures, m.If(randomFilter(random, 1)))
	}
	return q
}

// plainlyTypedQuery asks only for what the store answers without SQL: counts and extremes of fields that have one type.
func plainlyTypedQuery(random *rand.Rand) query.Query {
	mixed := func(field string) bool {
		return slices.Contains([]string{"bytes", "duration", "score", "edited", "user.name"}, field)
	}
	filter := func(depth int) query.Filter {
		for {
			if f := randomFilter(random, depth); !slices.ContainsFunc(query.Query{Where: f}.Fields(), mixed) {
				return f
			}
		}
	}
	q := randomQuery(random)
	q.Where, q.Columns, q.Keys, q.Measures = filter(2), nil, nil, nil
	for _, key := range []query.Key{
		query.Terms("text", pick(random, "show", "response", "wide", "session", "never")), query.Periods("period", randomPeriod(random)),
		query.Terms("number", pick(random, "response", "never")).Typed(query.Int),
		query.Cases("case", pick(random, "", "a"), query.Case{Name: "a", Where: filter(0)}, query.Case{Name: "b", Where: filter(1)}, query.Case{Name: "a", Where: filter(0)}),
	} {
		if random.IntN(3) == 0 {
			q.Keys = append(q.Keys, key)
		}
	}
	for _, m := range []query.Measure{
		query.Count("count"), query.Min("min", pick(random, query.Timestamp, "response", "never")), query.Max("max", pick(random, query.Timestamp, "response")),
	} {
		q.Measures = append(q.Measures, m.If(filter(1)))
	}
	return q
}

func answer(t *testing.T, session *query.Session, q query.Query) (lines []string) {
	t.Helper()
	relation, err := session.Relation(t.Context(), q)
	if err != nil {
		t.Fatalf("%+v: %v", q, err)
	}
	rows, err := session.DB.QueryContext(t.Context(), "FROM "+relation)
	must(t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	must(t, err)
	values := make([]any, len(columns))
	for i, want := range q.Output() {
		if values[i] = new(any); columns[i].Name() != want.Name || columns[i].DatabaseTypeName() != want.Type.SQL() {
			t.Fatalf("column %d is %s %s, want %+v", i, columns[i].Name(), columns[i].DatabaseTypeName(), want)
		}
	}
	for rows.Next() {
		must(t, rows.Scan(values...))
		line := ""
		for _, value := range values {
			line += cell(*value.(*any)) + "|"
		}
		lines = append(lines, line)
	}
	must(t, rows.Err())
	slices.Sort(lines)
	return lines
}

// loader puts documents into a dataset of a backend.
type loader func(dataset string, documents ...string)

func onBothBackends(t *testing.T, test func(*testing.T, query.Backend, loader)) {
	t.Run("store", func(t *testing.T) {
		dir := t.TempDir()
		test(t, onstore.New(dir), func(dataset string, documents ...string) {
			storetest.Write(t, storetest.Dataset(t, dir, dataset), storetest.Events(t, documents...))
		})
	})
	t.Run("cluster", func(t *testing.T) {
		url := testenv.OpenSearch(t)
		options := cluster.OptionsFor(url)
		options.IndexPrefix = testenv.IndexPrefix(t, url)
		test(t, oncluster.NewWithSmallPages(connect(t, options)), func(dataset string, documents ...string) {
			env, letters := outputtest.Env(dataset)
			output := outputtest.Open(t, fmt.Sprintf("elasticsearch: {urls: [%q], index_prefix: %s}", url, options.IndexPrefix), env)
			outputtest.Deliver(t, output, storetest.Events(t, documents...))
			if dead := letters.All(); len(dead) > 0 {
				t.Fatalf("%d dead letters, such as %+v", len(dead), dead[0])
			}
		})
	})
}

func connect(t *testing.T, options cluster.Options) *cluster.Client {
	client, err := cluster.New(options)
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	return client
}

func open(t *testing.T, backend query.Backend) *query.Session {
	session, err := backend.Open(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	return session
}

var (
	seed    = flag.Uint64("seed", 1, "of the random events and queries")
	queries = flag.Int("queries", 25, "how many random queries to try")
)

func TestRandomQueriesEqualAPlainCount(t *testing.T) {
	documents, records := generate(rand.New(rand.NewPCG(*seed, 0)), 600)
	onBothBackends(t, func(t *testing.T, backend query.Backend, load loader) {
		load("plays", documents...)
		session, random := open(t, backend), rand.New(rand.NewPCG(*seed, 1))
		check := func(q query.Query) {
			if diff := cmp.Diff(plainAnswer(q, records), answer(t, session, q)); diff != "" {
				t.Fatalf("%+v (-want +got):\n%.2000s", q, diff)
			}
		}
		funnel := query.Query{Dataset: "plays", Optional: []string{"never"}}
		for i, filter := range tests {
			funnel.Measures = append(funnel.Measures, query.Count(fmt.Sprint("if", i)).If(filter), query.Count(fmt.Sprint("unless", i)).If(query.Not(filter)))
		}
		check(funnel)
		for range *queries {
			check(randomQuery(random))
		}
		if _, isStore := session.Source.(query.Scanner); isStore {
			for range 10 * *queries {
				check(plainlyTypedQuery(random))
			}
		}
	})
}

func TestDatasetsAreKeptApartAndDescribed(t *testing.T) {
	onBothBackends(t, func(t *testing.T, backend query.Backend, load loader) {
		load("requests", `{"@timestamp":"1969-12-31T23:00:00Z","bytes":1}`, `{"@timestamp":"2026-01-01T00:00:00.123456Z","bytes":2}`)
		load("requests-2026", `{"@timestamp":"2026-01-01T00:00:00Z","agent":"a"}`, `{"agent":"b"}`)
		names, err := backend.Datasets(t.Context())
		if must(t, err); !slices.Equal(names, []string{"requests", "requests-2026"}) {
			t.Errorf("datasets %q", names)
		}
		session := open(t, backend)
		dataset, err := session.Describe(t.Context(), "requests")
		must(t, err)
		if diff := cmp.Diff(query.Dataset{
			Name: "requests", Fields: map[string]query.Type{query.Timestamp: query.Time, "bytes": query.Int},
			First: time.Unix(-3600, 0), Last: time.Date(2026, 1, 1, 0, 0, 0, 123e6, time.UTC),
		}, dataset); diff != "" {
			t.Error(diff)
		}
		count := []query.Measure{query.Count("n")}
		for name, want := range map[string][]string{"requests": {"2|"}, "requests-2026": {"2|"}} {
			if got := answer(t, session, query.Query{Dataset: name, Measures: count}); !slices.Equal(got, want) {
				t.Errorf("%s counts %q, want %q", name, got, want)
			}
		}
		_, err = session.Relation(t.Context(), query.Query{Dataset: "requests", Measures: count, Where: query.Exists("agent")})
		if missing, ok := errors.AsType[*query.MissingFieldError](err); !ok || missing.Field != "agent" {
			t.Errorf("a missing field gives %v", err)
		}
		_, err = session.Relation(t.Context(), query.Query{Dataset: "req", Measures: count})
		if missing, ok := errors.AsType[*query.MissingDatasetError](err); !ok || !slices.Equal(missing.Known, names) {
			t.Errorf("a missing dataset gives %v", err)
		}
	})
}
