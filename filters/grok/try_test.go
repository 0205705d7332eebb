package grok

import (
	"fmt"
	"strings"
	"testing"

	"earshot/internal/config"
)

// try returns both of a trial's streams in one, and then its error.
func try(t *testing.T, pattern, log string) string {
	t.Helper()
	options := config.Defaults[Options]()
	options.Patterns = []string{pattern}
	var out strings.Builder
	trial, err := options.NewTrial(&out, &out)
	if err != nil {
		t.Fatal(err)
	}
	err = trial.Run(strings.NewReader(log), "a.log")
	return fmt.Sprint(out.String(), err)
}

func TestTrial(t *testing.T) {
	for _, c := range []struct{ pattern, log, want string }{
		{`^%{WORD:message} %{INT:n:int}$`, "\ufeffa 1\r\n\r\nb 2", `{"message":"a","n":1}` + "\n" + `{"message":"b","n":2}` + "\n<nil>"},
		{`^%{NOTSPACE:show}\t%{TIME}`, "news\t10:00:00\n日本\t10:x\x1b\n", `{"show":"news"}
line 2: no match from column 7
  日本\t10:x\x1b
           ^ expected ` + "`%{MINUTE}`" + `
  in %{TIME}
1 of 2 lines did not match`},
		{`^(?=(a|aa)+$)`, strings.Repeat("a", 99) + "!",
			"line 1: the pattern backtracks too much (_groktimeout); look for a repeat inside a repeat\n1 of 1 lines did not match"},
		{`a`, strings.Repeat("a", 2<<20), "line 1: over 1 MiB, so no pipeline would parse it\n1 of 1 lines did not match"},
		{`%{INT}ms`, "é 12s", "line 1: no match from column 5\n  é 12s\n      ^ expected `ms`\n" +
			"  this try began at column 3; start the pattern with ^ to see why it fails at the start\n1 of 1 lines did not match"},
		{`a`, "", "a.log has no lines to match"},
	} {
		if got := try(t, c.pattern, c.log); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.pattern, got, c.want)
		}
	}
}

func TestTrialExplainsTheFirstFailuresOnly(t *testing.T) {
	got := try(t, `%{INT}`, strings.Repeat("none\n", 30))
	if strings.Count(got, "expected") != maxExplained || !strings.HasSuffix(got, "30 of 30 lines did not match; the first 10 are shown") {
		t.Errorf("got %s", got)
	}
}
