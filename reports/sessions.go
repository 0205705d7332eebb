package reports

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"earshot/reports/format"
	"earshot/reports/query"
)

const (
	// sessionGap is the longest silence within a session.
	sessionGap = 300 * time.Second
	// minSessionSeconds is the shortest session that is part of the audience.
	minSessionSeconds = 60
)

var (
	// lengthBreaks, in minutes, divide sessions into lengthNames.
	lengthBreaks = []int{1, 10, 30, 90, 240}
	lengthNames  = []string{"under 1 min", "1-10 min", "10-30 min", "30-90 min", "90-240 min", "240 min or more"}
)

const sessionsRule = "A session ends after 300 s without a listen, and its length is the audio delivered. " + listensRule

func init() {
	Register(Report{
		Name: "audience", Summary: "Hours listened, sessions and distinct listeners of the live streams",
		Example: `  earshot report audience --range last-month --every all
  earshot report audience --every week --by stream --change`,
		Dataset: "listens", Every: "day", Dimensions: listenDimensions, Options: listenOptions, Run: audience,
	})
	Register(Report{
		Name: "sessions", Summary: "Live-stream sessions by their length",
		Example: `  earshot report sessions --from -7d
  earshot report sessions --every week --wide`,
		Dataset: "listens", Every: wholeRange, Dimensions: listenDimensions, Options: listenOptions, Run: sessionLengths,
	})
}

// sessionsSQL gives each listen its session, that session's length, and whether it opens it. A listen that
// is counted at one time runs for a millisecond, so that both kinds are shared out among periods alike.
const sessionsSQL = `
WITH listens AS (
	SELECT {labels} chosen, duration, epoch_ms(ts) AS stamp, listen_source IS NOT DISTINCT FROM 'icecast' AS spread,
		CASE WHEN spread THEN {began} ELSE stamp END AS start, CASE WHEN spread THEN stamp ELSE stamp + 1 END AS stop,
		hash(session_id, CASE WHEN session_id IS NULL THEN listener_key END) AS who,
		CASE WHEN listener_key IS NOT NULL THEN hash(listener_key) END AS listener
	FROM (SELECT * REPLACE (nullif(session_id, '') AS session_id) FROM {events})
), gaps AS (
	SELECT *, coalesce(start - max(stamp) OVER (PARTITION BY who ORDER BY start, {ties}
		ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) > {gap}, true) AS opens
	FROM listens
)
SELECT {by} chosen, duration, stamp, start, stop, listener, opens,
	hash(who, max(CASE WHEN opens THEN start END) OVER (PARTITION BY who ORDER BY start)) AS session
FROM gaps`

const lengthsSQL = `SELECT session, round(sum(duration), 3) AS total, min(start) AS began, max(stamp) AS ended FROM {listens} GROUP BY session`

// sessions returns a subquery with the chosen listens around the range, each with its session's total seconds.
func (l *live) sessions(ctx context.Context) (string, error) {
	if err := l.Need("listener_key", "import the logs with the icecast, streammachine or hls preset"); err != nil {
		return "", err
	}
	tests, err := l.sieve(ctx, l.Start)
	if err != nil {
		return "", err
	}
	if err := l.lookAhead(ctx, tests); err != nil {
		return "", err
	}
	if err := l.explain(ctx, append(tests, l.chosenTest())); err != nil {
		return "", err
	}
	// Read further out until every session that touches the range is whole, or too long for more to matter.
	longEnough := lengthBreaks[len(lengthBreaks)-1] * 60
	for reach := 6 * time.Hour; ; reach *= 8 {
		from, to, everything := l.around(reach)
		listens, err := l.sessionsBetween(ctx, from, to.Add(l.longest))
		if err != nil {
			return "", err
		}
		lengths, err := l.Keep(ctx, fill(lengthsSQL, "listens", listens))
		var open bool
		if err == nil && !everything {
			err = l.Scan(ctx, fmt.Sprintf("SELECT EXISTS (FROM %s WHERE total < %d AND began < %d AND ended >= %d AND (began <= %d OR ended >= %d))",
				lengths, longEnough, l.End.UnixMilli(), l.Start.UnixMilli(), from.Add(sessionGap).UnixMilli(), to.Add(-sessionGap).UnixMilli()), &open)
		}
		if err != nil || !open {
			return "(FROM " + listens + " JOIN " + lengths + " USING (session) WHERE chosen)", err
		}
		l.drop(ctx, listens, lengths)
	}
}

func (l *live) sessionsBetween(ctx context.Context, from, to time.Time) (string, error) {
	tests, err := l.sieve(ctx, from)
	if err != nil {
		return "", err
	}
	q := l.Between(from, to, tests.filter())
	fields, column := l.fieldsOf(l.mentioned())
	ties := strings.Join(append(names(fields), "chosen"), ", ")
	q.Columns = append(fields, query.Select(query.Timestamp, query.Time).As("ts"), query.Select("duration", query.Float),
		query.Select("listen_source", query.Text), query.Select("session_id", query.Text), query.Select("listener_key", query.Text))
	events, err := l.marked(ctx, q)
	if err != nil {
		return "", err
	}
	return l.Keep(ctx, fill(sessionsSQL, "labels", l.labels(column)+strings.TrimSuffix(ties, "chosen"), "ties", ties, "by", l.byList(),
		"began", beganSQL, "gap", strconv.FormatInt(sessionGap.Milliseconds(), 10), "events", events))
}

const audienceSQL = `
SELECT period, {by} sum(seconds) / 3600 AS tlh, sum(seconds) / max(length), count(*) FILTER (opens AND start >= since),
	count(DISTINCT session), sum(seconds) / 3600 / count(DISTINCT session), count(DISTINCT listener)
FROM {shares} GROUP BY ALL`

func audience(ctx context.Context, j *Job) error {
	l, err := newLive(j)
	if err != nil {
		return err
	}
	listens, err := l.sessions(ctx)
	if err != nil {
		return err
	}
	listens = fmt.Sprintf("(FROM %s WHERE total >= %d)", listens, minSessionSeconds)
	stamped := fmt.Sprintf("(SELECT 1 AS n FROM %s WHERE stamp >= %d AND stamp < %d)", listens, j.Start.UnixMilli(), j.End.UnixMilli())
	if err := j.leaveSum(ctx, "in sessions under 60 s", stamped); err != nil {
		return err
	}
	periods, err := l.periodTable(ctx)
	if err != nil {
		return err
	}
	j.Result.Rule = "tlh is hours listened; aas is tlh divided by the period's hours; sessions are those that overlap the period; " +
		"atsl is tlh divided by sessions; cume is distinct listeners, and cannot be added up. Sessions under 60 s are left out. " + sessionsRule
	step := fill(audienceSQL, "by", j.byList(), "shares", fill(spreadSQL, "listens", listens, "periods", periods))
	err = j.Series(ctx, step, append(j.ByColumns(), Measure("tlh", format.Decimal), Measure("aas", format.Decimal),
		Measure("session_starts", format.Integer), Measure("sessions", format.Integer),
		Measure("atsl", format.Decimal), Measure("cume", format.Integer))...)
	if err == nil {
		l.markProvisional()
	}
	return err
}

// lengthCountsSQL gives every length a row, also one that no session has.
const lengthCountsSQL = `
SELECT period, {by} lengths.name, count(*) FILTER (total >= shortest AND total < below)
FROM (SELECT {period} AS period, * FROM (SELECT epoch_ms(start) AS ts, * FROM {listens} WHERE opens) WHERE ts >= {start} AND ts < {end}),
	(VALUES {lengths}) lengths (name, shortest, below)
GROUP BY ALL`

func sessionLengths(ctx context.Context, j *Job) error {
	l, err := newLive(j)
	if err != nil {
		return err
	}
	listens, err := l.sessions(ctx)
	if err != nil {
		return err
	}
	period, err := j.PeriodOf("ts")
	if err != nil {
		return err
	}
	lengths, least := make([]string, len(lengthNames)), 0
	for i, name := range lengthNames {
		below := 1 << 50
		if i < len(lengthBreaks) {
			below = lengthBreaks[i] * 60
		}
		lengths[i], least = fmt.Sprintf("('%s', %d, %d)", name, least, below), below
	}
	j.order = lengthNames
	j.Result.Rule = "Sessions by length, in the period and group of their first listen. " + sessionsRule
	step := fill(lengthCountsSQL, "by", j.byList(), "period", period, "listens", listens,
		"start", Timestamp(j.Start), "end", Timestamp(j.End), "lengths", strings.Join(lengths, ", "))
	if err := j.Series(ctx, step, append(j.ByColumns(), Group("length"), Measure("sessions", format.Integer))...); err != nil {
		return err
	}
	l.markProvisional()
	return nil
}
