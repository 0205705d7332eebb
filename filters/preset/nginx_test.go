package preset_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earshot/event"
	_ "earshot/filters/all"
	"earshot/filters/filtertest"
	"earshot/internal/plugin"
)

const (
	nginx    = "- preset: nginx"
	combined = `192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] "GET /a.MP3?context=airtalk&x=1 HTTP/1.1" 206 500 "-" "Overcast/3.0 (iOS)"`
)

type object = map[string]any

func parse(t *testing.T, text string) (fields object) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return fields
}

func fieldsOf(t *testing.T, filters, line string) object {
	t.Helper()
	events := filtertest.JSON(t, filters, line)
	if len(events) != 1 {
		t.Fatalf("%s gave %d events", line, len(events))
	}
	return parse(t, events[0])
}

// holds checks the fields in want, where nil is absent, and that the event has no tags unless want has.
func holds(t *testing.T, got, want object) {
	t.Helper()
	if _, ok := want["tags"]; !ok {
		want["tags"] = nil
	}
	for name, value := range want {
		if !cmp.Equal(got[name], value) {
			t.Errorf("%s: got %#v, want %#v, in %v", name, got[name], value, got)
		}
	}
}

// expect takes pairs of a line and the JSON of the fields that it must give.
func expect(t *testing.T, filters string, cases ...[2]string) {
	t.Helper()
	var lines []string
	for _, c := range cases {
		lines = append(lines, c[0])
	}
	for i, got := range filtertest.JSON(t, filters, lines...) {
		holds(t, parse(t, got), parse(t, cases[i][1]))
	}
}

func TestNginxCases(t *testing.T) {
	text, err := os.ReadFile("testdata/nginx-lines.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var cases [][2]string
	for line := range strings.Lines(string(text)) {
		var c struct {
			Line string
			Want json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, [2]string{c.Line, string(c.Want)})
	}
	expect(t, nginx, cases...)
}

// The keys are pinned because they are stored: a release that changed them would count every listener twice.
func TestEveryNginxFormatGivesTheSameEvent(t *testing.T) {
	want := parse(t, `{"@timestamp":"2026-10-05T17:00:00Z","clientip":"192.0.2.1","verb":"GET","httpversion":"1.1","request_path":"/a.MP3",
		"extension":"mp3","qcontext":"airtalk","query":["x=1"],"response":206,"bytes":500,"agent":"Overcast/3.0 (iOS)","request_time":0.25,
		"upstream_time":0.2,"range_request":"bytes=100-599","range_start":100,"app":"Overcast","device":"iOS","bot":false,
		"session_key":"51eca6be41c3fe3d","listener_key":"5eeebc439b739242"}`)
	for _, c := range []struct{ filters, line string }{
		{nginx, combined + ` 0.250 0.200 . "bytes=100-599"`},
		{nginx, combined + ` "-" 0.250 0.010, - : 0.200 p "bytes=100-599"`},
		{nginx, " " + combined + ` 0.250 0.200 . "bytes=100-599" `},
		{nginx, combined + ` "-" 0.250 0.200 HIT range="bytes=100-599" TLSv1.3`},
		{nginx, `{"time_local":"05/Oct/2026:10:00:00 -0700","remote_addr":"192.0.2.1","remote_user":"jo","request":"GET /a.MP3?context=airtalk&x=1 HTTP/1.1",
			"status":"206","body_bytes_sent":"500","http_referer":"","http_user_agent":"Overcast/3.0 (iOS)","request_time":"0.250",
			"upstream_response_time":"0.010, 0.200","http_range":"bytes=100-599","http_x_forwarded_for":""}`},
		{nginx, ` {"time":"2026-10-05T10:00:00-07:00","remote_addr":"::ffff:192.0.2.1","method":"GET","uri":"/a.MP3","args":"context=airtalk&x=1",
			"protocol":"HTTP/1.1","status":206,"bytes_sent":500,"user_agent":"Overcast/3.0 (iOS)","request_time":0.250,"upstream_time":0.2,"range":"bytes=100-599"}`},
		{nginx, `{"@timestamp":"2026-10-05T10:00:00-07:00","remote_addr":"192.0.2.1","request_method":"GET","request_uri":"/a.MP3?context=airtalk&x=1","uri":"/a.MP3",
			"server_protocol":"HTTP/1.1","status":206,"body_bytes_sent":500,"http_user_agent":"Overcast/3.0 (iOS)","request_time":0.250,
			"upstream_response_time":"0.200","http_range":"bytes=100-599"}`},
		{
			`- preset: {name: nginx, log_format: '$msec|$status|$remote_addr|$request|$body_bytes_sent|$http_user_agent|$request_time|$upstream_response_time|$http_range'}`,
			`1791219600.000|206|192.0.2.1|GET /a.MP3?context=airtalk&x=1 HTTP/1.1|500|Overcast/3.0 (iOS)|0.250|0.200|bytes=100-599`,
		},
	} {
		if diff := cmp.Diff(want, fieldsOf(t, c.filters, c.line)); diff != "" {
			t.Errorf("%s:\n%s", c.line, diff)
		}
	}
}

func TestNginxOddLines(t *testing.T) {
	const head, failed = `192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] `, `{"tags":["_grokparsefailure"],"bot":null,"session_key":null}`
	expect(t, nginx,
		[2]string{combined + ` "bytes=7-"`, `{"range_start":7,"forwarded_for":null}`},
		[2]string{combined + ` 0.1 - . "bytes=-500"`, `{"range_request":"bytes=-500","range_start":null}`},
		[2]string{head + `"GET /a b.mp3?key=s3cret HTTP/1.1" 400 0 "-" "-"`, `{"rawrequest":"GET /a b.mp3?key=REDACTED HTTP/1.1","verb":null,"bot":true}`},
		[2]string{head + `"GET / HTTP/1.1" 200 0 "https://a.example/?email=jo%40a.example" "say \"hi\""`, `{"referrer":"https://a.example/?email=REDACTED","agent":"say \"hi\""}`},
		[2]string{`192.0.2.1 - a [b] [05/Oct/2026:10:00:00 -0700] "GET /x HTTP/1.1" 401 0 "-" "-"`, `{"request_path":"/x"}`},
		[2]string{`{"msec":"1791219600.123","request":"","status":"400","http_user_agent":"a\\x22"}`, `{"@timestamp":"2026-10-05T17:00:00.123Z","agent":"a\\x22"}`},
		[2]string{strings.Replace(combined, "05/Oct", "35/Oct", 1), `{"tags":["_dateparsefailure"]}`},
		[2]string{`{"request":"GET / HTTP/1.1","status":200}`, `{"tags":["_dateparsefailure"]}`},
		[2]string{`{"time_local":"05/Oct/2026:10`, `{"tags":["_jsonparsefailure"]}`},
		[2]string{`{"type":"listen"}`, failed},
		[2]string{combined + " 3600", failed},
		[2]string{combined + " " + combined, failed},
		[2]string{combined + combined, failed},
		[2]string{head[:25] + combined, failed},
		[2]string{combined[:len(combined)-5], failed},
	)
}

func TestNginxBehindProxies(t *testing.T) {
	expect(t, "- preset: {name: nginx, trusted_proxies: [192.0.2.0/24]}",
		[2]string{combined + ` "203.0.113.9, 198.51.100.7, 192.0.2.2"`, `{"clientip":"198.51.100.7","forwarded_for":"203.0.113.9, 198.51.100.7, 192.0.2.2"}`})
}

func TestNginxAllocatesNothing(t *testing.T) {
	chain, err := filtertest.Build(nginx, plugin.TestEnv())
	if err != nil {
		t.Fatal(err)
	}
	worker, batch, lines := chain.NewWorker(), event.NewBatch(), traffic(200, 50)
	run := func() {
		batch.Reset()
		for _, line := range lines {
			batch.AddLine(event.ID{}, line)
		}
		worker.Run(batch, 0)
	}
	run()
	run()
	if allocations := testing.AllocsPerRun(5, run); allocations > 0 {
		t.Errorf("a batch takes %v allocations", allocations)
	}
}

// traffic returns combined-format lines with the given number of distinct agents.
func traffic(count, agents int) []string {
	shapes := []string{
		"AppleCoreMedia/1.0.0.%d (iPhone; U; CPU OS 17_4 like Mac OS X; en_us)", "Overcast/3.%d (+http://overcast.fm/; iOS podcast app)", "Spotify/8.9.%d Android/34 (Pixel 7)",
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.%d.0 Safari/537.36",
	}
	random, lines := rand.New(rand.NewPCG(1, 2)), make([]string, count)
	for i := range lines {
		address := fmt.Sprintf("198.%d.%d.%d", random.IntN(256), random.IntN(256), random.IntN(256))
		if i%10 == 0 {
			address = fmt.Sprintf("2001:db8:%x::%x", random.IntN(65536), random.IntN(65536))
		}
		agent := random.IntN(agents)
		lines[i] = fmt.Sprintf(`%s - - [05/Oct/2026:10:%02d:%02d -0700] "GET /audio/2026/10/episode-%d.mp3?context=airtalk&via=podcast&uuid=%016x HTTP/1.1" 200 %d "-" "%s"`,
			address, i/600%60, i/10%60, random.IntN(500), random.Uint64(), random.IntN(50e6), fmt.Sprintf(shapes[agent%len(shapes)], agent))
	}
	return lines
}

func BenchmarkNginx(b *testing.B) {
	each := func(change func(line string) string) []string {
		lines := traffic(4096, 300)
		for i := range lines {
			lines[i] = change(lines[i])
		}
		return lines
	}
	for _, c := range []struct {
		name  string
		lines []string
	}{
		{"combined", traffic(4096, 300)},
		{"recommended", each(func(line string) string { return line + ` "-" 0.250 - . "bytes=100-599"` })},
		{"new agent on every line", traffic(100_000, 1e9)},
		{"not matching", each(func(line string) string { return line[:len(line)-1] })},
		{"json", each(func(line string) string {
			words, quoted := strings.Fields(line), strings.Split(line, `"`)
			return fmt.Sprintf(`{"time_local":"%s -0700","remote_addr":%q,"request":%q,"status":"200","body_bytes_sent":%q,"http_referer":"","http_user_agent":%q,"request_time":"0.250"}`,
				words[3][1:], words[0], quoted[1], words[9], quoted[5])
		})},
	} {
		b.Run(c.name, func(b *testing.B) { filtertest.Benchmark(b, nginx, c.lines) })
	}
}
