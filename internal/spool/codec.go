package spool

import (
	"encoding/binary"
	"errors"

	"earshot/event"
)

// A record is a batch: its origin, then its events. An event is its id, flags,
// line, failure and fields; a field is a name, a kind and a value. A name is
// spelled out where it first appears in a record, and numbered after that.

const (
	flagDated = 1 << iota
	flagSealed
)

var errMalformed = errors.New("malformed record")

// Encoder turns events into records. One goroutine uses it at a time.
type Encoder struct {
	numbers []uint32 // by Name; 0 until the record has spelled it
	spelled []event.Name
}

// Append writes a record of one or more events.
func (enc *Encoder) Append(dst []byte, events []*event.Event) []byte {
	dst = event.AppendItem(dst, events[0].Origin())
	for _, e := range events {
		dst = binary.LittleEndian.AppendUint64(dst, e.ID.Source)
		for _, n := range [...]uint64{e.ID.Position, uint64(e.ID.Check), uint64(e.ID.Part), flagsOf(e), uint64(e.Line)} {
			dst = binary.AppendUvarint(dst, n)
		}
		dst = event.AppendItem(dst, e.Failure())
		for name, value := range e.Fields() {
			dst = append(enc.appendName(dst, name), byte(value.Kind()))
			if holdsText(value.Kind()) {
				dst = event.AppendItem(dst, value.Text())
			} else {
				dst = binary.AppendUvarint(dst, uint64(value.Int()))
			}
		}
		dst = append(dst, 0)
	}
	for _, name := range enc.spelled {
		enc.numbers[name] = 0
	}
	enc.spelled = enc.spelled[:0]
	return dst
}

func flagsOf(e *event.Event) (flags uint64) {
	if e.Dated() {
		flags |= flagDated
	}
	if e.Sealed() {
		flags |= flagSealed
	}
	return flags
}

func holdsText(kind event.Kind) bool {
	return kind == event.KindText || kind == event.KindList || kind == event.KindJSON
}

func (enc *Encoder) appendName(dst []byte, name event.Name) []byte {
	for int(name) >= len(enc.numbers) {
		enc.numbers = append(enc.numbers, 0)
	}
	if number := enc.numbers[name]; number != 0 {
		return binary.AppendUvarint(dst, uint64(number))
	}
	enc.spelled = append(enc.spelled, name)
	enc.numbers[name] = uint32(len(enc.spelled))
	return event.AppendItem(binary.AppendUvarint(dst, uint64(len(enc.spelled))), name.String())
}

// cursor reads a record, and yields zeros once it is broken.
type cursor struct {
	rest   []byte
	broken bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.broken = nil, true
		return make([]byte, 8)
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) number() uint64 {
	n, width := binary.Uvarint(c.rest)
	if width <= 0 {
		c.rest, c.broken = nil, true
		return 0
	}
	c.rest = c.rest[width:]
	return n
}

func (c *cursor) text() string { return event.View(c.take(c.number())) }

// Decode adds a record's events to a batch. Their text points into the record.
func Decode(b *event.Batch, record []byte) error {
	c := cursor{rest: record}
	b.Origin = string([]byte(c.text()))
	var names []event.Name
	for len(c.rest) > 0 {
		e := b.Add(event.ID{
			Source: binary.LittleEndian.Uint64(c.take(8)), Position: c.number(), Check: uint32(c.number()), Part: uint32(c.number()),
		})
		e.Delete(event.Timestamp)
		flags := c.number()
		e.Line = int64(c.number())
		e.Unfail(c.text(), event.Value{})
		names = decodeFields(&c, e, names)
		if at := e.Get(event.Timestamp); flags&flagDated != 0 && at.Kind() == event.KindTime {
			e.SetTime(at.Int())
		}
		if flags&flagSealed != 0 {
			e.Seal()
		}
	}
	if c.broken {
		return errMalformed
	}
	return nil
}

func decodeFields(c *cursor, e *event.Event, names []event.Name) []event.Name {
	for number := c.number(); number != 0; number = c.number() {
		if number == uint64(len(names))+1 {
			names = append(names, event.ExactName(c.text()))
		}
		kind := event.Kind(c.take(1)[0])
		switch {
		case number > uint64(len(names)) || kind > event.KindJSON:
			c.rest, c.broken = nil, true
		case holdsText(kind):
			e.Set(names[number-1], event.FromParts(kind, c.text(), 0))
		default:
			e.Set(names[number-1], event.FromParts(kind, "", int64(c.number())))
		}
	}
	return names
}
