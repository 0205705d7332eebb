package dashboard

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"earshot/reports"
)

func TestRangesAndWhatTheyAreComparedWith(t *testing.T) {
	now := time.Date(2026, 11, 3, 15, 4, 30, 0, time.UTC)
	for _, c := range []struct {
		address     string
		first, last time.Duration // before now
		want        string
	}{
		{"", 400 * day, 0, "from=2026-10-05 to=2026-11-04, from=2026-09-05 to=2026-10-04T15:04:00Z"},
		{"", 20 * day, 0, "from=2026-10-28 to=2026-11-04, from=2026-10-21 to=2026-10-27T15:04:00Z"},
		{"", 10 * day, 0, "from=2026-10-28 to=2026-11-04, none"},
		{"", 400 * day, 100 * day, "from=2026-06-27 to=2026-07-27, from=2026-05-28 to=2026-06-27"},
		{"range=last-month", 400 * day, 0, "from=2026-10-01 to=2026-11-01, from=2026-09-01 to=2026-10-01"},
		{"from=2026-11-01&through=2026-11-01&zone=America/New_York", 400 * day, 0, "from=2026-11-01 to=2026-11-02, from=2026-10-31 to=2026-11-01"},
		{"from=-24h", 400 * day, 0, "from=2026-11-02T15:00:00Z to=2026-11-03T15:04:00Z, from=2026-11-01T15:00:00Z to=2026-11-02T15:00:00Z"},
	} {
		address, _ := url.ParseQuery(c.address)
		v := &view{page: pages()[0], now: now, address: address, monitor: &monitor{}, first: now.Add(-c.first), last: now.Add(-c.last)}
		if err := v.readAddress(reports.NewRequest()); err != nil {
			t.Fatal(err)
		}
		v.now = now.In(v.request.Zone.Location())
		if err := v.chooseSpan(); err != nil {
			t.Fatal(err)
		}
		compared := "none"
		if before, _, known := v.previous(); known {
			compared = strings.Join(before.options(), " ")
		}
		if got := strings.Join(v.span.options(), " ") + ", " + compared; got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.address, got, c.want)
		}
	}
}
