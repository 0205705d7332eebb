package reports

import (
	"fmt"
	"sort"
	"time"

	"earshot/reports/query"
)

const (
	// MaxPeriods is nearly four years of ten-minute periods.
	MaxPeriods = 200_000
	day        = 24 * time.Hour
	// maxReach is as far as a search outside the range goes step by step.
	maxReach = 365 * day
)

// Period is one row's stretch of time.
type Period struct {
	// Label is the first local date of a day or longer, else the start in RFC 3339.
	Label string
	// Start is the period's first instant. From and To are the part of it that lies in the range.
	Start, From, To time.Time
	// cut is set if the range leaves out a part, and filled if there are events or figures.
	cut, filled bool
}

// Days divides time into the calendar days of a zone.
func Days(zone *time.Location) query.Period { return query.Period{Unit: query.Day, Zone: zone} }

// Moment spells a time for a note.
func (j *Job) Moment(t time.Time) string {
	return t.In(j.Zone.Location()).Format("2006-01-02 15:04:05 MST")
}

// divide sets the ends of the range that the user left open from First and Last, and divides it into periods.
func (j *Job) divide() error {
	whole := Days(j.Zone.Location())
	if j.calendar != nil {
		whole = *j.calendar
	}
	first, last := j.First, j.Last
	switch {
	case !first.IsZero():
	case !j.openStart:
		first, last = j.Start, j.Start
	case !j.openEnd:
		first, last = j.End.Add(-time.Millisecond), j.End
	default:
		return fmt.Errorf("dataset %s has no events that were parsed; see the others with: earshot report top --dataset %[1]s --by tags,message", j.Dataset)
	}
	if j.openStart {
		j.Start = whole.Start(first)
	}
	if j.openEnd {
		j.End = whole.Next(last)
	}
	if j.calendar == nil {
		j.Periods = []Period{{Label: j.Start.In(whole.Zone).Format(time.DateOnly), Start: j.Start, From: j.Start, To: j.End}}
		return nil
	}
	layout := time.DateOnly
	if whole.Unit.Length() <= time.Hour {
		layout = time.RFC3339
	}
	j.Periods = nil
	for start := whole.Start(j.Start); start.Before(j.End); {
		if len(j.Periods) == MaxPeriods {
			return usagef("%s to %s has over %d periods of --every %s; narrow it with --from and --to, or choose longer periods",
				j.Moment(j.Start), j.Moment(j.End), MaxPeriods, j.Every)
		}
		end := whole.Next(start)
		period := Period{Label: start.Format(layout), Start: start, From: later(start, j.Start), To: earlier(end, j.End)}
		period.cut = period.To.Sub(period.From) < end.Sub(start)
		j.Periods, start = append(j.Periods, period), end
	}
	return nil
}

func stretchOf(from, to time.Time) query.Stretch {
	return query.Stretch{Start: from.UnixMilli(), End: to.UnixMilli()}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// periodAt returns the index of the period that t is in, or -1 before the first.
func (j *Job) periodAt(t time.Time) int {
	return sort.Search(len(j.Periods), func(i int) bool { return j.Periods[i].Start.After(t) }) - 1
}

// PeriodOf returns SQL for the start of the period that holds a TIMESTAMP of the range.
func (j *Job) PeriodOf(timestamp string) (string, error) {
	if j.calendar == nil {
		return Timestamp(j.Start), nil
	}
	return j.calendar.SQL(timestamp, j.Start, j.End)
}

// around returns the range with some time added on either side, and whether that holds all of the data.
func (j *Job) around(reach time.Duration) (from, to time.Time, everything bool) {
	from, to = j.Start.Add(-reach), j.End.Add(reach)
	if reach > maxReach {
		from, to = earlier(from, j.Data.First), later(to, j.Data.Last.Add(time.Millisecond))
	}
	return from, to, !from.After(j.Data.First) && to.After(j.Data.Last)
}
