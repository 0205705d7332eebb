package reports

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"earshot/reports/query"
)

// probeBytes is the most that a player asks for just to learn a file's size.
const probeBytes = 2

var windowRules = map[string]string{
	"day":         "a calendar day",
	"first-touch": "24 hours of the request that opened its window",
	"last-touch":  "a window that ends 24 hours after its latest request",
}

// iabRun applies the iab rule to the requests of the range and around it.
type iabRun struct {
	*podcast
	// needs is the table of episodes whose minute is not the default, if any.
	needs string
	// from and to bound the requests that are read.
	from, to time.Time
	// requests has ts, session_key, bytes, response, range_start, range_request, chosen and the fields of groups.
	requests string
}

// iab returns a subquery with a row for each download of the range: ts, d0, d1… and listener.
func (p *podcast) iab(ctx context.Context) (string, error) {
	p.Result.Rule = fmt.Sprintf("iab: a download is a session (address, user agent and file) that was sent one minute of audio, "+
		"or all of a shorter file, within %s. It counts %s and follows the IAB Podcast Measurement Guidelines 2.3.",
		windowRules[p.Window], eligibleRule)
	if p.Estimate && p.Given("estimate") {
		p.Note("The figures are exact: only --rule simple can be estimated.")
	}
	tests, err := p.iabSieve(ctx, p.Start, p.End)
	if err != nil {
		return "", err
	}
	run := iabRun{podcast: p}
	if run.needs, err = p.minutes(ctx, tests.filter()); err != nil {
		return "", err
	}
	if err := p.explain(ctx, tests); err != nil {
		return "", err
	}
	window, join, err := run.findWindows(ctx, tests)
	if err != nil {
		return "", err
	}
	return run.judge(ctx, window, join)
}

func (p *podcast) iabSieve(ctx context.Context, from, to time.Time) (sieve, error) {
	tests, err := p.sieve(ctx, from, to)
	return append(tests, test{"probes of two bytes or fewer", query.AtLeast("bytes", probeBytes+1)}), err
}

// read asks for the eligible requests between two times. The tests are those of the range.
func (r *iabRun) read(ctx context.Context, from, to time.Time, tests sieve) (err error) {
	if from.Before(r.Start) && r.Data.First.Before(r.Start) || to.After(r.End) && !r.Data.Last.Before(r.End) {
		if tests, err = r.iabSieve(ctx, from, to); err != nil {
			return err
		}
	}
	q := r.Between(from, to, tests.filter())
	q.Columns, _ = r.fieldsOf(r.mentioned())
	q.Columns = append(q.Columns, query.Select(query.Timestamp, query.Time).As("ts"), query.Select("session_key", query.Text),
		query.Select("bytes", query.Int), query.Select("response", query.Int),
		query.Select("range_start", query.Int), query.Select("range_request", query.Text))
	if r.needs != "" {
		q.Columns = append(q.Columns, query.Select(pathField, query.Text))
	}
	if r.withListeners {
		q.Columns = append(q.Columns, query.Select("listener_key", query.Text))
	}
	r.from, r.to = from, to
	r.requests, err = r.marked(ctx, q)
	return err
}

// chainsSQL divides each session that lasts over 24 hours into chains, at gaps of 24 hours. Any other
// session is one window, and stays out of the window functions.
const chainsSQL = `
WITH requests AS NOT MATERIALIZED (SELECT hash(session_key) AS s, epoch_ms(ts) AS t FROM {requests}),
times AS (
	SELECT DISTINCT s, t FROM requests WHERE s IN (SELECT s FROM requests GROUP BY s HAVING max(t) - min(t) >= {day})
), gaps AS (
	SELECT s, t, CASE WHEN t - lag(t) OVER (PARTITION BY s ORDER BY t) < {day} THEN NULL ELSE t END AS opens FROM times
)
SELECT s, t, max(opens) OVER (PARTITION BY s ORDER BY t) AS opener FROM gaps`

// firstTouchSQL divides chains further: a request 24 hours or more after the last opener opens a window.
const firstTouchSQL = `
WITH openers AS (
	SELECT s, unnest(list_reduce(list_sort(list([t])),
		lambda opened, next: CASE WHEN next[1] - opened[-1] >= {day} THEN opened || next ELSE opened END)) AS opener
	FROM {chains} GROUP BY s, {chains}.opener
)
SELECT c.s, c.t, o.opener FROM {chains} c ASOF JOIN openers o ON c.s = o.s AND c.t >= o.opener`

// findWindows reads the requests that the range's windows depend on. It returns the SQL that tells a
// session's windows apart, and the join that this needs.
func (r *iabRun) findWindows(ctx context.Context, tests sieve) (window, join string, err error) {
	if r.Window == "day" {
		days := Days(r.Zone.Location())
		if err := r.read(ctx, days.Start(r.Start), days.Next(r.End.Add(-time.Millisecond)), tests); err != nil {
			return "", "", err
		}
		window, err = days.SQL("ts", r.from, r.to)
		return window, "", err
	}
	chains, err := r.settledChains(ctx, tests)
	if err == nil && r.Window == "first-touch" {
		chains, err = r.Keep(ctx, fill(firstTouchSQL, "chains", chains, "day", millis(day)))
	}
	return "opener", "LEFT JOIN " + chains + " c ON c.s = hash(session_key) AND c.t = epoch_ms(ts)", err
}

// settledChains reads further and further out, until no chain that matters can go on beyond what was read.
// Under first-touch a window depends on where its chain began; under last-touch, on where it ends.
func (r *iabRun) settledChains(ctx context.Context, tests sieve) (string, error) {
	for reach := 2 * day; ; reach *= 4 {
		from, to, _ := r.around(reach)
		open := fmt.Sprintf("opener < %d AND t >= %d", from.Add(day).UnixMilli(), r.Start.UnixMilli())
		more := r.Data.First.Before(from)
		if r.Window == "first-touch" {
			to = r.End.Add(day)
		} else {
			open = fmt.Sprintf("opener >= %d AND opener < %d AND t >= %d", r.Start.UnixMilli(), r.End.UnixMilli(), to.Add(-day).UnixMilli())
			from, more = r.Start.Add(-day), !r.Data.Last.Before(to)
		}
		if err := r.read(ctx, from, to, tests); err != nil {
			return "", err
		}
		chains, err := r.Keep(ctx, fill(chainsSQL, "requests", r.requests, "day", millis(day)))
		if err == nil && more {
			err = r.Scan(ctx, "SELECT EXISTS (FROM "+chains+" WHERE "+open+")", &more)
		}
		if err != nil || !more {
			return chains, err
		}
		r.drop(ctx, chains)
	}
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

// groupsSQL numbers the combinations of the fields behind --by and --where, so that a request's time
// and group fit in one integer. Of requests at the same time, the one whose fields sort first is first.
const groupsSQL = `
SELECT {labels} {fields}, row_number() OVER (ORDER BY {fields}) - 1 AS g FROM (SELECT DISTINCT {fields} FROM {requests})`

// sentSQL is what each request was sent: w names its window, and start is NULL where it is not known.
const sentSQL = `(
SELECT hash(session_key, {window}) AS w, (epoch_ms(ts) - {base}) * {count} + {g} AS opened, bytes, {need} AS need, {listener} AS listener,
	CASE WHEN response = 200 THEN 0
		ELSE coalesce(range_start, TRY_CAST(regexp_extract(range_request, '(?i)^\s*bytes\s*=\s*(\d+)\s*-', 1) AS BIGINT)) END AS start
FROM {requests} r {joins})`

// windowsSQL settles most windows by their largest response or their sum, and leaves passed NULL for the rest.
const windowsSQL = `
SELECT w, min(opened) AS opened, any_value(listener) AS listener,
	CASE WHEN max(bytes - need) >= 0 THEN true WHEN sum(bytes) < max(need) THEN false END AS passed
FROM {sent} GROUP BY w`

// reassembleSQL gives the windows that pass on the union of their ranges.
const reassembleSQL = `
WITH parts AS (
	SELECT w, need, bytes, start::HUGEINT AS start FROM {sent} WHERE bytes < need AND w IN (SELECT w FROM {windows} WHERE passed IS NULL)
), added AS (
	SELECT w, need, start, CASE WHEN start IS NULL THEN bytes ELSE greatest(0, start + bytes - greatest(start,
		max(start + bytes) OVER (PARTITION BY w ORDER BY start, bytes ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))) END AS bytes
	FROM parts
)
SELECT w, count(start) < count(*) AS assumed FROM added GROUP BY w HAVING sum(bytes) >= max(need)`

const verdictsSQL = `(
SELECT {by} ts, listener, chosen, coalesce(passed, assumed IS NOT NULL) AS passed, assumed
FROM (SELECT *, epoch_ms(opened // {count} + {base}) AS ts, opened % {count} AS g FROM {windows})
	JOIN {groups} USING (g) LEFT JOIN {reassembled} USING (w)
WHERE ts >= {start} AND ts < {end})`

// judge decides which windows that opened in the range are downloads.
func (r *iabRun) judge(ctx context.Context, window, join string) (string, error) {
	columns, column := r.fieldsOf(r.mentioned())
	fields := append(names(columns), "chosen")
	groups, err := r.Keep(ctx, fill(groupsSQL, "labels", r.labels(column), "fields", strings.Join(fields, ", "), "requests", r.requests))
	if err != nil {
		return "", err
	}
	var count string
	if err := r.Scan(ctx, "SELECT greatest(count(*), 1) FROM "+groups, &count); err != nil {
		return "", err
	}
	base := strconv.FormatInt(r.from.UnixMilli(), 10)
	need, listener := strconv.FormatInt(r.defaultMinute(), 10), "NULL::BOOLEAN"
	for i, field := range fields {
		fields[i] = fmt.Sprintf("r.%s IS NOT DISTINCT FROM k.%[1]s", field)
	}
	join += " LEFT JOIN " + groups + " k ON " + strings.Join(fields, " AND ")
	if r.needs != "" {
		need, join = "coalesce(n.need, "+need+")", join+" LEFT JOIN "+r.needs+" n ON n.path = request_path"
	}
	if r.withListeners {
		listener = "CASE WHEN listener_key IS NOT NULL THEN hash(listener_key) END"
	}
	sent := fill(sentSQL, "window", window, "base", base, "count", count, "g", "k.g", "need", need, "listener", listener,
		"requests", r.requests, "joins", join)
	windows, err := r.Keep(ctx, fill(windowsSQL, "sent", sent))
	if err != nil {
		return "", err
	}
	reassembled, err := r.Keep(ctx, fill(reassembleSQL, "sent", sent, "windows", windows))
	if err != nil {
		return "", err
	}
	verdicts := fill(verdictsSQL, "by", r.byList(), "base", base, "count", count, "windows", windows, "groups", groups,
		"reassembled", reassembled, "start", Timestamp(r.Start), "end", Timestamp(r.End))
	return "(SELECT " + r.byList() + "ts, listener FROM " + verdicts + " WHERE passed AND chosen)", r.account(ctx, verdicts)
}

// account finishes the funnel, and says how many downloads rest on an assumption.
func (r *iabRun) account(ctx context.Context, verdicts string) error {
	var windows, passed, chosen, assumed int64
	err := r.Scan(ctx, `SELECT count(*), count(*) FILTER (passed), count(*) FILTER (passed AND chosen),
		count(*) FILTER (chosen AND assumed) FROM `+verdicts, &windows, &passed, &chosen, &assumed)
	if assumed > 0 {
		r.Note("Downloads that rest on partial responses whose Range was not logged: %s. Their bytes were added up as if they did not overlap; "+
			"log $http_range to be sure.", humanize.Comma(assumed))
	}
	if r.Explain {
		r.leave("further requests of a session within its window", windows)
		r.leave("windows with less than a minute of audio", passed)
		r.leave(notChosen, chosen)
	}
	return err
}
