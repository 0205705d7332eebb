package twitch

import (
	"cmp"
	"context"
	"database/sql/driver"
	"strings"
	"time"

	"earshot/internal/duck"
	"earshot/reports"
	"earshot/reports/query"
)

const channelRule = "Records that share a user id are one channel, under its latest login."

// owner is how a record names its channel. Either part may be empty.
type owner struct{ userID, login string }

// span is the first and the last time of something, in Unix milliseconds.
type span struct{ first, last int64 }

func (s span) with(other span) span { return span{min(s.first, other.first), max(s.last, other.last)} }

// roster knows when each owner was seen, and so which are one channel.
type roster map[owner]span

func (r roster) see(o owner, seen span) {
	if before, ok := r[o]; ok {
		seen = seen.with(before)
	}
	r[o] = seen
}

// read adds the owners of a time, at which a zero is no bound.
func (r roster) read(ctx context.Context, j *reports.Job, from, to time.Time, where query.Filter) error {
	q := j.Between(from, to, where)
	if from, to := q.Span(j.Data); !from.Before(to) {
		return nil
	}
	q.Keys = []query.Key{query.Terms("user_id", "user_id"), query.Terms("login", channel)}
	q.Measures = []query.Measure{query.Min("earliest", query.Timestamp), query.Max("latest", query.Timestamp)}
	relation, err := j.Relation(ctx, q)
	if err != nil {
		return err
	}
	return j.Visit(ctx, relation, []string{"user_id", "login"}, []string{"epoch_ms(earliest)", "epoch_ms(latest)"}, func(row *duck.Row) {
		r.see(owner{strings.Clone(row.Texts[0]), strings.Clone(row.Texts[1])}, span{row.Numbers[0], row.Numbers[1]})
	})
}

// standing ranks a real login over the display name that stands in for it in old records.
func standing(login string) int {
	if login == "" {
		return 0
	}
	if strings.Trim(login, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return 1
	}
	return 2
}

// channels returns each owner's channel. A login without a user id goes with the first id that had it,
// since records without ids are the older ones.
func (r roster) channels() map[owner]string {
	latest, earliest := map[string]owner{}, map[string]owner{}
	for o, seen := range r {
		if o.userID == "" {
			continue
		}
		if best, ok := latest[o.userID]; !ok || cmp.Or(standing(o.login)-standing(best.login), cmp.Compare(seen.last, r[best].last), cmp.Compare(o.login, best.login)) > 0 {
			latest[o.userID] = o
		}
		if best, ok := earliest[o.login]; !ok || cmp.Or(cmp.Compare(seen.first, r[best].first), cmp.Compare(o.userID, best.userID)) < 0 {
			earliest[o.login] = o
		}
	}
	channels := make(map[owner]string, len(r))
	for o := range r {
		userID := cmp.Or(o.userID, earliest[o.login].userID)
		channels[o] = cmp.Or(latest[userID].login, o.login, userID)
	}
	return channels
}

// readAll reads the whole dataset's owners, and makes --where channel=NAME find a channel under all its logins.
func (r roster) readAll(ctx context.Context, j *reports.Job, n names, where query.Filter) error {
	if err := r.read(ctx, j, time.Time{}, time.Time{}, where); err != nil || !j.Chooses(channel) {
		return err
	}
	channels := r.channels()
	j.Match(channel, func(_ query.Filter, value string) query.Filter {
		var ids, logins []string
		for o, name := range channels {
			switch {
			case !strings.EqualFold(name, value) && n.of(channel, name) != value:
			case o.userID != "":
				ids = append(ids, o.userID)
			default:
				logins = append(logins, o.login)
			}
		}
		return query.Or(query.In("user_id", ids...), query.And(query.Not(query.Exists("user_id")), query.In(channel, logins...)))
	})
	return nil
}

// withChannels returns a relation that has user_id and login as a subquery that also has channel.
func (r roster) withChannels(ctx context.Context, j *reports.Job, relation string) (string, error) {
	var rows [][]driver.Value
	for o, name := range r.channels() {
		if name != o.login {
			rows = append(rows, []driver.Value{o.userID, o.login, name})
		}
	}
	renamed, err := j.Load(ctx, "user_id VARCHAR, login VARCHAR, channel VARCHAR", rows)
	return "(SELECT e.*, coalesce(r.channel, e.login, '') AS channel FROM " + relation + " e LEFT JOIN " + renamed +
		" r ON r.user_id = coalesce(e.user_id, '') AND r.login = coalesce(e.login, ''))", err
}
