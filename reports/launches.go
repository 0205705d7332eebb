package reports

import (
	"context"
	"database/sql"
	"maps"
	"time"

	"earshot/reports/query"
)

// settling is the least time after the data begins in which a first request is taken for no launch.
const settling = 12 * time.Hour

// launches returns when each chosen episode came out, where that is known and its first days can reach into the range.
func (p *podcast) launches(ctx context.Context) (map[string]time.Time, error) {
	length := time.Duration(p.Days) * day
	if p.Hours > 0 {
		length = time.Duration(p.Hours) * time.Hour
	}
	since := p.Start.Add(-length - day)
	firsts, err := p.firstRequests(ctx, since, p.End, query.Filter{}, p.Chosen())
	if err != nil {
		return nil, err
	}
	begins, err := p.earliest(ctx)
	if err != nil {
		return nil, err
	}
	launches, early := map[string]time.Time{}, 0
	for path := range firsts {
		if published := p.feeds[path].Published; !published.IsZero() {
			if launches[path] = published; published.Before(begins) {
				early++
			}
			delete(firsts, path)
		}
	}
	if err := p.dropRequestedBefore(ctx, since, firsts); err != nil {
		return nil, err
	}
	unknownUntil, candidates := later(Days(p.Zone.Location()).Next(begins), begins.Add(settling)), len(firsts)
	maps.DeleteFunc(firsts, func(_ string, first time.Time) bool { return first.Before(unknownUntil) })
	maps.Copy(launches, firsts)
	p.noteLaunches(candidates-len(firsts), len(firsts), early)
	return launches, nil
}

// dropRequestedBefore keeps the episodes that are new, so that --from does not move a launch.
// Most old ones are found in the days just before, so the search goes back in growing steps.
func (p *podcast) dropRequestedBefore(ctx context.Context, until time.Time, episodes map[string]time.Time) error {
	for reach := day; len(episodes) > 0 && p.Data.First.Before(until); reach *= 8 {
		from := until.Add(-reach)
		if reach > maxReach {
			from = p.Data.First
		}
		old, err := p.firstRequests(ctx, from, until, amongPaths(episodes), query.Filter{})
		if err != nil {
			return err
		}
		for path := range old {
			delete(episodes, path)
		}
		until = from
	}
	return nil
}

// firstRequests returns the time of each episode's first eligible request, if it has one that is wanted.
func (p *podcast) firstRequests(ctx context.Context, from, to time.Time, among, wanted query.Filter) (map[string]time.Time, error) {
	tests, err := p.sieve(ctx, from, to)
	if err != nil {
		return nil, err
	}
	q := p.Between(from, to, among, tests.filter())
	q.Keys = []query.Key{query.Terms("path", pathField)}
	q.Measures = []query.Measure{query.Min("earliest", query.Timestamp), query.Count("wanted").If(wanted)}
	relation, err := p.Relation(ctx, q)
	if err != nil {
		return nil, err
	}
	firsts := map[string]time.Time{}
	return firsts, p.Each(ctx, "SELECT path, earliest FROM "+relation+" WHERE path IS NOT NULL AND wanted > 0", func(rows *sql.Rows) error {
		var path string
		var first time.Time
		err := rows.Scan(&path, &first)
		firsts[path] = first
		return err
	})
}

func (p *podcast) noteLaunches(unknown, guessed, early int) {
	if unknown > 0 {
		p.Note("Episodes that were already being fetched when the data begins have no known launch, and are left out: %d. "+
			"Give --feed for their publication times.", unknown)
	}
	if guessed > 0 && len(p.Feed) > 0 {
		p.Note("Episodes for which the feeds give no readable publication time, so that they start at their first request: %d.", guessed)
	}
	if early > 0 {
		p.Note("Episodes that were published before the data begins, and lack the downloads of that time: %d.", early)
	}
}
