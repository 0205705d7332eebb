package match

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2/syntax"
)

// A symbol is what lies ahead of a position: a byte, or endOfText.
const (
	endOfText  = 256
	numSymbols = 257
)

func symbolAt(s string, pos int) int {
	if uint(pos) < uint(len(s)) {
		return int(s[pos])
	}
	return endOfText
}

// symbols is a set of symbols.
type symbols [5]uint64

var (
	allSymbols = symbols{}.not()
	highBytes  = symbols{2: ^uint64(0), 3: ^uint64(0)}
	wordBytes  = symbols{0x03ff000000000000, 0x07fffffe87fffffe} // 0-9, A-Z, _ and a-z
)

func (a *symbols) has(symbol int) bool { return a[symbol>>6]>>(symbol&63)&1 != 0 }

func (a symbols) with(symbol int) symbols {
	a[symbol>>6] |= 1 << (symbol & 63)
	return a
}

func (a symbols) or(b symbols) symbols {
	return symbols{a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3], a[4] | b[4]}
}

func (a symbols) and(b symbols) symbols {
	return symbols{a[0] & b[0], a[1] & b[1], a[2] & b[2], a[3] & b[3], a[4] & b[4]}
}

func (a symbols) not() symbols { return symbols{^a[0], ^a[1], ^a[2], ^a[3], ^a[4] & 1} }

func (a symbols) overlaps(b symbols) bool { return a.and(b) != symbols{} }

// reach says which characters beyond ASCII a class holds.
type reach uint8

const (
	asciiOnly reach = iota
	someWide
	allWide
)

// class is a set of characters.
type class struct {
	ascii    [256]bool // false for every high byte
	reach    reach
	contains func(rune) bool
	first    symbols // the bytes that a member can start with
}

func newClass(r reach, contains func(rune) bool) *class {
	c := &class{reach: r, contains: contains}
	for b := range utf8.RuneSelf {
		if c.ascii[b] = contains(rune(b)); c.ascii[b] {
			c.first = c.first.with(b)
		}
	}
	if r != asciiOnly {
		c.first = c.first.or(highBytes)
	}
	return c
}

// classOf returns the class of a node that matches or repeats one character.
func classOf(n *syntax.RegexNode) *class {
	switch {
	case n.IsSetFamily():
		return newClass(reachOf(n.Set), n.Set.Contains)
	case n.Ch >= utf8.RuneSelf:
		return newClass(someWide, func(r rune) bool { return (r == n.Ch) == n.IsOneFamily() })
	case n.IsOneFamily():
		return newClass(asciiOnly, func(r rune) bool { return r == n.Ch })
	default:
		return newClass(allWide, func(r rune) bool { return r != n.Ch })
	}
}

func reachOf(set *syntax.CharSet) reach {
	var ranges []syntax.SingleRange
	for n := 1; n <= utf8.RuneSelf/2 && ranges == nil; n++ {
		ranges = set.GetIfNRanges(n)
	}
	if ranges == nil {
		return someWide
	}
	last := ranges[len(ranges)-1]
	all := last.First <= utf8.RuneSelf && last.Last >= unicode.MaxRune
	switch {
	case !all && last.Last >= utf8.RuneSelf:
		return someWide
	case all != set.IsNegated():
		return allWide
	default:
		return asciiOnly
	}
}

// width returns the length of the member at pos, or 0 if there is none.
func (c *class) width(s string, pos int) int {
	if pos >= len(s) {
		return 0
	}
	if c.ascii[s[pos]] {
		return 1
	}
	if s[pos] < utf8.RuneSelf || c.reach == asciiOnly {
		return 0
	}
	if r, size := utf8.DecodeRuneInString(s[pos:]); c.contains(r) {
		return size
	}
	return 0
}

// endsAt reports whether a member comes just before pos.
func (c *class) endsAt(s string, pos int) bool {
	if pos == 0 {
		return false
	}
	if b := s[pos-1]; b < utf8.RuneSelf {
		return c.ascii[b]
	}
	r, _ := utf8.DecodeLastRuneInString(s[:pos])
	return c.contains(r)
}

// insideChar reports whether pos is in the middle of a valid character.
func insideChar(s string, pos int) bool {
	if pos >= len(s) || utf8.RuneStart(s[pos]) {
		return false
	}
	for lead := pos - 1; lead >= 0 && lead > pos-utf8.UTFMax; lead-- {
		if utf8.RuneStart(s[lead]) {
			_, size := utf8.DecodeRuneInString(s[lead:])
			return lead+size > pos
		}
	}
	return false
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// scanner finds the next byte of a set in the quickest way that suits the set.
type scanner struct {
	stop   [256]bool
	single bool // the set is one byte, a
	sparse bool // every stop is a, b, under below, or in high
	// Each holds one byte eight times.
	a, b, below, high uint64
}

func newScanner(stops symbols) *scanner {
	sc := &scanner{}
	var ascii []uint64
	for b := range sc.stop {
		if sc.stop[b] = stops.has(b); sc.stop[b] && b < utf8.RuneSelf {
			ascii = append(ascii, uint64(b))
		}
	}
	if stops.overlaps(highBytes) {
		sc.high = highBits
	}
	n := len(ascii)
	if n > 0 {
		sc.a, sc.b = ascii[n-1]*lowBits, ascii[max(n-2, 0)]*lowBits
	}
	if n > 2 {
		sc.below = (ascii[n-3] + 1) * lowBits
	}
	sc.single = n == 1 && sc.high == 0
	sc.sparse = n <= 2 || ascii[n-3] <= ' '
	return sc
}

// skip returns the position of the first stop at or after pos, or len(s).
func (sc *scanner) skip(s string, pos int) int {
	if sc.single {
		if i := strings.IndexByte(s[pos:], byte(sc.a)); i >= 0 {
			return pos + i
		}
		return len(s)
	}
	for sc.sparse && pos+8 <= len(s) {
		x := load8(s, pos)
		a, b := x^sc.a, x^sc.b
		hits := ((x-sc.below)&^x | (a-lowBits)&^a | (b-lowBits)&^b | x&sc.high) & highBits
		if hits == 0 {
			pos += 8
			continue
		}
		if pos += bits.TrailingZeros64(hits) >> 3; sc.stop[s[pos]] {
			return pos
		}
		pos++
	}
	for pos < len(s) && !sc.stop[s[pos]] {
		pos++
	}
	return pos
}

// load8 compiles to one load.
func load8(s string, pos int) uint64 {
	s = s[pos : pos+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
