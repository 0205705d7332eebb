package preset_test

import (
	"slices"
	"strings"
	"testing"

	"earshot/event"
	"earshot/filters"
	"earshot/filters/filtertest"
	"earshot/filters/preset"
	"earshot/internal/plugin"
)

const (
	icecastLine = `192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] "GET /live.mp3 HTTP/1.0" 200 960000 "-" "-" 60`
	listenLine  = `{"type":"listen","time":"2026-10-05T17:00:00.000Z","session_id":"s1","stream":"kpcc","duration":30,"kbytes":240.5,` +
		`"client":{"ip":"::ffff:192.0.2.1","ua":"VLC/3.0.20","output":"raw","path":"/kpcc?token=s3cret"}}`
	segmentLine = `192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] "GET /hls/kpcc/1041.aac?session_id=s1 HTTP/1.1" 200 48000 "-" "-"`
	hls         = "- preset: {name: hls, segment: 6.5s}"
)

func TestIcecast(t *testing.T) {
	expect(t, "- preset: icecast",
		[2]string{icecastLine, `{"@timestamp":"2026-10-05T17:00:00Z","listen_source":"icecast","stream":"/live.mp3","duration":60,"bytes":960000,"agent":null,"bot":false,"message":null}`},
		[2]string{`192.0.2.1 - source [05/Oct/2026:10:00:00 -0700] "SOURCE /live ICE/1.0" 200 19 "-" "butt 0.1" 7200`, `{"verb":"SOURCE","duration":7200}`},
		[2]string{combined, `{"tags":["_grokparsefailure"],"listen_source":null}`},
		[2]string{`192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] "GET /a b HTTP/1.0" 200 19 "-" "My "radio" [1] " 70`, `{"stream":"/a b","agent":"My \"radio\" [1] ","duration":70}`},
		[2]string{icecastLine + icecastLine, `{"tags":["_grokparsefailure"],"duration":null}`},
		[2]string{icecastLine + "\r" + icecastLine, `{"tags":["_grokparsefailure"],"duration":null}`},
		[2]string{icecastLine[:strings.Index(icecastLine, " HTTP")] + icecastLine, `{"tags":["_grokparsefailure"],"duration":null}`},
	)
}

func TestStreamMachine(t *testing.T) {
	expect(t, "- preset: streammachine",
		[2]string{strings.Replace(listenLine, `"listen"`, `"Listen"`, 1), `{"@timestamp":"2026-10-05T17:00:00Z","listen_source":"streammachine","type":"listen","session_id":"s1","stream":"kpcc","duration":30,
			"bytes":246272,"clientip":"192.0.2.1","agent":"VLC/3.0.20","output":"raw","app":"VLC","bot":false,"client":null,"kbytes":null,"time":null}`},
		[2]string{`{"type":"start","time":1791219600000,"client":{"ip":"192.0.2.1","session_id":7}}`, `{"type":"start","session_id":"7","duration":null,"bot":false}`},
		[2]string{`{"type":"listen","duration":30}`, `{"tags":["_dateparsefailure"]}`},
		[2]string{`{"viewers":3}`, `{"tags":["_jsonparsefailure"],"listen_source":null}`},
	)
}

func TestHLS(t *testing.T) {
	expect(t, hls,
		[2]string{segmentLine, `{"listen_source":"hls","stream":"/hls/kpcc","duration":6.5,"session_id":"s1","bot":false,"session_key":null}`},
		[2]string{strings.Replace(segmentLine, "1041.aac", "index.m3u8", 1), `{"listen_source":"hls","duration":null}`},
	)
	expect(t, `- preset: {name: hls, segment: 2s, segment_if: 'extension == "mp3"', stream_pattern: '^/(?<stream>\w+)'}`,
		[2]string{combined, `{"stream":"a","duration":2}`}, [2]string{segmentLine, `{"duration":null}`})
}

func TestDurationIsAlwaysAFloat(t *testing.T) {
	for yaml, line := range map[string]string{"- preset: icecast": icecastLine, "- preset: streammachine": listenLine, "- preset: {name: hls, segment: 6s}": segmentLine} {
		if kind := filtertest.Run(t, yaml, line)[0].Get(event.NameOf("duration")).Kind(); kind != event.KindFloat {
			t.Errorf("%s: got the kind %d", yaml, kind)
		}
	}
}

func TestNDJSON(t *testing.T) {
	expect(t, "- preset: {name: ndjson, time_field: meta.at, timezone: Europe/Paris}",
		[2]string{`{"meta":{"at":"1791219600"}}`, `{"@timestamp":"2026-10-05T17:00:00Z","meta":{"at":"1791219600"},"message":null}`},
		[2]string{`{"meta":{"at":"2026-10-05 19:00"}}`, `{"@timestamp":"2026-10-05T17:00:00Z"}`},
		[2]string{`{"a":1}`, `{"a":1,"tags":["_dateparsefailure"]}`},
	)
	expect(t, "- preset: ndjson", [2]string{`{"a":1}`, `{"a":1}`}, [2]string{`{"@timestamp":1791219600}`, `{"@timestamp":"2026-10-05T17:00:00Z"}`})
}

func TestAPrintedPresetDoesTheSame(t *testing.T) {
	lines := []string{combined, icecastLine, listenLine, segmentLine, "junk"}
	for _, name := range preset.Names() {
		p, err := preset.Lookup(name)
		must(t, err)
		use := "- preset: " + name
		if name == "hls" {
			use = "- preset: {name: hls, segment: 6s}"
		}
		_, printed, _ := strings.Cut(p.YAML(), "\nfilters:\n")
		if got, want := filtertest.JSON(t, printed, lines...), filtertest.JSON(t, use, lines...); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFaultsAreAtTheUsersLine(t *testing.T) {
	const head = "- preset:\n    name: nginx\n    "
	filtertest.Refuses(t, map[string]string{
		"- preset: ngnix":                       `test.yaml:1:11: name: unknown preset "ngnix"; did you mean "nginx"?`,
		head + "logformat: x":                   `test.yaml:3:5: preset: unknown option "logformat"; did you mean "log_format"?`,
		head + "segment: 6s":                    `test.yaml:3:14: the nginx preset has no option "segment"`,
		head + "log_format: main":               `test.yaml:3:17: log_format:`,
		head + "trusted_proxies: [10.0.0.0/80]": `test.yaml:3:23: expected an address`,
		"- preset: hls":                         `test.yaml:1:11: this preset needs the length of one segment`,
		"- preset: {name: hls, segment: 6}":     `test.yaml:1:32: expected a duration`,
	})
}

func TestSpecFromFlags(t *testing.T) {
	spec, err := preset.Spec("nginx", map[string]string{"log_format": "${status}x $msec", "time_field": ""})
	must(t, err)
	chain, err := filters.NewChain([]filters.Spec{spec}, plugin.TestEnv())
	must(t, err)
	batch := event.NewBatch()
	e := batch.AddLine(event.ID{}, "206x 1791219600.000")
	if chain.NewWorker().Run(batch, 0); e.Get(event.NameOf("response")) != event.Int(206) || e.Failure() != "" {
		t.Errorf("got %s", new(event.Encoder).Append(nil, e))
	}
}

func BenchmarkPresets(b *testing.B) {
	for _, c := range [][3]string{
		{"icecast", "- preset: icecast", strings.Replace(icecastLine, `"-" 60`, `"AppleCoreMedia/1.0.0.21E219 (iPhone; U; CPU OS 17_4 like Mac OS X; en_us)" 60`, 1)},
		{"streammachine", "- preset: streammachine", listenLine},
		{"hls", hls, segmentLine},
		{"ndjson", "- preset: {name: ndjson, time_field: time}", listenLine},
	} {
		b.Run(c[0], func(b *testing.B) { filtertest.Benchmark(b, c[1], c[2:]) })
	}
}
