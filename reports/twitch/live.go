package twitch

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"earshot/internal/duck"
	"earshot/internal/twitchevent"
	"earshot/reports"
	"earshot/reports/query"
)

// patience is how long after its last sample a stream is taken to have ended, failing a sweep that says so.
const patience = 30 * time.Minute

// stream is the latest sample of a stream that has not ended.
type stream struct {
	channel, game, title string
	tags                 []string
	viewers              int64
	started              sql.NullTime
}

type sweep struct {
	started time.Time
	scope   twitchevent.Scope
}

// sweeps are the complete ones, by the logins that they asked for; "" has those that asked for anybody.
type sweeps map[string][]*sweep

func readSweeps(ctx context.Context, j *reports.Job) (sweeps, error) {
	q := j.Between(j.Start, j.End, query.Exists("sweep_scope"), query.Exists("sweep_started"))
	q.Columns = []query.Column{query.Select("sweep_scope", query.Text), query.Select("sweep_started", query.Time)}
	relation, err := j.Relation(ctx, q)
	if err != nil {
		return nil, err
	}
	found := sweeps{}
	return found, j.Visit(ctx, "(SELECT sweep_scope, max(sweep_started) AS began FROM "+relation+" GROUP BY ALL)", []string{"sweep_scope"}, []string{"epoch_ms(began)"}, func(row *duck.Row) {
		scope, ok := twitchevent.ParseScope(strings.Clone(row.Texts[0]))
		if !ok {
			return
		}
		s := &sweep{time.UnixMilli(row.Numbers[0]), scope}
		for _, login := range scope.Logins {
			found[login] = append(found[login], s)
		}
		if len(scope.Logins) == 0 {
			found[""] = append(found[""], s)
		}
	})
}

// lack reports whether a sweep that began after a stream's last sample would have found it again.
func (all sweeps) lack(s *stream, gameID, language string, last time.Time) bool {
	lacks := func(w *sweep) bool { return w.started.After(last) && w.scope.Covers(gameID, language, s.viewers) }
	return slices.ContainsFunc(all[""], lacks) || slices.ContainsFunc(all[s.channel], lacks)
}

// liveStreams returns the streams that are live at the end of the range and pass --where, the largest first.
func liveStreams(ctx context.Context, j *reports.Job, n names) ([]stream, error) {
	j.Allow("stream_id", "viewers", "sweep_scope", "sweep_started", "title", "language", "started_at")
	complete, err := readSweeps(ctx, j)
	if err != nil {
		return nil, err
	}
	q := j.Between(j.Start, j.End, liveSamples.Filter())
	q.Columns = []query.Column{
		query.Select(query.Timestamp, query.Time).As("ts"), query.Select("viewers", query.Int), query.Select("started_at", query.Time), query.Select("stream_tags", query.List),
	}
	for _, field := range []string{"stream_id", "user_id", channel, game, "game_id", "title", "language"} {
		q.Columns = append(q.Columns, query.Select(field, query.Text))
	}
	samples, err := j.Marked(ctx, q)
	if err != nil {
		return nil, err
	}
	var live []stream
	latest := 0
	err = j.Each(ctx, `SELECT ts, coalesce(viewers, 0), started_at, coalesce(channel, user_id, '') AS name, coalesce(game, game_id, ''),
			coalesce(game_id, ''), coalesce(title, ''), coalesce(language, ''), coalesce(array_to_string(stream_tags, chr(31)), '')
		FROM `+samples+` samples
		QUALIFY row_number() OVER (PARTITION BY stream_id ORDER BY ts DESC, viewers DESC, samples) = 1 AND chosen
		ORDER BY viewers DESC, name, stream_id`, func(rows *sql.Rows) error {
		var s stream
		var last time.Time
		var gameID, language, tags string
		err := rows.Scan(&last, &s.viewers, &s.started, &s.channel, &s.game, &gameID, &s.title, &language, &tags)
		if latest++; !complete.lack(&s, gameID, language, last) {
			s.game, s.tags = n.of(game, s.game), strings.FieldsFunc(tags, isItemSeparator)
			live = append(live, s)
		}
		return err
	})
	if err == nil {
		err = j.Funnel(ctx, liveSamples)
	}
	if err != nil {
		return nil, err
	}
	j.Leave("not their stream's latest sample", latest)
	j.Leave("streams that a later complete sweep lacks", len(live))
	return live, noteLastSample(ctx, j)
}

// noteLastSample points from an empty moment to one that has samples.
func noteLastSample(ctx context.Context, j *reports.Job) error {
	if !j.Last.IsZero() {
		return nil
	}
	q := j.Between(time.Time{}, j.End)
	q.Measures = []query.Measure{query.Max("latest", query.Timestamp)}
	var last sql.NullTime
	err := j.One(ctx, q, &last)
	if last.Valid {
		j.Note("For the latest samples before that, add --at %s", last.Time.Add(time.Second-1).In(j.Zone.Location()).Format(time.RFC3339))
	}
	return err
}
