package event

import (
	"encoding/base64"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// ID is an event's identity: reading a source again gives the same ids, so
// at-least-once delivery gives exactly-once numbers. Ids are stored in stores
// and indices, so nothing in this file may change what it computes.
type ID struct {
	// Source is shared by a long run of events.
	Source uint64
	// Position rises within a source. With its top bit set it is a hash, and has no order.
	Position uint64
	// Check tells apart different events at one position, as in two files that begin alike.
	Check uint32
	// Part is 0, or tells apart the events that a filter made from one.
	Part uint32
}

const hashedBit = 1 << 63

// Hashed reports whether the id came from KeyID, so that its position has no order.
func (id ID) Hashed() bool { return id.Position&hashedBit != 0 }

// Child returns the id of the index-th event made from this one.
func (id ID) Child(index int) ID {
	if id.Part == 0 {
		id.Part = uint32(index) + 1
	} else {
		id.Part = uint32(mix(uint64(id.Part)<<32|uint64(index))>>33) | 1<<31
	}
	return id
}

// Parent returns the id of the record that the event was read from.
func (id ID) Parent() ID {
	id.Part = 0
	return id
}

// SourceOf hashes the parts of a source's name, such as a topic and a partition.
func SourceOf(parts ...string) uint64 {
	var hash uint64
	for _, part := range parts {
		hash = mix(hash + xxh3.HashString(part))
	}
	return hash
}

// NewSource returns a source for events that have no identity of their own.
func NewSource() uint64 { return rand.Uint64() }

// PlaceID is the id of a record at an offset that its sender gives. The content
// keeps apart records at a reused offset, as after a rotation.
func PlaceID(source, offset uint64, content string) ID {
	return ID{Source: source, Position: offset &^ hashedBit, Check: uint32(xxh3.HashString(content))}
}

// KeyID is the id of a record that its sender names by a key.
func KeyID(source uint64, key string) ID {
	hash := xxh3.HashString128(key)
	return ID{Source: source, Position: hash.Hi | hashedBit, Check: uint32(hash.Lo)}
}

// Chain gives ids to the lines of a file from their content alone. Saved with
// an offset, it resumes there.
type Chain struct {
	Hash   uint64 `json:"hash,string"`
	Source uint64 `json:"source,string"`
	Count  uint64 `json:"count"`
}

// NewChain starts a file's ids. The source name is empty, or tells hosts apart.
func NewChain(sourceName string) Chain { return Chain{Hash: SourceOf(sourceName)} }

// Next returns the id of the next line, given without its line end. Blank lines are not passed.
func (c *Chain) Next(line string) ID {
	c.Hash = mix(c.Hash + xxh3.HashString(line))
	c.Count++
	// A new source at every power of two soon parts files that only begin alike,
	// and still leaves a store few sources to record.
	if c.Count&(c.Count-1) == 0 {
		c.Source = c.Hash
	}
	return ID{Source: c.Source, Position: c.Count, Check: uint32(c.Hash)}
}

// mix is a bijection that spreads every bit over all the others.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

const maxIDBytes = 8 + 1 + 8 + 4 + binary.MaxVarintLen32

// Append writes the id's text form: URL-safe base64 of the source, the
// position's length and bytes, the check, and the part if there is one.
// Neighbours share a prefix, which a search index stores cheaply.
func (id ID) Append(dst []byte) []byte {
	var raw [maxIDBytes]byte
	width := (bits.Len64(id.Position) + 7) / 8
	binary.BigEndian.PutUint64(raw[:], id.Source)
	raw[8] = byte(width)
	binary.BigEndian.PutUint64(raw[9:], id.Position<<(64-8*width))
	binary.BigEndian.PutUint32(raw[9+width:], id.Check)
	size := 13 + width
	if id.Part != 0 {
		size += binary.PutUvarint(raw[size:], uint64(id.Part))
	}
	return base64.RawURLEncoding.AppendEncode(dst, raw[:size])
}

// String returns the id's text form.
func (id ID) String() string { return string(id.Append(nil)) }

// ParseID reads what Append wrote, and reports false for any other text.
func ParseID(text string) (ID, bool) {
	var buf [maxIDBytes]byte
	if base64.RawURLEncoding.DecodedLen(len(text)) > len(buf) {
		return ID{}, false
	}
	size, err := base64.RawURLEncoding.Decode(buf[:], bytesOf(text))
	width := int(buf[8])
	if err != nil || width > 8 || size < 13+width {
		return ID{}, false
	}
	part, _ := binary.Uvarint(buf[13+width : size])
	id := ID{
		Source:   binary.BigEndian.Uint64(buf[:]),
		Position: binary.BigEndian.Uint64(buf[9:]) >> (64 - 8*width),
		Check:    binary.BigEndian.Uint32(buf[9+width:]),
		Part:     uint32(part),
	}
	var again [2 * maxIDBytes]byte
	return id, string(id.Append(again[:0])) == text
}
