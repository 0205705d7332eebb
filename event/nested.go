package event

import (
	"bytes"
	"strings"
)

// span is where a member stands in a field's JSON: its key from start, its value from value to end.
type span struct{ start, value, end int }

func (e *Event) getNested(path string) (v Value) {
	for i := 0; i < len(e.fields) && !v.Present(); i++ {
		f := &e.fields[i]
		if f.kind == KindList {
			v = f.item(path)
		} else if inner, ok := f.within(path); ok {
			eachMember(f.text, 0, inner, func(at span) bool {
				v, _ = scanValue(nil, f.text, at.value) // outputs share the batch, so its memory is out of bounds
				return false
			})
		}
	}
	return v
}

func (e *Event) deleteNested(path string) {
	for i := range e.fields {
		f := &e.fields[i]
		inner, ok := f.within(path)
		if !ok {
			continue
		}
		kept, copied := e.batch.Room(len(f.text)), 0
		eachMember(f.text, 0, inner, func(at span) bool {
			kept, copied = bytes.TrimRight(append(kept, f.text[copied:at.start]...), " \t"), skipSpace(f.text, at.end)
			if byteAt(f.text, copied) == ',' {
				copied++
			} else {
				kept = bytes.TrimSuffix(kept, []byte(","))
			}
			return true
		})
		if copied > 0 {
			f.text = e.Keep(append(kept, f.text[copied:]...))
		}
	}
}

// within returns the part of a dotted path that lies inside this field's JSON.
func (f *field) within(path string) (inner string, ok bool) {
	if f.kind != KindJSON {
		return "", false
	}
	rest, ok := strings.CutPrefix(path, f.name.String())
	inner, dotted := strings.CutPrefix(rest, ".")
	return inner, ok && dotted
}

// eachMember visits what a dotted path of keys and indices names in the valid
// JSON at i: several members, if a key repeats. It reports false once visit does.
func eachMember(text string, i int, path string, visit func(span) bool) bool {
	opener := byteAt(text, i)
	for index := 0; opener == '{' || opener == '['; index++ {
		at := span{start: skipSpace(text, i+1)}
		var key string
		if opener == '[' {
			key, at.value = indexKey(path, index), at.start
		} else if byteAt(text, at.start) == '"' {
			key, i = scanString(nil, text, at.start)
			at.value = skipSpace(text, skipSpace(text, i)+1)
		} else {
			break
		}
		rest, matches := strings.CutPrefix(path, key)
		if matches && strings.HasPrefix(rest, ".") && !eachMember(text, at.value, rest[1:], visit) {
			return false
		}
		if at.end = skipValue(text, at.value, 0); at.end >= 0 && matches && rest == "" && !visit(at) {
			return false
		}
		if i = skipSpace(text, at.end); byteAt(text, i) != ',' {
			break
		}
	}
	return true
}

// indexKey returns the start of path if it spells index, and else a key that no path has.
func indexKey(path string, index int) string {
	n, digits := 0, max(0, skipDigits(path, 0))
	for _, c := range []byte(path[:digits]) {
		n = n*10 + int(c-'0')
	}
	if digits == 0 || n != index {
		return "\x00"
	}
	return path[:digits]
}

// Replace is Set that also takes the old value out of nested JSON, if that is where it was.
func (e *Event) Replace(name Name, v Value) {
	e.Delete(name)
	e.Set(name, v)
}

// EditText passes a text field, or each item of a list, through change, and leaves other kinds alone.
// The text that change returns must live as long as the batch.
func (e *Event) EditText(name Name, change func(text string) string) {
	switch v := e.Get(name); v.kind {
	case KindText:
		if changed := change(v.text); changed != v.text {
			e.Replace(name, Text(changed))
		}
	case KindList:
		var room [256]byte // change may use the scratch space
		packed := room[:0]
		for item := range v.Items() {
			packed = AppendItem(packed, change(item))
		}
		if string(packed) != v.text {
			e.Replace(name, List(e.Keep(append(e.Scratch(), packed...))))
		}
	default:
	}
}
