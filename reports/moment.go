package reports

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// stretch is what a user's name for a time stands for: a calendar period, or a moment if end is zero.
type stretch struct{ start, end time.Time }

// ParseTime reads a date, a time, or a name such as yesterday or -7d, in the zone of now.
// A period's name stands for its start.
func ParseTime(text string, now time.Time) (time.Time, error) {
	s, err := parseStretch(text, now)
	return s.start, err
}

func parseStretch(text string, now time.Time) (stretch, error) {
	text = strings.TrimSpace(text)
	for _, parse := range []func(string, time.Time) (stretch, bool){named, relative, written} {
		if s, ok := parse(text, now); ok {
			if year := s.start.Year(); year < 1970 || year > 2200 {
				return s, fmt.Errorf("%q is outside the years 1970 to 2200", text)
			}
			return s, nil
		}
	}
	return stretch{}, fmt.Errorf("expected a date such as 2026-10-05, a time such as 2026-10-05T14:30, "+
		"today, yesterday, this-week, last-week, this-month, last-month, or -7d, found %q", text)
}

// midnight returns the first moment of a date, also where the clocks skip 00:00.
func midnight(year int, month time.Month, day int, zone *time.Location) time.Time {
	return Days(zone).Start(time.Date(year, month, day, 12, 0, 0, 0, zone))
}

// calendar returns the day, week, month or year that lies some of them before the one that holds t.
func calendar(unit string, t time.Time, back int) (stretch, bool) {
	year, month, day := t.Date()
	var months, days int
	switch unit {
	case "day":
		days = 1
	case "week":
		day, days = day-(int(t.Weekday())+6)%7, 7
	case "month":
		day, months = 1, 1
	case "year":
		day, month, months = 1, time.January, 12
	default:
		return stretch{}, false
	}
	start := func(n int) time.Time { return midnight(year, month-time.Month(n*months), day-n*days, t.Location()) }
	return stretch{start(back), start(back - 1)}, true
}

func named(text string, now time.Time) (stretch, bool) {
	which, unit, _ := strings.Cut(strings.NewReplacer(" ", "-", "_", "-").Replace(strings.ToLower(text)), "-")
	if back, ok := map[string]int{"this": 0, "last": 1}[which]; ok {
		return calendar(unit, now, back)
	}
	if back, ok := map[string]int{"tomorrow": -1, "today": 0, "yesterday": 1}[which]; ok && unit == "" {
		return calendar("day", now, back)
	}
	return stretch{start: now}, which == "now" && unit == ""
}

// relative reads -30m and -2h from now, and -7d and -4w from the start of today, so that days are whole.
func relative(text string, now time.Time) (stretch, bool) {
	match := regexp.MustCompile(`^(?:now)?-(\d{1,5})([mhdw])$`).FindStringSubmatch(text)
	if match == nil {
		return stretch{}, false
	}
	n, _ := strconv.Atoi(match[1])
	if unit, ok := map[string]time.Duration{"m": time.Minute, "h": time.Hour}[match[2]]; ok {
		return stretch{start: now.Add(-time.Duration(n) * unit)}, true
	}
	if match[2] == "w" {
		n *= 7
	}
	return calendar("day", now, n)
}

func written(text string, now time.Time) (stretch, bool) {
	zone := now.Location()
	for layout, unit := range map[string]string{"2006-1-2": "day", "2006/1/2": "day", "2006-1": "month", "2006": "year"} {
		if date, err := time.Parse(layout, text); err == nil {
			return calendar(unit, midnight(date.Year(), date.Month(), date.Day(), zone), 0)
		}
	}
	text = strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", "")
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, offset := range []string{"", "Z07:00", "Z0700"} {
			if t, err := time.ParseInLocation("2006-1-2T"+clock+offset, text, zone); err == nil {
				return stretch{start: t.In(zone)}, true
			}
		}
	}
	return stretch{}, false
}
