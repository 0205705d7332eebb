// Package lumberjack reads and writes version 2 of the Beats protocol.
//
// Every frame begins with '2' and a type; numbers are 32 bits, big-endian.
//
//	W count               opens a window of count events
//	J sequence size JSON  is one event
//	C size zlib           holds J frames
//	A sequence            acknowledges a window up to an event; 0 only says "still working"
package lumberjack

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"

	"earshot/internal/listener"
)

const (
	protocolVersion = '2'
	windowFrame     = 'W'
	jsonFrame       = 'J'
	compressedFrame = 'C'
	ackFrame        = 'A'

	// headBytes is a frame's version, type and first number.
	headBytes   = 6
	bufferBytes = 32 << 10
	tlsRecord   = 0x16
)

// Limits bounds what a Reader takes.
type Limits struct {
	WindowEvents int
	// WindowBytes counts a window's events after decompression.
	WindowBytes int64
	EventBytes  int64
}

// Reader reads windows, holding one event at a time.
type Reader struct {
	limits Limits
	turns  listener.Turns
	in     *bufio.Reader

	compressed compressedSection
	inflater   io.ReadCloser
	inflated   *bufio.Reader
	payload    []byte

	eventsLeft uint32
	bytesLeft  int64
	sequence   uint32
}

// NewReader returns a Reader that takes one of turns for each large event.
func NewReader(in io.Reader, limits Limits, turns listener.Turns) *Reader {
	return &Reader{limits: limits, turns: turns, in: bufio.NewReaderSize(in, bufferBytes)}
}

// Await blocks until the next window begins. It returns io.EOF if the peer is done.
func (r *Reader) Await() error {
	_, err := r.in.Peek(1)
	return err
}

// ReadWindow calls each with every event's JSON, which lasts only for the call.
// It returns the sequence number that acknowledges the window.
func (r *Reader) ReadWindow(ctx context.Context, each func(document []byte) error) (uint32, error) {
	kind, count, err := readHead(r.in)
	switch {
	case err != nil:
		return 0, cutOff(err)
	case kind != windowFrame:
		return 0, fmt.Errorf("expected a window frame, got type %q", kind)
	case int64(count) > int64(r.limits.WindowEvents):
		return 0, fmt.Errorf("a window of %d events is over max_window_events (%d): lower the sender's batch size", count, r.limits.WindowEvents)
	}
	r.eventsLeft, r.bytesLeft, r.sequence = count, r.limits.WindowBytes, 0
	for r.eventsLeft > 0 {
		kind, number, err := readHead(r.in)
		if err == nil && kind == compressedFrame {
			err = r.readCompressed(ctx, number, each)
		} else if err == nil {
			err = r.readEvent(ctx, r.in, kind, number, each)
		}
		if err != nil {
			return 0, cutOff(err)
		}
	}
	return r.sequence, nil
}

func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("a window was cut off before its end, and is not acknowledged")
	}
	return err
}

// readHead returns io.EOF only between frames.
func readHead(in *bufio.Reader) (kind byte, number uint32, err error) {
	first, err := in.Peek(1)
	switch {
	case err != nil:
		return 0, 0, err
	case first[0] == tlsRecord:
		return 0, 0, errors.New("expected Lumberjack, got TLS: set tls on both sides or on neither")
	case first[0] != protocolVersion:
		return 0, 0, fmt.Errorf("expected a frame of Lumberjack version 2, got byte %q", first[0])
	}
	head, err := take(in, headBytes)
	if err != nil {
		return 0, 0, err
	}
	return head[1], binary.BigEndian.Uint32(head[2:]), nil
}

// take returns n bytes in place. They last until the next read.
func take(in *bufio.Reader, n int) ([]byte, error) {
	data, err := in.Peek(n)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	_, _ = in.Discard(len(data))
	return data, err
}

func (r *Reader) readEvent(ctx context.Context, in *bufio.Reader, kind byte, sequence uint32, each func([]byte) error) error {
	if kind != jsonFrame {
		return fmt.Errorf("expected a JSON frame, got type %q", kind)
	}
	head, err := take(in, 4)
	if err != nil {
		return err
	}
	size := int64(binary.BigEndian.Uint32(head))
	r.bytesLeft -= size
	switch {
	case r.eventsLeft == 0:
		return errors.New("a window holds more events than it announced")
	case size > r.limits.EventBytes:
		return fmt.Errorf("an event of %d bytes is over max_event (%d)", size, r.limits.EventBytes)
	case r.bytesLeft < 0:
		return fmt.Errorf("a window is over max_window (%d bytes): lower the sender's batch size", r.limits.WindowBytes)
	}
	r.eventsLeft, r.sequence = r.eventsLeft-1, sequence
	var document []byte
	switch {
	case size <= bufferBytes:
		document, err = take(in, int(size))
	case size <= listener.SmallBytes:
		if r.payload == nil {
			r.payload = make([]byte, listener.SmallBytes)
		}
		document = r.payload[:size]
		_, err = io.ReadFull(in, document)
	default:
		if err := r.turns.Take(ctx); err != nil {
			return err
		}
		defer r.turns.Release()
		document = make([]byte, size)
		_, err = io.ReadFull(in, document)
	}
	if err != nil {
		return err
	}
	return each(document)
}

func (r *Reader) readCompressed(ctx context.Context, size uint32, each func([]byte) error) error {
	if int64(size) > r.limits.WindowBytes {
		return fmt.Errorf("a compressed frame of %d bytes is over max_window (%d)", size, r.limits.WindowBytes)
	}
	if err := r.startInflating(size); err != nil {
		return err
	}
	for {
		kind, sequence, err := readHead(r.inflated)
		if errors.Is(err, io.EOF) { // the checksum held
			_, err = io.Copy(io.Discard, r.compressed.buffered)
			return err
		}
		if err == nil {
			err = r.readEvent(ctx, r.inflated, kind, sequence, each)
		}
		if err != nil {
			return err
		}
	}
}

// compressedSection is the body of a compressed frame. The inflater is fastest on a bufio.Reader.
type compressedSection struct {
	limited  io.LimitedReader
	buffered *bufio.Reader
}

func (r *Reader) startInflating(size uint32) (err error) {
	section := &r.compressed
	section.limited = io.LimitedReader{R: r.in, N: int64(size)}
	if r.inflater == nil {
		section.buffered = bufio.NewReader(&section.limited)
		if r.inflater, err = zlib.NewReader(section.buffered); err == nil {
			r.inflated = bufio.NewReaderSize(r.inflater, bufferBytes)
		}
		return err
	}
	section.buffered.Reset(&section.limited)
	r.inflated.Reset(r.inflater)
	return r.inflater.(zlib.Resetter).Reset(section.buffered, nil)
}

// ReadAck returns the next acknowledgement's sequence number.
func ReadAck(in *bufio.Reader) (uint32, error) {
	kind, sequence, err := readHead(in)
	if err == nil && kind != ackFrame {
		err = fmt.Errorf("expected an acknowledgement, got type %q", kind)
	}
	return sequence, err
}
