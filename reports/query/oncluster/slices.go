package oncluster

import (
	"context"
	"slices"
	"time"

	"earshot/internal/cluster"
	"earshot/reports/query"
)

// slice is a part of the time range that no period reaches out of, so that it can be asked for alone.
type slice struct {
	from, to time.Time
	// histogram tells its periods apart. It is nil if there is only the one that begins at start.
	histogram *cluster.DateHistogram
	start     time.Time
}

// slices cuts the range at clock changes, so that the cluster's zone database has
// no say, and, when there may be many pages, into parts that hold few events.
func (p *plan) slices(ctx context.Context) ([]slice, error) {
	at := slices.IndexFunc(p.query.Keys, func(key query.Key) bool { return key.Period != nil })
	if at < 0 {
		return []slice{{from: p.from, to: p.to}}, nil
	}
	period := p.query.Keys[at].Period
	runs, err := period.Runs(p.from, p.to)
	if err != nil {
		return nil, err
	}
	length, err := p.sliceLength(ctx)
	var cut []slice
	for _, run := range runs {
		for start := run.From; start.Before(run.To); {
			end := run.To
			if length > 0 && length < end.Sub(start) {
				end = period.Next(start.Add(length))
			}
			s := slice{from: latest(start, p.from), to: earliest(end, p.to), start: start}
			if period.Next(start).Before(end) {
				s.histogram = histogram(period.Unit, run.Offset)
			}
			cut, start = append(cut, s), end
		}
	}
	return cut, err
}

// sliceLength is 0 if there is no need to cut.
func (p *plan) sliceLength(ctx context.Context) (time.Duration, error) {
	isDistinct := func(m query.Measure) bool { return m.Func == query.FuncDistinct }
	if !slices.ContainsFunc(p.query.Keys, query.Key.IsTerms) && !slices.ContainsFunc(p.query.Measures, isDistinct) {
		return 0, nil
	}
	reply, err := p.search(ctx, p.from, p.to, cluster.Search{Query: new(cluster.All()), TrackTotalHits: new(true)})
	if parts := reply.Get("hits.total.value").Int() / p.limits.eventsPerSlice; parts > 1 {
		return p.to.Sub(p.from) / time.Duration(parts), err
	}
	return 0, err
}

func histogram(unit query.Unit, offset time.Duration) *cluster.DateHistogram {
	layout := "-07:00"
	if offset%time.Minute != 0 {
		layout += ":00"
	}
	h := &cluster.DateHistogram{Field: cluster.TimeField, TimeZone: time.Time{}.In(time.FixedZone("", int(offset.Seconds()))).Format(layout)}
	if unit == query.TenMinutes {
		h.FixedInterval = string(unit)
	} else {
		h.CalendarInterval = string(unit)
	}
	return h
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
