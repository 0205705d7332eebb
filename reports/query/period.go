package query

import (
	"fmt"
	"time"
)

// Unit is a period's length, spelled as on the command line.
type Unit string

// The units. Weeks start on Monday.
const (
	TenMinutes Unit = "10m"
	Hour       Unit = "hour"
	Day        Unit = "day"
	Week       Unit = "week"
	Month      Unit = "month"
)

// maxRuns allows for centuries of clock changes.
const maxRuns = 2000

// Length is the unit's usual length, with 31 days for a month.
func (u Unit) Length() time.Duration {
	const day = 24 * time.Hour
	switch u {
	case TenMinutes:
		return 10 * time.Minute
	case Hour:
		return time.Hour
	case Week:
		return 7 * day
	case Month:
		return 31 * day
	default:
		return day
	}
}

// Period divides time by a zone's clock and calendar. Days have 23 or 25 hours
// at a clock change, and an hour that the clock repeats is two periods.
type Period struct {
	Unit Unit
	// Zone is UTC if nil.
	Zone *time.Location
}

func (p Period) local(t time.Time) time.Time {
	if p.Zone == nil {
		return t.UTC()
	}
	return t.In(p.Zone)
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// wall returns the clock readings, as UTC times, at which the period of the local time t starts and ends.
func (p Period) wall(t time.Time) (start, end time.Time) {
	clock := t.UTC().Add(offsetAt(t))
	if p.Unit == Month {
		start = time.Date(clock.Year(), clock.Month(), 1, 0, 0, 0, 0, time.UTC)
		return start, start.AddDate(0, 1, 0)
	}
	start = clock.Truncate(p.Unit.Length()) // counts from the zero time, which is a Monday
	return start, start.Add(p.Unit.Length())
}

// continues reports whether one period runs across the clock change at this local time.
func (p Period) continues(change time.Time) bool {
	earlier := change.Add(-time.Nanosecond)
	before, _ := p.wall(earlier)
	after, _ := p.wall(change)
	return before.Equal(after) && (p.Unit.Length() > time.Hour || offsetAt(earlier) == offsetAt(change))
}

// Start returns the first instant of the period that t is in, in the period's zone.
func (p Period) Start(t time.Time) time.Time {
	t = p.local(t)
	start, _ := p.wall(t)
	start = p.local(start.Add(-offsetAt(t)))
	change, _ := t.ZoneBounds()
	switch {
	case change.IsZero() || change.Before(start):
		return start
	case p.continues(change):
		return p.Start(change.Add(-time.Nanosecond))
	default:
		return change
	}
}

// Next returns the first instant of the period after the one that t is in.
func (p Period) Next(t time.Time) time.Time {
	t = p.local(t)
	_, end := p.wall(t)
	end = p.local(end.Add(-offsetAt(t)))
	change := nextChange(t)
	switch {
	case change.IsZero() || change.After(end):
		return end
	case p.continues(change):
		return p.Next(change)
	default:
		return change
	}
}

// nextChange returns when the zone's offset next changes after t, or the zero time.
func nextChange(t time.Time) time.Time {
	for at := t; ; {
		_, end := at.ZoneBounds()
		if end.IsZero() || offsetAt(end) != offsetAt(t) {
			return end
		}
		// Package time also ends a zone with the year, and a day early in a leap year.
		if !end.After(at) {
			end = at.Add(24 * time.Hour)
		}
		at = end
	}
}

// Run is a stretch of whole periods that plain arithmetic can tell apart.
type Run struct {
	From, To time.Time
	// Offset is the zone's distance from UTC throughout the run, unless it is Single.
	Offset time.Duration
	// Single marks a run of one period, as is every period that a clock change makes irregular.
	Single bool
}

// Runs covers a time range with runs, so that no backend needs a zone database or a look-up for each event.
func (p Period) Runs(from, to time.Time) ([]Run, error) {
	var runs []Run
	for at := p.Start(from); at.Before(to); at = runs[len(runs)-1].To {
		if len(runs) == maxRuns {
			return nil, fmt.Errorf("the events from %d to %d span too many clock changes; narrow the range with --from and --to", from.Year(), to.Year())
		}
		run := Run{From: at, To: p.Next(to.Add(-time.Nanosecond)), Offset: offsetAt(at)}
		if change := nextChange(at); !change.IsZero() && change.Before(run.To) {
			run.To = p.Start(change)
		}
		if start, _ := p.wall(at); !run.To.After(at) || !start.Add(-run.Offset).Equal(at) {
			run.To = p.Next(at)
		}
		run.Single = run.To.Equal(p.Next(at))
		runs = append(runs, run)
	}
	return runs, nil
}

// SQL returns an expression for the Start of a UTC TIMESTAMP expression whose values lie between from and to.
// It is many times faster than DuckDB's own time zones.
func (p Period) SQL(timestamp string, from, to time.Time) (string, error) {
	number, start, err := p.NumberSQL(timestamp, from, to)
	return start(number), err
}

// microsSQL is SQL with Unix microseconds in place of both TIMESTAMPs.
func (p Period) microsSQL(micros string, from, to time.Time) (string, error) {
	runs, err := p.Runs(from, to)
	if len(runs) == 0 {
		return "NULL::BIGINT", err
	}
	return p.startSQL(micros, runs), nil
}

// NumberSQL is SQL in two halves, for grouping: an expression that tells the periods apart in as
// few steps as can be, and a function that makes a period's Start of its result.
func (p Period) NumberSQL(timestamp string, from, to time.Time) (number string, start func(number string) string, err error) {
	micros := "epoch_us(" + timestamp + ")"
	if runs, _ := p.Runs(from, to); len(runs) == 1 && !runs[0].Single && p.Unit != Month {
		number, start := p.steps(micros, runs[0])
		return number, func(number string) string { return "make_timestamp(" + start(number) + ")" }, nil
	}
	number, err = p.microsSQL(micros, from, to)
	return number, func(number string) string { return "make_timestamp(" + number + ")" }, err
}

// steps numbers a run's periods, which are of one length.
func (p Period) steps(micros string, run Run) (number string, start func(number string) string) {
	origin, length := run.From.UnixMicro(), p.Unit.Length().Microseconds()
	if origin > 0 {
		origin %= length // often 0, which DuckDB does not bother to subtract
	}
	return fmt.Sprintf("(%s - (%d)) // %d", micros, origin, length),
		func(number string) string { return fmt.Sprintf("%s * %d + (%d)", number, length, origin) }
}

// startSQL finds the run by bisection, in microseconds.
func (p Period) startSQL(micros string, runs []Run) string {
	run := runs[len(runs)/2]
	switch {
	case len(runs) > 1:
		return fmt.Sprintf("CASE WHEN %s < %d THEN %s ELSE %s END", micros, run.From.UnixMicro(),
			p.startSQL(micros, runs[:len(runs)/2]), p.startSQL(micros, runs[len(runs)/2:]))
	case run.Single:
		return fmt.Sprintf("(%d)::BIGINT", run.From.UnixMicro())
	case p.Unit == Month:
		return fmt.Sprintf("epoch_us(date_trunc('month', make_timestamp(%s + (%d)))) - (%[2]d)", micros, run.Offset.Microseconds())
	default:
		number, start := p.steps(micros, run)
		return start(number)
	}
}
