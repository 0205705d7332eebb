package condition

import (
	"cmp"
	"strings"
	"time"

	"earshot/event"
)

type relation func(a, b event.Value) bool

func relationOf(operator string) relation {
	switch operator {
	case "==":
		return equal
	case "!=":
		return func(a, b event.Value) bool { return !equal(a, b) }
	case "<":
		return ordered(-1, -1)
	case "<=":
		return ordered(-1, 0)
	case ">":
		return ordered(1, 1)
	case ">=":
		return ordered(0, 1)
	case "contains":
		return contains
	case "in":
		return func(a, b event.Value) bool { return contains(b, a) }
	case "startsWith":
		return textual(strings.HasPrefix)
	case "endsWith":
		return textual(strings.HasSuffix)
	default:
		return nil
	}
}

func isNil(v event.Value) bool { return !v.Present() || v == event.JSON("null") }

// truthy follows Logstash: only absent, null and false are false.
func truthy(v event.Value) bool { return !isNil(v) && v != event.Bool(false) }

func textOf(v event.Value) string {
	if v.Kind() == event.KindText {
		return v.Text()
	}
	return v.String()
}

func equal(a, b event.Value) bool {
	if isNil(a) || isNil(b) {
		return isNil(a) && isNil(b)
	}
	order, ok := compare(a, b)
	return ok && order == 0 || a == b
}

func ordered(low, high int) relation {
	return func(a, b event.Value) bool {
		order, ok := compare(a, b)
		return ok && low <= order && order <= high
	}
}

// compare reads text as a number or a time when the other side is one, since grok leaves most numbers as text.
func compare(a, b event.Value) (order int, ok bool) {
	switch {
	case a.Kind() == event.KindText && b.Kind() == event.KindText:
		return strings.Compare(a.Text(), b.Text()), true
	case a.Kind() == event.KindInt && b.Kind() == event.KindInt:
		return cmp.Compare(a.Int(), b.Int()), true
	case a.Kind() == event.KindTime || b.Kind() == event.KindTime:
		x, leftOK := microsOf(a)
		y, rightOK := microsOf(b)
		return cmp.Compare(x, y), leftOK && rightOK
	default:
		x, leftOK := a.Number()
		y, rightOK := b.Number()
		return cmp.Compare(x, y), leftOK && rightOK
	}
}

func microsOf(v event.Value) (int64, bool) {
	if v.Kind() == event.KindTime {
		return v.Int(), true
	}
	layout := time.RFC3339Nano
	if len(v.Text()) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	at, err := time.Parse(layout, v.Text())
	return at.UnixMicro(), err == nil
}

func contains(whole, part event.Value) bool {
	if whole.Kind() == event.KindList {
		return part.Present() && whole.Has(textOf(part))
	}
	return textual(strings.Contains)(whole, part)
}

func textual(holds func(a, b string) bool) relation {
	return func(a, b event.Value) bool { return a.Present() && b.Present() && holds(textOf(a), textOf(b)) }
}
