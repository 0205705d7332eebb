package reports

// hashIndex numbers hashes from 0, in the order in which they first come. Since they
// are spread already, it is several times quicker than a map. The zero hashIndex is empty.
type hashIndex struct {
	slots []hashSlot
	count int32
}

// hashSlot is free while its place is 0. The hash is in halves so that a slot takes 12 bytes.
type hashSlot struct {
	high, low uint32
	// place is the hash's number plus one.
	place int32
}

// number also reports whether the hash is new.
func (x *hashIndex) number(hash uint64) (number int32, isNew bool) {
	if 2*int(x.count) >= len(x.slots) {
		x.grow()
	}
	slot := x.slot(uint32(hash>>32), uint32(hash))
	if isNew = slot.place == 0; isNew {
		x.count++
		*slot = hashSlot{uint32(hash >> 32), uint32(hash), x.count}
	}
	return slot.place - 1, isNew
}

func (x *hashIndex) slot(high, low uint32) *hashSlot {
	mask := uint32(len(x.slots) - 1)
	for i := low & mask; ; i = (i + 1) & mask {
		if slot := &x.slots[i]; slot.place == 0 || slot.high == high && slot.low == low {
			return slot
		}
	}
}

func (x *hashIndex) grow() {
	old := x.slots
	x.slots = make([]hashSlot, max(16, 2*len(old)))
	for _, slot := range old {
		if slot.place != 0 {
			*x.slot(slot.high, slot.low) = slot
		}
	}
}

func (x *hashIndex) reset() {
	clear(x.slots)
	x.count = 0
}
