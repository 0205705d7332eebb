package config

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

type nested struct {
	Port int `yaml:"port" default:"80"`
}

type sample struct {
	Paths    []Path                `yaml:"paths" required:"true" short:"true" doc:"Files."`
	Mode     string                `yaml:"mode" default:"tail" enum:"tail,read"`
	Every    Duration              `yaml:"every" default:"1m"`
	Limit    Size                  `yaml:"limit"`
	Fast     bool                  `yaml:"fast"`
	Keep     []string              `yaml:"keep" default:"[a, b]"`
	Password Secret                `yaml:"password"`
	Fields   Pairs[string, string] `yaml:"fields"`
	Inner    nested                `yaml:"inner"`
	Optional *nested               `yaml:"optional"`
}

func decodeSample(text string) (sample, error) {
	var options sample
	node, err := Parse(&Source{Name: "c.yaml", Dir: "/etc/e", Vars: map[string]string{"PORT": "81", "PASS": "a: [b"}}, []byte(text))
	if err == nil {
		err = Decode(node, &options)
	}
	return options, err
}

const fullSample = `paths: [logs/a.log, /b.log, "-"]
every: 2d
limit: 64 KiB
fast: Yes
password: ${PASS}
fields: {z: 1, a: "${UNSET_IN_TEST:x} $${kept}"}
optional:
  port: ${PORT}
`

func TestDecodeAsEditorsSaveIt(t *testing.T) {
	want := sample{
		Paths: []Path{"/etc/e/logs/a.log", "/b.log", "-"}, Mode: "tail", Every: Duration{48 * time.Hour}, Limit: 65536, Fast: true,
		Keep: []string{"a", "b"}, Password: "a: [b", Fields: Pairs[string, string]{{"z", "1"}, {"a", "x ${kept}"}},
		Inner: nested{80}, Optional: &nested{81},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fullSample)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": fullSample, "BOM": "\ufeff" + fullSample, "CRLF": strings.ReplaceAll(fullSample, "\n", "\r\n"),
		"UTF-16": utf16, "markers": "---\n\n" + fullSample + "\n---\n",
	} {
		got, err := decodeSample(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestShorthandAndMerge(t *testing.T) {
	for _, text := range []string{"a.log", "[a.log]", "paths: a.log", "<<: {paths: other.log, mode: tail}\npaths: a.log"} {
		if got, err := decodeSample(text); err != nil || !cmp.Equal(got.Paths, []Path{"/etc/e/a.log"}) || got.Optional != nil {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestEveryProblemHasItsLine(t *testing.T) {
	_, err := decodeSample(`path: a.log
mode: raed
every: soon
inner: {port: eighty}
fields: [a]
password: ${UNSET_IN_TEST}
mode: tail
optional: {port: '${PASS}'}
`)
	want := []string{
		`c.yaml:7:1: "mode" is already set on line 2`,
		`c.yaml:1:1: unknown option "path"; did you mean "paths"?`,
		`c.yaml:2:7: mode: unknown value "raed"; did you mean "read"?`,
		`c.yaml:3:8: every: expected a duration such as 30s, 10m, 2h or 7d, found "soon"`,
		`c.yaml:4:15: port: expected a whole number, found "eighty"`,
		`c.yaml:5:9: expected {name: value}, found a list`,
		`c.yaml:6:11: UNSET_IN_TEST is not set; set it in the environment or with --set, or write ${UNSET_IN_TEST:default}`,
		`c.yaml:8:18: port: expected a whole number, found "${PASS}"`,
	}
	if diff := cmp.Diff(want, strings.Split(fmt.Sprint(err), "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestBrokenFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    `c.yaml:1: "paths" is required: Files.`,
		"inner:\n\tport: 1":                   "c.yaml:2: found character that cannot start any token; YAML is indented with spaces, not tabs",
		"fast: no\n" + `mode: "\d"`:           "c.yaml:2: found unknown escape character; put text with backslashes in single quotes",
		"fast: no\npassword: *s3cret":         "c.yaml:2: no anchor has the name after the *; put a value that starts with * in quotes",
		"fast: no\npaths: [*.log]":            "c.yaml:2: did not find expected alphabetic or numeric character; put a value that starts with * or & in quotes",
		"fast: no\npaths:\n  - a: 1\n   b: 2": "c.yaml:2: did not find expected '-' indicator; check the indentation and the quotes, from this line down",
		"paths: a\n---\npaths: b":             "c.yaml:2:1: a second YAML document starts here; remove the --- line",
	} {
		if _, err := decodeSample(text); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAliasesCannotExpandWithoutBound(t *testing.T) {
	row := func(anchor, item string) string {
		return "&" + anchor + " [" + item + strings.Repeat(", *"+anchor+"i", 99) + "]"
	}
	var deep [][][]string
	err := DecodeText(row("c", "&ci ["+"&bi ["+strings.Repeat("x, ", 100)+"]"+strings.Repeat(", *bi", 99)+"]"), &deep)
	if !strings.Contains(fmt.Sprint(err), "expands to over") {
		t.Errorf("got %v", err)
	}
}

func TestAtFindsTheItem(t *testing.T) {
	node, _ := Parse(&Source{Name: "c.yaml"}, []byte("patterns:\n  - a\n  - b\n"))
	if got := node.Place(At("patterns.1", fmt.Errorf("bad"))).Error(); got != "c.yaml:3:5: patterns: bad" {
		t.Error(got)
	}
}

func TestSwappedLettersAreNearest(t *testing.T) {
	if got := Unknown("pattern", "WROD", []string{"PROG", "WORD"}).Error(); !strings.Contains(got, `"WORD"`) {
		t.Error(got)
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	options := sample{Password: "hunter2"}
	if text := fmt.Sprintf("%v %+v %#v %q", options, options, options, options.Password); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fullSample)
	f.Add("&a {<<: *a, inner: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decodeSample(text); err != nil && !strings.HasPrefix(err.Error(), "c.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
