package elasticsearch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/internal/store/storetest"
	"earshot/internal/testenv"
	"earshot/outputs"
	"earshot/outputs/outputtest"

	_ "earshot/outputs/elasticsearch"
)

var must = storetest.Must

// fake is a _bulk endpoint into which tests put faults.
type fake struct {
	mu sync.Mutex
	// refuseRequest and refuseItem give a status, or 0 to go on. The item's error has the type and the reason.
	refuseRequest func(r *http.Request, body []byte) int
	refuseItem    func(n int64, attempt int) (status int, kind string)
	attempts      map[int64]int
	stored        map[string]string // ids to indices
	templates     int
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refuseRequest != nil {
		if status := f.refuseRequest(r, body); status != 0 {
			w.WriteHeader(status)
			return
		}
	}
	if r.URL.Path != "/_bulk" {
		if r.Method == http.MethodPut {
			f.templates++
		}
		fmt.Fprint(w, "{}")
		return
	}
	var items []string
	failed := false
	for lines := strings.Split(string(body), "\n"); len(lines) > 1; lines = lines[2:] {
		status, kind := f.create(gjson.Get(lines[0], "create"), gjson.Get(lines[1], "n").Int())
		items, failed = append(items, fmt.Sprintf(`{"create":{"status":%d,"error":{"type":%q,"reason":%[2]q}}}`, status, kind)), failed || status != 201
	}
	fmt.Fprintf(w, `{"errors":%t,"items":[%s]}`, failed, strings.Join(items, ","))
}

func (f *fake) create(action gjson.Result, n int64) (int, string) {
	if f.attempts[n]++; f.refuseItem != nil {
		if status, kind := f.refuseItem(n, f.attempts[n]); status != 0 {
			return status, kind
		}
	}
	if f.stored[action.Get("_id").Str] != "" {
		return http.StatusConflict, "version_conflict_engine_exception"
	}
	f.stored[action.Get("_id").Str] = action.Get("_index").Str
	return http.StatusCreated, ""
}

func (f *fake) heal() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refuseRequest, f.refuseItem = nil, nil
}

func (f *fake) serve(t *testing.T) string {
	f.attempts, f.stored = map[int64]int{}, map[string]string{}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return server.URL
}

type subject struct {
	outputs.Output
	tally   *outputs.Tally
	letters *outputtest.Letters
}

func open(t *testing.T, dataset, options string, args ...any) subject {
	env, letters := outputtest.Env(dataset)
	return subject{outputtest.Open(t, "elasticsearch: {"+fmt.Sprintf(options, args...)+"}", env), env.Tally, letters}
}

func (s subject) expect(t *testing.T, written, duplicates, dead int) {
	t.Helper()
	got := fmt.Sprint(s.tally.Written.Load(), s.tally.Duplicates.Load(), len(s.letters.All()))
	if want := fmt.Sprint(written, duplicates, dead); got != want {
		t.Fatalf("written, duplicates and dead letters are %s, want %s; %.600v", got, want, s.letters.All())
	}
}

func numbered(t *testing.T, count int) []*event.Event {
	documents := make([]string, count)
	for n := range documents {
		documents[n] = fmt.Sprintf(`{"@timestamp":"2026-10-05T10:00:00Z","n":%d}`, n)
	}
	return storetest.Events(t, documents...)
}

// attempt writes and flushes once.
func (s subject) attempt(t *testing.T, events []*event.Event) error {
	must(t, s.Write(t.Context(), events))
	return s.Flush(t.Context())
}

func TestOnlyThePassingFailuresAreSentAgain(t *testing.T) {
	f := &fake{refuseItem: func(n int64, attempt int) (int, string) {
		if n%4 == 3 {
			return 400, "mapper_parsing_exception"
		}
		if attempt <= 2 {
			return []int{0, 429, 503}[n%4], "busy"
		}
		return 0, ""
	}}
	out, events := open(t, "d", "urls: [%q], bulk_size: 1KiB", f.serve(t)), numbered(t, 200)
	for chunk := range slices.Chunk(events, 7) {
		outputtest.Retry(t, func() error { return out.Write(t.Context(), chunk) })
	}
	outputtest.Retry(t, func() error { return out.Flush(t.Context()) })
	out.expect(t, 150, 0, 50)
	for n, attempts := range f.attempts {
		if want := []int{1, 3, 3, 1}[n%4]; attempts != want {
			t.Errorf("event %d was sent %d times, want %d", n, attempts, want)
		}
	}
	for _, letter := range out.letters.All() {
		e := events[gjson.Get(letter.Document, "n").Int()]
		if letter.ID != e.ID || letter.Document != string(new(event.Encoder).Append(nil, e)) || !strings.HasPrefix(letter.Reason, "400 mapper_parsing_exception") {
			t.Fatalf("dead letter %+v", letter)
		}
	}
}

func TestRefusalsAreHeldAndExplained(t *testing.T) {
	request := func(status int) *fake {
		return &fake{refuseRequest: func(r *http.Request, _ []byte) int { return map[string]int{"/_bulk": status}[r.URL.Path] }}
	}
	item := func(status int, kind string) *fake {
		return &fake{refuseItem: func(int64, int) (int, string) { return status, kind }}
	}
	for want, f := range map[string]*fake{
		"check username and password": request(401), "privileges": request(403), "429": request(429), "502": request(502),
		"answered for 0 of 5": request(200), "cluster_block": item(429, "cluster_block_exception"), "security": item(403, "security_exception"),
		"index_not_found": item(404, "index_not_found_exception"), "would add": item(400, "this action would add [2] total shards"),
		"install_template": {refuseRequest: func(*http.Request, []byte) int { return 403 }},
	} {
		t.Run(want, func(t *testing.T) {
			out := open(t, "d", "urls: [%q]", strings.Replace(f.serve(t), "//", "//ann:hunter2@", 1))
			must(t, out.Write(t.Context(), numbered(t, 5)))
			for range 2 {
				if err := out.Flush(t.Context()); err == nil || outputs.IsFatal(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
					t.Fatalf("Flush gives %v", err)
				}
			}
			f.heal()
			must(t, out.Flush(t.Context()))
			out.expect(t, 5, 0, 0)
		})
	}
}

func TestAnOutagePushesBack(t *testing.T) {
	f := &fake{refuseItem: func(int64, int) (int, string) { return 429, "busy" }}
	out, events, taken := open(t, "d", "urls: [%q], bulk_size: 1KiB", f.serve(t)), numbered(t, 500), 0
	for range 40 {
		if out.Write(t.Context(), events[taken:taken+10]) == nil {
			taken += 10
		}
	}
	if taken > 60 {
		t.Errorf("it took %d events that it could not deliver", taken)
	}
	f.heal()
	outputtest.Deliver(t, out, events[taken:])
	out.expect(t, 500, 0, 0)
	if f.templates < 2 {
		t.Error("the template was not looked for again after the outage")
	}
}

func TestATooLargeRequestIsSplit(t *testing.T) {
	accepted := 0
	f := &fake{refuseRequest: func(r *http.Request, body []byte) int {
		if r.URL.Path == "/_bulk" && len(body) > 1000 {
			return 413
		}
		if accepted++; accepted == 6 { // an outage in the middle of the halves
			return 503
		}
		return 0
	}}
	out, events := open(t, "d", "urls: [%q]", f.serve(t)), numbered(t, 100)
	events[40].Set(event.Message, event.Text(strings.Repeat("x", 1000)))
	outputtest.Deliver(t, out, events)
	if out.expect(t, 99, 0, 1); out.letters.All()[0].ID != events[40].ID {
		t.Errorf("dead letters %v", out.letters.All())
	}
}

func TestNodesFailOver(t *testing.T) {
	gateway := (&fake{refuseRequest: func(*http.Request, []byte) int { return 502 }}).serve(t)
	out := open(t, "d", "urls: ['http://%s', %q, %q]", testenv.FreeAddress(t), gateway, new(fake).serve(t))
	for chunk := range slices.Chunk(numbered(t, 12), 2) {
		must(t, out.attempt(t, chunk))
	}
	out.expect(t, 12, 0, 0)
}

func TestASilentNodeTimesOutAndHonoursCancellation(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	if err := open(t, "d", "urls: [%q], timeout: 20ms, install_template: false", server.URL).attempt(t, numbered(t, 1)); err == nil {
		t.Error("no error")
	}
	out := open(t, "d", "urls: [%q], install_template: false", server.URL)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	must(t, out.Write(ctx, numbered(t, 1)))
	if err := out.Flush(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Flush gives %v", err)
	}
}

func TestCredentialsAndAuthorities(t *testing.T) {
	certificates := testenv.NewCertificates(t)
	for options, header := range map[string]string{"username: ann, password: pw": "Basic YW5uOnB3", "api_key: a2V5": "APIKey a2V5"} {
		f := &fake{attempts: map[int64]int{}, stored: map[string]string{}, refuseRequest: func(r *http.Request, _ []byte) int {
			return map[bool]int{false: 401}[r.Header.Get("Authorization") == header]
		}}
		server := httptest.NewUnstartedServer(f)
		var err error
		server.TLS, err = certificates.Server.Config()
		must(t, err)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		trust := fmt.Sprintf("tls: {ca: %s, cert: %s, key: %s}", certificates.Client.CA, certificates.Client.Cert, certificates.Client.Key)
		probe := func(options string) error {
			return open(t, "d", "urls: [%q], %s", server.URL, options).Output.(plugin.Prober).Probe(t.Context())
		}
		if must(t, probe(trust+", "+options)); f.templates != 0 {
			t.Error("a probe changed the cluster")
		}
		if probe(trust) == nil || probe(options) == nil {
			t.Error("a probe passes without credentials, or without the authority")
		}
		must(t, open(t, "d", "urls: [%q], %s, %s", server.URL, trust, options).attempt(t, numbered(t, 1)))
	}
}

func TestIndexNames(t *testing.T) {
	events := storetest.Events(t, `{"@timestamp":"2026-10-05T23:30:00-02:00","site":"A b/*"}`, `{"@timestamp":"1969-12-31T23:59:59Z","site":"c"}`, `{"site":"c"}`)
	for index, want := range map[string][]string{
		"":                        {"earshot-d-2026.10.06", "earshot-d-1969.12.31", "earshot-d-undated"},
		"web-%{site}-%{+yyyy.MM}": {"web-a_b__-2026.10", "web-c-1969.12", "web-c-undated"},
	} {
		f := &fake{}
		must(t, open(t, "d", "urls: [%q], index: %q", f.serve(t), index).attempt(t, events))
		for i, e := range events {
			if got := f.stored[e.ID.String()]; got != want[i] {
				t.Errorf("event %d went to %s, want %s", i, got, want[i])
			}
		}
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		"urls: ['ann:hunter2@localhost:9200']":                  "expected http://HOST:PORT",
		"urls: ['http://ann:12/hunter2@localhost']":             "percent-encoded",
		"urls: ['http://ann:hunter2%zz@localhost']":             "percent-encoded",
		"urls: ['http://localhost'], username: ann":             "set both",
		"urls: ['http://localhost'], username: a, api_key: b":   "not both",
		"urls: ['http://localhost'], tls: {server_name: x}":     "https://",
		"urls: ['http://localhost'], index_prefix: '*'":         "index_prefix",
		"urls: ['http://localhost'], index: Web":                "lower case",
		"urls: ['http://localhost'], index: '%{site}'":          "every index",
		"urls: ['http://localhost'], retention: 6m":             "m means minutes",
		"urls: ['http://localhost'], retention: 9d, index: web": "default names",
		"urls: ['http://localhost'], in_flight: 0":              "in_flight",
	} {
		var spec outputs.Spec
		must(t, config.DecodeText("elasticsearch: {"+options+"}", &spec))
		env, _ := outputtest.Env("d")
		if _, err := spec.Options.Build(env); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v, want %q", options, err, want)
		}
	}
}

// BenchmarkDeliver includes the sink's reading of each request, which a profile tells apart.
func BenchmarkDeliver(b *testing.B) {
	buffer := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := buffer.Get().(*bytes.Buffer)
		defer buffer.Put(body)
		body.Reset()
		_, _ = body.ReadFrom(r.Body)
		fmt.Fprint(w, `{"errors":false}`)
	}))
	defer sink.Close()
	documents := make([]string, event.BatchEvents)
	for i := range documents {
		documents[i] = fmt.Sprintf(`{"@timestamp":"2026-10-05T10:00:%02dZ","clientip":"192.0.2.%d","verb":"GET","httpversion":"1.1","response":206,"bytes":%d,`+
			`"agent":"AppleCoreMedia/1.0.0.21G93 (iPhone; U; CPU OS 17_6_1 like Mac OS X; en_us)","request_path":"/audio/2026/10/05/episode-%[2]d.mp3","extension":"mp3",`+
			`"qcontext":"morning","qvia":"podcast","session_key":"%022[3]x","listener_key":"%022[3]x","app":"Apple Podcasts","device":"phone","bot":false}`, i%60, i%250, i*7919)
	}
	env, _ := outputtest.Env("requests")
	out, events := outputtest.Open(b, fmt.Sprintf("elasticsearch: {urls: [%q]}", sink.URL), env), storetest.Events(b, documents...)
	b.ReportAllocs()
	for b.Loop() {
		must(b, out.Write(b.Context(), events))
	}
	must(b, out.Flush(b.Context()))
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(env.Tally.Written.Load()), "ns/event")
}
