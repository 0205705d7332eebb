package match

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// scout finds where in a text a match may start, in one pass and at one table
// look-up a byte. It is a DFA, built as texts need it, for a looser expression
// that ignores priorities, cuts, large counts and what lies behind.
type scout struct {
	prog    *program
	next    []state  // a row for each state, with a column for each symbol
	threads []string // of each state, packed
	states  map[string]state
}

// state is where a row starts in scout.next.
type state uint32

// The first three share a row that is never read. In idle, no match is under way.
const (
	unbuilt state = iota
	accepted
	overflowed
	idle state = numSymbols
)

const (
	maxStates = 1024
	maxCount  = 15
)

// thread is a place in the program: an instruction, and how much of its text or run has matched.
type thread struct {
	in    *inst
	count int
}

func newScout(prog *program) *scout {
	return &scout{
		prog:    prog,
		next:    make([]state, 2*numSymbols),
		threads: make([]string, 2),
		states:  map[string]state{"": idle},
	}
}

// window returns the first stretch from pos on in which a match may start. If there is none, from is past the text.
func (sc *scout) window(s string, pos int) (from, to int) {
	current := idle
	for from = pos; pos <= len(s); pos++ {
		current, from, pos = follow(sc.next, s, current, from, pos)
		symbol := symbolAt(s, pos)
		cell := int(current) + symbol
		if sc.next[cell] == unbuilt {
			next := sc.build(current, symbol)
			sc.next[cell] = next
		}
		switch current = sc.next[cell]; current {
		case accepted:
			return from, pos
		case overflowed:
			return from, len(s)
		}
	}
	return pos, pos
}

// follow goes on while the table holds ordinary states, and moves from to the last position at which it was idle.
func follow(table []state, s string, current state, from, pos int) (state, int, int) {
	for ; ; pos++ {
		if current == idle {
			from = pos
		}
		if pos >= len(s) {
			return current, from, pos
		}
		next := table[current+state(s[pos])]
		if next < idle {
			return current, from, pos
		}
		current = next
	}
}

// build returns the state that follows one on a symbol.
func (sc *scout) build(from state, symbol int) state {
	step := stepper{symbol: symbol, seen: map[thread]bool{}}
	step.advance(thread{in: sc.prog.entry})
	for packed := []byte(sc.threads[from/numSymbols]); len(packed) > 0; packed = packed[8:] {
		code := binary.BigEndian.Uint64(packed)
		step.advance(thread{sc.prog.insts[code>>32], int(uint32(code))})
	}
	if step.matched {
		return accepted
	}
	slices.Sort(step.alive)
	var packed []byte
	for _, code := range slices.Compact(step.alive) {
		packed = binary.BigEndian.AppendUint64(packed, code)
	}
	next, known := sc.states[string(packed)]
	if known {
		return next
	} else if len(sc.threads) == maxStates {
		return overflowed
	}
	next = state(len(sc.next))
	sc.next, sc.threads = append(sc.next, make([]state, numSymbols)...), append(sc.threads, string(packed))
	sc.states[sc.threads[next/numSymbols]] = next
	return next
}

// stepper moves threads over one symbol.
type stepper struct {
	symbol  int
	seen    map[thread]bool
	alive   []uint64
	matched bool
}

func (st *stepper) keep(in *inst, count int) {
	st.alive = append(st.alive, uint64(in.id)<<32|uint64(count))
}

func (st *stepper) advance(t thread) {
	in := t.in
	if t.count == 0 && !in.first.has(st.symbol) || st.seen[t] {
		return
	}
	st.seen[t] = true
	switch {
	case in.op == opMatch:
		st.matched = true
	case in.op == opByte || in.op == opText:
		if t.count == len(in.text) {
			st.advance(thread{in: in.next})
		} else if int(in.text[t.count]) == st.symbol {
			st.keep(in, t.count+1)
		}
	case in.op == opChar:
		st.repeat(t, 1, 1)
	case in.isRun():
		st.repeat(t, in.min, in.max)
	case in.op == opSplit || in.op == opIfEmpty:
		st.advance(thread{in: in.next})
		st.advance(thread{in: in.alt})
	case in.alt != nil: // a look-around
		st.advance(thread{in: in.alt})
	default:
		st.advance(thread{in: in.next})
	}
}

func (st *stepper) repeat(t thread, least, most int) {
	least = min(least, maxCount)
	if t.count >= least {
		st.advance(thread{in: t.in.next})
	}
	if t.count == most || !t.in.class.first.has(st.symbol) {
		return
	}
	if most > maxCount { // count no further than matters
		st.keep(t.in, min(t.count+1, max(least, 1)))
	} else {
		st.keep(t.in, t.count+1)
	}
	if st.symbol >= utf8.RuneSelf { // the character may have more bytes
		st.keep(t.in, t.count)
	}
}
