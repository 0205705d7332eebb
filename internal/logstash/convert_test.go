package logstash

import (
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"earshot/event"
	_ "earshot/filters/all"
	"earshot/internal/config"
	"earshot/internal/configtest"
	"earshot/internal/logstash/syntax"
	"earshot/pipelines"

	_ "earshot/inputs/all"
	_ "earshot/outputs/elasticsearch"
	_ "earshot/outputs/file"
)

const ends = "input { stdin {} } output { stdout {} }\n"

func convertText(text string) (Result, error) {
	var pipeline syntax.Pipeline
	if err := pipeline.Parse("x.conf", text); err != nil {
		return Result{}, err
	}
	result, err := Convert(pipeline)
	return result, errors.Join(append(result.Problems, err)...)
}

// expect runs tests, written as for `earshot test`, on a converted config.
func expect(t *testing.T, converted []byte, tests string) pipelines.Spec {
	t.Helper()
	var file struct {
		Pipelines []pipelines.Spec  `yaml:"pipelines"`
		Tests     []configtest.Case `yaml:"tests"`
	}
	if err := config.DecodeText(string(converted)+"tests:\n"+tests, &file); err != nil {
		t.Fatalf("%v\n%s", err, converted)
	}
	engine, err := pipelines.Build(file.Pipelines, pipelines.Settings{})
	if err != nil {
		t.Fatalf("%v\n%s", err, converted)
	}
	defer engine.Close()
	var out bytes.Buffer
	if err := configtest.Run(file.Tests, file.Pipelines, pipelines.Settings{Log: slog.New(slog.DiscardHandler)}, &out); err != nil {
		t.Errorf("%v\n%s\n%s", err, &out, converted)
	}
	return file.Pipelines[0]
}

func TestNginxConfigGivesLogstashsFields(t *testing.T) {
	var out bytes.Buffer
	if err := Run([]string{"testdata/nginx.conf"}, false, &out, t.Output()); err != nil {
		t.Fatal(err)
	}
	const start = `192.0.2.7 - - [05/Oct/2026:10:00:00 -0700] "GET `
	spec := expect(t, out.Bytes(), fmt.Sprintf(`
- input: &line '%[1]s/a.mp3?context=air%%20talk&x=1&x=2 HTTP/1.1" 206 9000 "-" "Overcast/3"'
  exact: true
  expect: {message: *line, '@timestamp': 2026-10-05T17:00:00Z, type: nginx, path: input, clientip: 192.0.2.7, verb: GET, httpversion: '1.1',
    path_only: /a.mp3, query: 'context=air%%20talk&x=1&x=2', qcontext: air talk, qx: ['1', '2'], qvia: direct, response: served, bytes: 9000,
    referrer: '"-"', agent: Overcast/3, key: 192.0.2.7-/a.mp3, session: '%[2]x', kind: download, tags: [parsed, verb_GET]}
- input: '%[1]s/a.mp3?via=web HTTP/1.1" 404 9000 "-" "x"'
  expect: {kind: other, qvia: web, response: 404, tags: [verb_GET]}
- input: '%[1]s/health HTTP/1.1" 200 2 "-" "x"'
  dropped: true
- input: garbage
  expect: {message: garbage, tags: [_grokparsefailure], qvia: null}
`, start, md5.Sum([]byte("192.0.2.7-/a.mp3"))))

	for want, fields := range []string{`{"tags":["_grokparsefailure"],"kind":"download"}`, `{"kind":"download"}`, `{"kind":"other"}`} {
		e := event.NewBatch().Add(event.ID{})
		if err := new(event.Decoder).Decode(e, fields); err != nil {
			t.Fatal(err)
		}
		for i, output := range spec.Outputs {
			if output.Common.If.Holds(e) != (i == want) {
				t.Errorf("%s should go to output %d alone, but output %d disagrees", fields, want, i)
			}
		}
	}
}

func TestFiltersKeepTheirMeaning(t *testing.T) {
	for filter, test := range map[string]string{
		`grok { match => ["message", "%{WORD:a} %{WORD:message}"] }`:                                         `{input: x y, expect: {message: [x y, y]}}`,
		`grok { match => ["message", "%{WORD:a} %{WORD:message}"] overwrite => "message" }`:                  `{input: x y, expect: {message: y}}`,
		`grok { match => { "gone" => "x" } add_tag => "ok" }`:                                                `{input: x, expect: {tags: [_grokparsefailure]}}`,
		`grok { match => { "message" => ["a", "b"] } tag_on_failure => [] }`:                                 `{input: x, expect: {tags: null}}`,
		`mutate { add_field => { "a" => "1" } } mutate { add_field => ["a", "2", "a", "3"] }`:                `{input: x, expect: {a: ['1', '2', '3']}}`,
		`mutate { split => { "message" => "." } add_field => { "a" => "%{[message][1]}" } }`:                 `{input: x.y, expect: {a: y}}`,
		`mutate { add_field => { "[a][b]" => "1" } } mutate { remove_field => "a" }`:                         `{input: x, expect: {a.b: null}}`,
		`kv { target => "k" field_split => "\t;" trim_value => "\[\]" include_brackets => false }`:           `{input: "a=[1]\tb=t;c=3", expect: {k.a: '1', k.b: t, k.c: '3'}}`,
		`json { source => "message" } if [a][b] == 1 xor [c] { mutate { add_tag => "t" } }`:                  `{input: ['{"a":{"b":1}}', '{"a":{"b":1},"c":1}'], expect: [{tags: [t]}, {tags: null}]}`,
		`if [message] !~ /^\h+$/ or ![message] { drop {} }`:                                                  `{input: [ff, zz], expect: {message: ff}}`,
		`if "ell" in [message] {} else { drop {} }`:                                                          `{input: [hello, bye], expect: {message: hello}}`,
		`if [message] == "a" or [message] == "b" and [no] { drop {} }`:                                       `{input: [a, b], expect: {message: b}}`,
		`if [message] { if [a] { drop {} } else { mutate { remove_field => "message" } } } else { drop {} }`: `{input: a, expect: {message: null}}`,
		`useragent { source => "message" target => "ua" add_tag => "t" }`:                                    `{input: Overcast/3.0, expect: {ua.name: Overcast, ua.app: null, tags: [t]}}`,
		`mutate { add_field => { "a" => "${NO_SUCH_VARIABLE:b}" } }`:                                         `{input: x, expect: {a: b}}`,
	} {
		result, err := convertText(ends + "filter {" + filter + "}")
		if err != nil {
			t.Errorf("%s: %v", filter, err)
			continue
		}
		expect(t, result.YAML, "- "+test)
	}
}

func TestInputsAndCodecs(t *testing.T) {
	result, err := convertText(`input {
		stdin { codec => json tags => ["a"] }
		file { path => "/x" codec => multiline { pattern => "^\s" what => "previous" } }
		beats { port => 5044 }
		kafka { bootstrap_servers => "a:9092, b:9092" topics => ["logs"] }
	} output { elasticsearch { hosts => "es" ssl => true user => "u" password => "${NO_SUCH_VARIABLE:p}" } }`)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, result.YAML, `- {input: '{"n":1}', exact: true, expect: {n: 1, tags: [a]}}`)
	for _, want := range []string{"listen: 0.0.0.0:5044", "group: logstash", "start: latest", "https://es:9200", `continues: (?m)^\s`} {
		if !strings.Contains(string(result.YAML), want) {
			t.Errorf("no %s in\n%s", want, result.YAML)
		}
	}
}

func TestWhatCannotBeConvertedIsNamedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"filter {\n ruby { code => '1' } }":                              "x.conf:3:2: the filter ruby",
		"filter { kv {\n transform_key => lowercase } }":                 "x.conf:3:2: kv: the setting transform_key",
		"filter { grok { match => ['message', '%{NOPE}'] } }":            "x.conf:2:10: patterns",
		"filter { if [a] =~ /(?<=x)y/ { drop {} } }":                     "x.conf:2:10: ",
		"filter { if [host] == 'a' { drop {} } }":                        "[host] is set by Logstash",
		"filter { fingerprint { method => UUID } }":                      `unknown value "UUID"`,
		"filter { useragent { source => a } if [os] { drop {} } }":       "[os] is set by Logstash",
		"output { file { path => '/%{[@metadata][a]}' } }":               "use an ordinary field",
		"output { elasticsearch { document_id => 'a' } }":                "document_id",
		"filter { drop { }":                                              "x.conf:2:8: no } closes",
		"filter { drop { a => “b” } }":                                   "curly quotes",
		"filter { if " + strings.Repeat("(", 10_000):                     "nested over",
		"filter { if [a] {} " + strings.Repeat("else if [a] {} ", 1_000): "branches",
		strings.Repeat(" ", syntax.MaxBytes):                             "over 1 MiB",
	} {
		if _, err := convertText(ends + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestFolderSavedOnWindows(t *testing.T) {
	dir := t.TempDir()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("# café\r\nfilter {\r\n drop {}\r\n ruby {}\r\n}\r\n")
	for name, text := range map[string]string{"1.conf": "\uFEFF" + ends, "2.conf": wide, "2.conf~": "junk"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out, messages bytes.Buffer
	if err := Run([]string{dir}, false, &out, &messages); err == nil || out.Len() > 0 || !strings.Contains(messages.String(), "2.conf:4:2") {
		t.Errorf("got %v, output %q, messages %q", err, &out, &messages)
	}
	if err := Run([]string{dir}, true, &out, io.Discard); err == nil || !strings.Contains(out.String(), "- drop") || !strings.Contains(out.String(), "# NOT CONVERTED") {
		t.Errorf("with partial, got %v and %s", err, &out)
	}
}

func FuzzConvert(f *testing.F) {
	f.Add(ends + `filter { if [a] =~ /x/ and !([b] in [1, "c"]) { kv { prefix => "q" } } else if [c] {} else { mutate { gsub => [a, b, c] } } }`)
	f.Add(`input { stdin { codec => json { charset => "UTF-8" } } } output { if [a] nand [b] { stdout {} } else { elasticsearch {} } }`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "patterns_dir") || strings.Contains(text, "geoip") {
			t.Skip("would read files")
		}
		if result, err := convertText(text); err == nil {
			if _, err := config.Parse(&config.Source{}, result.YAML); err != nil {
				t.Errorf("%v\n%s", err, result.YAML)
			}
		}
	})
}
