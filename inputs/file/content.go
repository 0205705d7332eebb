package file

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/zeebo/xxh3"

	"earshot/event"
	"earshot/internal/lines"
)

// sampleSize is how much of a content's beginning, and of what precedes a mark, is hashed.
const sampleSize = lines.Remembered

// mark is a position in some content, with enough about that content to know it again.
type mark struct {
	lines.Position
	// First hashes the first line, Head the first bytes, and Tail those before the position.
	First uint64 `json:"first,string"`
	Head  uint64 `json:"head,string"`
	Tail  uint64 `json:"tail,string"`
	// Early is the line at the position, if it was sent although it had no end.
	Early earlyLine `json:"early,omitzero"`
	// Grew is set once lines were added to content that had been read before.
	Grew bool `json:"grew,omitempty"`
	// Whole is the stamp of a file that ends here, which spares unpacking an archive again.
	Whole stamp `json:"whole,omitzero"`
}

type earlyLine struct {
	Length int    `json:"length"`
	Hash   uint64 `json:"hash,string"`
}

func earlyLineOf(text string) earlyLine { return earlyLine{len(text), xxh3.HashString(text)} }

func (e earlyLine) begins(text string) bool {
	return e.Length > 0 && len(text) >= e.Length && earlyLineOf(text[:e.Length]) == e
}

// content is a file's text. An archive's can only be read forwards, so going back unpacks it anew.
type content struct {
	file *os.File
	text *lines.Text
	// offset is where text stands, and last what before returned there.
	offset int64
	last   []byte
	head   []byte
	first  uint64
}

func openContent(file *os.File) (*content, error) {
	c := &content{file: file}
	if err := c.rewind(); err != nil {
		return nil, err
	}
	head, err := c.before(sampleSize)
	if err != nil {
		return nil, err
	}
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	c.head, c.first = head, xxh3.Hash(firstLine)
	return c, nil
}

func (c *content) rewind() error {
	text, err := lines.Open(io.NewSectionReader(c.file, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	c.close()
	c.text, c.offset, c.last = text, 0, nil
	return nil
}

func (c *content) close() {
	if c.text != nil {
		c.text.Close()
	}
}

// Read reads on from the last seek.
func (c *content) Read(p []byte) (n int, err error) {
	if c.text.Verbatim {
		n, err = c.file.ReadAt(p, c.offset)
	} else {
		n, err = c.text.Read(p)
	}
	c.offset, c.last = c.offset+int64(n), nil
	return n, err
}

// seek goes to an offset, or as far towards it as the text reaches.
func (c *content) seek(offset int64) error {
	if c.text.Verbatim {
		c.offset = offset
		return nil
	}
	if offset < c.offset {
		if err := c.rewind(); err != nil {
			return err
		}
	}
	_, _ = io.CopyN(io.Discard, c, offset-c.offset) // the next Read meets any fault again
	return nil
}

// before returns the sample that ends at offset, or less if the text ends or breaks off sooner.
func (c *content) before(offset int64) ([]byte, error) {
	if offset == c.offset && c.last != nil && !c.text.Verbatim {
		return c.last, nil
	}
	sample := make([]byte, min(offset, sampleSize))
	if err := c.seek(offset - int64(len(sample))); err != nil {
		return nil, err
	}
	n, err := io.ReadFull(c, sample)
	if err == nil {
		c.last = sample
	} else if c.text.Verbatim && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	return sample[:n], nil
}

// likeness is how a content compares with the one that a mark was made in.
type likeness uint8

const (
	different likeness = iota
	// shorter content ends before the mark, and may be a beginning of the same.
	shorter
	// same content reaches the mark.
	same
)

func (c *content) compare(m mark) (likeness, error) {
	if m.Offset == 0 {
		return same, nil
	}
	length := min(m.Offset, sampleSize)
	if int64(len(c.head)) < length {
		return shorter, nil
	}
	if xxh3.Hash(c.head[:length]) != m.Head {
		return different, nil
	}
	if m.Offset <= sampleSize {
		return same, nil
	}
	tail, err := c.before(m.Offset)
	switch {
	case len(tail) < sampleSize:
		return shorter, err
	case xxh3.Hash(tail) != m.Tail:
		return different, nil
	}
	return same, nil
}

// readFrom returns a reader for what follows a mark.
func (c *content) readFrom(m mark, framing lines.Framing) (*lines.Reader, error) {
	before, err := c.before(m.Offset)
	return lines.NewReader(c, framing, m.Position, before), err
}

// advance returns m moved to where the reader stands.
func (c *content) advance(m mark, r *lines.Reader) mark {
	if r.Position() != m.Position {
		m.Position, m.Whole = r.Position(), stamp{}
	}
	if len(c.head) < sampleSize && int64(len(c.head)) < m.Offset {
		c.head = c.grownHead()
	}
	m.First, m.Head, m.Tail = c.first, xxh3.Hash(c.head[:min(m.Offset, int64(len(c.head)))]), xxh3.Hash(r.Before())
	return m
}

// grownHead reads the head again, of a file that has grown since it was opened.
func (c *content) grownHead() []byte {
	again, err := openContent(c.file)
	if err != nil {
		return c.head
	}
	defer again.close()
	if !bytes.HasPrefix(again.head, c.head) {
		return c.head
	}
	c.first = again.first
	return again.head
}

// intact reports whether a plain file still holds what was read of it, up to
// each mark. If not, it was truncated meanwhile, and the last read may mix old and new.
func (c *content) intact(marks ...mark) bool {
	if !c.text.Verbatim {
		return true
	}
	var sample [sampleSize]byte
	for _, m := range marks {
		length := min(m.Offset, sampleSize)
		n, _ := c.file.ReadAt(sample[:length], m.Offset-length)
		if length > 0 && xxh3.Hash(sample[:n]) != m.Tail {
			return false
		}
	}
	n, _ := c.file.ReadAt(sample[:len(c.head)], 0)
	return bytes.Equal(sample[:n], c.head)
}

const (
	maxRecentLines = 1 << 16
	keepRecentFor  = time.Minute
)

// recentLines has the ids of the last lines sent. Between copytruncate's copy and
// its truncation the reader may get ahead of the copy, which is then known by its last line.
type recentLines struct {
	positions []uint32
	checks    []uint32
	added     time.Time
}

func (r *recentLines) add(events []*event.Event) {
	if excess := len(r.checks) - maxRecentLines; excess > maxRecentLines/2 {
		r.positions, r.checks = append(r.positions[:0], r.positions[excess:]...), append(r.checks[:0], r.checks[excess:]...)
	}
	for _, e := range events {
		r.positions, r.checks = append(r.positions, uint32(e.ID.Position)), append(r.checks, e.ID.Check)
	}
	r.added = time.Now()
}

func (r *recentLines) has(id event.ID) bool {
	for i, check := range r.checks {
		if check == id.Check && r.positions[i] == uint32(id.Position) {
			return true
		}
	}
	return false
}
