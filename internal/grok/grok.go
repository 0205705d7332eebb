// Package grok compiles Logstash's grok patterns.
//
// A pattern is expanded and translated from Logstash's regular expression
// dialect (Joni, Ruby syntax) to regexp2's in one pass; package match runs it.
package grok

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"earshot/event"
	"earshot/internal/grok/match"
)

// ErrTimestamp refuses a capture into the event's time.
var ErrTimestamp = errors.New("@timestamp cannot hold text: capture into another field and give that to the date filter")

// Capture is one named group of a pattern. Several may fill the same field.
type Capture struct {
	Field event.Name
	Type  Type
	Group int // for match.Matcher.Span
}

// Pattern is a compiled pattern. It is safe for concurrent use; each goroutine takes its own NewMatcher.
type Pattern struct {
	*match.Regexp
	// Captures are in the order in which they open.
	Captures []Capture
	parts    []part
}

// Compile compiles a pattern with the library's definitions.
func (l *Library) Compile(pattern string) (*Pattern, error) {
	t := translator{library: l}
	parts, err := t.source(pattern, modes{})
	if err != nil {
		return nil, err
	}
	re, err := match.Compile(join(parts))
	if err != nil {
		return nil, fmt.Errorf("not a valid regular expression: %s", match.Cause(err))
	}
	return &Pattern{Regexp: re, Captures: t.captures, parts: parts}, nil
}

// parseCapture reads "field" or "field:type".
func parseCapture(spec string) (Capture, error) {
	field, kind, _ := strings.Cut(spec, ":")
	capture := Capture{Field: event.NameOf(field)}
	if field == "" || strings.ContainsAny(capture.Field.String(), "[]{}()\\\t\n") {
		return capture, fmt.Errorf("%q is not a field name: write name, outer.inner or [outer][inner]", field)
	}
	if capture.Field == event.Timestamp {
		return capture, ErrTimestamp
	}
	return capture, capture.Type.UnmarshalText([]byte(kind))
}

// Quote returns a pattern that matches text as it is.
func Quote(text string) string { return regexp.QuoteMeta(text) }
