package reports

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/internal/duck"
	"earshot/reports/format"
	"earshot/reports/query"
)

const (
	// maxListen is longer than any connection. Icecast can log the Unix time as a duration.
	maxListen = 366 * day
	// provisionalFor is how long before the end of an Icecast log many listeners may not have left yet.
	provisionalFor = 4 * time.Hour
	// icecastPages matches what Icecast serves besides streams.
	icecastPages = `(?i)^/admin(/|$|\.cgi)|^/?$|\.(xsl|xml|json|html?|css|js|txt|png|jpe?g|gif|svg|ico|m3u|pls|xspf|vclt)$`
)

var listenDimensions = []Dimension{
	{Name: "client", Field: "app", Absent: "Unknown", Optional: true},
	{Name: "stream", Field: "stream", Optional: true},
	{Name: "app", Field: "app", Hint: "add the useragent filter"},
	{Name: "device", Field: "device", Hint: "add the useragent filter"},
	{Name: "country", Field: "country", Hint: "add the geoip filter"},
	{Name: "source", Field: "listen_source", Optional: true},
}

var listenOptions = []string{"client-types", "exclude-ip", "explain"}

const listensRule = "Failed requests, named bots, excluded addresses and Icecast's own pages are no listens."

// live is a job on dataset listens.
type live struct {
	*Job
	excluded query.Filter
	// longest is the longest Icecast listen that ended in the range or after it, and lastLeft when the last one did.
	longest  time.Duration
	lastLeft time.Time
}

func icecast() query.Filter { return query.Equal("listen_source", "icecast") }

func newLive(j *Job) (l *live, err error) {
	l, j.audience = &live{Job: j}, true
	j.Allow("listen_source", "type", "verb", "stream", "bot", "agent", "session_id")
	if err := j.Need("duration", "import the logs with the icecast, streammachine or hls preset"); err != nil {
		return nil, err
	}
	if l.excluded, err = j.excludedAddresses(); err != nil {
		return nil, err
	}
	if len(j.ClientTypes) > 0 {
		j.derived["client"] = clientTypes(j.ClientTypes)
	}
	return l, nil
}

// clientTypes labels a listen by the first type whose prefix its agent has.
func clientTypes(types ClientTypes) *derivation {
	var names, whens []string
	var seen []string
	matches := map[string][]query.Filter{}
	for _, t := range types {
		if matches[t.Key] == nil {
			names = append(names, t.Key)
		}
		matches[t.Key] = append(matches[t.Key], query.And(query.Prefix("agent", t.Value...), query.Not(query.Prefix("agent", seen...))))
		seen = slices.Concat(seen, t.Value)
		for _, prefix := range t.Value {
			whens = append(whens, ", "+duck.Literal(prefix)+") THEN "+duck.Literal(t.Key))
		}
	}
	d := &derivation{field: "agent"}
	for _, name := range names {
		d.cases = append(d.cases, query.Case{Name: name, Where: query.Or(matches[name]...)})
	}
	d.label = func(own, agent string) string {
		when := " WHEN starts_with(" + agent
		if len(whens) == 0 {
			return own
		}
		return "CASE" + when + strings.Join(whens, when) + " ELSE " + own + " END"
	}
	d.match = func(own query.Filter, name string) query.Filter {
		return query.Or(query.Or(matches[name]...), query.And(own, query.Not(query.Prefix("agent", seen...))))
	}
	return d
}

// sieve returns the tests that make an event a listen, for the events from a time on.
func (l *live) sieve(ctx context.Context, from time.Time) (sieve, error) {
	pages, err := l.values(ctx, l.Between(from, time.Time{}, icecast()), "stream", icecastPages)
	absentOr := func(field string, filter query.Filter) query.Filter {
		return query.Or(query.Not(query.Exists(field)), filter)
	}
	return sieve{
		{"start and session events", absentOr("type", query.Equal("type", "listen"))},
		{"sources, and other requests than GET", absentOr("verb", query.Equal("verb", "GET"))},
		{"failed requests", absentOr("response", query.Between("response", 200, 299))},
		{"admin and status pages", query.Not(query.And(icecast(), query.In("stream", pages...)))},
		{"without audio", query.Above("duration", 0)},
		{"with an impossible duration", query.AtMost("duration", maxListen.Seconds())},
		{"bots", query.Not(query.IsTrue("bot"))},
		{"excluded addresses", query.Not(l.excluded)},
	}, err
}

// lookAhead finds how far after the range an Icecast listen that reaches into it may be stamped,
// and moves an open start of the range back to where the first listen began.
func (l *live) lookAhead(ctx context.Context, tests sieve) error {
	q := l.Between(l.Start, time.Time{}, tests.filter(), icecast())
	q.Measures = []query.Measure{query.Max("longest", "duration"), query.Max("latest", query.Timestamp)}
	var longest sql.NullFloat64
	var latest sql.NullTime
	if err := l.One(ctx, q, &longest, &latest); err != nil || !longest.Valid {
		return err
	}
	l.longest, l.lastLeft = time.Duration(longest.Float64+1)*time.Second, latest.Time
	if !l.openStart {
		return nil
	}
	q = l.Between(time.Time{}, l.Start.Add(l.longest), tests.filter(), icecast())
	q.Columns = []query.Column{query.Select(query.Timestamp, query.Time).As("ts"), query.Select("duration", query.Float)}
	relation, err := l.Relation(ctx, q)
	if err != nil {
		return err
	}
	var began sql.NullTime
	if err := l.Scan(ctx, "SELECT epoch_ms(min("+beganSQL+")) FROM "+relation, &began); err != nil || !began.Valid {
		return err
	}
	if began.Time.Before(l.Start) {
		l.First, l.Last = began.Time, later(l.Last, began.Time)
		return l.divide()
	}
	return nil
}

// beganSQL is when an Icecast listen began, in milliseconds: it is stamped at its end.
const beganSQL = "epoch_ms(ts) - greatest(1, round(duration * 1000))::BIGINT"

// spreadSQL shares out the seconds of listens, which run from start until stop, among the periods.
const spreadSQL = `(
SELECT l.*, p.period, p.since, p.length, duration * (least(l.stop, p.until) - greatest(l.start, p.since)) / (l.stop - l.start) AS seconds
FROM {listens} l JOIN {periods} p ON l.start < p.until AND l.stop > p.since)`

// periodTable makes a table of the periods: period, since and until in milliseconds, and length in seconds.
func (l *live) periodTable(ctx context.Context) (string, error) {
	rows := make([][]driver.Value, len(l.Periods))
	for i, p := range l.Periods {
		rows[i] = []driver.Value{p.Start.UTC(), p.From.UnixMilli(), p.To.UnixMilli(), p.To.Sub(p.From).Seconds()}
	}
	return l.load(ctx, "period TIMESTAMP, since BIGINT, until BIGINT, length DOUBLE", rows)
}

// markProvisional adds a column, where there are Icecast listens, for the periods that may still grow.
func (l *live) markProvisional() {
	if l.lastLeft.IsZero() {
		return
	}
	since, provisional, first := l.lastLeft.Add(-provisionalFor), map[string]bool{}, ""
	for _, period := range slices.Backward(l.Periods) {
		if period.To.After(since) {
			provisional[period.Label], first = true, period.Label
		}
	}
	if first != "" {
		l.Note("Provisional from the period of %s on: Icecast logs its listeners only when they leave.", first)
	}
	column := Label("provisional", format.Bool)
	l.Result.Columns = append(l.Result.Columns, column)
	for i, row := range l.Result.Rows {
		l.Result.Rows[i] = append(row, format.BoolCell(provisional[row[0].String()]))
	}
}

func init() {
	Register(Report{
		Name: "listeners", Summary: "Average concurrent listeners of the live streams",
		Example: `  earshot report listeners --from today --by client
  earshot report listeners --every hour --by stream --moving-average 24`,
		Dataset: "listens", Every: "10m", Dimensions: listenDimensions, Options: listenOptions, Run: listeners,
	})
}

func listeners(ctx context.Context, j *Job) error {
	l, err := newLive(j)
	if err != nil {
		return err
	}
	tests, err := l.sieve(ctx, j.Start)
	if err != nil {
		return err
	}
	if err := l.lookAhead(ctx, tests); err != nil {
		return err
	}
	tests = append(tests, j.chosenTest())
	if err := j.explain(ctx, tests); err != nil {
		return err
	}
	periods, err := l.periodTable(ctx)
	if err != nil {
		return err
	}
	q := j.Between(j.Start, j.End, tests.filter(), query.Not(icecast()))
	q.Measures = []query.Measure{query.Sum("seconds", "duration")}
	seconds, err := j.Aggregate(ctx, q)
	if err != nil {
		return err
	}
	shares := "SELECT period, " + j.byList() + "seconds, length FROM " + seconds + " JOIN " + periods + " USING (period)"
	if l.longest > 0 {
		q = j.Between(j.Start, j.End.Add(l.longest), tests.filter(), icecast())
		q.Columns = []query.Column{query.Select("duration", query.Float)}
		events, err := j.Events(ctx, q)
		if err != nil {
			return err
		}
		listens := fmt.Sprintf("(SELECT *, %s AS start, epoch_ms(ts) AS stop FROM %s)", beganSQL, events)
		shares += " UNION ALL SELECT period, " + j.byList() + "seconds, length FROM " + fill(spreadSQL, "listens", listens, "periods", periods)
	}
	j.Result.Rule = "Listeners are the seconds of audio delivered in a period, divided by its seconds. " + listensRule
	step := "SELECT period, " + j.byList() + "sum(seconds) / max(length) FROM (" + shares + ") GROUP BY ALL"
	if err := j.Series(ctx, step, append(j.ByColumns(), Measure("listeners", format.Decimal))...); err != nil {
		return err
	}
	l.markProvisional()
	return nil
}
