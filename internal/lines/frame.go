package lines

import "strings"

// MaxLine is the most bytes in a line or record. Of a longer one, this many are kept.
const MaxLine = 1 << 20

// TooLong tags an event that was cut at MaxLine.
const TooLong = "_linetoolong"

const (
	byteOrderMark = "\uFEFF"
	// hole is the shortest run of NULs that is taken for a gap in the file, and ends a line.
	hole = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	// window is as far as framing looks from a record's start.
	window = MaxLine + 2*len(hole)
)

// Framing says where records end. The zero Framing is a record to a line.
//
// Ids follow from framing, so it must decide by content alone, never by how
// much of the content has been read so far.
type Framing struct {
	// JSON makes each top-level object a record, however the objects are laid out.
	JSON bool
	// Continues, if set, reports whether a line belongs to the event before it.
	Continues func(line string) bool
}

// ending says what may follow the bytes at hand.
type ending uint8

const (
	flowing ending = iota // more is on its way
	paused                // more may come, but events whose lines are all whole should wait no longer
	ended                 // the text is finished
)

// cut is framing's answer: the first size bytes hold the record [start:end],
// which may be empty. With size 0, more bytes are needed.
type cut struct {
	start, end, size int
	// spans is set when the bytes may hold line ends other than a final one.
	spans   bool
	tooLong bool
	// open is set when only the end of the text ended the record.
	open bool
}

// cutLine frames one line. holes tells whether data has any NUL.
func cutLine(data string, end ending, holes bool) cut {
	if data == "" {
		return cut{}
	}
	if data[0] == 0 {
		return cut{size: len(data) - len(strings.TrimLeft(data, "\x00"))}
	}
	if strings.HasPrefix(data, byteOrderMark) {
		return cut{size: len(byteOrderMark)}
	}
	data = data[:min(len(data), window)]
	length := strings.IndexByte(data, '\n')
	c := cut{end: length, size: length + 1}
	if length < 0 {
		c = cut{end: len(data), size: len(data), open: true}
	}
	if holes {
		if gap := strings.Index(data[:c.end], hole); gap >= 0 {
			c = cut{end: gap, size: gap}
		}
	}
	if c.open && len(data) < window && end != ended {
		return cut{}
	}
	for c.end > 0 && data[c.end-1] == '\r' {
		c.end--
	}
	if c.end > MaxLine {
		return cut{end: MaxLine, size: MaxLine, tooLong: true}
	}
	if data[0] <= ' ' && isBlank(data[:c.end]) {
		return cut{size: c.size}
	}
	return c
}

func isBlank(line string) bool { return strings.Trim(line, " \t\r") == "" }

// cutEvent frames a line and those that continue it. An event that would pass
// MaxLine ends before the line that does not fit.
func cutEvent(data string, end ending, holes bool, continues func(string) bool) cut {
	whole := cutLine(data, end, holes)
	if whole.end == 0 || whole.tooLong || whole.open {
		return whole
	}
	whole.spans = true
	for at := whole.size; ; {
		next := cutLine(data[at:], end, holes)
		switch {
		case at > MaxLine:
			return whole
		case next.size == 0 && end == flowing:
			return cut{}
		case next.size == 0, next.tooLong, at+next.end > MaxLine:
			return whole
		case next.end == 0 && data[at+next.size-1] != '\n':
			return whole // a hole, or another file's beginning
		case next.end > 0 && !continues(data[at:at+next.end]):
			return whole
		case next.end > 0:
			whole.end, whole.size, whole.open = at+next.end, at+next.size, next.open
		}
		at += next.size
	}
}
