package event

import "strings"

// span is where a member stands in a field's JSON: its key from start, its value from value to end.
type span struct{ start, value, end int }

func (e *Event) getNested(path string) Value {
	f, at := e.findNested(path)
	if f == nil {
		return Value{}
	}
	v, _ := scanValue(nil, f.text, at.value) // outputs share the batch, so its memory is out of bounds
	return v
}

func (e *Event) deleteNested(path string) {
	for f, at := e.findNested(path); f != nil; f, at = e.findNested(path) {
		before, after := strings.TrimRight(f.text[:at.start], " \t"), f.text[skipSpace(f.text, at.end):]
		if strings.HasPrefix(after, ",") {
			after = after[1:]
		} else {
			before = strings.TrimSuffix(before, ",")
		}
		f.text = e.Keep(append(append(e.batch.Room(len(f.text)), before...), after...))
	}
}

func (e *Event) findNested(path string) (*field, span) {
	for i := range e.fields {
		f := &e.fields[i]
		if f.kind != KindJSON {
			continue
		}
		if rest, ok := strings.CutPrefix(path, f.name.String()); ok && strings.HasPrefix(rest, ".") {
			if at, found := findMember(f.text, 0, rest[1:]); found {
				return f, at
			}
		}
	}
	return nil, span{}
}

// findMember follows a dotted path of keys and indices from the valid JSON at i.
func findMember(text string, i int, path string) (span, bool) {
	opener := byteAt(text, i)
	if opener != '{' && opener != '[' {
		return span{}, false
	}
	for index := 0; ; index++ {
		at := span{start: skipSpace(text, i+1)}
		var key string
		if opener == '[' {
			key, at.value = indexKey(path, index), at.start
		} else if byteAt(text, at.start) == '"' {
			key, i = scanString(nil, text, at.start)
			at.value = skipSpace(text, skipSpace(text, i)+1)
		} else {
			return span{}, false
		}
		rest, matches := strings.CutPrefix(path, key)
		if matches && strings.HasPrefix(rest, ".") {
			if inner, found := findMember(text, at.value, rest[1:]); found {
				return inner, true
			}
		}
		if at.end = skipValue(text, at.value, 0); at.end >= 0 && matches && rest == "" {
			return at, true
		}
		if i = skipSpace(text, at.end); byteAt(text, i) != ',' {
			return span{}, false
		}
	}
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
