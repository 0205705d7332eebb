package lines

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"runtime"
	"slices"
)

// A bzip2 stream is a run of independent blocks, which begin at any bit with a
// 48-bit mark. This file finds them, and gives each to compress/bzip2 as a stream of its own.
const (
	blockMark  = 0x314159265359
	streamMark = 0x177245385090
	markBits   = 48
	// maxPiece is over twice the largest block.
	maxPiece = 2 << 20
	// maxTrailerBits are the end mark, a checksum, padding and the next stream's header.
	maxTrailerBits = markBits + 32 + 7 + 32
	maxDecoders    = 8
)

var (
	errBlockChecksum error = bzip2.StructuralError("block checksum mismatch")
	errNoBlock             = errors.New("expected a block, found other data")
)

// piece is the bits from one mark to the next.
type piece struct {
	data []byte
	// skip is how many of data's first bits belong to the piece before.
	skip, bits int
	isBlock    bool
	// ending is what ended the source, for the last piece.
	ending error

	decoded chan struct{}
	text    []byte
	err     error
}

// decode leaves in text only what the block's checksum vouches for.
func (p *piece) decode() {
	stream := bitWriter{bytes: append(make([]byte, 0, len(p.data)+16), "BZh9"...)}
	stream.copy(p.data, p.skip, p.bits)
	if p.ending == nil && p.bits >= markBits+32 {
		stream.copy([]byte{0x17, 0x72, 0x45, 0x38, 0x50, 0x90}, 0, markBits)
		stream.copy(p.data, p.skip+markBits, 32) // a lone block's checksum is also its stream's
	}
	text := bytes.NewBuffer(make([]byte, 0, 1<<20))
	if _, p.err = text.ReadFrom(bzip2.NewReader(bytes.NewReader(stream.bytes))); !errors.Is(p.err, errBlockChecksum) {
		p.text = text.Bytes()
	}
}

// join undoes a cut at bits that only looked like a mark.
func (p *piece) join(next *piece) *piece {
	whole := (p.skip + p.bits) / 8
	return &piece{data: slices.Concat(p.data[:whole], next.data), skip: p.skip, bits: p.bits + next.bits, isBlock: true, ending: next.ending}
}

type bitWriter struct {
	bytes []byte
	// used is how many bits of the last byte are taken, or 0 for all.
	used int
}

func (w *bitWriter) copy(from []byte, skip, bits int) {
	for ; bits > 0; skip, bits = skip+8, bits-8 {
		value, count := from[skip/8]<<(skip%8), min(bits, 8)
		if skip/8+1 < len(from) {
			value |= from[skip/8+1] >> (8 - skip%8)
		}
		value &= 0xff << (8 - count)
		if w.used > 0 {
			w.bytes[len(w.bytes)-1] |= value >> w.used
		}
		if w.used == 0 || w.used+count > 8 {
			w.bytes = append(w.bytes, value<<((8-w.used)%8))
		}
		w.used = (w.used + count) % 8
	}
}

// bzip2Reader decodes blocks on all cores.
type bzip2Reader struct {
	source *bufio.Reader
	// open is the piece being read, nil after the last, and recent the last bits read.
	open   *piece
	recent uint64
	// ahead has the pieces being decoded. Their number grows, so that a look at the beginning is cheap.
	ahead    []*piece
	parallel int
	text     []byte
	err      error
}

func unpackBzip2(_ *Text, packed io.Reader) (io.Reader, error) {
	return &bzip2Reader{source: bufio.NewReader(packed), open: &piece{}}, nil
}

func (r *bzip2Reader) Read(p []byte) (int, error) {
	for len(r.text) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.text, r.err = r.nextBlock()
	}
	n := copy(p, r.text)
	r.text = r.text[n:]
	return n, nil
}

func (r *bzip2Reader) nextBlock() ([]byte, error) {
	p := r.nextPiece()
	switch {
	case p.isBlock:
	case p.bits > maxTrailerBits:
		return nil, errNoBlock
	case errors.Is(p.ending, io.EOF) && (p.bits < markBits+32 || p.bits >= markBits+32+8):
		return nil, io.ErrUnexpectedEOF
	default:
		return nil, p.ending
	}
	if p.err != nil && p.ending == nil {
		joined := p.join(r.nextPiece())
		if joined.decode(); joined.err == nil {
			return joined.text, joined.ending
		}
	}
	if p.ending != nil && !errors.Is(p.ending, io.EOF) {
		return p.text, p.ending
	}
	return p.text, p.err
}

func (r *bzip2Reader) nextPiece() *piece {
	for r.open != nil && len(r.ahead) <= r.parallel {
		p := r.split()
		if r.ahead = append(r.ahead, p); p.isBlock {
			p.decoded = make(chan struct{})
			go func() {
				defer close(p.decoded)
				p.decode()
			}()
		}
	}
	p := r.ahead[0]
	r.ahead = slices.Delete(r.ahead, 0, 1)
	if p.isBlock {
		<-p.decoded
		r.parallel = min(r.parallel+1, runtime.GOMAXPROCS(0), maxDecoders)
	}
	return p
}

// split reads up to the next mark, and returns the piece that it ends.
func (r *bzip2Reader) split() *piece {
	p, recent := r.open, r.recent
	for {
		next, err := r.source.ReadByte()
		if err == nil && len(p.data) > maxPiece {
			err = errNoBlock
		}
		if err != nil {
			p.bits, p.ending, r.open = 8*len(p.data)-p.skip, err, nil
			return p
		}
		p.data, recent = append(p.data, next), recent<<8|uint64(next)
		for after := range 8 {
			mark := recent >> after & (1<<markBits - 1)
			if mark != blockMark && mark != streamMark {
				continue
			}
			if begin := 8*len(p.data) - after - markBits; begin > p.skip {
				p.bits, r.recent = begin-p.skip, recent
				r.open = &piece{data: slices.Clone(p.data[begin/8:]), skip: begin % 8, isBlock: mark == blockMark}
				return p
			}
		}
	}
}
