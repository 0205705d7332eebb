package reports

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"earshot/reports/query"
)

const (
	// shortFileWitnesses is how many listeners must receive one size for it to be a file's size.
	shortFileWitnesses = 3
	// maxPathsInFilter keeps a list of paths far below a cluster's limit on terms.
	maxPathsInFilter = 5000
)

// defaultMinute is a minute of audio at --bitrate, with the header.
func (p *podcast) defaultMinute() int64 {
	return min(int64(p.Bitrate)*1000/8*60+int64(p.HeaderBytes), maxMinute)
}

// minutes finds how many bytes make a download of each episode that was requested in the range. It
// leaves out those that have the default.
func (p *podcast) minutes(ctx context.Context) (map[string]int64, error) {
	largest, err := p.largestResponses(ctx, p.Between(p.Start, p.End, served()), query.Not(query.IsTrue("bot")))
	if err != nil {
		return nil, err
	}
	media := regexp.MustCompile(mediaPattern())
	maps.DeleteFunc(largest, func(path string, _ int64) bool {
		return !media.MatchString(path) || slices.ContainsFunc(p.LivePath, func(live string) bool { return strings.HasPrefix(path, live) })
	})
	needs, maybeShort, assumed := map[string]int64{}, map[string]int64{}, 0
	for path, bytes := range largest {
		episode := p.feeds[path]
		switch {
		case episode.Size > 0 && episode.Seconds > 0:
			minute := int64(math.Ceil(float64(episode.Size) * 60 / max(episode.Seconds, 1)))
			needs[path] = min(minute+int64(p.HeaderBytes), episode.Size, maxMinute)
			continue
		case episode.Size > 0:
			needs[path] = min(p.defaultMinute(), episode.Size)
		case bytes < p.defaultMinute():
			maybeShort[path] = bytes
		}
		assumed++
	}
	short, err := p.shortFiles(ctx, maybeShort)
	if err != nil {
		return nil, err
	}
	p.noteMinutes(assumed, len(largest), len(short))
	maps.Copy(needs, short)
	return needs, nil
}

func (p *podcast) noteMinutes(assumed, episodes, short int) {
	minute := humanize.Comma(p.defaultMinute())
	switch {
	case len(p.Feed) == 0:
		p.Note("Without --feed, a minute of audio is taken to be %s bytes (%d kbit/s).", minute, p.Bitrate)
	case assumed > 0:
		p.Note("The feeds give no size and duration for %d of %d episodes; there a minute of audio is taken to be %s bytes (%d kbit/s).",
			assumed, episodes, minute, p.Bitrate)
	}
	if short > 0 {
		p.Note("Files that are known to be shorter than that, and count when sent whole: %d.", short)
	}
}

// largestResponses returns the largest of q's responses for each path that has one which is wanted.
func (p *podcast) largestResponses(ctx context.Context, q query.Query, wanted query.Filter) (map[string]int64, error) {
	q.Keys = []query.Key{query.Terms("path", pathField)}
	q.Measures = []query.Measure{query.Max("bytes", "bytes"), query.Count("wanted").If(wanted)}
	relation, err := p.Relation(ctx, q)
	if err != nil {
		return nil, err
	}
	largest := map[string]int64{}
	return largest, p.Each(ctx, "SELECT path, bytes::BIGINT FROM "+relation+" WHERE path IS NOT NULL AND bytes > 0 AND wanted > 0", func(rows *sql.Rows) error {
		var path string
		var bytes int64
		err := rows.Scan(&path, &bytes)
		largest[path] = bytes
		return err
	})
}

// shortFiles returns the sizes of those candidates whose largest response ever is under a minute, and is a
// 200 that enough listeners received. All of the data is evidence, so that the range changes no verdict.
// One large response clears a file, so the search goes outwards only while a candidate is left.
func (p *podcast) shortFiles(ctx context.Context, candidates map[string]int64) (map[string]int64, error) {
	since, until, everything := p.around(0)
	for reach := day; len(candidates) > 0 && !everything; reach *= 8 {
		from, to, all := p.around(reach)
		if err := cmp.Or(p.raiseLargest(ctx, from, since, candidates), p.raiseLargest(ctx, until, to, candidates)); err != nil {
			return nil, err
		}
		since, until, everything = from, to, all
	}
	return p.witnessed(ctx, candidates)
}

// raiseLargest brings the candidates' largest responses up to those of a time, and drops the ones that reach a minute.
func (p *podcast) raiseLargest(ctx context.Context, from, to time.Time, candidates map[string]int64) error {
	if len(candidates) == 0 {
		return nil
	}
	least := slices.Min(slices.Collect(maps.Values(candidates)))
	largest, err := p.largestResponses(ctx, p.Between(from, to, served(), amongPaths(candidates), query.AtLeast("bytes", float64(least+1))), query.Filter{})
	for path, known := range candidates {
		if candidates[path] = max(known, largest[path]); candidates[path] >= p.defaultMinute() {
			delete(candidates, path)
		}
	}
	return err
}

func amongPaths[T any](candidates map[string]T) query.Filter {
	if len(candidates) > maxPathsInFilter {
		return query.Filter{}
	}
	return query.In(pathField, slices.Sorted(maps.Keys(candidates))...)
}

// witnessed returns the sizes that enough listeners received as a 200. It looks in the range before it looks everywhere.
func (p *podcast) witnessed(ctx context.Context, sizes map[string]int64) (map[string]int64, error) {
	short := map[string]int64{}
	// A session is a listener and a path, so for one path it tells listeners apart.
	witnesses := query.Distinct("listeners", "session_key")
	for _, reach := range []time.Duration{0, maxReach + 1} {
		if len(sizes) == 0 {
			break
		}
		from, to, everything := p.around(reach)
		q := p.Between(from, to, query.Equal("verb", "GET"), query.Equal("response", "200"), amongPaths(sizes),
			query.AtMost("bytes", float64(slices.Max(slices.Collect(maps.Values(sizes))))), query.Not(query.IsTrue("bot")), query.Not(p.excluded))
		q.Keys = []query.Key{query.Terms("path", pathField), query.Terms("bytes", "bytes").Typed(query.Int)}
		q.Measures = []query.Measure{witnesses}
		relation, err := p.Relation(ctx, q)
		if err != nil {
			return nil, err
		}
		err = p.Each(ctx, "SELECT path, bytes, listeners FROM "+relation+" WHERE path IS NOT NULL", func(rows *sql.Rows) error {
			var path string
			var bytes, listeners int64
			err := rows.Scan(&path, &bytes, &listeners)
			if size, open := sizes[path]; open && bytes == size && listeners >= shortFileWitnesses {
				short[path] = size
				delete(sizes, path)
			}
			return err
		})
		if err != nil || everything {
			return short, err
		}
	}
	return short, nil
}
