// Package template fills %{field} and %{+yyyy.MM.dd} from an event.
package template

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"earshot/event"
	"earshot/internal/joda"
)

const unixSeconds = "%{+%s}"

type part struct {
	written string
	field   event.Name
	date    joda.Format
}

// Template is text with places to fill. Dates are @timestamp in UTC. As in
// Logstash, the place of an absent field stays as it was written.
type Template struct {
	written string
	parts   []part
}

// Parse compiles a template.
func Parse(text string) (Template, error) {
	t := Template{written: text}
	for text != "" {
		literal, rest, found := strings.Cut(text, "%{")
		if literal != "" {
			t.parts = append(t.parts, part{written: literal})
		}
		if !found {
			break
		}
		name, rest, closed := strings.Cut(rest, "}")
		if !closed || name == "" {
			return t, fmt.Errorf("%q: expected a field's name and } after %%{", t.written)
		}
		place := part{written: "%{" + name + "}"}
		if pattern, isDate := strings.CutPrefix(name, "+"); isDate {
			var err error
			if place.date, err = joda.NewFormat(pattern); err != nil {
				return t, err
			}
		} else {
			place.field = event.NameOf(name)
		}
		t.parts, text = append(t.parts, place), rest
	}
	return t, nil
}

// UnmarshalText lets an option be a Template.
func (t *Template) UnmarshalText(text []byte) (err error) {
	*t, err = Parse(string(text))
	return err
}

// String returns the template as it was written.
func (t Template) String() string { return t.written }

// IsConstant reports whether there is no place to fill.
func (t Template) IsConstant() bool { return !strings.Contains(t.written, "%{") }

// Append writes the filled template. It does not change the event.
func (t Template) Append(dst []byte, e *event.Event) []byte { return t.AppendSafe(dst, e, nil) }

// AppendSafe is Append with each field's text passed through clean, which may change it in place, as for a path or an index name.
func (t Template) AppendSafe(dst []byte, e *event.Event, clean func(text []byte) []byte) []byte {
	for i := range t.parts {
		p, start := &t.parts[i], len(dst)
		switch {
		case p.written == unixSeconds:
			dst = strconv.AppendInt(dst, time.UnixMicro(e.Time()).Unix(), 10)
		case p.date != nil:
			dst = p.date.Append(dst, time.UnixMicro(e.Time()).UTC())
		case p.field == 0:
			dst = append(dst, p.written...)
		default:
			if value := e.Get(p.field); value.Present() {
				dst = value.Append(dst)
			} else {
				dst = append(dst, p.written...)
			}
			if clean != nil {
				dst = append(dst[:start], clean(dst[start:])...)
			}
		}
	}
	return dst
}

// Fill returns the filled template as text that lives as long as the event's batch.
func (t Template) Fill(e *event.Event) string {
	if t.IsConstant() {
		return t.written
	}
	return e.Keep(t.Append(e.Scratch(), e))
}

// FillDates fills only the dates, with a time in its own zone, for text that is about no event.
func (t Template) FillDates(at time.Time) string {
	var text []byte
	for _, p := range t.parts {
		switch {
		case p.written == unixSeconds:
			text = strconv.AppendInt(text, at.Unix(), 10)
		case p.date != nil:
			text = p.date.Append(text, at)
		default:
			text = append(text, p.written...)
		}
	}
	return string(text)
}
