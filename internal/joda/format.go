package joda

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const formatLetters = "yYxMwdDEeHhamsSZ"

// Format writes times by a pattern.
type Format []Token

// NewFormat compiles a pattern for writing.
func NewFormat(pattern string) (Format, error) {
	tokens, err := Tokenize(pattern)
	for _, token := range tokens {
		if token.Letter != 0 && strings.IndexByte(formatLetters, token.Letter) < 0 {
			return nil, fmt.Errorf("date pattern %q has the letter %c; expected one of %s, or text in single quotes", pattern, token.Letter, formatLetters)
		}
	}
	return tokens, err
}

// Append writes t.
func (f Format) Append(dst []byte, t time.Time) []byte {
	for _, token := range f {
		switch {
		case token.Letter == 0:
			dst = append(dst, token.Text...)
		case token.Letter == 'S':
			dst = appendPadded(dst, t.Nanosecond(), 9)
			dst = dst[:len(dst)-max(0, 9-token.Count)]
		case token.layout() != "":
			dst = t.AppendFormat(dst, token.layout())
		default:
			dst = appendPadded(dst, token.number(t), token.Count)
		}
	}
	return dst
}

// layout returns package time's spelling of a token that is not a plain number.
func (t Token) layout() string {
	switch {
	case t.Letter == 'M' && t.Count == 3:
		return "Jan"
	case t.Letter == 'M' && t.Count > 3:
		return "January"
	case t.Letter == 'E' && t.Count > 3:
		return "Monday"
	case t.Letter == 'E':
		return "Mon"
	case t.Letter == 'a':
		return "PM"
	case t.Letter == 'Z' && t.Count == 1:
		return "-0700"
	case t.Letter == 'Z':
		return "-07:00"
	default:
		return ""
	}
}

func (t Token) number(at time.Time) int {
	switch t.Letter {
	case 'M':
		return int(at.Month())
	case 'w':
		_, week := at.ISOWeek()
		return week
	case 'd':
		return at.Day()
	case 'D':
		return at.YearDay()
	case 'e':
		return (int(at.Weekday())+6)%7 + 1
	case 'H':
		return at.Hour()
	case 'h':
		return (at.Hour()+11)%12 + 1
	case 'm':
		return at.Minute()
	case 's':
		return at.Second()
	}
	year := at.Year()
	if t.Letter == 'x' {
		year, _ = at.ISOWeek()
	}
	if t.Count == 2 {
		return year % 100
	}
	return year
}

func appendPadded(dst []byte, n, width int) []byte {
	for limit := 10; width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, int64(n), 10)
}
