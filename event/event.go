package event

import (
	"iter"
	"math"
)

const (
	slotCount    = 64
	slotOverflow = 255
)

type field struct {
	text string
	num  int64
	name Name
	kind Kind
}

// Event is one record: a flat list of typed fields, in the order in which they were first set.
type Event struct {
	ID ID
	// Line is the event's line number in its batch's Origin, or 0.
	Line int64

	batch  *Batch
	fields []field
	// slots maps a name's low bits to 1 + the position of the latest field with those bits.
	slots [slotCount]uint8

	raw        string
	failure    string
	dropReason string
	children   []*Event
	dated      bool
	resumeAt   int32
}

func (e *Event) reset(id ID) {
	e.ID, e.Line = id, 0
	e.fields, e.children = e.fields[:0], e.children[:0]
	e.slots = [slotCount]uint8{}
	e.raw, e.failure, e.dropReason = "", "", ""
	e.dated, e.resumeAt = false, 0
}

func (e *Event) find(name Name) *field {
	slot := e.slots[name%slotCount]
	if slot == 0 {
		return nil
	}
	if f := &e.fields[slot-1]; f.name == name {
		return f
	}
	for i := range e.fields {
		if e.fields[i].name == name {
			return &e.fields[i]
		}
	}
	return nil
}

// Get returns a field's value. A dotted name also reaches into nested JSON.
func (e *Event) Get(name Name) Value {
	if f := e.find(name); f != nil && f.kind != KindAbsent {
		return Value{text: f.text, num: f.num, kind: f.kind}
	}
	if info := name.info(); info.dotted {
		return e.getNested(info.text)
	}
	return Value{}
}

// GetText returns a field as text, writing out a number or a list, and "" if it is absent.
func (e *Event) GetText(name Name) string {
	v := e.Get(name)
	if v.kind == KindText || v.kind == KindAbsent {
		return v.text
	}
	return e.Keep(v.Append(e.Scratch()))
}

// Set gives a field a value. An absent value removes it.
func (e *Event) Set(name Name, v Value) {
	if f := e.find(name); f != nil {
		f.text, f.num, f.kind = v.text, v.num, v.kind
		return
	}
	if v.kind == KindAbsent {
		return
	}
	e.fields = append(e.fields, field{text: v.text, num: v.num, name: name, kind: v.kind})
	e.slots[name%slotCount] = uint8(min(len(e.fields), slotOverflow))
}

// Delete removes a field. A dotted name also reaches into nested JSON.
func (e *Event) Delete(name Name) {
	if f := e.find(name); f != nil && f.kind != KindAbsent {
		f.kind = KindAbsent
	} else if info := name.info(); info.dotted {
		e.deleteNested(info.text)
	}
}

// Fields yields the fields that are present. The loop may set and delete fields.
func (e *Event) Fields() iter.Seq2[Name, Value] {
	return func(yield func(Name, Value) bool) {
		for i := range len(e.fields) {
			f := &e.fields[i]
			if f.kind != KindAbsent && !yield(f.name, Value{text: f.text, num: f.num, kind: f.kind}) {
				return
			}
		}
	}
}

// Time returns @timestamp in microseconds since the Unix epoch.
func (e *Event) Time() int64 {
	if f := e.find(Timestamp); f != nil && f.kind == KindTime {
		return f.num
	}
	return e.batch.Received
}

// SetTime sets @timestamp to a time that a second reading of the source would give again.
func (e *Event) SetTime(micros int64) {
	e.Set(Timestamp, Time(micros))
	e.dated = true
}

// Dated reports whether SetTime was called. If not, @timestamp is only the
// moment of reading, and must not decide where a repeat of the event is looked for.
func (e *Event) Dated() bool { return e.dated }

// AddTag adds a tag, once.
func (e *Event) AddTag(tag string) {
	tags := e.Get(Tags)
	if tags.Has(tag) {
		return
	}
	packed := e.Scratch()
	if tags.kind == KindList {
		packed = append(packed, tags.text...)
	} else if tags.Present() {
		packed = AppendItem(packed, tags.String())
	}
	e.Set(Tags, List(e.Keep(AppendItem(packed, tag))))
}

// Fail tags the event as one that could not be parsed. It is kept and counted
// under its first such tag, and leaves the filters with its message intact.
func (e *Event) Fail(tag string) {
	e.AddTag(tag)
	if e.failure == "" {
		e.failure = tag
	}
}

// Failure returns the first tag given to Fail, or "".
func (e *Event) Failure() string { return e.failure }

// Seal keeps all further filters off the event, as for a line that is known to be cut short.
func (e *Event) Seal() { e.resumeAt = math.MaxInt32 }

// Sealed reports whether Seal was called.
func (e *Event) Sealed() bool { return e.resumeAt == math.MaxInt32 }

// SkipTo makes the event pass by the stages of its chain before this one.
func (e *Event) SkipTo(stage int) { e.resumeAt = int32(stage) }

// ResumesAt returns the first stage that the event does not pass by.
func (e *Event) ResumesAt() int { return int(e.resumeAt) }

// Unfail puts back the failure and the tags that the event had before a call to Fail.
func (e *Event) Unfail(failure string, tags Value) {
	e.failure = failure
	e.Set(Tags, tags)
}

// Raw returns the line that the event came from, or "".
func (e *Event) Raw() string { return e.raw }

// SetRaw replaces the line that a failed event is kept with. It must live as long as the batch.
func (e *Event) SetRaw(line string) { e.raw = line }

// Drop takes the event out after the current filter. It is counted under reason,
// which is a constant or comes from the config.
func (e *Event) Drop(reason string) { e.dropReason = reason }

// Spawn returns a copy of the event with an id of its own. After the current
// filter, the copies stand in their parent's place.
func (e *Event) Spawn() *Event {
	child := e.batch.take(e.ID.Child(len(e.children)))
	child.copyFrom(e)
	e.children = append(e.children, child)
	return child
}

func (e *Event) copyFrom(from *Event) {
	e.fields = append(e.fields, from.fields...)
	e.slots, e.Line = from.slots, from.Line
	e.raw, e.failure, e.dated, e.resumeAt = from.raw, from.failure, from.dated, from.resumeAt
}

// Origin names where the event was read: a file's path or a peer's address.
func (e *Event) Origin() string { return e.batch.Origin }

// Scratch is the batch's Scratch.
func (e *Event) Scratch() []byte { return e.batch.Scratch() }

// Keep is the batch's Keep.
func (e *Event) Keep(built []byte) string { return e.batch.Keep(built) }

// Spawned returns the events that Spawn made during the current filter.
func (e *Event) Spawned() []*Event { return e.children }

// Undate says that @timestamp is only the moment of a first reading, after the event has travelled as JSON.
func (e *Event) Undate() { e.dated = false }
