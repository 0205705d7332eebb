package grok

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"earshot/event"
)

// dialect holds Joni's answers: the text of field a, or noMatch. The OpenSearch test checks them against Joni itself.
var dialect = []struct{ pattern, line, want string }{
	{`(?<a>\w+)`, "éa1", "a1"},
	{`(?<a>\d+)`, "1٣", "1"},
	{`(?<a>\S+)`, "a\u00a0b\vc", "a\u00a0b"},
	{`(?<a>\bb)`, "éb", noMatch},
	{`(?<a>\h+)\H`, "zaf0 ", "af0"},
	{`(?<a>[[:alpha:][:digit:]]+)`, "-éb1-", "éb1"},
	{`(?<a>[[:^space:]]+)`, " ab c", "ab"},
	{`(?<a>[[:punct:]]+)`, "a!$+<^`|~¿", "!$+<^`|~¿"},
	{`(?<a>\p{Alpha}\p{^Digit}\P{L}\p{Greek})`, "éx-λ", "éx-λ"},
	{`(?<a>[a-z&&[^b]]+)`, "acb", "ac"},
	{`(?<a>[^a-z&&[^b]]+)`, "ab1c", "b1"},
	{`(?<a>[a[0-9]]+)`, "]a1[", "a1"},
	{`(?<a>[]a-]+)`, "x]a-", "]a-"},
	{`(?<a>[^\S\n]+)`, "a \t\n", " \t"},
	{`(?<a>[\s\S]+)`, "é\nb", "é\nb"},
	{`(?i)(?<a>[\W]+)`, "k-k", "-"},
	{`^(?<a>b)$`, "a\nb\nc", "b"},
	{`(?<a>a.*)`, "a1\nb", "a1"},
	{`(?m)(?<a>a.*)`, "a\nb", "a\nb"},
	{`(?<a>x(?i)b|c)`, "C xC", "xC"},
	{`(?x) (?<a> a + \  b ) # comment`, "aa b", "aa b"},
	{`(?<a>a(?#note)+)`, "aa", "aa"},
	{`(?<a>a{,2})`, "aaa", "aa"},
	{`(?<a>a{1,2}+)`, "aaaaa", "aaaaa"},
	{`(?<a>a{2}?b)`, "b", "b"},
	{`(?<a>a{1,2}?)`, "aa", "a"},
	{`(?<a>a++)a`, "aaa", noMatch},
	{`(?<a>(?>a|ab))c`, "abc", noMatch},
	{`(?<a>a{x}{)`, "a{x}{", "a{x}{"},
	{`(?<a>\xC3\xA9\x{e9}\x41\101\e\y\_\<)`, "ééAA\x1by_<", "ééAA\x1by_<"},
	{`(?<=id=|n )(?<a>\d+)(?!\d|px)`, "id=12px n 7", "7"},
	{`(?<q>['"])(?<a>.*?)\k<q>`, `"it's"`, "it's"},
	{`(?<a>x\Ry)`, "x\r\ny", "x\r\ny"},
	{`%{INT:a}x|%{WORD:a}`, "word", "word"},
	{`%{IP:a}`, "1.2.3.4567", noMatch},
	{`%{IP:a} `, "::ffff:192.0.2.1 ", "::ffff:192.0.2.1"},
	{`%{TIME:a}`, "at 10:00:01 ok", "10:00:01"},
	{`%{NUMBER:a}`, "x -.5", "-.5"},
	{`%{QS:a}`, `say "a \"b\"" c`, `"a \"b\""`},
	{`%{UNIXPATH:a}`, `in /var/log/a.log; ok`, `/var/log/a.log`},
	{`%{MONTH:a}`, `3. März 2026`, `März`},
}

const noMatch = "(no match)"

func fieldA(found map[string]string) string {
	if found == nil {
		return noMatch
	}
	return found["a"]
}

func TestDialect(t *testing.T) {
	for _, c := range dialect {
		if got := fieldA(fields(mustCompile(t, new(Library), c.pattern), c.line)); got != c.want {
			t.Errorf("%s on %q: got %q, want %q", c.pattern, c.line, got, c.want)
		}
	}
}

func TestCaptures(t *testing.T) {
	p := mustCompile(t, new(Library), `%{INT:[a][b]:long} (x) (?<c.d:float>\S+) %{DATA:} %{WORD:@e-f}`)
	want := []Capture{{event.NameOf("a.b"), Int, 1}, {event.NameOf("c.d"), Float, 2}, {event.NameOf("@e-f"), String, 3}}
	if fmt.Sprint(p.Captures) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", p.Captures, want)
	}
}

func TestTypes(t *testing.T) {
	for _, c := range []struct {
		kind Type
		text string
		want event.Value
	}{
		{Int, "+5000000000", event.Int(5e9)},
		{Int, "-1.9", event.Int(-1)},
		{Int, "007", event.Int(7)},
		{Int, "-", event.Value{}},
		{Int, "1,234", event.Text("1,234")},
		{Int, "99999999999999999999", event.Text("99999999999999999999")},
		{Float, ".25", event.Float(0.25)},
		{Float, "NaN", event.Text("NaN")},
		{String, "-", event.Text("-")},
	} {
		if got := c.kind.Value(c.text); got != c.want {
			t.Errorf("type %d of %q: got %v, want %v", c.kind, c.text, got, c.want)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	var library Library
	definitions := map[string]string{"PING": "%{PONG}", "PONG": "a%{PING}", "OPEN": "(a", "X0": "ab"}
	for i := 1; i <= 40; i++ {
		definitions[fmt.Sprint("X", i)] = fmt.Sprintf("%%{X%d}%%{X%[1]d}", i-1)
	}
	for name, text := range definitions {
		if err := library.Define(name, text); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string]string{
		`%{IPORHOTS:a}`:          `did you mean "IPORHOST"`,
		`%{word}`:                `did you mean "WORD"`,
		`%{PING}`:                "PING > PONG > PING",
		`%{X40}`:                 "expands to more than",
		`%{OPEN})`:               "definition of OPEN: a ( is never closed",
		`%{INT:a:flaot}`:         `did you mean "float"`,
		`%{INT:a %{INT:b}`:       "lacks its }",
		`%{INT:[a}`:              "not a field name",
		`%{INT:@timestamp}`:      "date filter",
		`[%{WORD:level}]`:        "inside a character class",
		`a)`:                     "closes nothing",
		`[a`:                     "never closed",
		`*a`:                     "nothing to repeat",
		`[z-a]`:                  "backwards",
		`(a)\1`:                  "name the group",
		`\p{Nonsense}`:           "unknown unicode category",
		`a{3,1}`:                 "invalid repeat count",
		strings.Repeat("(", 999): "nest more than",
	} {
		if _, err := library.Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got error %v, want %q", pattern, err, want)
		}
	}
}

func TestStockPatternsRunOnOurMatcher(t *testing.T) {
	names, err := new(Library).Names()
	if err != nil || len(names) < 90 {
		t.Fatalf("%d names, error %v", len(names), err)
	}
	for _, name := range names {
		if !mustCompile(t, new(Library), "%{"+name+"}").Compiled() {
			t.Errorf("%s is left to regexp2", name)
		}
	}
}

func TestEqualsVjeantet(t *testing.T) {
	reference := newVjeantet(t)
	for source, line := range map[string]func(*rand.Rand, time.Time) string{
		`%{COMBINEDAPACHELOG}`: combinedLine,
		`%{COMMONAPACHELOG}`:   wideLine,
		`%{SYSLOGPROG}: %{DATA:what} for %{USER:user} from %{IP:ip} %{GREEDYDATA:rest}`: syslogLine,
		`%{TIMESTAMP_ISO8601:at} %{NOTSPACE:name} .*"%{WORD:verb} %{URI:uri}`:           elbLine,
	} {
		p := mustCompile(t, new(Library), source)
		for _, text := range lines(100, line) {
			want, err := reference.Parse(source, text)
			if got := fields(p, text); err != nil || got == nil || !maps.Equal(got, want) {
				t.Fatalf("%s on %s:\n got %v\nwant %v, error %v", source, text, got, want, err)
			}
		}
	}
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPatternFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "SHOW [a-zé]+\n# a comment\n\n  EPISODE\t %{SHOW:a}/%{INT}$\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), utf16} {
		dir := t.TempDir()
		writeFile(t, dir, "1-old", "SHOW x\n")
		writeFile(t, dir, "2-shows", text)
		writeFile(t, dir, "2-shows~", "SHOW y\n")
		writeFile(t, dir, ".DS_Store", "\x00\x01")
		var library Library
		if err := library.Load(dir); err != nil {
			t.Fatal(err)
		}
		if got := fieldA(fields(mustCompile(t, &library, `%{EPISODE}`), "café/12")); got != "café" {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestPatternFileErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"A a\nB\n":         "patterns:2: expected a name, a space and a pattern",
		"A a\n\nB: b\n":    `patterns:3: "B:" is not a pattern name`,
		"A %{B}\nB [b\n":   "patterns:2): a [ is never closed",
		"A caf\xe9\n":      "patterns:1: not UTF-8",
		"# no A\nAB ab \n": `unknown pattern "A"`,
	} {
		var library Library
		err := library.Load(writeFile(t, t.TempDir(), "patterns", text))
		if err == nil {
			_, err = library.Compile(`%{A}`)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", text, err, want)
		}
	}
}

func TestExplain(t *testing.T) {
	const start = `192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] "GET / HTTP/1.1" 200 1`
	for _, c := range []struct{ pattern, line, matched, path string }{
		{`%{WORD:a} took %{INT:b}ms`, "job took long", "job took ", `%{INT:b}`},
		{`^%{WORD:a} took %{INT:b}`, "job tool 5", "job too", "k "},
		{`%{COMBINEDAPACHELOG}`, start, start, `%{COMBINEDAPACHELOG} >  `},
		{`%{COMBINEDAPACHELOG}`, strings.Replace(start, "Oct", "10", 1), "192.0.2.1 - - [05/",
			`%{COMBINEDAPACHELOG} > %{COMMONAPACHELOG} > %{HTTPDATE:timestamp} > %{MONTH}`},
		{`^(?:a=%{INT}|bb=%{IP:b});`, "bb=x;", "bb=", `%{IP:b}`},
		{`^(?:a|b)`, "c", "", `(?:a|b)`},
		{`a|b`, "c", "", `a|b`},
	} {
		failure := mustCompile(t, new(Library), c.pattern).NewExplainer().Explain(c.line)
		if matched, path := c.line[failure.Start:failure.End], strings.Join(failure.Path, " > "); matched != c.matched || path != c.path {
			t.Errorf("%s on %q: matched %q and gave up at %q, want %q and %q", c.pattern, c.line, matched, path, c.matched, c.path)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, c := range dialect {
		f.Add(c.pattern, c.line)
	}
	f.Fuzz(func(t *testing.T, source, line string) {
		p, err := new(Library).Compile(source)
		if err != nil || len(source) > 100 || fields(p, line) != nil {
			return
		}
		if failure := p.NewExplainer().Explain(line); failure.Start > failure.End || failure.End > len(line) {
			t.Errorf("%q on %q: %v", source, line, failure)
		}
	})
}
