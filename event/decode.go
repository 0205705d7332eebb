package event

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 200

// maxMembers is how many of a record's members become fields. The others go to Overflow.
const maxMembers = 2000

// Why JSON is refused.
var (
	ErrNotObject = errors.New("not a JSON object")
	ErrTooDeep   = fmt.Errorf("%w within the limit of %d levels of nesting", ErrNotObject, MaxDepth)
)

// UnparsedTimestamp holds an @timestamp that is no RFC 3339 time, as in Logstash.
var UnparsedTimestamp = NameOf("_@timestamp")

// NameCache resolves names that come in data without taking a lock. The zero
// NameCache is ready; one goroutine uses it at a time.
type NameCache struct{ names [1024]Name }

// Name is DataName.
func (c *NameCache) Name(text string) (Name, bool) {
	slot := &c.names[xxh3.HashString(text)%uint64(len(c.names))]
	if slot.String() != text {
		*slot, _ = DataName(text)
	}
	return *slot, *slot != 0
}

// Decoder sets an event's fields from JSON, in one validating pass. The zero
// Decoder is ready; one goroutine uses it at a time.
//
// No value is lost. A number that a field cannot hold exactly stays JSON. Of a
// repeated key the last value is the field, and the others go to Overflow as
// "key#position", as do members whose key cannot be a name.
type Decoder struct {
	members []member
	cache   *NameCache
	// seen has, by name, the record in which the name was last met.
	seen   []sighting
	record uint64
}

type member struct {
	// quoted is `"key":` as the last record spelled it here, since the next one mostly does too.
	quoted string
	name   Name
	// key is set only when there is no name.
	key   string
	value Value
}

type sighting struct {
	record uint64
	member int
}

// Decode sets a field for each member of the object in text, which must live as
// long as the batch. On an error the event is unchanged.
func (d *Decoder) Decode(e *Event, text string) error {
	rest, err := d.Scan(e, text)
	if err != nil {
		return err
	}
	if rest != "" {
		return ErrNotObject
	}
	d.Fill(e)
	return nil
}

// Scan reads the object that text begins with, for Fill, and returns what
// follows it and any white space. It does not change the event.
func (d *Decoder) Scan(e *Event, text string) (rest string, err error) {
	d.members = d.members[:0]
	i := skipSpace(text, 0)
	if byteAt(text, i) != '{' {
		return text, ErrNotObject
	}
	i = skipSpace(text, i+1)
	for more := byteAt(text, i) != '}'; more; {
		var m *member
		if m, i = d.scanKey(e.batch, text, i); i < 0 {
			return text, ErrNotObject
		}
		if m.value, i = scanValue(e.batch, text, skipSpace(text, i)); i < 0 {
			return text, scanError(i)
		}
		i = skipSpace(text, i)
		if more = byteAt(text, i) == ','; more {
			i = skipSpace(text, i+1)
		}
	}
	if byteAt(text, i) != '}' {
		return text, ErrNotObject
	}
	return text[skipSpace(text, i+1):], nil
}

// scanKey adds a member, and returns it with the position after its colon.
func (d *Decoder) scanKey(b *Batch, text string, i int) (*member, int) {
	if len(d.members) == cap(d.members) {
		d.members = append(d.members, member{})
	} else {
		d.members = d.members[:len(d.members)+1]
	}
	m := &d.members[len(d.members)-1]
	if m.quoted != "" && strings.HasPrefix(text[i:], m.quoted) {
		return m, i + len(m.quoted)
	}
	if byteAt(text, i) != '"' {
		return nil, badSyntax
	}
	key, end := scanString(b, text, i)
	if end < 0 {
		return nil, end
	}
	if end = skipSpace(text, end); byteAt(text, end) != ':' {
		return nil, badSyntax
	}
	if d.cache == nil {
		d.cache = &NameCache{}
	}
	*m = member{key: key}
	if len(d.members) <= maxMembers {
		if name, ok := d.cache.Name(repaired(key)); ok {
			*m = member{name: name, quoted: name.info().jsonKey[1:]}
		}
	}
	return m, end + 1
}

// Fill sets the fields that Scan read, on any event of the same batch.
func (d *Decoder) Fill(e *Event) {
	d.record++
	var overflow []byte
	for i := range d.members {
		m := &d.members[i]
		if m.name == 0 {
			overflow = appendMember(overflow, m.key, m.value)
			continue
		}
		if int(m.name) >= len(d.seen) {
			d.seen = append(d.seen, make([]sighting, int(m.name)+1-len(d.seen))...)
		}
		seen := &d.seen[m.name]
		if seen.record == d.record {
			overflow = appendMember(overflow, m.name.String()+"#"+strconv.Itoa(seen.member+1), d.members[seen.member].value)
		}
		*seen = sighting{record: d.record, member: i}
		if m.name == Timestamp {
			e.setTimestamp(m.value)
		} else {
			e.Set(m.name, m.value)
		}
	}
	if overflow == nil {
		return
	}
	if earlier := e.Get(Overflow); earlier.Present() {
		overflow = appendMember(overflow, Overflow.String(), earlier)
	}
	overflow[0] = '{'
	e.Set(Overflow, JSON(View(append(overflow, '}'))))
}

func appendMember(object []byte, key string, v Value) []byte {
	return new(Encoder).AppendValue(append(AppendJSONString(append(object, ','), key), ':'), v)
}

func (e *Event) setTimestamp(v Value) {
	if at, err := time.Parse(time.RFC3339Nano, v.text); err == nil && v.kind == KindText {
		e.SetTime(at.UnixMicro())
	} else {
		e.Set(UnparsedTimestamp, v)
	}
}

// ParseValue returns the value that any one piece of JSON stands for.
func (e *Event) ParseValue(text string) (Value, error) {
	v, end := scanValue(e.batch, text, skipSpace(text, 0))
	if end < 0 || skipSpace(text, end) < len(text) {
		return Value{}, scanError(end)
	}
	return v, nil
}

// ValueOf returns the value that a piece of valid JSON stands for.
func (e *Event) ValueOf(raw string) Value {
	v, _ := e.ParseValue(raw)
	return v
}

func scanError(code int) error {
	if code == tooDeep {
		return ErrTooDeep
	}
	return ErrNotObject
}
