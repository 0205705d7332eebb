package joda

import (
	"fmt"
	"strings"
	"time"
)

const parseLetters = "yYMdDEHkhKamsSZz"

// Parser reads times by a pattern. Names are English, in any letter case.
type Parser []Token

// NewParser compiles a pattern for reading.
func NewParser(pattern string) (Parser, error) {
	if strings.Contains(pattern, "%") || strings.Contains(pattern, "2006") {
		return nil, fmt.Errorf("date pattern %q is not in Logstash's spelling, such as yyyy-MM-dd HH:mm:ss Z", pattern)
	}
	tokens, err := Tokenize(pattern)
	has := map[byte]bool{}
	for i, token := range tokens {
		tokens[i].joined = i+1 < len(tokens) && tokens[i+1].numeric()
		if has[token.Letter] = true; token.Letter != 0 && strings.IndexByte(parseLetters, token.Letter) < 0 {
			return nil, fmt.Errorf("date pattern %q has the letter %c; expected one of %s, or text in single quotes", pattern, token.Letter, parseLetters)
		}
	}
	switch {
	case has['D'] && has['M']:
		return nil, fmt.Errorf("date pattern %q has a month and D, the day of the year; the day of the month is d", pattern)
	case has['d'] && has['m'] && !has['M']:
		return nil, fmt.Errorf("date pattern %q has no month; M is the month, and m the minute", pattern)
	case (has['h'] || has['K']) && !has['a']:
		return nil, fmt.Errorf("date pattern %q has a 12-hour clock and no a for AM or PM; the 24-hour clock is H", pattern)
	}
	return tokens, err
}

// Parse returns microseconds since the Unix epoch. Text without an offset is in
// zone. Text without a year is in the latest year that does not put it over a week after now.
func (p Parser) Parse(text string, zone *time.Location, now int64) (micros int64, ok bool) {
	r := reading{text: text, zone: zone, year: noYear, month: 1, day: 1}
	for i := range p {
		if r.token(&p[i]); r.failed {
			return 0, false
		}
	}
	if r.year != noYear {
		return r.micros()
	}
	latest := time.UnixMicro(now).UTC().Add(7 * 24 * time.Hour)
	for r.year = latest.Year(); r.year >= latest.Year()-8; r.year-- { // as far as a leap day can be
		if micros, ok = r.micros(); ok && micros <= latest.UnixMicro() {
			return micros, true
		}
	}
	return 0, false
}

func (t *Token) numeric() bool {
	return t.Letter != 0 && strings.IndexByte("EaZz", t.Letter) < 0 && (t.Letter != 'M' || t.Count < 3)
}

const noYear = -1

// reading is a time as far as it has been read, and the text that is left.
type reading struct {
	text                 string
	failed               bool
	zone                 *time.Location
	year, month, day     int
	hour, minute, second int
	fraction, offset     int // in microseconds, and in seconds
	dayOfYear, afternoon bool
}

// token reads one token.
func (r *reading) token(t *Token) {
	least, most := 1, max(2, t.Count)
	if t.joined {
		least, most = t.Count, t.Count
	}
	switch t.Letter {
	case 0:
		r.literal(t.Text)
	case 'y', 'Y':
		if t.Count != 2 {
			r.year = r.number(4, 4)
		} else if r.year = 2000 + r.number(2, 2); r.year > 2068 {
			r.year -= 100
		}
	case 'M':
		if t.Count < 3 {
			r.month = r.number(least, most)
		} else {
			r.month = r.name(months) + 1
		}
	case 'd':
		r.skip(' ') // syslog pads the day
		r.day = r.number(least, most)
	case 'D':
		r.day, r.dayOfYear = r.number(least, 3), true
	case 'E':
		r.name(weekdays)
	case 'H':
		r.hour = r.number(least, most)
	case 'k':
		r.hour = r.wrapped(r.number(least, most), 24)
	case 'h', 'K':
		r.hour = r.wrapped(r.number(least, most), 12)
	case 'a':
		r.afternoon = r.name(halves) == 1
	case 'm':
		r.minute = r.number(least, most)
	case 's':
		r.second = r.number(least, most)
	case 'S':
		r.readFraction()
	default:
		r.readZone()
	}
}

func (r *reading) wrapped(hour, top int) int {
	r.failed = r.failed || hour > top
	return hour % top
}

func (r *reading) literal(want string) {
	if len(want) == 1 && r.skip(want[0]) {
		return
	}
	if r.failed = r.failed || !hasPrefixFold(r.text, want); !r.failed {
		r.text = r.text[len(want):]
	}
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func (r *reading) skip(c byte) bool {
	if r.text == "" || r.text[0] != c {
		return false
	}
	r.text = r.text[1:]
	return true
}

func (r *reading) atDigit() bool { return r.text != "" && r.text[0]-'0' < 10 }

func (r *reading) number(least, most int) int {
	n, i := 0, 0
	for ; i < most && i < len(r.text) && r.text[i]-'0' < 10; i++ {
		n = n*10 + int(r.text[i]-'0')
	}
	r.text, r.failed = r.text[i:], r.failed || i < least
	return n
}

func (r *reading) readFraction() {
	before := len(r.text)
	r.fraction = r.number(1, 6)
	for range 6 - (before - len(r.text)) {
		r.fraction *= 10
	}
	r.number(0, 6)
}

var (
	months   = []string{"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"}
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	halves   = []string{"am", "pm"}
)

// name reads one of names, or at least its first three letters, and returns its index.
func (r *reading) name(names []string) int {
	for index, name := range names {
		i := 0
		for i < len(name) && i < len(r.text) && r.text[i]|0x20 == name[i] {
			i++
		}
		if i >= min(3, len(name)) {
			r.text = r.text[i:]
			return index
		}
	}
	r.failed = true
	return 0
}

func (r *reading) micros() (int64, bool) {
	if r.day > 28 && r.day > r.lastDay() {
		return 0, false
	}
	if r.failed || r.text != "" || r.year < 1 || r.month < 1 || r.month > 12 || r.day < 1 || r.hour > 23 || r.minute > 59 || r.second > 60 {
		return 0, false
	}
	hour := r.hour
	if r.afternoon && hour < 12 {
		hour += 12
	}
	at := time.Date(r.year, time.Month(r.month), r.day, hour, r.minute, r.second, 0, r.zone)
	return (at.Unix()-int64(r.offset))*1e6 + int64(r.fraction), true
}

func (r *reading) lastDay() int {
	if r.dayOfYear {
		return time.Date(r.year, time.December, 31, 0, 0, 0, 0, time.UTC).YearDay()
	}
	return time.Date(r.year, time.Month(r.month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// ParseISO reads ISO 8601 and its usual variants: with or without separators,
// slashes for hyphens, a space for the T, no seconds or no time, and any zone that Z takes.
func ParseISO(text string, zone *time.Location) (micros int64, ok bool) {
	r := reading{text: text, zone: zone}
	r.year = r.number(4, 4)
	least := 2
	if r.skip('-') || r.skip('/') || r.skip('.') {
		least = 1
	}
	r.month = r.number(least, 2)
	r.failed = r.failed || least == 1 && !r.skip(text[4])
	r.day = r.number(least, 2)
	if r.skip('T') || r.skip('t') || r.skip(' ') || r.skip('_') || least == 2 && r.atDigit() {
		r.readClock(least)
	}
	return r.micros()
}

func (r *reading) readClock(least int) {
	r.hour = r.number(least, 2)
	r.skip(':')
	r.minute = r.number(2, 2)
	if r.skip(':') || r.atDigit() {
		if r.second = r.number(2, 2); r.skip('.') || r.skip(',') {
			r.readFraction()
		}
	}
	if r.skip(' '); r.text != "" {
		r.readZone()
	}
	if r.zone == time.UTC && r.skip(' ') { // Go and Java write a name after the offset
		r.text = strings.TrimLeft(r.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	}
}
