package match

import (
	"strings"
	"unicode/utf8"
)

// frame is a choice to come back to.
type frame struct {
	in    *inst
	pos   int
	bound int // how far a run may shrink or grow; resume for any other choice
	trail int
}

const resume = -1

// undo is a register's value before an opTrail.
type undo struct{ reg, value int }

// attempt runs the program from one position. It is one function because a
// call for each instruction would cost as much as the instruction.
//
//nolint:gocognit // see above
func (m *Matcher) attempt(in *inst, s string, pos int) Result {
	for {
		m.regs[in.save] = pos
		switch in.op {
		case opMatch:
			m.regs[1] = pos
			return Matched
		case opFail:
			goto fail
		case opByte:
			if uint(pos) >= uint(len(s)) || s[pos] != byte(in.word) {
				goto fail
			}
			pos++
		case opText:
			end := pos + len(in.text)
			if len(in.text) <= 8 && pos+8 <= len(s) {
				if load8(s, pos)&in.mask != in.word {
					goto fail
				}
			} else if end > len(s) || s[pos:end] != in.text {
				goto fail
			}
			pos = end
		case opChar:
			if uint(pos) < uint(len(s)) && in.class.ascii[s[pos]] {
				pos++
			} else if width := in.class.width(s, pos); width > 0 {
				pos += width
			} else {
				goto fail
			}
		case opSpan:
			from, member := pos, &in.class.ascii
			for text := s[:min(len(s), pos+in.max)]; uint(pos) < uint(len(text)) && member[text[pos]]; {
				pos++
			}
			if m.work -= pos - from; pos-from < in.min {
				goto fail
			}
		case opUntil:
			from := pos
			pos = in.scan.skip(s, pos)
			if m.work -= (pos - from) >> 2; pos-from < in.min {
				goto fail
			}
		case opUntilByte:
			length := strings.IndexByte(s[pos:], byte(in.word))
			if length < 0 {
				length = len(s) - pos
			}
			if m.work -= length >> 2; length < in.min {
				goto fail
			}
			pos += length
		case opRun, opGreedy:
			if pos = m.enterGreedy(in, s, pos); pos < 0 {
				goto fail
			}
		case opLazy:
			if pos = m.enterLazy(in, s, pos); pos < 0 {
				goto fail
			}
		case opSplit:
			m.work -= stepWork
			pick := &in.choices[in.table[symbolAt(s, pos)]]
			if pick.retry != nil {
				if len(m.stack) > maxFrames {
					return Timeout
				}
				m.push(pick.retry, pos, resume)
			} else if pick.try == nil {
				goto fail
			}
			in, pos = pick.try, pos+pick.consumed
			continue
		case opVisit:
			if !m.visit(in.reg*(len(s)+1) + pos) {
				goto fail
			}
		case opSave:
			m.regs[in.reg] = pos
		case opTrail:
			if len(m.trail) > maxFrames {
				return Timeout
			}
			m.trail = append(m.trail, undo{in.reg, m.regs[in.reg]})
			m.regs[in.reg] = pos
		case opIfEmpty:
			if m.regs[in.reg] == pos {
				in = in.alt
				continue
			}
		case opMark:
			m.regs[in.reg], m.regs[in.reg+1] = len(m.stack), pos
		case opUnless:
			m.regs[in.reg] = len(m.stack)
			m.push(in.alt, pos, resume)
		case opCut:
			m.stack = m.stack[:m.regs[in.reg]]
		case opRewind:
			if m.work < 0 {
				return Timeout
			}
			m.stack, pos = m.stack[:m.regs[in.reg]], m.regs[in.reg+1]
		case opBack:
			if pos = stepBack(s, pos, in.min); pos < 0 {
				goto fail
			}
		case opAhead:
			if uint(pos) < uint(len(s)) && s[pos] < utf8.RuneSelf {
				if in.class.ascii[s[pos]] == in.negate {
					goto fail
				}
			} else if (in.class.width(s, pos) > 0) == in.negate {
				goto fail
			}
		case opBehind:
			if in.class.endsAt(s, pos) == in.negate {
				goto fail
			}
		case opBoundary:
			if pos > 0 && pos < len(s) && s[pos-1]|s[pos] < utf8.RuneSelf {
				if (in.class.ascii[s[pos-1]] != in.class.ascii[s[pos]]) == in.negate {
					goto fail
				}
			} else if (in.class.endsAt(s, pos) != (in.class.width(s, pos) > 0)) == in.negate {
				goto fail
			}
		case opLineStart:
			if pos > 0 && s[pos-1] != '\n' {
				goto fail
			}
		case opLineEnd:
			if pos < len(s) && s[pos] != '\n' {
				goto fail
			}
		case opTextStart:
			if pos > 0 {
				goto fail
			}
		case opTextEnd:
			if pos < len(s) && s[pos:] != in.text {
				goto fail
			}
		}
		in = in.next
		continue

	fail:
		if m.work < 0 {
			return Timeout
		}
		if in, pos = m.backtrack(s); in == nil {
			return NoMatch
		}
	}
}

func (m *Matcher) push(in *inst, pos, bound int) {
	m.stack = append(m.stack, frame{in, pos, bound, len(m.trail)})
}

// backtrack returns where to go on from, or nil when no choice is left.
func (m *Matcher) backtrack(s string) (*inst, int) {
	for len(m.stack) > 0 {
		f := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		m.work -= stepWork
		m.unwind(f.trail)
		switch {
		case f.bound == resume:
			return f.in, f.pos
		case f.in.op == opGreedy:
			f.pos = m.shrink(f.in, s, f.pos-1, f.bound)
		default:
			f.pos = m.grow(f.in, s, f.pos, f.bound, true)
		}
		if f.pos >= 0 {
			return f.in.next, f.pos
		}
	}
	return nil, 0
}

// unwind restores the registers to when the trail had this length.
func (m *Matcher) unwind(length int) {
	for i := len(m.trail) - 1; i >= length; i-- {
		m.regs[m.trail[i].reg] = m.trail[i].value
	}
	m.trail = m.trail[:length]
}

// visit reports whether a bit was clear, and sets it. Bits past the table's limit stay clear.
func (m *Matcher) visit(bit int) bool {
	if bit>>6 >= len(m.visited) {
		return true
	}
	word, mask := &m.visited[bit>>6], uint64(1)<<(bit&63)
	fresh := *word&mask == 0
	*word |= mask
	return fresh
}

// stepBack returns the position n characters before pos, or -1.
func stepBack(s string, pos, n int) int {
	for ; n > 0; n-- {
		if pos == 0 {
			return -1
		}
		_, size := utf8.DecodeLastRuneInString(s[:pos])
		pos -= size
	}
	return pos
}
