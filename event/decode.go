package event

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// ErrNotObject is Decode's answer to anything but one valid JSON object.
var ErrNotObject = errors.New("not a JSON object")

// unparsedTimestamp holds an @timestamp that is no RFC 3339 time, as in Logstash.
var unparsedTimestamp = NameOf("_@timestamp")

// Decoder sets an event's fields from JSON. The zero Decoder is ready; one goroutine uses it at a time.
type Decoder struct {
	// recent has the last record's names in order, since the next one mostly repeats them.
	recent []Name
}

// Decode sets a field for each member of the object in text, which must live as
// long as the batch. On an error the event is unchanged.
func (d *Decoder) Decode(e *Event, text string) error {
	object := gjson.Parse(text)
	if !object.IsObject() || !gjson.Valid(text) {
		return ErrNotObject
	}
	var overflow []byte
	index := 0
	object.ForEach(func(key, member gjson.Result) bool {
		name, ok := d.name(index, key.Str)
		index++
		switch {
		case !ok:
			overflow = append(append(AppendJSONString(append(overflow, ','), key.Str), ':'), oneLine(member.Raw)...)
		case name == Timestamp:
			e.setTimestamp(valueOf(member, e.batch))
		default:
			e.Set(name, valueOf(member, e.batch))
		}
		return true
	})
	if overflow != nil {
		overflow[0] = '{'
		e.Set(Overflow, JSON(string(append(overflow, '}'))))
	}
	return nil
}

func (d *Decoder) name(index int, key string) (Name, bool) {
	if index == len(d.recent) {
		d.recent = append(d.recent, 0)
	}
	if d.recent[index].String() != key {
		d.recent[index], _ = DataName(key)
	}
	return d.recent[index], d.recent[index] != 0
}

func (e *Event) setTimestamp(v Value) {
	if at, err := time.Parse(time.RFC3339Nano, v.text); err == nil {
		e.SetTime(at.UnixMicro())
	} else {
		e.Set(unparsedTimestamp, v)
	}
}

// ValueOf returns the value that a piece of valid JSON stands for.
func (e *Event) ValueOf(raw string) Value { return valueOf(gjson.Parse(raw), e.batch) }

// valueOf builds lists in b, or on the heap if it is nil.
func valueOf(member gjson.Result, b *Batch) Value {
	switch member.Type {
	case gjson.String:
		return Text(member.Str)
	case gjson.True, gjson.False:
		return Bool(member.Type == gjson.True)
	case gjson.Number:
		return numberOf(member.Raw)
	default:
		if list, ok := listOf(member, b); ok {
			return list
		}
		return JSON(oneLine(member.Raw))
	}
}

func numberOf(raw string) Value {
	if strings.ContainsAny(raw, ".eE") {
		if f, err := strconv.ParseFloat(raw, 64); err == nil {
			return Float(f)
		}
	} else if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return Int(n)
	}
	return JSON(raw)
}

func listOf(array gjson.Result, b *Batch) (Value, bool) {
	if !array.IsArray() {
		return Value{}, false
	}
	var packed []byte
	if b != nil {
		packed = b.Scratch()
	}
	allText := true
	array.ForEach(func(_, item gjson.Result) bool {
		packed, allText = AppendItem(packed, item.Str), item.Type == gjson.String
		return allText
	})
	if !allText || b == nil {
		return List(View(packed)), allText
	}
	return List(b.Keep(packed)), true
}

// oneLine makes nested JSON fit for NDJSON: UTF-8, with no line breaks.
func oneLine(raw string) string {
	if strings.Contains(raw, "\n") || strings.Contains(raw, "\r") {
		raw = gjson.Get(raw, "@ugly").Raw
	}
	return strings.ToValidUTF8(raw, "\uFFFD")
}
