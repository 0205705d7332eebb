package http

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/event"
	"earshot/inputs/inputtest"
	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/plugin"
	"earshot/internal/wire/wiretest"
)

type server struct {
	testing.TB
	address string
	sink    *inputtest.Sink
}

func start(t *testing.T, options string) server {
	s := server{TB: t, sink: &inputtest.Sink{}}
	s.address, _ = wiretest.Listen(t, "http", options, plugin.TestEnv(), s.sink)
	return s
}

// call makes a request such as "POST /_bulk", with headers such as "Name: value".
func (s server) call(request, body string, headers ...string) (int, string) {
	method, path, _ := strings.Cut(request, " ")
	r, _ := http.NewRequestWithContext(s.Context(), method, "http://"+s.address+path, strings.NewReader(body))
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func field(events []*event.Event, name string) (values []string) {
	for _, e := range events {
		values = append(values, e.Get(event.NameOf(name)).String())
	}
	return values
}

func TestEveryFormOfBodyGivesTheSameEvents(t *testing.T) {
	const a, b = `{"message":"[a] }"}`, `{"message":"b","n":{"x":1}}`
	s := start(t, "")
	for name, c := range map[string][]string{
		"NDJSON":   {a + "\n" + b + "\n"},
		"Windows":  {"\uFEFF\r\n" + a + "\r\n\r\n" + b},
		"UTF-16":   {"\xff\xfe" + strings.Join(strings.Split(a+"\n"+b, ""), "\x00") + "\x00"},
		"array":    {"[" + a + "," + b + "]"},
		"indented": {"[\n  " + a + ",\n  " + strings.ReplaceAll(b, ",", ",\n") + "\n]\n"},
		"gzip":     {zipped(a + "\n" + b), "Content-Encoding: gzip"},
		"text":     {"[a] }\r\n\nb"},
	} {
		before := len(s.sink.Events())
		status, answer := s.call("POST /", c[0], c[1:]...)
		var raw []string
		for _, e := range s.sink.Events()[before:] {
			raw = append(raw, e.Raw())
		}
		if status != http.StatusOK || answer != `{"accepted":2}` || !slices.Equal(raw, []string{"[a] }", "b"}) {
			t.Errorf("%s: %d %s, lines %q", name, status, answer, raw)
		}
	}
	s.call("POST /logs", "{not JSON", "Content-Type: text/plain")
	if got := inputtest.Messages(s.sink.Events()); got[len(got)-1] != "{not JSON" {
		t.Errorf("got %q", got)
	}
}

func TestARefusedRequestLeavesNoEvent(t *testing.T) {
	s := start(t, "token: secret, max_body: 1MiB, max_event: 1KiB")
	many := strings.Repeat("{\"index\":{}}\n{}\n", 2000)
	for _, c := range []struct {
		request, body, header string
		status                int
		says                  string
	}{
		{"POST /", many + `{"a":`, "", 400, "line 4001"},
		{"POST /", `[{"a":1},`, "", 400, "line 1"},
		{"POST /", many + "text", "", 400, "line 4001"},
		{"POST /", "// a title\n{}", "Content-Type: application/x-ndjson", 400, "line 1"},
		{"POST /", strings.Repeat("x", 1025), "", 413, "max_event"},
		{"POST /", zipped(strings.Repeat("x\n", 4<<20)), "Content-Encoding: gzip", 413, "max_body"},
		{"POST /", zipped(many)[:60], "Content-Encoding: gzip", 400, "cut off"},
		{"POST /", zipped(many), "", 400, "Content-Encoding"},
		{"POST /", "x", "Content-Encoding: br", 415, "gzip"},
		{"POST /_bulk", many + `{"index":{}}`, "", 400, "line 4001"},
		{"POST /_bulk", many + `{"a":1}`, "", 400, "expected an action"},
		{"POST /logs/_doc", "[]", "", 400, "not a JSON object"},
		{"POST /logs/_search", "{}", "", 400, "only takes events"},
		{"POST /logs/listen/_search", "{}", "", 400, "only takes events"},
		{"POST /logs/listen/_delete_by_query", "{}", "", 400, "only takes events"},
		{"POST /", "x", "Authorization: Bearer wrong", 401, "token"},
		{"POST /", "x", "Origin: https://example.org", 403, "origin"},
	} {
		headers := slices.DeleteFunc([]string{"Authorization: Bearer secret", c.header}, func(h string) bool { return h == "" })
		if status, answer := s.call(c.request, c.body, headers...); status != c.status || !strings.Contains(answer, c.says) {
			t.Errorf("%s %.20q: %d %s, want %d with %q", c.request, c.body, status, answer, c.status, c.says)
		}
	}
	s.call("POST /", "good", "Authorization: Bearer secret")
	if got := inputtest.Messages(s.sink.Events()); !slices.Equal(got, []string{"good"}) {
		t.Errorf("got %d events", len(got))
	}
}

func TestBodiesThatNeverComeAreRefused(t *testing.T) {
	s := start(t, "read_timeout: 300ms")
	for _, c := range []struct {
		length int64
		hangUp bool
		want   string
	}{{1 << 40, false, " 413 "}, {100, false, " 408 "}, {100, true, " 400 "}} {
		conn := wiretest.Dial(t, "tcp", s.address)
		fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\nline\n", c.length)
		if c.hangUp {
			_ = conn.(*net.TCPConn).CloseWrite()
		}
		if said := string(wiretest.UntilClosed(t, conn)); !strings.Contains(said, c.want) || len(s.sink.Events()) > 0 {
			t.Errorf("want%s: got %s", c.want, said)
		}
	}
}

func TestTheAnswerWaitsForDelivery(t *testing.T) {
	s := start(t, "read_timeout: 200ms")
	s.sink.Hold()
	answered := make(chan int)
	go func() {
		status, _ := s.call("POST /", "line")
		answered <- status
	}()
	s.sink.Await(t, 1)
	select {
	case status := <-answered:
		t.Fatalf("answered %d before delivery", status)
	case <-time.After(500 * time.Millisecond):
	}
	s.sink.Release()
	if status := <-answered; status != http.StatusOK {
		t.Errorf("status %d", status)
	}
}

func TestBulk(t *testing.T) {
	s := start(t, "")
	status, answer := s.call("POST /fallback/kind/_bulk", strings.Join([]string{
		`{"index":{}}`, `{"n":1}`,
		`{"delete":{"_id":"1"}}`,
		`{"create":{"_index":"own","_type":"_doc"}}`, `{"n":2}`,
		`{"update":{"_id":"1"}}`, `{"doc":{}}`,
		`{"index":{}}`, `{"type":"given"}`,
		`{"index":{}}`, `{"broken`,
	}, "\n"))
	var reply struct {
		Errors bool
		Items  []map[string]struct{ Status int }
	}
	if err := json.Unmarshal([]byte(answer), &reply); err != nil || status != http.StatusOK || !reply.Errors {
		t.Fatalf("%d %s", status, answer)
	}
	events := s.sink.Events()
	got := fmt.Sprintf("%v %q %q %s", reply.Items, field(events, "bulk_index"), field(events, "type"), events[3].Failure())
	want := `[map[index:{201}] map[delete:{400}] map[create:{201}] map[update:{400}] map[index:{201}] map[index:{201}]] ` +
		`["fallback" "own" "fallback" "fallback"] ["kind" "" "given" "kind"] _jsonparsefailure`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyASendersIDMakesAResendTheSameEvent(t *testing.T) {
	for _, c := range []struct {
		request, body, header string
		want                  int
	}{
		{"POST /", "{}\n{}", "A: b", 4},
		{"POST /", "{}\n{}", "Idempotency-Key: k", 2},
		{"POST /", `{"uid":1} {"uid":2} {"uid":null}`, "A: b", 4},
		{"PUT /a/_doc/1", "{}", "A: b", 1},
		{"POST /a/_bulk", "{\"index\":{\"_id\":1}}\n{}\n{\"index\":{\"_id\":1,\"_index\":\"b\"}}\n{}\n{\"index\":{}}\n{}", "A: b", 4},
	} {
		s := start(t, "id_field: uid")
		s.call(c.request, c.body, c.header)
		s.call(c.request, c.body, c.header)
		ids := map[event.ID]bool{}
		for _, e := range s.sink.Events() {
			ids[e.ID] = true
			if e.ID.Hashed() == e.Dated() {
				t.Errorf("%s: the time of receipt counts for id %v: %v", c.body, e.ID, e.Dated())
			}
		}
		if len(ids) != c.want {
			t.Errorf("%s %s: %d ids, want %d", c.request, c.body, len(ids), c.want)
		}
	}
}

func TestTheTimeOfReceiptNeverReplacesASendersTime(t *testing.T) {
	s := start(t, "")
	s.call("POST /", `{"@timestamp":"2026-10-05 10:00:00+0200"}`)
	if s.sink.Events()[0].Dated() {
		t.Error("a time that needs a date filter was taken as settled")
	}
	e := wiretest.Filter(t, "- preset: ndjson", s.sink.Events())[0]
	if got := e.Get(event.Timestamp).String(); got != "2026-10-05T08:00:00Z" {
		t.Errorf("got %s with failure %q", got, e.Failure())
	}
}

func TestOffLoopbackNeedsAToken(t *testing.T) {
	for options, ok := range map[string]bool{"": false, "token: short": false, "token: 0123456789abcdef": true, "allow_unauthenticated: true": true} {
		if _, err := inputtest.Build("http: {listen: ':8080', "+options+"}", plugin.TestEnv()); (err == nil) != ok {
			t.Errorf("%s: %v", options, err)
		}
	}
}

func FuzzBody(f *testing.F) {
	f.Add(true, "{\"index\":{\"_id\":1}}\n{\"a\":1}\n{\"delete\":{}}\n")
	f.Add(false, `[{"a":"}"}, {"b":[1]}]`)
	options := config.Defaults[Options]()
	f.Fuzz(func(t *testing.T, bulk bool, body string) {
		sink, w := &inputtest.Sink{}, httptest.NewRecorder()
		h := &handler{options: &options, env: plugin.TestEnv(), sink: sink, turns: listener.NewTurns()}
		h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, map[bool]string{true: "/_bulk", false: "/"}[bulk], strings.NewReader(body)))
		if !json.Valid(w.Body.Bytes()) || w.Code != http.StatusOK && len(sink.Events()) > 0 {
			t.Fatalf("%d %s with %d events", w.Code, w.Body, len(sink.Events()))
		}
	})
}

func BenchmarkPost(b *testing.B) {
	lines := wiretest.Lines(1000)
	for _, c := range []struct{ name, path, format string }{
		{"text", "/", "%s\n"},
		{"ndjson", "/", "{\"message\":%q}\n"},
		{"bulk", "/_bulk", "{\"index\":{\"_index\":\"logs\"}}\n{\"message\":%q}\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var body strings.Builder
			for _, line := range lines {
				fmt.Fprintf(&body, c.format, line)
			}
			s := server{TB: b}
			s.address, _ = wiretest.Listen(b, "http", "", plugin.TestEnv(), &wiretest.Counter{})
			b.SetBytes(int64(body.Len()))
			b.ReportAllocs()
			for b.Loop() {
				if status, answer := s.call("POST "+c.path, body.String()); status != http.StatusOK {
					b.Fatal(answer)
				}
			}
		})
	}
}
