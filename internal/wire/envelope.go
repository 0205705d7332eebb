// Package wire turns what the network inputs receive into events, and carries
// across a transport what an event's JSON does not say.
package wire

import (
	"strconv"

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
