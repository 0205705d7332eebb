package grok

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/internal/testenv"
)

// joni is OpenSearch's grok processor, which runs on Logstash's regular expression engine.
type joni struct {
	*testing.T
	url string
}

// The subtests share a cluster, which is slow to start.
func TestOpenSearch(t *testing.T) {
	url := testenv.OpenSearch(t)
	for name, test := range map[string]func(joni){
		"dialect": joni.agreesOnTheDialect, "bank": joni.bankLoads, "logs": joni.agreesOnLogs, "random": joni.agreesOnRandomPatterns,
	} {
		t.Run(name, func(t *testing.T) { test(joni{t, url}) })
	}
}

// call reports whether the request was accepted.
func (j joni) call(method, path, body string, reply any) bool {
	j.Helper()
	status, text := testenv.Call(j, method, j.url+path, body)
	if err := json.Unmarshal([]byte(text), reply); err != nil {
		j.Fatal(err)
	}
	return status == http.StatusOK
}

// bank returns a library of all the processor's named patterns, and their names.
func (j joni) bank() (*Library, map[string]string) {
	var reply struct{ Patterns map[string]string }
	if !j.call(http.MethodGet, "/_ingest/processor/grok", "", &reply) || len(reply.Patterns) < 300 {
		j.Fatalf("got %d patterns", len(reply.Patterns))
	}
	library := new(Library)
	for name, text := range reply.Patterns {
		if err := library.Define(name, text); err != nil {
			j.Fatal(err)
		}
	}
	return library, reply.Patterns
}

// match returns each line's fields, nil for no match, or nothing at all if the pattern is refused.
func (j joni) match(pattern string, log []string) (results []map[string]string) {
	j.Helper()
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text)
		return quoted
	}
	var docs []string
	for _, line := range log {
		docs = append(docs, fmt.Sprintf(`{"_source":{"line":%s}}`, quote(line)))
	}
	body := fmt.Sprintf(`{"pipeline":{"processors":[{"grok":{"field":"line","patterns":[%s]}}]},"docs":[%s]}`,
		quote(pattern), strings.Join(docs, ","))
	var reply struct {
		Docs []struct {
			Doc struct {
				Source map[string]json.RawMessage `json:"_source"`
			}
			Error struct{ Reason string }
		}
	}
	if !j.call(http.MethodPost, "/_ingest/pipeline/_simulate", body, &reply) {
		return nil
	}
	for _, doc := range reply.Docs {
		if reason := doc.Error.Reason; reason != "" && !strings.Contains(reason, "do not match") {
			return nil
		}
		results = append(results, textsOf(doc.Doc.Source))
	}
	return results
}

func textsOf(source map[string]json.RawMessage) map[string]string {
	if source == nil {
		return nil
	}
	delete(source, "line")
	texts := map[string]string{}
	for name, raw := range source {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = number
		}
		texts[name] = text
	}
	return texts
}

// number stands for a converted value, which the two write differently.
const number = "(a number)"

// compare returns how many lines matched.
func (j joni) compare(pattern string, log []string, libraries ...*Library) int {
	j.Helper()
	results := j.match(pattern, log)
	for _, library := range libraries {
		p := mustCompile(j, library, pattern)
		for i, want := range results {
			got := fields(p, log[i])
			if (got == nil) != (want == nil) || !maps.EqualFunc(got, want, func(a, b string) bool { return a == b || b == number }) {
				j.Errorf("%s on %q:\n got %q\nwant %q", pattern, log[i], got, want)
				break
			}
		}
	}
	return len(slices.DeleteFunc(results, func(found map[string]string) bool { return found == nil }))
}

func (j joni) agreesOnTheDialect() {
	for _, c := range dialect {
		if got := j.match(c.pattern, []string{c.line}); got == nil || fieldA(got[0]) != c.want {
			j.Errorf("%s on %q: OpenSearch gives %q, not %q", c.pattern, c.line, got, c.want)
		}
	}
}

func (j joni) bankLoads() {
	library, patterns := j.bank()
	for name := range patterns {
		if !mustCompile(j, library, "%{"+name+"}").Compiled() {
			j.Errorf("%s is left to regexp2", name)
		}
	}
}

// damaged makes every other line lose, gain or change a character.
func damaged(line func(*rand.Rand, time.Time) string) func(*rand.Rand, time.Time) string {
	return func(r *rand.Rand, at time.Time) string {
		chars := []rune(line(r, at))
		if i := r.IntN(2 * len(chars)); i < len(chars) {
			return string(chars[:i]) + pick(r, "", " ", "7", "é", `"`, `\`, ".", ":") + string(chars[i+r.IntN(2):])
		}
		return string(chars)
	}
}

func (j joni) agreesOnLogs() {
	bank, _ := j.bank()
	for pattern, line := range map[string]func(*rand.Rand, time.Time) string{
		`%{COMBINEDAPACHELOG}`:                combinedLine,
		`%{COMMONAPACHELOG} %{QS:a} %{QS:b}`:  wideLine,
		`%{SYSLOGLINE}`:                       syslogLine,
		`%{IP:ip} port %{NUMBER:n}`:           syslogLine,
		`%{HAPROXYHTTP}`:                      haproxyLine,
		`%{ELB_ACCESS_LOG}`:                   elbLine,
		`%{URI:uri}`:                          elbLine,
		`uuid=%{BASE16NUM:a} .*" %{NUMBER:b}`: combinedLine,
	} {
		if matched := j.compare(pattern, lines(100, damaged(line)), bank, new(Library)); matched < 40 {
			j.Errorf("%s matched only %d lines", pattern, matched)
		}
	}
}

func randomPattern(r *rand.Rand, depth int, names *int) string {
	var pattern strings.Builder
	for range 1 + r.IntN(4) {
		switch n := r.IntN(10); {
		case n == 0:
			pattern.WriteString(pick(r, `^`, `$`, `\b`, `\B`, `\z`, `(?<!a)`, `(?<=ab|é)`, `(?![ab])`, `(?=\d|a )`))
			continue
		case n < 4 && depth > 0:
			*names++
			named := fmt.Sprintf("(?<f%d>", *names)
			// A group that must consume something: the engines differ on captures in an empty repeat.
			pattern.WriteString(pick(r, named, named, `(`, `(?>`, `(?i:`, `(?m:`) + pick(r, `a`, `.`, `\w`) + randomPattern(r, depth-1, names))
			pattern.WriteString(pick(r, ")", ")", "|b)", `|\s\S)`))
		default:
			pattern.WriteString(pick(r, `a`, `b`, ` `, `é`, `.`, `\w`, `\W`, `\d`, `\h`, `\s`, `\S`, `[^a]`, `[^\s\d]`,
				`[[:alpha:]]`, `[\w&&[^1]]`, `%{INT}`, `%{WORD}`, `%{NOTSPACE}`, `%{NUMBER}`))
		}
		if r.IntN(2) == 0 {
			pattern.WriteString(pick(r, `*`, `+`, `?`, `*?`, `+?`, `??`, `*+`, `++`, `{2}`, `{1,2}`, `{,2}`, `{1,2}?`))
		}
	}
	return pattern.String()
}

func (j joni) agreesOnRandomPatterns() {
	const patterns = 300
	r := rand.New(rand.NewPCG(5, 6))
	log := lines(12, func(r *rand.Rand, _ time.Time) string {
		line := "a"
		for range r.IntN(12) {
			line = pick(r, "a", "a", "b", "A", " ", "1", "-2.5", "é", "日", "\n") + line
		}
		return line
	})
	matched := 0
	for range patterns {
		matched += j.compare("(?<all>"+randomPattern(r, 2, new(int))+")", log, new(Library))
	}
	if matched < patterns*len(log)/4 {
		j.Errorf("only %d lines matched", matched)
	}
}
