package columnar

import (
	"github.com/zeebo/xxh3"

	"earshot/event"
)

func hashOf(text string) uint32 { return uint32(xxh3.HashString(text)) }

// dictionary holds text end to end. Its codes count from 1.
type dictionary struct {
	data []byte
	ends []uint32
	// slots is an open hash table of hash<<32 | code. It knows only what insert added.
	slots []uint64
	// prefetched is never read: it keeps the compiler from dropping prefetch's reads.
	prefetched byte
}

func (d *dictionary) entry(code uint32) string {
	switch code {
	case 0:
		return ""
	case 1:
		return event.View(d.data[:d.ends[0]])
	default:
		return event.View(d.data[d.ends[code-2]:d.ends[code-1]])
	}
}

// push adds an entry without looking for an equal one.
func (d *dictionary) push(text string) uint32 {
	if need := len(d.data) + len(text); need > cap(d.data) {
		d.data = resized(d.data, need)[:len(d.data)]
	}
	d.data, d.ends = append(d.data, text...), resized(d.ends, len(d.ends)+1)
	d.ends[len(d.ends)-1] = uint32(len(d.data))
	return uint32(len(d.ends))
}

func (d *dictionary) find(text string, hash uint32) uint32 {
	if len(d.slots) == 0 {
		return 0
	}
	mask := uint32(len(d.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := d.slots[i]
		if slot == 0 || uint32(slot>>32) == hash && d.entry(uint32(slot)) == text {
			return uint32(slot)
		}
	}
}

func (d *dictionary) insert(text string, hash uint32) uint32 {
	if 3*len(d.ends) >= 2*len(d.slots) {
		old := d.slots
		d.slots = make([]uint64, max(16, 2*len(old)))
		for _, slot := range old {
			if slot != 0 {
				d.place(slot)
			}
		}
	}
	code := d.push(text)
	d.place(uint64(hash)<<32 | uint64(code))
	return code
}

func (d *dictionary) place(slot uint64) {
	mask := uint32(len(d.slots) - 1)
	i := uint32(slot>>32) & mask
	for d.slots[i] != 0 {
		i = (i + 1) & mask
	}
	d.slots[i] = slot
}

func (d *dictionary) intern(text string) uint32 {
	hash := hashOf(text)
	if code := d.find(text, hash); code != 0 {
		return code
	}
	return d.insert(text, hash)
}

// entryBytes is what an entry takes besides its text: its end and two slots.
const entryBytes = 20

func (d *dictionary) bytes() int { return len(d.data) + entryBytes*len(d.ends) }

func (d *dictionary) reset() {
	d.data, d.ends = d.data[:0], d.ends[:0]
	clear(d.slots)
}

func (d *dictionary) lengthOf(codes []uint32) (total int) {
	for _, code := range codes {
		total += len(d.entry(code))
	}
	return total
}

// prefetch reads a byte of each entry, in a loop whose cache misses overlap, ahead of one whose misses would not.
func (d *dictionary) prefetch(codes []uint32) {
	read := byte(0)
	for _, code := range codes {
		read += d.data[max(d.ends[max(code, 1)-1], 1)-1]
	}
	d.prefetched = read
}
