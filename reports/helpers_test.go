package reports_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/reporttest"
)

const (
	logTime  = "02/Jan/2006:15:04:05 -0700"
	overcast = "Overcast/3.0 (+http://overcast.fm/; iOS podcast app)"
)

func nginx(lines ...string) reporttest.Log {
	return reporttest.Log{Filters: "[preset: nginx]", Lines: strings.Join(lines, "\n")}
}

func at(text string) time.Time {
	t, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return t
}

// get is the log line of a whole response to listener n.
func get(n int, when, target string, bytes int) string {
	return fmt.Sprintf(`192.0.2.%d - - [%s] "GET %s HTTP/1.1" 200 %d "-" "%s"`, n, at(when).Format(logTime), target, bytes, overcast)
}

func zoneOf(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return zone
}

// view is what a plain count needs to know of a report's options. Its calendar owes nothing to the product's.
type view struct {
	zone, every string
	by          []string
	// where is a dimension and its value.
	where    [2]string
	from, to string
	flags    string
}

func (v view) args() string {
	args := "--zone " + v.zone + " " + v.flags
	for flag, value := range map[string]string{"every": v.every, "by": strings.Join(v.by, ","), "from": v.from, "to": v.to} {
		if value != "" {
			args += " --" + flag + " " + value
		}
	}
	if v.where[0] != "" {
		args += " --where " + v.where[0] + "=" + v.where[1]
	}
	return args
}

var zones = map[string]*time.Location{}

func (v view) location() *time.Location {
	if zones[v.zone] == nil {
		zones[v.zone] = zoneOf(v.zone)
	}
	return zones[v.zone]
}

func (v view) bound(text, otherwise string) time.Time {
	if text == "" {
		text = otherwise
	}
	t, err := time.ParseInLocation("2006-01-02T15:04", text, v.location())
	if err != nil {
		panic(err)
	}
	return t
}

func (v view) span() (from, to time.Time) {
	return v.bound(v.from, "2000-01-01T00:00"), v.bound(v.to, "2100-01-01T00:00")
}

func (v view) holds(t time.Time) bool {
	from, to := v.span()
	return !t.Before(from) && t.Before(to)
}

func (v view) period(t time.Time) string {
	t = t.In(v.location())
	switch v.every {
	case "10m":
		return t.Add(-time.Duration(t.Minute()%10*60+t.Second()) * time.Second).Format(time.RFC3339)
	case "hour":
		return t.Add(-time.Duration(t.Minute()*60+t.Second()) * time.Second).Format(time.RFC3339)
	case "week":
		return t.AddDate(0, 0, -(int(t.Weekday())+6)%7).Format(time.DateOnly)
	case "month":
		return t.Format("2006-01") + "-01"
	case "all":
		return v.from[:10]
	default:
		return t.Format(time.DateOnly)
	}
}

func (v view) chooses(labels map[string]string) bool { return labels[v.where[0]] == v.where[1] }

func (v view) key(period string, labels map[string]string) string {
	for _, name := range v.by {
		period += "|" + labels[name]
	}
	return period
}

// figures maps a row's period and dimensions to its measures.
type figures map[string][]float64

// sets collects the distinct items of each row.
type sets map[string]map[string]bool

func (s sets) add(key, item string) {
	if s[key] == nil {
		s[key] = map[string]bool{}
	}
	s[key][item] = true
}

func (s sets) sizes() figures {
	sizes := figures{}
	for key, items := range s {
		sizes[key] = []float64{float64(len(items))}
	}
	return sizes
}

// figuresOf returns the rows that are not all zeros, with the measures that are not running totals.
func figuresOf(t *testing.T, result *reports.Result) figures {
	t.Helper()
	found := figures{}
	for _, row := range result.Rows {
		var key []string
		var values []float64
		for i, column := range result.Columns {
			switch {
			case column.Role == format.Period || column.Role == format.Dimension:
				key = append(key, row[i].String())
			case column.Role == format.Measure && column.Name != "total":
				values = append(values, row[i].Float())
			}
		}
		if found[strings.Join(key, "|")] != nil {
			t.Errorf("two rows for %v", key)
		}
		if slices.Max(values) > 0 {
			found[strings.Join(key, "|")] = values
		}
	}
	return found
}

func compare(t *testing.T, b *reporttest.Backend, line string, want figures) *reports.Result {
	t.Helper()
	if len(want) == 0 {
		t.Fatalf("report %s: the plain count is empty, so it proves nothing", line)
	}
	result := b.Run(t, line)
	got, near := figuresOf(t, result), func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }
	if !maps.EqualFunc(want, got, func(a, b []float64) bool { return slices.EqualFunc(a, b, near) }) {
		t.Errorf("report %s (-plain count +report):\n%s", line, cmp.Diff(want, got, cmp.Comparer(near)))
	}
	return result
}

func (f figures) sum() (sum int64) {
	for values := range maps.Values(f) {
		sum += int64(values[0])
	}
	return sum
}

// checkFunnel checks that a funnel adds up from the events of the range to what is left.
func checkFunnel(t *testing.T, result *reports.Result, events, left int64) {
	t.Helper()
	for _, step := range result.Funnel {
		if events -= step.Removed; step.Removed < 0 || step.Left != events {
			t.Errorf("the funnel does not add up at %q: %+v", step.Name, result.Funnel)
			return
		}
	}
	if len(result.Funnel) == 0 || events != left {
		t.Errorf("the funnel should end at %d: %+v", left, result.Funnel)
	}
}

func hasNote(result *reports.Result, text string) bool {
	return slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, text) })
}

func wantNotes(t *testing.T, result *reports.Result, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !hasNote(result, text) {
			t.Errorf("no note says %q: %q", text, result.Notes)
		}
	}
}
