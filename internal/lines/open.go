// Package lines turns a log's bytes into events: it unpacks archives, frames
// records and gives each its id.
package lines

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// packedBuffer is how much of an archive is read at once.
	packedBuffer = 64 << 10
	// maxZstdWindow admits archives made with --long=31, as public dumps are.
	maxZstdWindow = 2 << 30
	// maxLayers admits an archive that was compressed again by mistake.
	maxLayers = 4
)

// Text is a log's content, unpacked and in UTF-8.
type Text struct {
	io.Reader
	// Archive is the kind of compression, or "".
	Archive string
	// Verbatim is set when the text is the source's own bytes, so that offsets in the two agree.
	Verbatim bool

	closers []func()
}

// Close releases the decoders. The source stays open.
func (t *Text) Close() {
	for _, closer := range t.closers {
		closer()
	}
	t.closers = nil
}

type packing struct {
	name   string
	magics []string
	// unpack is nil for a kind that is only recognised; tool then unpacks it.
	unpack func(t *Text, packed io.Reader) (io.Reader, error)
	tool   string
}

var packings = []packing{
	{name: "gzip", magics: []string{"\x1f\x8b"}, unpack: unpackGzip},
	{name: "bzip2", magics: []string{"BZh?1AY&SY", "BZh?\x17\x72\x45\x38\x50\x90"}, unpack: unpackBzip2},
	{name: "zstd", magics: []string{"\x28\xb5\x2f\xfd", "P\x2a\x4d\x18"}, unpack: unpackZstd},
	{name: "xz", magics: []string{"\xfd7zXZ\x00"}, tool: "xzcat"},
	{name: "lz4", magics: []string{"\x04\x22\x4d\x18"}, tool: "lz4cat"},
	{name: "zip", magics: []string{"PK\x03\x04"}, tool: "unzip -p"},
}

func unpackGzip(_ *Text, packed io.Reader) (io.Reader, error) { return gzip.NewReader(packed) }

func unpackZstd(t *Text, packed io.Reader) (io.Reader, error) {
	decoder, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err == nil {
		t.closers = append(t.closers, decoder.Close)
	}
	return decoder, err
}

// Open recognises gzip, bzip2 and zstd, and UTF-16 with a byte order mark, by
// content. A fault in an archive comes from Read, after the text before it.
func Open(source io.Reader) (*Text, error) {
	text := &Text{Verbatim: true}
	buffered := bufio.NewReaderSize(&endsOnce{source: source}, 16)
	for layer := 0; ; layer++ {
		kind := packingOf(buffered)
		if kind == nil {
			break
		}
		if kind.unpack == nil || layer == maxLayers {
			text.Close()
			return nil, kind.refusal()
		}
		unpacked, err := kind.unpack(text, bufio.NewReaderSize(buffered, packedBuffer))
		text.Archive, text.Verbatim = kind.name, false
		buffered = bufio.NewReaderSize(&archiveReader{name: kind.name, source: unpacked, err: err}, 16)
	}
	text.Reader = buffered
	if begins(buffered, "\xff\xfe") || begins(buffered, "\xfe\xff") {
		text.Reader, text.Verbatim = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), false
	}
	return text, nil
}

// IsArchive reads the beginning of source to tell whether it is compressed.
func IsArchive(source io.Reader) bool { return packingOf(bufio.NewReaderSize(source, 16)) != nil }

func (p *packing) refusal() error {
	if p.unpack != nil {
		return fmt.Errorf("compressed more than %d times over; unpack it first", maxLayers)
	}
	return fmt.Errorf("expected text, gzip, bzip2 or zstd, found %s; unpack it first, as with %s", p.name, p.tool)
}

func packingOf(source *bufio.Reader) *packing {
	for i := range packings {
		for _, magic := range packings[i].magics {
			if begins(source, magic) {
				return &packings[i]
			}
		}
	}
	return nil
}

// begins asks for one byte at a time, so that a short first line on a pipe is
// not held up. In magic, "?" is any byte.
func begins(source *bufio.Reader, magic string) bool {
	for i := range len(magic) {
		head, _ := source.Peek(i + 1) // the next Read meets the error again
		if len(head) <= i || (magic[i] != '?' && head[i] != magic[i]) {
			return false
		}
	}
	return true
}

// endsOnce repeats a source's end, which a terminal signals only once.
type endsOnce struct {
	source io.Reader
	err    error
}

func (e *endsOnce) Read(p []byte) (n int, err error) {
	if e.err == nil {
		n, e.err = e.source.Read(p)
	}
	return n, e.err
}

// archiveReader fills whole buffers, which decoders do not, and words their faults.
type archiveReader struct {
	name   string
	source io.Reader
	err    error
}

func (a *archiveReader) Read(p []byte) (int, error) {
	filled := 0
	for filled < len(p) && a.err == nil {
		var n int
		n, a.err = a.source.Read(p[filled:])
		filled += n
	}
	switch {
	case filled > 0:
		return filled, nil
	case a.err == nil || errors.Is(a.err, io.EOF):
		return 0, a.err
	case errors.Is(a.err, io.ErrUnexpectedEOF):
		return 0, fmt.Errorf("the %s archive is cut off", a.name)
	default:
		return 0, fmt.Errorf("the %s archive is damaged: %w", a.name, a.err)
	}
}
