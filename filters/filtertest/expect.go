package filtertest

import (
	"strings"
	"testing"

	"earshot/internal/plugin"
)

// Case is a line and the events that filters make of it, as JSON, one a line.
type Case struct{ Filters, Line, Want string }

// Expect runs each case, and compares whole events.
func Expect(t *testing.T, cases []Case) {
	t.Helper()
	for _, c := range cases {
		if got := strings.Join(JSON(t, c.Filters, c.Line), "\n"); got != c.Want {
			t.Errorf("%s\nline %s\ngot  %s\nwant %s", c.Filters, c.Line, got, c.Want)
		}
	}
}

// Refuses checks that each YAML list of filters fails to build, with an error that holds the given text.
func Refuses(t *testing.T, errorByFilters map[string]string) {
	t.Helper()
	for yaml, want := range errorByFilters {
		if _, err := Build(yaml, plugin.TestEnv()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot  %v\nwant %s", yaml, err, want)
		}
	}
}
