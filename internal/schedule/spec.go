// Package schedule runs a job on an interval or a cron expression, never two runs at once.
package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"earshot/internal/config"
)

const everyHour = 1<<24 - 1

// Spec is an option that says when: an interval such as 10m, or a cron expression such as "0 6 * * mon" or @daily.
type Spec struct {
	text     string
	interval time.Duration
	cron     *cron.SpecSchedule
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Spec) UnmarshalText(text []byte) error {
	*s = Spec{text: strings.TrimSpace(string(text))}
	var interval config.Duration
	if interval.UnmarshalText([]byte(strings.TrimPrefix(s.text, "@every"))) == nil {
		if s.interval = interval.Duration; s.interval < time.Second {
			return fmt.Errorf("expected an interval of 1s or more, found %q", text)
		}
		return nil
	}
	if strings.Contains(s.text, "TZ=") {
		return fmt.Errorf("found a time zone in %q; give it with the zone option", text)
	}
	parsed, err := cron.ParseStandard(s.text)
	if err != nil {
		return fmt.Errorf(`expected an interval such as 10m or a cron expression such as "0 6 * * mon", found %q: %w`, text, err)
	}
	if s.cron, _ = parsed.(*cron.SpecSchedule); s.cron == nil || s.cron.Next(time.Now()).IsZero() {
		return fmt.Errorf("the schedule %q never comes round", text)
	}
	return nil
}

// String returns the spec as it was written.
func (s Spec) String() string { return s.text }

// IsInterval reports whether the spec is an interval, which has no times of day of its own.
func (s Spec) IsInterval() bool { return s.interval > 0 }

// Next returns the first time after now. Intervals count from start.
func (s Spec) Next(start, now time.Time, zone *time.Location) time.Time {
	if s.IsInterval() {
		return start.Add((now.Sub(start)/s.interval + 1) * s.interval)
	}
	if s.cron.Hour&everyHour == everyHour {
		return s.cron.Next(now.In(zone))
	}
	// Stepping along the wall clock runs a daily job once on the days when the clocks change.
	_, offset := now.In(zone).Zone()
	for wall := now.UTC().Add(time.Duration(offset) * time.Second); ; {
		if wall = s.cron.Next(wall); wall.IsZero() {
			return now.AddDate(1, 0, 0) // 29 February can be further off than the library looks
		}
		if at := moment(wall, zone); at.After(now) {
			return at
		}
	}
}

// moment returns when the clocks in zone show wall or, if they skip it, would have.
func moment(wall time.Time, zone *time.Location) time.Time {
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	_, offset := at.Zone()
	if other := wall.Add(-time.Duration(offset) * time.Second); other.After(at) {
		return other.In(zone)
	}
	return at
}
