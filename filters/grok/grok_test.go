package grok

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	"earshot/internal/plugin"
)

const combined = `192.0.2.1 - jo [05/Oct/2026:10:00:00 -0700] "GET /a.mp3?via=api HTTP/1.1" 200 1000 "-" "Overcast/3.0 (iOS)"`

// parse returns the event that a grok filter with these options makes of a line, without the line.
func parse(t *testing.T, options, line string) string {
	t.Helper()
	e := filtertest.Run(t, "- grok: "+options, line)[0]
	e.Delete(event.Timestamp)
	if e.GetText(event.Message) == line {
		e.Delete(event.Message)
	}
	return string(new(event.Encoder).Append(nil, e))
}

func TestFields(t *testing.T) {
	for _, c := range []struct{ options, line, want string }{
		{`'%{COMBINEDAPACHELOG}'`, combined, `{"clientip":"192.0.2.1","ident":"-","auth":"jo","timestamp":"05/Oct/2026:10:00:00 -0700",` +
			`"verb":"GET","request":"/a.mp3?via=api","httpversion":"1.1","response":"200","bytes":"1000",` +
			`"referrer":"\"-\"","agent":"\"Overcast/3.0 (iOS)\""}`},
		{`'%{NUMBER:[a][b]:int} %{NUMBER:c:float} %{NOTSPACE:d:long}'`, "1.5 2 -", `{"a.b":1,"c":2.0}`},
		{`'%{WORD:level}: %{GREEDYDATA:message}'`, "warn: é\xff", "{\"message\":\"é\ufffd\",\"level\":\"warn\"}"},
		{`'%{INT:a:int}|%{WORD:a}'`, "7", `{"a":7}`},
		{`'%{WORD:a}!|%{INT:a:int}'`, "7", `{"a":7}`},
		{`'%{WORD:a} %{WORD:a}'`, "x y", `{"a":["x","y"]}`},
		{`'(?<a>x*)(?<b>z)?y'`, "y", `{}`},
		{`{patterns: '(?<a>x*)(?<b>z)?y', keep_empty_captures: true}`, "y", `{"a":""}`},
		{`{patterns: ['%{IP:ip}', '%{INT:n}', '%{WORD:w}']}`, "a 1", `{"n":"1"}`},
		{`{patterns: ['%{INT:n}', '%{IP:ip}', '%{WORD:w}'], break_on_match: false}`, "a 1", `{"n":"1","w":"a"}`},
		{`{patterns: '%{SHOW:show}', definitions: {SHOW: 'x%{INT}', INT: '[0-4]+'}}`, "x145", `{"show":"x14"}`},
		{`{patterns: '%{INT:n}', field: absent}`, "1", `{}`},
		{`'%{INT:n}'`, "none", `{"tags":["_grokparsefailure"]}`},
		{`{patterns: ['^(?=(a|aa)+$)a', '(?<late>a)']}`, strings.Repeat("a", 99) + "!", `{"tags":["_groktimeout"]}`},
	} {
		if got := parse(t, c.options, c.line); got != c.want {
			t.Errorf("%s on %q:\n got %s\nwant %s", c.options, c.line, got, c.want)
		}
	}
}

func TestAnOptionalFieldDoesNotLinger(t *testing.T) {
	got := filtertest.JSON(t, `- grok: {patterns: '^(?<a>a)?(?<b>b)', remove_fields: [message]}`, "ab", "b", "ax", "b")
	if got[0] != `{"a":"a","b":"b"}` || got[1] != `{"b":"b"}` || got[3] != `{"b":"b"}` {
		t.Errorf("got %v", got)
	}
}

func TestPatternFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "patterns")
	if err := os.WriteFile(path, []byte("ID \\h{4}\nLINE id=%{ID:id} %{KIND:kind}\nKIND x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := parse(t, `{patterns: '%{LINE}', pattern_files: ['`+path+`'], definitions: {KIND: 'y'}}`, "id=beef y")
	if got != `{"id":"beef","kind":"y"}` {
		t.Errorf("got %s", got)
	}
}

func TestEveryProblemHasItsLine(t *testing.T) {
	_, err := filtertest.Build("- grok:\n    patterns:\n      - '%{INT}'\n      - '%{WORDD}'\n      - '('\n"+
		"- grok:\n    patterns: x\n    pattern_files: [nowhere]\n- grok: {}\n- grok: {log_format: main}\n", plugin.TestEnv())
	for _, want := range []string{"test.yaml:4:", `"WORD"`, "test.yaml:5:", "test.yaml:8:", "nowhere", "needs patterns", "no $variable"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
}

func TestWorkersShareAFilter(t *testing.T) {
	chain, err := filtertest.Build(`- grok: '^(?:a|aa)+$|(?<word>\w+)!'`, plugin.TestEnv())
	if err != nil {
		t.Fatal(err)
	}
	var workers sync.WaitGroup
	for size := 40; size < 44; size++ { // long enough to need the program that is compiled on first use
		workers.Go(func() {
			batch, word := event.NewBatch(), strings.Repeat("a", size)
			e := batch.AddLine(event.ID{}, word+"!")
			if chain.NewWorker().Run(batch, 0); e.GetText(event.NameOf("word")) != word {
				t.Errorf("got %q", e.GetText(event.NameOf("word")))
			}
		})
	}
	workers.Wait()
}

func BenchmarkFilter(b *testing.B) {
	for name, options := range map[string]string{
		"combined":   `'%{COMBINEDAPACHELOG}'`,
		"log_format": `{log_format: '` + combinedFormat + `'}`,
	} {
		b.Run(name, func(b *testing.B) { filtertest.Benchmark(b, "- grok: "+options, []string{combined}) })
	}
}
