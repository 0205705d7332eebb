package useragent

// Symbols that stand before and after an agent, so that a needle can be tied to either end.
const (
	atStart = "\x02"
	atEnd   = "\x03"
)

// automaton finds all of many needles in one pass, ignoring ASCII case (Aho-Corasick, as a full table).
type automaton struct {
	class [256]uint8
	width uint32
	// next has a row for each state. States are their row's offset, and an entry's top bit says that needles end there.
	next   []uint32
	ending [][]int32
}

const foundBit = 1 << 31

func newAutomaton(needles []string) *automaton {
	a := &automaton{width: 1}
	size := 1
	for _, needle := range needles {
		size += len(needle)
		for _, c := range []byte(needle) {
			a.addClass(c)
		}
	}
	a.next, a.ending = make([]uint32, a.width, size*int(a.width)), make([][]int32, 1, size)
	for id, needle := range needles {
		state := uint32(0)
		for _, c := range []byte(needle) {
			edge := state + uint32(a.class[c])
			if a.next[edge] == 0 {
				a.next[edge] = uint32(len(a.next))
				a.next, a.ending = a.next[:len(a.next)+int(a.width)], append(a.ending, nil)
			}
			state = a.next[edge]
		}
		a.ending[state/a.width] = append(a.ending[state/a.width], int32(id))
	}
	a.link()
	return a
}

func (a *automaton) addClass(c byte) {
	if a.class[c] != 0 {
		return
	}
	if a.class[c] = uint8(a.width); c|0x20-'a' < 26 {
		a.class[c^0x20] = a.class[c]
	}
	a.width++
}

// link gives each state, breadth first, the edges and endings of its longest proper suffix.
func (a *automaton) link() {
	type visit struct{ state, suffix uint32 }
	queue := make([]visit, 1, len(a.ending))
	for i := 0; i < len(queue); i++ {
		at := queue[i]
		for c := range a.width {
			child, fallback := a.next[at.state+c], a.next[at.suffix+c]
			if at.state == 0 {
				fallback = 0
			}
			if child == 0 {
				a.next[at.state+c] = fallback
				continue
			}
			suffix, ending := fallback&^foundBit, &a.ending[child/a.width]
			if *ending = append(*ending, a.ending[suffix/a.width]...); len(*ending) > 0 {
				a.next[at.state+c] |= foundBit
			}
			queue = append(queue, visit{child, suffix})
		}
	}
}

// find appends the needles that occur in an agent, once for each place.
func (a *automaton) find(found []int32, agent string) []int32 {
	state, next := uint32(0), a.next
	for _, text := range [...]string{atStart, agent, atEnd} {
		for i := range len(text) {
			if state = next[state+uint32(a.class[text[i]])]; state >= foundBit {
				state &^= foundBit
				found = append(found, a.ending[state/a.width]...)
			}
		}
	}
	return found
}
