// Package wire turns what the network inputs receive into events, and carries
// across a transport what an event's JSON does not say.
package wire

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
)

// version is the envelope's format. Members may be added without raising it.
const version = 1

// Envelope is an event's identity and state, as another Earshot sent it.
type Envelope struct {
	ID      event.ID
	Dated   bool
	Sealed  bool
	Failure string
	Origin  string
	Line    int64
	// times is a JSON array of the fields, beside @timestamp, whose text is a time.
	times string
}

// Sender writes envelopes. One goroutine uses it at a time.
type Sender struct {
	// Host goes before each origin, since a path alone does not say whose it is.
	Host string

	origin, quotedOrigin string
}

// AppendEnvelope writes an event's envelope as a JSON object.
func (s *Sender) AppendEnvelope(dst []byte, e *event.Event) []byte {
	dst = strconv.AppendInt(append(dst, `{"earshot":`...), version, 10)
	dst = append(e.ID.Append(append(dst, `,"id":"`...)), '"')
	if e.Origin() != s.origin || s.quotedOrigin == "" {
		s.origin = strings.Clone(e.Origin())
		s.quotedOrigin = string(event.AppendJSONString(nil, s.Host+":"+s.origin))
	}
	dst = append(append(dst, `,"origin":`...), s.quotedOrigin...)
	if e.Line != 0 {
		dst = strconv.AppendInt(append(dst, `,"line":`...), e.Line, 10)
	}
	if e.Dated() {
		dst = append(dst, `,"dated":true`...)
	}
	if e.Sealed() {
		dst = append(dst, `,"sealed":true`...)
	}
	if e.Failure() != "" {
		dst = event.AppendJSONString(append(dst, `,"failure":`...), e.Failure())
	}
	return append(appendTimes(dst, e), '}')
}

func appendTimes(dst []byte, e *event.Event) []byte {
	before := `,"times":[`
	for name, value := range e.Fields() {
		if value.Kind() == event.KindTime && name != event.Timestamp {
			dst, before = event.AppendJSONString(append(dst, before...), name.String()), ","
		}
	}
	if before == "," {
		dst = append(dst, ']')
	}
	return dst
}

// NewerError is the answer to an envelope from a later release.
type NewerError struct{ Version int64 }

func (e NewerError) Error() string {
	return "an event has envelope version " + strconv.FormatInt(e.Version, 10) + ", which is from a newer Earshot: upgrade this one"
}

// ParseEnvelope reads what AppendEnvelope wrote, and reports false for any other text.
// The result borrows from text.
func ParseEnvelope(text string) (envelope Envelope, ours bool, err error) {
	var sent int64
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "earshot":
			sent = value.Int()
		case "id":
			envelope.ID, ours = event.ParseID(value.Str)
		case "origin":
			envelope.Origin = value.Str
		case "line":
			envelope.Line = value.Int()
		case "dated":
			envelope.Dated = value.Bool()
		case "sealed":
			envelope.Sealed = value.Bool()
		case "failure":
			envelope.Failure = value.Str
		case "times":
			envelope.times = value.Raw
		}
		return true
	})
	if sent > version {
		return Envelope{}, false, NewerError{sent}
	}
	return envelope, ours && sent == version, nil
}
