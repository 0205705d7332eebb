package reports

import (
	"context"
	"fmt"
	"slices"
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
	// from and to bound the requests that are read, and eligible chooses among them by the tests.
	from, to time.Time
	tests    sieve
	eligible query.Filter
	// readsRanges is set if some partial responses have only their Range header to say where they start.
	readsRanges bool
	// names are the dimensions that windows are grouped by. With listeners, each also carries its listener.
	names     []string
	listeners bool
}

// iab returns a subquery that counts the downloads of the range, as n, by d0, d1…, listener
// and ts, which is what the SQL in slot makes of a download's ts.
func (p *podcast) iab(ctx context.Context, slot string) (string, error) {
	p.Result.Rule = fmt.Sprintf("iab: a download is a session (address, user agent and file) that was sent one minute of audio, "+
		"or all of a shorter file, within %s. It counts %s and follows the IAB Podcast Measurement Guidelines 2.3.",
		windowRules[p.Window], eligibleRule)
	if p.Estimate && p.Given("estimate") {
		p.Note("The figures are exact: only --rule simple can be estimated.")
	}
	r := iabRun{podcast: p, names: p.mentioned(), listeners: p.withListeners}
	if p.sitting.sharing {
		return r.shared(ctx, slot)
	}
	groups, verdicts, err := r.judge(ctx, slot)
	if err != nil {
		return "", err
	}
	return r.downloads(groups, verdicts, "ts"), r.account(ctx, verdicts)
}

// judge returns the tables of the groups and of the windows' verdicts.
func (r *iabRun) judge(ctx context.Context, slot string) (groups, verdicts string, err error) {
	if r.needs, err = r.minutes(ctx); err != nil {
		return "", "", err
	}
	windows, err := r.findWindows(ctx)
	if err != nil {
		return "", "", err
	}
	if r.readsRanges, err = r.lacksOffsets(ctx); err != nil {
		return "", "", err
	}
	groups, bits, err := r.groups(ctx)
	if err != nil {
		return "", "", err
	}
	listener := "NULL::BOOLEAN"
	if r.listeners {
		listener = "any_value(listener)"
	}
	count, group := "count(*)", "GROUP BY ALL"
	if slot == "ts" {
		count, group = "1", "" // few windows open at the same moment, so grouping would only cost time
	}
	verdicts, err = r.keepParts(ctx, windows.parts, func(from, to time.Time) (string, error) {
		sent, err := r.sent(ctx, windows, from, to, groups, bits)
		return fill(verdictsSQL, "low", partBytes, "unknown", unknownStart,
			"count", count, "group", group, "sent", sent, "slot", slot, "listener", listener, "base", strconv.FormatInt(from.UnixMilli(), 10), "bits", bits,
			"start", Timestamp(r.Start), "end", Timestamp(r.End)), err
	})
	return groups, verdicts, err
}

// downloads returns the subquery that iab promises.
func (r *iabRun) downloads(groups, verdicts, slot string) string {
	if len(r.By) > 0 {
		_, column := r.fieldsOf(r.names)
		verdicts += " JOIN (SELECT " + r.labels(column) + "g FROM " + groups + ") USING (g)"
	}
	return "(SELECT " + r.byList() + slot + " AS ts, listener, n FROM " + verdicts + " WHERE passed AND chosen)"
}

// judgement is what the reports of a sitting share: verdicts that keep each window's own time.
type judgement struct {
	groups, verdicts string
	tests            sieve
	notes            []string
}

// shared is iab for a sitting that shares its work.
func (r *iabRun) shared(ctx context.Context, slot string) (string, error) {
	expected := slices.DeleteFunc(slices.Clone(r.sitting.expected), func(name string) bool { return !r.Data.Has(r.Dimension(name).Field) })
	r.names, r.listeners = slices.Compact(slices.Sorted(slices.Values(append(expected, r.names...)))), r.Data.Has("listener_key")
	type scope struct {
		names      []string
		start, end int64
		options    Request
	}
	key := scope{r.names, r.Start.UnixMilli(), r.End.UnixMilli(), r.Only(append([]string{"dataset", "zone", "where"}, podcastOptions...))}
	key.options.Explain = false
	before := len(r.Result.Notes)
	found, err := once(r.sitting, key, func() (j judgement, err error) {
		j.groups, j.verdicts, err = r.judge(ctx, "ts")
		j.tests, j.notes = r.tests, slices.Clone(r.Result.Notes[before:])
		return j, err
	})
	if r.Result.Notes = append(r.Result.Notes[:before], found.notes...); err == nil && r.Result.Funnel == nil {
		err = r.explain(ctx, found.tests)
	}
	if err != nil {
		return "", err
	}
	return r.downloads(found.groups, found.verdicts, slot), r.account(ctx, found.verdicts)
}

// cover sets the time that is read. If the funnel is still to be started, it does that too.
func (r *iabRun) cover(ctx context.Context, from, to time.Time) error {
	tests, err := r.sieve(ctx, from, to)
	if err != nil {
		return err
	}
	tests = append(tests, test{"probes of two bytes or fewer", query.AtLeast("bytes", probeBytes+1)})
	if r.from, r.to, r.tests, r.eligible = from, to, tests, tests.filter(); r.Result.Funnel != nil {
		return nil
	}
	return r.explain(ctx, tests)
}

// groups numbers the combinations of the fields behind --by and --where, so that a request's time and
// group fit in one integer: the low bits hold the group, and last whether it is chosen.
// Of requests at the same time, the one whose fields sort first is the first.
func (r *iabRun) groups(ctx context.Context) (table, bits string, err error) {
	columns, _ := r.fieldsOf(r.names)
	relation, order := "(SELECT 1)", ""
	if len(columns) > 0 {
		q := query.Query{Dataset: r.Dataset, From: r.from, To: r.to}
		for _, c := range columns {
			q.Keys = append(q.Keys, query.Terms(c.Name, c.Field))
		}
		if relation, err = r.Relation(ctx, q); err != nil {
			return "", "", err
		}
		order = "ORDER BY " + strings.Join(names(columns), ", ")
	}
	if table, err = r.Keep(ctx, "SELECT *, row_number() OVER ("+order+") - 1 AS g FROM "+relation); err != nil {
		return "", "", err
	}
	err = r.Scan(ctx, "SELECT ceil(log2(count(*) + 1))::INTEGER + 1 FROM "+table, &bits)
	return table, bits, err
}

// A response that is under a minute is a part. It is packed into one integer, since DuckDB is slow
// with lists of structs: its start in the high bits and its bytes in the low 30.
const (
	// unknownStart, 8 GiB, sorts after every start that is known.
	unknownStart = "8589934591"
	partBytes    = "1073741823"
	// maxMinute, 512 MiB, lets two minutes fit in the bytes of a part.
	maxMinute = 1 << 29
)

// sentSQL is what each request was sent, and w names its window. least skips NULL.
const sentSQL = `(
SELECT hash(session_key, {window}) AS w, ((ms - {base}) << {bits}) + {g} * 2 + chosen::BIGINT AS opened,
	bytes, {need} AS need, {listener} AS listener,
	CASE WHEN bytes >= {need} THEN 0 WHEN response = 200 THEN bytes ELSE bytes + (least({unknown}, abs({offset})) << 30) END AS part
FROM {requests} r {joins})`

// loggedOffsetSQL finds where a range starts if a pipeline other than the preset has not set range_start.
const loggedOffsetSQL = `coalesce(range_start, TRY_CAST(regexp_extract(range_request, '(?i)^\s*bytes\s*=\s*(\d+)\s*-', 1) AS BIGINT))`

// lacksOffsets reports whether the Range headers must be read, which takes longer than finding that out.
func (r *iabRun) lacksOffsets(ctx context.Context) (bool, error) {
	if !r.Data.Has("range_start") || !r.Data.Has("range_request") {
		return true, nil
	}
	q := r.Between(r.from, r.to, query.Equal("response", "206"), query.Not(query.Exists("range_start")))
	q.Measures = []query.Measure{query.Count("n")}
	var n int64
	err := r.One(ctx, q, &n)
	return n > 0, err
}

func (r *iabRun) sent(ctx context.Context, windows windowing, from, to time.Time, groups, bits string) (string, error) {
	q := r.Between(from, to, r.eligible)
	q.Columns, _ = r.fieldsOf(r.names)
	joins, g, need, listener := windows.join, "0", strconv.FormatInt(r.defaultMinute(), 10), "0"
	if same := names(q.Columns); len(same) > 0 {
		for i, field := range same {
			same[i] = fmt.Sprintf("r.%s IS NOT DISTINCT FROM k.%[1]s", field)
		}
		g, joins = "k.g", joins+" LEFT JOIN "+groups+" k ON "+strings.Join(same, " AND ")
	}
	q.Columns = append(q.Columns, query.Millis("ms"), query.Select("session_key", query.Text),
		query.Select("bytes", query.Int), query.Select("response", query.Int),
		query.Select("range_start", query.Int))
	offset := "range_start"
	if r.readsRanges {
		q.Columns, offset = append(q.Columns, query.Select("range_request", query.Text)), loggedOffsetSQL
	}
	if r.needs != "" {
		q.Columns = append(q.Columns, query.Select(pathField, query.Text))
		need, joins = "coalesce(n.need, "+need+")", joins+" LEFT JOIN "+r.needs+" n ON n.path = request_path"
	}
	if r.listeners {
		q.Columns = append(q.Columns, query.Select("listener_key", query.Text))
		listener = "CASE WHEN listener_key IS NOT NULL THEN hash(listener_key) END"
	}
	requests, err := r.marked(ctx, q)
	return fill(sentSQL, "unknown", unknownStart, "window", windows.name, "base", strconv.FormatInt(from.UnixMilli(), 10), "bits", bits, "g", g,
		"offset", offset, "need", need, "listener", listener, "requests", requests, "joins", joins), err
}

// joinSQL joins a part to those that start before it. They are carried as one part, which
// ends where the furthest of them does and has as many bytes as they have together.
const joinSQL = `lambda so_far, part: CASE
	WHEN so_far & {low} >= need THEN so_far
	WHEN part >> 30 = {unknown} THEN so_far + (part & {low})
	WHEN part >> 30 >= (so_far >> 30) + (so_far & {low}) THEN part - ((so_far & {low}) << 30) + (so_far & {low})
	ELSE so_far + greatest(0, (part >> 30) + (part & {low}) - (so_far >> 30) - (so_far & {low})) END`

// verdictsSQL counts the windows that opened in the range by their verdict: 0 failed, 1 passed, 2 passed if parts
// of unknown start did not overlap. Most are settled by one response; only the rest have their parts joined up.
const verdictsSQL = `
WITH windows AS (
	SELECT min(opened) AS opened, max(bytes) AS largest, max(need) AS need, {listener} AS listener, list(part) FILTER (part > 0) AS parts
	FROM {sent} GROUP BY w
), judged AS (
	SELECT make_timestamp(((opened >> {bits}) + {base}) * 1000) AS ts, opened & ((1::BIGINT << {bits}) - 1) AS place, listener, CASE
		WHEN largest >= need THEN 1
		WHEN largest * len(parts) < need THEN 0
		WHEN list_reduce(list_sort(parts), ` + joinSQL + `) & {low} < need THEN 0
		WHEN list_max(parts) >> 30 = {unknown} THEN 2
		ELSE 1 END AS verdict
	FROM windows
)
SELECT ts, place >> 1 AS g, place & 1 = 1 AS chosen, listener, verdict > 0 AS passed, verdict = 2 AS assumed, n
FROM (SELECT {slot} AS ts, place, listener, verdict, {count} AS n FROM judged WHERE judged.ts >= {start} AND judged.ts < {end} {group})`

// account finishes the funnel, and says how many downloads rest on an assumption.
func (r *iabRun) account(ctx context.Context, verdicts string) error {
	var windows, passed, chosen, assumed int64
	err := r.Scan(ctx, `SELECT coalesce(COLUMNS(*), 0)::BIGINT FROM (SELECT sum(n), sum(n) FILTER (passed), sum(n) FILTER (passed AND chosen),
		sum(n) FILTER (passed AND chosen AND assumed) FROM `+verdicts+")", &windows, &passed, &chosen, &assumed)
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
