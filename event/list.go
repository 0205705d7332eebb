package event

import (
	"slices"
	"strconv"
	"strings"
)

// Extend sets a field or, if it has a value already, makes it a list with v at its end.
func (e *Event) Extend(name Name, v Value) {
	switch old := e.Get(name); {
	case !v.Present():
	case !old.Present():
		e.Set(name, v)
	case old.kind == KindList:
		e.Replace(name, List(e.Keep(AppendItem(append(e.Scratch(), old.text...), v.String()))))
	default:
		e.Replace(name, List(e.Keep(AppendItem(AppendItem(e.Scratch(), old.String()), v.String()))))
	}
}

// RemoveTag removes a tag, and the field with the last one.
func (e *Event) RemoveTag(unwanted string) {
	tags := e.Get(Tags)
	if !tags.Has(unwanted) {
		return
	}
	packed := e.Scratch()
	for have := range tags.Items() {
		if have != unwanted {
			packed = AppendItem(packed, have)
		}
	}
	if e.Delete(Tags); len(packed) > 0 {
		e.Set(Tags, List(e.Keep(packed)))
	}
}

// item returns what a path such as parts.0 or parts.-1 names in this list.
func (f *field) item(path string) Value {
	rest, named := strings.CutPrefix(path, f.name.String())
	digits, dotted := strings.CutPrefix(rest, ".")
	if !named || !dotted {
		return Value{}
	}
	items := slices.Collect(List(f.text).Items())
	index, err := strconv.Atoi(digits)
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return Value{}
	}
	return Text(items[index])
}
