package event

import (
	"strings"
	"time"
	"unsafe"
)

// A batch and its fields should fit a core's cache, yet be worth a hand-over between goroutines.
const (
	BatchEvents = 256
	BatchBytes  = 64 << 10
)

const (
	minScratch = 4 << 10
	// Memory that an unusual batch needed is not carried into the next.
	maxKeptArena  = 4 * BatchBytes
	maxKeptEvents = 8 * BatchEvents
)

// Batch is a run of events from one origin, with the memory that their text lives in.
// One goroutine changes it at a time; outputs share it and only read.
type Batch struct {
	Events []*Event
	// Origin is a file's path or a peer's address, for messages.
	Origin string
	// Received is when the batch was begun, in microseconds since the Unix epoch.
	Received int64
	// Awaited tells the engine that a sender is waiting for this batch's delivery.
	Awaited bool

	arena []byte
	size  int
	pool  []*Event
	used  int
}

// NewBatch returns an empty batch.
func NewBatch() *Batch {
	b := &Batch{}
	b.Reset()
	return b
}

// Reset empties the batch for reuse, which ends the life of all its text.
func (b *Batch) Reset() {
	if cap(b.arena) > maxKeptArena || len(b.pool) > maxKeptEvents {
		*b = Batch{}
	}
	b.Events, b.arena = b.Events[:0], b.arena[:0]
	b.Origin, b.Awaited, b.size, b.used = "", false, 0, 0
	b.Received = time.Now().UnixMicro()
}

// Full reports whether the batch should be sent. It is advice: more still fits.
func (b *Batch) Full() bool { return len(b.Events) >= BatchEvents || b.size >= BatchBytes }

func (b *Batch) take(id ID) *Event {
	if b.used == len(b.pool) {
		b.pool = append(b.pool, &Event{batch: b})
	}
	e := b.pool[b.used]
	b.used++
	e.reset(id)
	return e
}

// Add appends an event whose only field is @timestamp, the moment of reading.
func (b *Batch) Add(id ID) *Event {
	e := b.take(id)
	e.Set(Timestamp, Time(b.Received))
	b.Events = append(b.Events, e)
	return e
}

// AddLine appends an event whose message is line, which must live as long as
// the batch: a constant, or text from Keep or Copy.
func (b *Batch) AddLine(id ID, line string) *Event {
	e := b.Add(id)
	e.raw = line
	e.Set(Message, Text(line))
	return e
}

// AddCopy appends a copy of another batch's event, text and all.
func (b *Batch) AddCopy(from *Event) *Event {
	e := b.take(from.ID)
	e.copyFrom(from)
	e.raw, e.failure = b.Copy(e.raw), strings.Clone(e.failure)
	for i := range e.fields {
		e.fields[i].text = b.Copy(e.fields[i].text)
	}
	if !e.Sealed() {
		e.resumeAt = 0
	}
	b.Events = append(b.Events, e)
	return e
}

// Scratch returns an empty slice to append to and hand to Keep. There is one
// scratch space: a second call, or any method that makes text, reuses it.
func (b *Batch) Scratch() []byte { return b.Room(minScratch) }

// Room is Scratch with capacity for at least n bytes, so that a reader can fill the batch directly.
func (b *Batch) Room(n int) []byte {
	if cap(b.arena)-len(b.arena) < n {
		// Text in the old arena stays where it is.
		b.arena = make([]byte, 0, max(n, min(2*cap(b.arena), maxKeptArena), 4*minScratch))
	}
	return b.arena[len(b.arena):]
}

// Keep turns bytes built on Scratch or Room into text that lives as long as the batch.
func (b *Batch) Keep(built []byte) string {
	if unsafe.SliceData(built) == unsafe.SliceData(b.arena[len(b.arena):]) && len(built) <= cap(b.arena)-len(b.arena) {
		b.arena = b.arena[:len(b.arena)+len(built)]
	}
	b.size += len(built)
	return View(built)
}

// Copy returns text that lives as long as the batch.
func (b *Batch) Copy(text string) string { return b.Keep(append(b.Room(len(text)), text...)) }

// Settle ends a filter's turn. It appends events to settled, without those that
// were dropped, and with spawned ones in their parent's place.
func Settle(settled, events []*Event, dropped func(reason string)) []*Event {
	for _, e := range events {
		switch {
		case len(e.children) > 0:
			settled = Settle(settled, e.children, dropped)
		case e.dropReason != "":
			dropped(e.dropReason)
		default:
			settled = append(settled, e)
		}
	}
	return settled
}

// Unsettled reports whether the event was dropped or has spawned others, so that Settle is due.
func (e *Event) Unsettled() bool { return e.dropReason != "" || len(e.children) > 0 }

// View returns bytes as a string without copying. They must not change while it is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
