package grok

import (
	"math"
	"strconv"

	"earshot/event"
	"earshot/internal/config"
)

// Type is what a capture's text is converted to.
type Type uint8

// The types that a capture can ask for.
const (
	String Type = iota
	Int
	Float
)

// UnmarshalText reads a type's name.
func (t *Type) UnmarshalText(text []byte) error {
	switch string(text) {
	case "", "string":
		*t = String
	case "int", "long", "integer":
		*t = Int
	case "float", "double":
		*t = Float
	default:
		return config.Unknown("type", string(text), []string{"int", "long", "float", "string"})
	}
	return nil
}

// Value converts text. Where Logstash would make up a 0, a "-" is absent and other text stays text.
func (t Type) Value(text string) event.Value {
	if t == String {
		return event.Text(text)
	}
	return t.number(text)
}

func (t Type) number(text string) event.Value {
	if text == "-" || text == "" {
		return event.Value{}
	}
	if t == Int {
		if n, err := strconv.Atoi(text); err == nil {
			return event.Int(int64(n))
		}
	}
	f, ok := event.Text(text).Number()
	switch {
	case ok && t == Float:
		return event.Float(f)
	case ok && math.Abs(f) < 1<<53:
		return event.Int(int64(f))
	default:
		return event.Text(text)
	}
}
