package grok

import (
	"math/rand/v2"
	"testing"
	"time"

	vjeantet "github.com/vjeantet/grok"

	"earshot/internal/grok/match"
)

const nineFields = `^(?<client>[^ ]+) [^ ]+ [^ ]+ \[(?<time>[^\]]+)\] "(?<method>[^ ]+) (?<path>[^ ?]+)\??(?<query>[^ ]*) [^"]*" ` +
	`%{INT:status:int} %{INT:bytes:int} "(?<referrer>[^"]*)" "(?<agent>[^"]*)"`

// workloads are patterns to try in turn, with lines of which the last pattern matches all or none.
var workloads = []struct {
	name     string
	patterns []string
	line     func(*rand.Rand, time.Time) string
	want     match.Result
}{
	{"nine-fields", []string{nineFields}, combinedLine, match.Matched},
	{"combined", []string{`%{COMBINEDAPACHELOG}`}, combinedLine, match.Matched},
	{"non-ascii", []string{`%{COMBINEDAPACHELOG}`}, wideLine, match.Matched},
	{"syslog", []string{`%{SYSLOGLINE}`}, syslogLine, match.Matched},
	{"haproxy", []string{`%{HAPROXYHTTP}`}, haproxyLine, match.Matched},
	{"elb", []string{`%{ELB_ACCESS_LOG}`}, elbLine, match.Matched},
	{"unanchored", []string{`%{IP:ip} port %{INT:port}`}, syslogLine, match.Matched},
	{"leading-greedy", []string{`.*uuid=%{WORD:id}.*" %{INT:status} .*`}, combinedLine, match.Matched},
	{"data-chain", []string{`%{DATA:a} %{DATA:b} %{DATA:c} \[%{DATA:d}\] "%{DATA:e}" %{DATA:f} %{GREEDYDATA:g}`}, combinedLine, match.Matched},
	{"fail-other-log", []string{`%{COMBINEDAPACHELOG}`}, haproxyLine, match.NoMatch},
	{"fail-cut-line", []string{`%{COMBINEDAPACHELOG}`}, cutLine, match.NoMatch},
	{"fail-data-chain", []string{`%{DATA:a} %{DATA:b} %{DATA:c} %{DATA:d} %{INT:e}$`}, combinedLine, match.NoMatch},
	{"fail-no-literal", []string{`%{UUID:id}|%{MAC:mac}`}, combinedLine, match.NoMatch},
	{"ten-in-turn", []string{
		`%{COMBINEDAPACHELOG}`, `%{HAPROXYHTTP}`, `%{ELB_ACCESS_LOG}`, `%{SYSLOG5424LINE}`, `%{HTTPD_ERRORLOG}`, `%{CRONLOG}`,
		`%{SYSLOGBASE} Invalid user %{USER:user}`, `%{TIMESTAMP_ISO8601:at} %{LOGLEVEL:level} %{GREEDYDATA:text}`,
		`%{SYSLOGBASE} Disconnected from %{IP:ip}`, `%{SYSLOGBASE} %{WORD:outcome} %{WORD:method} for %{USER:user} from %{IP:ip}`,
	}, syslogLine, match.Matched},
}

func matchersOf(tb testing.TB, patterns []string) (matchers []*match.Matcher) {
	tb.Helper()
	for _, source := range patterns {
		matchers = append(matchers, mustCompile(tb, new(Library), source).NewMatcher())
	}
	return matchers
}

func matchInTurn(matchers []*match.Matcher, line string) match.Result {
	for _, m := range matchers {
		if result := m.Match(line); result != match.NoMatch {
			return result
		}
	}
	return match.NoMatch
}

func TestMatchingAllocatesNothing(t *testing.T) {
	for _, w := range workloads {
		matchers, log := matchersOf(t, w.patterns), lines(50, w.line)
		for _, line := range log { // a matcher's tables grow as it meets new text
			matchInTurn(matchers, line)
		}
		allocations := testing.AllocsPerRun(1, func() {
			for _, line := range log {
				if got := matchInTurn(matchers, line); got != w.want {
					t.Fatalf("%s: result %d for %s", w.name, got, line)
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", w.name, allocations)
		}
	}
}

// benchLines is too many for a branch predictor to learn.
const benchLines = 1 << 13

func BenchmarkMatch(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			matchers, log := matchersOf(b, w.patterns), lines(benchLines, w.line)
			i, size := 0, 0
			for ; b.Loop(); i++ {
				line := log[i%benchLines]
				if size += len(line); matchInTurn(matchers, line) != w.want {
					b.Fatal(line)
				}
			}
			b.SetBytes(int64(size / i))
		})
	}
}

// BenchmarkAgainstVjeantet interleaves the two matchers on the same lines. Both hand over every field's text.
func BenchmarkAgainstVjeantet(b *testing.B) {
	const source, theirShare = `%{COMBINEDAPACHELOG}`, 64
	log, p := lines(benchLines, combinedLine), mustCompile(b, new(Library), source)
	m, reference := p.NewMatcher(), newVjeantet(b)
	texts := make([]string, len(p.Captures))
	var ours, theirs time.Duration
	for round := 0; b.Loop(); round++ {
		began := time.Now()
		for _, line := range log {
			if m.Match(line) != match.Matched {
				b.Fatal(line)
			}
			for i, capture := range p.Captures {
				if start, end := m.Span(capture.Group); start >= 0 {
					texts[i] = line[start:end]
				}
			}
		}
		ours += time.Since(began)
		began = time.Now()
		for i := range theirShare {
			if found, err := reference.Parse(source, log[(round*theirShare+i)%benchLines]); err != nil || len(found) == 0 {
				b.Fatal(err)
			}
		}
		theirs += time.Since(began)
	}
	ourLine, theirLine := float64(ours)/float64(b.N*benchLines), float64(theirs)/float64(b.N*theirShare)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ourLine, "earshot-ns/line")
	b.ReportMetric(theirLine, "vjeantet-ns/line")
	b.ReportMetric(theirLine/ourLine, "times-faster")
}

func newVjeantet(tb testing.TB) *vjeantet.Grok {
	tb.Helper()
	reference, err := vjeantet.NewWithConfig(&vjeantet.Config{NamedCapturesOnly: true, RemoveEmptyValues: true})
	if err != nil {
		tb.Fatal(err)
	}
	return reference
}

// BenchmarkStartUp is what a config with a grok filter pays once.
func BenchmarkStartUp(b *testing.B) {
	b.Run("stock", func(b *testing.B) {
		for b.Loop() {
			newVjeantet(b)
		}
	})
	for _, name := range []string{"COMBINEDAPACHELOG", "HAPROXYHTTP"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustCompile(b, new(Library), "%{"+name+"}")
			}
		})
	}
}
