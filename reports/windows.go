package reports

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"earshot/reports/query"
)

// windowing divides each session's requests into windows.
type windowing struct {
	// name is the SQL that tells a session's windows apart, and join what it needs.
	name, join string
	// parts are times, in order, across which no window runs.
	parts []time.Time
}

// findWindows finds out which requests the range's windows depend on.
func (r *iabRun) findWindows(ctx context.Context) (windowing, error) {
	if r.Window == "day" {
		days := Days(r.Zone.Location())
		if err := r.cover(ctx, days.Start(r.Start), days.Next(r.End.Add(-time.Millisecond))); err != nil {
			return windowing{}, err
		}
		name, err := days.MicrosSQL("ms * 1000", r.from, r.to)
		return windowing{name: name, parts: r.partition(r.from, r.to, &days)}, err
	}
	chains, err := r.settledChains(ctx)
	if err == nil && r.Window == "first-touch" {
		chains, err = r.Keep(ctx, fill(firstTouchSQL, "chains", chains, "day", millis(day)))
	}
	join := "LEFT JOIN " + chains + " c ON c.s = hash(session_key) AND c.t = ms"
	return windowing{name: "opener", join: join, parts: []time.Time{r.from, r.to}}, err
}

// chainsSQL divides each session that lasts over 24 hours into chains, at gaps of 24 hours. Any other
// session is one window, and stays out of the window functions.
const chainsSQL = `
WITH requests AS NOT MATERIALIZED (SELECT hash(session_key) AS s, ms AS t FROM {requests}),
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

// settledChains reads further and further out, until no chain that matters can go on beyond what was read.
// Under first-touch a window depends on where its chain began; under last-touch, on where it ends.
func (r *iabRun) settledChains(ctx context.Context) (string, error) {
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
		if err := r.cover(ctx, from, to); err != nil {
			return "", err
		}
		q := r.Between(from, to, r.eligible)
		q.Columns = []query.Column{query.Millis("ms"), query.Select("session_key", query.Text)}
		requests, err := r.Relation(ctx, q)
		if err != nil {
			return "", err
		}
		chains, err := r.Keep(ctx, fill(chainsSQL, "requests", requests, "day", millis(day)))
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
