package lines

import (
	"io"
	"strings"

	"earshot/event"
)

const (
	// Remembered is how many of the bytes before its position a Reader keeps.
	Remembered = 1 << 10
	// maxEvents keeps a batch of very short lines small.
	maxEvents = 2 * event.BatchEvents
)

// Position is a place between two records, from which reading can resume.
type Position struct {
	// Offset counts bytes of text: in an archive, unpacked ones.
	Offset int64 `json:"offset"`
	// Line counts the line ends before Offset.
	Line  int64       `json:"line"`
	Chain event.Chain `json:"chain"`
	// Skipping is set inside the part of an over-long line that is left out.
	Skipping bool `json:"skipping,omitempty"`
}

// Start returns the beginning of a text. The source name is empty, or tells hosts apart.
func Start(sourceName string) Position { return Position{Chain: event.NewChain(sourceName)} }

// Reader frames a text into events, whose messages stay where they were read: in the batch.
type Reader struct {
	text    io.Reader
	framing Framing
	at      Position
	before  []byte
	// rest was read and is not yet framed; with surplus set, it may hold whole records.
	rest    []byte
	surplus bool
	err     error
}

// NewReader reads text, which stands at the given position. before is what
// precedes that, for callers of Before.
func NewReader(text io.Reader, framing Framing, at Position, before []byte) *Reader {
	r := &Reader{text: text, framing: framing, at: at}
	r.remember(event.View(before))
	return r
}

// Position returns the place after the last whole record.
func (r *Reader) Position() Position { return r.at }

// Before returns up to Remembered bytes before Position, valid until the next read.
func (r *Reader) Before() []byte { return r.before }

// Pending reports whether the beginning of a record waits for its end.
func (r *Reader) Pending() bool {
	filler := " \t\r\n\x00" + byteOrderMark
	if r.framing.JSON {
		filler += ",]"
	}
	return !r.at.Skipping && strings.Trim(event.View(r.rest), filler) != ""
}

// Fill adds at least one event to an empty batch, or else returns what ended the
// text: io.EOF or a fault. It waits for no more than that one event.
func (r *Reader) Fill(b *event.Batch) error {
	for len(b.Events) == 0 {
		if r.err != nil && !r.surplus {
			return r.err
		}
		data := append(b.Room(len(r.rest)+event.BatchBytes), r.rest...)
		if !r.surplus {
			var n int
			n, r.err = r.text.Read(data[len(data) : len(data)+event.BatchBytes])
			data = data[:len(data)+n]
		}
		r.frame(b, data, flowing)
	}
	return nil
}

// Flush adds the events that only waited to see what follows them, once Fill has met the end.
func (r *Reader) Flush(b *event.Batch) { r.frame(b, append(b.Room(len(r.rest)), r.rest...), paused) }

// Finish is Flush for a text that is complete. A last record that has no end is
// added too, and returned. Position stays before it, as it may yet turn out longer.
func (r *Reader) Finish(b *event.Batch) (open *event.Event) {
	return r.frame(b, append(b.Room(len(r.rest)), r.rest...), ended)
}

// frame makes events of data, which lies in the batch's Room, and keeps what is left over.
func (r *Reader) frame(b *event.Batch, data []byte, end ending) (open *event.Event) {
	text, kept := event.View(data), false
	holes := strings.IndexByte(text, 0) >= 0
	rest := text
	for rest != "" && (len(b.Events) < maxEvents || end != flowing) {
		c := r.cut(rest, end, holes)
		if c.size == 0 {
			break
		}
		if c.end > c.start && !kept {
			b.Keep(data) // no sooner, so that bytes which hold no record take up no memory
			kept = true
		}
		if c.open {
			at := r.at
			open = r.take(b, rest, c)
			r.at = at
			break
		}
		r.take(b, rest, c)
		rest = rest[c.size:]
	}
	r.surplus = len(b.Events) >= maxEvents
	r.remember(text[:len(text)-len(rest)])
	r.rest = append(r.rest[:0], rest...)
	return open
}

func (r *Reader) cut(data string, end ending, holes bool) cut {
	switch {
	case r.at.Skipping:
		return r.skip(data)
	case r.framing.JSON:
		return cutJSON(data, end, holes)
	case r.framing.Continues != nil:
		return cutEvent(data, end, holes, r.framing.Continues)
	default:
		return cutLine(data, end, holes)
	}
}

// skip passes over the rest of an over-long record.
func (r *Reader) skip(data string) cut {
	if r.framing.JSON {
		length, found := endOfBroken(data)
		if r.at.Skipping = !found; !found {
			length = max(0, length-len(seam)+1)
		}
		return cut{size: length}
	}
	length := strings.IndexByte(data, '\n') + 1
	if r.at.Skipping = length == 0; length == 0 {
		length = len(data)
	}
	return cut{size: length}
}

// take moves past a cut, and returns the event that it held, if any.
func (r *Reader) take(b *event.Batch, data string, c cut) (e *event.Event) {
	line := r.at.Line + 1
	r.at.Offset += int64(c.size)
	if c.spans {
		line += int64(strings.Count(data[:c.start], "\n"))
		r.at.Line += int64(strings.Count(data[:c.size], "\n"))
	} else if data[c.size-1] == '\n' {
		r.at.Line++
	}
	switch record := data[c.start:c.end]; {
	case record == "":
		return nil
	case c.spans:
		e = r.addSpanning(b, strings.ReplaceAll(record, "\r\n", "\n"))
	default:
		e = b.AddLine(r.at.Chain.Next(record), record)
	}
	e.Line = line
	if c.tooLong {
		r.at.Skipping = true
		e.Fail(TooLong)
		e.Seal()
	}
	return e
}

// addSpanning gives an event of several lines the id of its first, so that
// later ids do not depend on where a pause ended an event.
func (r *Reader) addSpanning(b *event.Batch, record string) *event.Event {
	if r.framing.JSON {
		return b.AddLine(r.at.Chain.Next(record), record)
	}
	first, others, _ := strings.Cut(record, "\n")
	e := b.AddLine(r.at.Chain.Next(first), record)
	for line := range strings.SplitSeq(others, "\n") {
		if !isBlank(line) {
			r.at.Chain.Next(line)
		}
	}
	return e
}

func (r *Reader) remember(passed string) {
	passed = passed[max(0, len(passed)-Remembered):]
	stale := max(0, len(r.before)+len(passed)-Remembered)
	r.before = append(append(r.before[:0], r.before[stale:]...), passed...)
}
