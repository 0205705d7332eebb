package reports

import (
	"context"
	"errors"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/reports/query"
)

// partEvents is about how many events are grouped at a time, where a rule lets time be divided.
// Small hash tables stay in the processor's cache, and memory does not grow with the range.
var partEvents int64 = 250_000

// maxPartsAtOnce bounds the memory that parts take.
const maxPartsAtOnce = 4

// partition divides a time, at the starts of periods, into parts of about partEvents. It returns the bounds.
func (j *Job) partition(from, to time.Time, periods *query.Period) []time.Time {
	bounds := []time.Time{from}
	if parts := j.events / partEvents; periods != nil && parts > 1 {
		step := j.Last.Sub(j.First) / time.Duration(parts)
		for i := range time.Duration(parts - 1) {
			if next := periods.Next(j.First.Add(i*step + step/2)); next.After(bounds[len(bounds)-1]) && next.Before(to) {
				bounds = append(bounds, next)
			}
		}
	}
	return append(bounds, to)
}

// keepParts runs a step for each part between the bounds, and returns a table of all their rows.
func (j *Job) keepParts(ctx context.Context, bounds []time.Time, step func(from, to time.Time) (string, error)) (string, error) {
	var table string
	var running errgroup.Group
	cores := runtime.GOMAXPROCS(0)
	running.SetLimit(min(cores, maxPartsAtOnce))
	// A core to each part spares DuckDB from merging the hash tables of several. A session that is locked against that is only slower.
	if cores <= maxPartsAtOnce && len(bounds) > 2*cores && j.exec(ctx, "SET threads = 1") == nil {
		defer j.exec(ctx, "RESET threads") //nolint:errcheck // it fails only once ctx has ended
	}
	for i, to := range bounds[1:] {
		text, err := step(bounds[i], to)
		if err == nil && i == 0 {
			table, err = j.Keep(ctx, "FROM ("+text+") LIMIT 0")
		}
		if err != nil {
			return "", errors.Join(err, running.Wait())
		}
		running.Go(func() error { return j.exec(ctx, "INSERT INTO "+table+" "+text) })
	}
	return table, running.Wait()
}
