package reports

import (
	"context"
	"database/sql"
	"reflect"
	"time"

	"earshot/reports/query"
)

// Sitting answers several reports on one session. One goroutine uses it at a time.
type Sitting struct {
	// emptyDays holds what noteEmptyDays found, by dataset, zone and time.
	emptyDays map[string]string

	session *query.Session
	now     time.Time

	// sharing is set once work is to be kept for later reports, and expected is what they will group by.
	sharing  bool
	expected []string
	kept     []kept
}

// kept is the outcome of some work, under all that it depends on.
type kept struct{ key, value any }

// Sit opens a sitting, whose relative times count from now. Close it after.
func Sit(ctx context.Context, backend query.Backend, now time.Time) (*Sitting, error) {
	session, err := backend.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &Sitting{session: session, now: now}, nil
}

// Close frees what the sitting's reports have kept.
func (s *Sitting) Close() error { return s.session.Close() }

// Share makes the next reports keep their work for one another. The iab rule is then applied once for
// each range, with the listeners and all of these dimensions, and each report only groups the downloads.
func (s *Sitting) Share(dimensions ...string) { s.sharing, s.expected = true, dimensions }

// once does some work, unless a sitting that shares has done it before.
func once[K, V any](s *Sitting, key K, work func() (V, error)) (V, error) {
	for _, k := range s.kept {
		if value, ok := k.value.(V); ok && reflect.DeepEqual(k.key, key) {
			return value, nil
		}
	}
	value, err := work()
	if err == nil && s.sharing {
		s.kept = append(s.kept, kept{key, value})
	}
	return value, err
}

// Answer gives what the report's own Answer would.
func (s *Sitting) Answer(ctx context.Context, report *Report, request Request) (*Result, error) {
	j, err := report.newJob(request, s.now)
	if err != nil {
		return nil, err
	}
	return j.answer(ctx, s)
}

// Describe returns a dataset with the times of its first and last parsed event, which are zero if it has none.
// Lines that failed to parse do not count, since they are dated when they were read.
func (s *Sitting) Describe(ctx context.Context, dataset string) (query.Dataset, error) {
	data, err := s.session.Describe(ctx, dataset)
	if err != nil || !data.Has(tagsField) {
		return data, err
	}
	j := &Job{Request: Request{Dataset: dataset}, Data: data, report: &Report{}, sitting: s, session: s.session}
	j.Allow(tagsField, "message", "response")
	if data.First, err = j.earliest(ctx); err == nil {
		data.Last, err = j.outermost(ctx, query.Max("t", query.Timestamp), func(reach time.Duration) query.Query {
			return j.Between(j.Data.Last.Add(-reach), time.Time{})
		})
	}
	return data, s.session.Explain(err)
}

// earliest returns the time of the dataset's first parsed event, or zero.
func (j *Job) earliest(ctx context.Context) (time.Time, error) {
	return j.outermost(ctx, query.Min("t", query.Timestamp), func(reach time.Duration) query.Query {
		return j.Between(time.Time{}, j.Data.First.Add(reach))
	})
}

// outermost measures ever more of one end of the data, until it finds an event.
func (j *Job) outermost(ctx context.Context, measure query.Measure, end func(reach time.Duration) query.Query) (time.Time, error) {
	for reach := time.Hour; ; reach *= 32 {
		q, everything := end(reach), reach > maxReach
		if everything {
			q = j.Between(time.Time{}, time.Time{})
		}
		q.Measures = []query.Measure{measure}
		var found sql.NullTime
		if err := j.One(ctx, q, &found); err != nil || found.Valid || everything {
			return found.Time, err
		}
	}
}

// Bounds returns the range that a request names. An end that it leaves open is zero.
func (r Request) Bounds(now time.Time) (start, end time.Time, err error) {
	j := &Job{Request: r, Now: now.In(r.Zone.Location())}
	if err := j.parseRange(); err != nil {
		return start, end, usagef("%w", err)
	}
	return j.Start, j.End, nil
}
