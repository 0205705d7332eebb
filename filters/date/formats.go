package date

import (
	"strings"
	"sync"
	"time"

	"earshot/internal/joda"
)

// format reads text as microseconds since the Unix epoch.
type format func(text string, zone *time.Location, now int64) (int64, bool)

// maxSeconds is the start of the year 10000, which RFC 3339 cannot write.
const maxSeconds = 253402300800

func formatOf(name string) (format, error) {
	switch strings.ToUpper(name) {
	case "AUTO":
		return parseAny, nil
	case "ISO8601":
		return func(text string, zone *time.Location, _ int64) (int64, bool) { return joda.ParseISO(text, zone) }, nil
	case "UNIX":
		return func(text string, _ *time.Location, _ int64) (int64, bool) { return parseUnix(text, 6) }, nil
	case "UNIX_MS":
		return func(text string, _ *time.Location, _ int64) (int64, bool) { return parseUnix(text, 3) }, nil
	default:
		parser, err := joda.NewParser(name)
		return parser.Parse, err
	}
}

// parseUnix moves a decimal number's point right by places, in integers so that no digit is rounded.
func parseUnix(text string, places int) (int64, bool) {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	if whole == "" || len(whole)+places > 18 || !allDigits(whole) || !allDigits(fraction) {
		return 0, false
	}
	var micros int64
	for i := range len(whole) + places {
		micros *= 10
		if i < len(whole) {
			micros += int64(whole[i] - '0')
		} else if i-len(whole) < len(fraction) {
			micros += int64(fraction[i-len(whole)] - '0')
		}
	}
	if negative {
		return -micros, micros < 1969*365*86400e6
	}
	return micros, micros < maxSeconds*1e6
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' >= 10 {
			return false
		}
	}
	return true
}

// spelled has the patterns with a month's name, which cannot be misread.
var spelled = sync.OnceValue(func() (parsers []joda.Parser) {
	add := func(pattern string) {
		parser, _ := joda.NewParser(pattern)
		parsers = append(parsers, parser)
	}
	add("dd/MMM/yyyy:HH:mm:ss Z")
	add("EEE MMM d HH:mm:ss Z yyyy")
	add("EEE MMM d HH:mm:ss yyyy")
	for _, day := range []string{"EEE, d MMM yyyy", "d MMM yyyy", "d-MMM-yyyy", "MMM d, yyyy", "MMM d yyyy"} {
		for _, clock := range []string{" HH:mm:ss Z", " HH:mm:ss", " HH:mm", " h:mm:ss a", " h:mm a", ""} {
			add(day + clock)
		}
	}
	return parsers
})

// parseAny refuses what could mean two times, such as 01/02/2024, or a number too small to show its unit.
func parseAny(text string, zone *time.Location, now int64) (int64, bool) {
	digits := 0
	for digits < len(text) && text[digits]-'0' < 10 {
		digits++
	}
	// From 1973 to 2286, each unit has its own numbers of digits; yyyyMMdd and yyyyMMddHHmmss have others.
	switch digits {
	case 9, 10:
		return parseUnix(text, 6)
	case 12, 13:
		if digits == 12 && text[:2] == "20" {
			break // yyyyMMddHHmm, rather than 1976
		}
		return parseUnix(text, 3)
	case 15, 16:
		return parseUnix(text, 0)
	case 18, 19:
		return parseUnix(text, -3)
	case 4, 8, 14:
	default:
		return parseSpelled(text, zone, now)
	}
	return joda.ParseISO(text, zone)
}

func parseSpelled(text string, zone *time.Location, now int64) (int64, bool) {
	for _, parser := range spelled() {
		if micros, ok := parser.Parse(text, zone, now); ok {
			return micros, true
		}
	}
	return 0, false
}
