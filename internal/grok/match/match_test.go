package match

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
)

func pick(r *rand.Rand, options ...string) string { return options[r.IntN(len(options))] }

func randomExpr(r *rand.Rand, depth int) string {
	var expr strings.Builder
	for range 1 + r.IntN(4) {
		switch n := r.IntN(12); {
		case n == 0:
			expr.WriteString(pick(r, `^`, `$`, `\b`, `\b`, `\B`, `\A`, `\z`, `\Z`, `(?<!a)`, `(?<=ab|é)`, `(?<![ab] |\b1)`, `(?![ab])`, `(?=é)`))
			continue
		case n < 4 && depth > 0:
			open := pick(r, `(`, `(`, `(`, `(?:`, `(?:`, `(?>`, `(?=`, `(?!`, `(?i:`, `(?s:`)
			expr.WriteString(open + randomExpr(r, depth-1))
			for r.IntN(3) == 0 {
				expr.WriteString("|" + pick(r, randomExpr(r, depth-1), randomExpr(r, 0), ""))
			}
			expr.WriteString(")")
		default:
			expr.WriteString(pick(r, `a`, `a`, `b`, `ab`, ` `, `1`, `é`, `.`, `.`, `[ab]`, `[^a]`, `[^ ]`, `[^ "b]`, `[^\t-\r ]`,
				`\w`, `[0-9a-z]`, `\s`, `[^é]`, `[aé]`, `\uFFFD`, `"`, `\n`, `ab ab1 abab`))
		}
		if r.IntN(2) == 0 {
			expr.WriteString(pick(r, `*`, `*`, `+`, `+`, `?`, `{2}`, `{1,2}`, `{0,3}`, `{2,}`, `{2,4}`) + pick(r, "", "", "", "?", "?", "+"))
		}
	}
	return expr.String()
}

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(1 + r.IntN(30)) {
		text.WriteString(pick(r, "a", "a", "a", "b", "b", "ab", " ", " ", "1", "A", "é", "日", "\n", "\"", "\xff", "\xc3", "\xa9", "ab ab1 abab"))
	}
	return text.String()
}

func spans(m *Matcher, result Result) []int {
	if result != Matched {
		return nil
	}
	return slices.Clone(m.regs[:2*m.re.groups])
}

// compare holds both programs to regexp2, and returns how many texts matched.
func compare(t *testing.T, expr string, texts []string) (matches int) {
	t.Helper()
	re, err := Compile(expr)
	if err != nil || !re.Compiled() {
		return 0
	}
	reference := &Regexp{groups: re.groups, fallback: regexp2.MustCompile(expr, regexp2.Multiline)}
	reference.fallback.MatchTimeout = 200 * time.Millisecond
	oracle, m := reference.NewMatcher(), re.NewMatcher()
	for _, text := range texts {
		result := m.Match(text)
		if result == Timeout {
			continue
		}
		got := spans(m, result)
		if result = oracle.Match(text); result == Timeout {
			continue
		}
		want := spans(oracle, result)
		if careful := spans(m, m.matchCarefully(text)); !slices.Equal(got, want) || !slices.Equal(careful, want) {
			t.Errorf("%s on %q: got %v, carefully %v, regexp2 gives %v", expr, text, got, careful, want)
			break
		}
		if result == Matched {
			matches++
		}
	}
	return matches
}

func TestEqualsRegexp2(t *testing.T) {
	const exprs, textsEach = 1200, 20
	r := rand.New(rand.NewPCG(1, 2))
	matches := 0
	for range exprs {
		texts := make([]string, textsEach)
		for i := range texts {
			texts[i] = randomText(r)
		}
		matches += compare(t, randomExpr(r, r.IntN(4)), texts)
	}
	if matches < exprs*textsEach/5 {
		t.Errorf("only %d texts matched, too few to compare captures", matches)
	}
}

func FuzzEqualsRegexp2(f *testing.F) {
	f.Add(`^(\S+) (.*?) "([^"]*)"$`, `a b c "é"`)
	f.Add(`(?>a|ab)+(?<!b)(c{2,3}?)`, "aacc\xff")
	f.Fuzz(func(t *testing.T, expr, text string) {
		if len(expr) < 60 && !strings.Contains(expr, "(?<") {
			compare(t, expr, []string{text})
		}
	})
}

func mustMatcher(t *testing.T, expr string) *Matcher {
	t.Helper()
	re, err := Compile(expr)
	if err != nil {
		t.Fatal(err)
	}
	return re.NewMatcher()
}

// The budget grows in step with the text, so an answer on a long line shows that the work is linear.
func TestLongLinesGetAnAnswer(t *testing.T) {
	const size = 1 << 20
	words, letters := strings.Repeat("ab c ", size/5), strings.Repeat("a", size/4)
	for _, c := range []struct {
		expr, text string
		want       Result
	}{
		{`^(.*)$`, words, Matched},
		{`^(?:(a)|b|c| )*$`, words, Matched},
		{`^(?:a|ab|c| )*$`, words, Matched},
		{`"((?:\\.|[^"\\])*)"`, `"` + words + `"`, Matched},
		{`(.*?) (.*?) (.*?) (.*?) \d`, words, NoMatch},
		{`(.*) (.*) (.*) \d`, words, NoMatch},
		{`(.*) (\S+) (.*?)\d`, words, NoMatch},
		{`(\w+)\s`, letters, NoMatch},
		{`a([a-z]+)\d`, letters, NoMatch},
		{`(?:aa)*\d`, letters, NoMatch},
	} {
		if got := mustMatcher(t, c.expr).Match(c.text); got != c.want {
			t.Errorf("%s: got result %d, want %d", c.expr, got, c.want)
		}
	}
}

func TestBacktrackingIsBounded(t *testing.T) {
	text := strings.Repeat("a", 200) + "!"
	for expr, want := range map[string]Result{
		`^(a+)+$`:        NoMatch,
		`^(a|aa)+$`:      NoMatch,
		`^(\w+\s?)*$`:    NoMatch,
		`^(a|aa|b?)*$`:   NoMatch,
		`^(?=(a|aa)+$)a`: Timeout,
		`^(a|aa)+\1\d`:   Timeout, // on regexp2
	} {
		m := mustMatcher(t, expr)
		if got := m.Match(text); got != want {
			t.Errorf("%s: got result %d, want %d", expr, got, want)
		}
		if m.re.Compiled() && m.Match("aa") != Matched {
			t.Errorf("%s: the next line did not match", expr)
		}
	}
}

func TestFallbackGivesByteOffsets(t *testing.T) {
	m := mustMatcher(t, `(x)?(é+) \2`)
	if m.re.Compiled() {
		t.Fatal("a back-reference should go to regexp2")
	}
	if got := fmt.Sprint(spans(m, m.Match("日\xff éé éé"))); got != "[5 14 -1 -1 5 9]" {
		t.Errorf("got %s", got)
	}
}
