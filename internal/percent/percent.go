// Package percent decodes URL escapes. Unlike net/url it refuses nothing, since
// a log holds whatever clients sent, and it appends to the caller's memory.
package percent

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"earshot/event"
)

// Mode says what a plus sign is.
type Mode bool

// A plus sign is itself in a path, and a space in a query.
const (
	Path  Mode = false
	Query Mode = true
)

// Escaped reports whether decoding could change text.
func (m Mode) Escaped(text string) bool {
	return strings.IndexByte(text, '%') >= 0 || m == Query && strings.IndexByte(text, '+') >= 0
}

// Append decodes text once. A bad escape stays as it is, and what is not UTF-8 becomes U+FFFD.
func (m Mode) Append(dst []byte, text string) []byte {
	start := len(dst)
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' {
			if decoded, ok := Hex(text[i+1:]); ok {
				c, i = decoded, i+2
			}
		} else if c == '+' && m == Query {
			c = ' '
		}
		dst = append(dst, c)
	}
	if !utf8.Valid(dst[start:]) {
		dst = append(dst[:start], bytes.ToValidUTF8(dst[start:], []byte("\uFFFD"))...)
	}
	return dst
}

// Decode is Append into the event's batch. It returns text itself if nothing is escaped.
func (m Mode) Decode(e *event.Event, text string) string {
	if !m.Escaped(text) {
		return text
	}
	return e.Keep(m.Append(e.Scratch(), text))
}

// Hex reads the byte that the first two characters of text spell.
func Hex(text string) (byte, bool) {
	if len(text) < 2 {
		return 0, false
	}
	high, low := digit(text[0]), digit(text[1])
	return high<<4 | low, high|low < 16
}

func digit(c byte) byte {
	switch {
	case c-'0' < 10:
		return c - '0'
	case c|0x20-'a' < 6:
		return c | 0x20 - 'a' + 10
	default:
		return 0xff
	}
}
