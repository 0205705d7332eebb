package mutate

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"earshot/event"
	"earshot/internal/config"
)

// Type is what convert makes of a value.
type Type string

var types = []string{"integer", "integer_eu", "float", "float_eu", "string", "boolean"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Type) UnmarshalText(text []byte) error {
	if *t = Type(text); !slices.Contains(types, string(text)) {
		return config.Unknown("type", string(text), types)
	}
	return nil
}

// convert fails on text that is no number, where Logstash makes up a 0.
func convert(e *event.Event, name event.Name, to Type) bool {
	v := e.Get(name)
	if !v.Present() || v == event.JSON("null") || to == "string" && v.Kind() == event.KindList {
		return true
	}
	converted, ok := to.of(e, v)
	if ok && converted != v {
		put(e, name, converted)
	}
	return ok
}

func (t Type) of(e *event.Event, v event.Value) (event.Value, bool) {
	switch {
	case t == "string" && v.Kind() == event.KindText:
		return v, true
	case t == "string":
		return event.Text(e.Keep(v.Append(e.Scratch()))), true
	case v.Kind() == event.KindList:
		return t.ofList(e, v)
	case v == event.Text(""):
		return event.Value{}, true
	case t == "boolean":
		return boolean(v)
	}
	return t.number(v)
}

func (t Type) ofList(e *event.Event, list event.Value) (event.Value, bool) {
	array, gap := append(e.Scratch(), '['), ""
	var encoder event.Encoder
	for item := range list.Items() {
		v, ok := t.of(e, event.Text(item))
		if !ok {
			return list, false
		}
		array, gap = encoder.AppendValue(append(array, gap...), v), ","
	}
	return event.JSON(e.Keep(append(array, ']'))), true
}

func (t Type) number(v event.Value) (event.Value, bool) {
	whole := t[0] == 'i'
	switch v.Kind() {
	case event.KindBool:
		v = event.Int(v.Int())
	case event.KindText:
		text := plainNumber(strings.TrimSpace(v.Text()), strings.HasSuffix(string(t), "_eu"))
		if v = event.Text(text); whole {
			if n, err := strconv.Atoi(text); err == nil {
				return event.Int(int64(n)), true
			}
		}
	default:
	}
	f, ok := v.Number()
	switch {
	case !whole:
		return event.Float(f), ok
	case v.Kind() == event.KindInt:
		return v, true
	default:
		return event.Int(int64(f)), ok && math.Abs(f) < 1<<53
	}
}

// plainNumber takes out the marks between thousands. One that stands anywhere
// else is a decimal mark of the other convention, and gives "".
func plainNumber(text string, decimalComma bool) string {
	thousands, point := ",", "."
	if decimalComma {
		thousands, point = point, thousands
	} else if !strings.Contains(text, thousands) {
		return text
	}
	whole, fraction, hasFraction := strings.Cut(text, point)
	groups := strings.Split(whole, thousands)
	if slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 }) {
		return ""
	}
	if hasFraction {
		groups = append(groups, ".", fraction)
	}
	return strings.Join(groups, "")
}

func boolean(v event.Value) (event.Value, bool) {
	text := v.Text()
	if v.Kind() != event.KindText {
		text = v.String()
	}
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "1.0":
		return event.Bool(true), true
	case "false", "f", "no", "n", "0", "0.0":
		return event.Bool(false), true
	default:
		return v, false
	}
}

func multiply(e *event.Event, name event.Name, factor float64) bool {
	v := e.Get(name)
	f, ok := v.Number()
	if ok {
		put(e, name, event.Float(f*factor))
	}
	return ok || !v.Present() || v == event.JSON("null")
}
