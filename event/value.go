package event

import (
	"encoding/binary"
	"iter"
	"math"
	"strconv"
	"time"
)

// Kind is the type of a value. The numbers are stored in the spool: add, never renumber.
type Kind uint8

// The kinds of value.
const (
	KindAbsent Kind = iota
	KindText        // may be invalid UTF-8; outputs repair it
	KindInt
	KindFloat
	KindBool
	KindTime // microseconds since the Unix epoch
	KindList // of text
	KindJSON // anything else, as it came: an object, a mixed array, null, a number too big to hold
)

// Value is a field's value. The zero Value is absent.
type Value struct {
	text string
	num  int64
	kind Kind
}

// Text makes a text value. The string must live as long as the batch.
func Text(s string) Value { return Value{text: s, kind: KindText} }

// Int makes an integer value.
func Int(n int64) Value { return Value{num: n, kind: KindInt} }

// Float makes a floating-point value.
func Float(f float64) Value { return Value{num: int64(math.Float64bits(f)), kind: KindFloat} }

// Bool makes a boolean value.
func Bool(b bool) Value {
	if b {
		return Value{num: 1, kind: KindBool}
	}
	return Value{kind: KindBool}
}

// Time makes a time value from microseconds since the Unix epoch.
func Time(micros int64) Value { return Value{num: micros, kind: KindTime} }

// List makes a list value from items packed by AppendItem.
func List(packed string) Value { return Value{text: packed, kind: KindList} }

// JSON makes a value from valid JSON on one line.
func JSON(raw string) Value { return Value{text: raw, kind: KindJSON} }

// FromParts is the inverse of Kind, Text and Int, for codecs.
func FromParts(kind Kind, text string, num int64) Value {
	return Value{text: text, num: num, kind: kind}
}

// AppendItem packs one more item of a list.
func AppendItem(packed []byte, item string) []byte {
	return append(binary.AppendUvarint(packed, uint64(len(item))), item...)
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Present reports whether there is a value.
func (v Value) Present() bool { return v.kind != KindAbsent }

// Text returns the text, the raw JSON or the packed list, and "" for other kinds.
func (v Value) Text() string { return v.text }

// Int returns an integer, or a time's microseconds.
func (v Value) Int() int64 { return v.num }

// Float returns a floating-point value.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.num)) }

// Bool returns a boolean value.
func (v Value) Bool() bool { return v.num != 0 }

// Number returns a number, also one that is written as text.
func (v Value) Number() (float64, bool) {
	switch v.kind {
	case KindInt:
		return float64(v.num), true
	case KindFloat:
		return v.Float(), true
	case KindText:
		if v.text == "" || v.text[0] > '9' {
			return 0, false
		}
		f, err := strconv.ParseFloat(v.text, 64)
		return f, err == nil && !math.IsInf(f, 0)
	default:
		return 0, false
	}
}

// Items yields a list's items. A text is a list of one.
func (v Value) Items() iter.Seq[string] {
	return func(yield func(string) bool) {
		if v.kind == KindText {
			yield(v.text)
		}
		for rest := v.text; v.kind == KindList && rest != ""; {
			size, width := binary.Uvarint(bytesOf(rest))
			end := width + int(size)
			if !yield(rest[width:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Has reports whether item is one of the value's Items.
func (v Value) Has(item string) bool {
	for have := range v.Items() {
		if have == item {
			return true
		}
	}
	return false
}

// Append writes the value as a template shows it: lists with commas, times in RFC 3339.
func (v Value) Append(dst []byte) []byte {
	switch v.kind {
	case KindInt:
		return strconv.AppendInt(dst, v.num, 10)
	case KindFloat:
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
	case KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case KindTime:
		return time.UnixMicro(v.num).UTC().AppendFormat(dst, time.RFC3339Nano)
	case KindList:
		separator := ""
		for item := range v.Items() {
			dst = append(append(dst, separator...), item...)
			separator = ","
		}
		return dst
	default:
		return append(dst, v.text...)
	}
}

// String returns Append's form in memory of its own.
func (v Value) String() string { return string(v.Append(nil)) }
