package dashboard

import (
	"fmt"
	"math"
	"time"

	"earshot/internal/cli"
	"earshot/reports"
	"earshot/reports/query"
)

const day = 24 * time.Hour

// span is a range of time in the page's zone, without its end. A zero is no bound.
type span struct{ start, end time.Time }

func (s span) length() time.Duration { return s.end.Sub(s.start) }

func (s span) days() int { return int(math.Round(s.length().Hours() / 24)) }

func (s span) lastMoment() time.Time { return s.end.Add(-time.Millisecond) }

// until cuts off what comes after t, unless that would leave nothing.
func (s span) until(t time.Time) span {
	if t.After(s.start) && t.Before(s.end) {
		s.end = t.In(s.end.Location())
	}
	return s
}

func (s span) shifted(months, days int) span {
	return span{s.start.AddDate(0, months, days), s.end.AddDate(0, months, days)}
}

func (s span) options() []string {
	var options []string
	if !s.start.IsZero() {
		options = append(options, "from="+spell(s.start))
	}
	if !s.end.IsZero() {
		options = append(options, "to="+spell(s.end))
	}
	return options
}

func spell(t time.Time) string {
	if isMidnight(t) {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.RFC3339)
}

func isMidnight(t time.Time) bool { return reports.Days(t.Location()).Start(t).Equal(t) }

func (s span) String() string {
	const date, moment = "2 Jan 2006", "2 Jan 2006 15:04"
	switch {
	case !isMidnight(s.start) || !isMidnight(s.end):
		return s.start.Format(moment) + " to " + s.end.Format(moment)
	case s.days() == 1:
		return s.start.Format("Monday " + date)
	default:
		return s.start.Format(date) + " to " + s.lastMoment().Format(date)
	}
}

// every returns the shortest of the units that divides the span into at most so many periods, else months.
func (s span) every(most int, units ...query.Unit) query.Unit {
	for _, unit := range units {
		if s.length() <= time.Duration(most)*unit.Length() {
			return unit
		}
	}
	return query.Month
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// tenMinutes returns the start of the ten minutes that hold t.
func tenMinutes(t time.Time) time.Time { return t.Truncate(10 * time.Minute) }

// chooseSpan closes the ends of the range that were left open. A file covers all of the data, as any
// report does. A served page runs up to today, so that an outage shows.
func (v *view) chooseSpan() error {
	start, end, err := v.request.Bounds(v.now)
	if err != nil {
		return err
	}
	zone := v.now.Location()
	days, first, last := reports.Days(zone), v.first, v.last
	if last.IsZero() {
		first, last = v.now, v.now
	}
	if end.IsZero() {
		recent := v.now.Sub(last) < time.Duration(v.page.usual)*day
		if v.served() && (recent || !start.IsZero()) {
			last = v.now
		}
		end = days.Next(latest(last, start))
		if v.served() && start.IsZero() {
			start = v.usualStart(end.In(zone), recent)
		}
		if !start.IsZero() && !isMidnight(start.In(zone)) {
			start, end = tenMinutes(start), span{start, end}.until(v.now.Truncate(time.Minute)).end
		}
	}
	if start.IsZero() {
		if start = days.Start(first); !start.Before(end) {
			start = days.Start(end.Add(-time.Millisecond))
		}
	}
	v.span = span{start.In(zone), end.In(zone)}
	if v.served() && v.span.length() > maxSpan {
		return cli.Usage(fmt.Errorf("%s is over %d years; choose a shorter range", v.span, maxSpan/day/366))
	}
	return nil
}

const maxSpan = 30 * 366 * day

func (v *view) usualStart(end time.Time, recent bool) time.Time {
	days := v.page.usual
	if days == 1 && recent {
		return v.now.Add(-day)
	}
	if days > 7 && end.Sub(v.first) < time.Duration(days-1)*day {
		days = 7
	}
	return reports.Days(end.Location()).Start(end.Add(day/2).AddDate(0, 0, -days))
}

// earlier returns a span to compare with, moved back by months or days. Where the page's span is not over,
// it is cut to the same length. It reports false if the data does not reach back so far.
func (v *view) earlier(months, days int) (span, bool) {
	s := v.span
	if s.end.After(v.now) || s.end.Sub(v.last) > day {
		s = s.until(v.last.Truncate(time.Minute))
	}
	before := s.shifted(-months, -days).until(s.start)
	return before, v.first.Sub(before.start) <= min(s.length()/10, 6*time.Hour) && v.last.After(s.start)
}

// previous returns the period just before the page's, as earlier does, and what to call it.
func (v *view) previous() (before span, name string, known bool) {
	start, end := v.span.start, v.span.end
	if start.Day() == 1 && end.Day() == 1 && isMidnight(start) && isMidnight(end) && v.span.days() > 1 {
		months := (end.Year()-start.Year())*12 + int(end.Month()-start.Month())
		before, known = v.earlier(months, 0)
		return before, lengthBefore(months, "month"), known
	}
	days := max(1, v.span.days())
	before, known = v.earlier(0, days)
	return before, lengthBefore(days, "day"), known
}

func lengthBefore(n int, unit string) string {
	if n == 1 {
		return "the " + unit + " before"
	}
	return fmt.Sprintf("the %d %ss before", n, unit)
}

// moment spells a time for a reader.
func (v *view) moment(t time.Time) string { return t.In(v.now.Location()).Format("2 Jan 2006 15:04") }

func (v *view) tomorrow() time.Time { return reports.Days(v.now.Location()).Next(v.now) }
