package lumberjack

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/zlib"
)

func appendHead(dst []byte, kind byte, number uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, protocolVersion, kind), number)
}

// Ack returns the frame that acknowledges a window up to sequence.
func Ack(sequence uint32) []byte { return appendHead(nil, ackFrame, sequence) }

// Window is a run of events, ready to send.
type Window struct {
	Frames []byte
	Events uint32
}

// Builder makes windows.
type Builder struct {
	// Level is zlib's, from 1 to 9, or 0 for no compression.
	Level int

	plain    []byte
	events   uint32
	packed   bytes.Buffer
	deflater *zlib.Writer
}

// Add appends an event's JSON.
func (b *Builder) Add(document []byte) {
	b.events++
	b.plain = binary.BigEndian.AppendUint32(appendHead(b.plain, jsonFrame, b.events), uint32(len(document)))
	b.plain = append(b.plain, document...)
}

// Len returns the events and bytes since the last Finish.
func (b *Builder) Len() (events, size int) { return int(b.events), len(b.plain) }

// Finish returns the window and begins the next.
func (b *Builder) Finish() Window {
	head, body := appendHead(nil, windowFrame, b.events), b.plain
	if b.Level > 0 {
		body = b.deflate()
		head = appendHead(head, compressedFrame, uint32(len(body)))
	}
	window := Window{Frames: slices.Concat(head, body), Events: b.events}
	b.plain, b.events = b.plain[:0], 0
	return window
}

// deflate cannot fail: the level is valid, and it writes to memory.
func (b *Builder) deflate() []byte {
	b.packed.Reset()
	if b.deflater == nil {
		b.deflater, _ = zlib.NewWriterLevel(&b.packed, min(b.Level, zlib.BestCompression))
	}
	b.deflater.Reset(&b.packed)
	_, _ = b.deflater.Write(b.plain)
	_ = b.deflater.Close()
	return b.packed.Bytes()
}
