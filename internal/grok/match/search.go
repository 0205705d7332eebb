package match

import (
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2/syntax"
)

const (
	maxLandmarks = 3
	// commonBytes lists bytes of log lines, roughly from the most frequent.
	commonBytes = " e0t1a2o.i/nsr3l5c4d6:-p789mu\"hgfb=_,"
)

// search tries the program at each place where a match can start. Most lines
// match at their first byte, so that is tried before anything is spent on
// ruling places out, unless it was in vain on the line before.
func (m *Matcher) search(prog *program, s string, work int) Result {
	m.work, m.stack = work, m.stack[:0]
	m.base += m.length + 1
	m.length = len(s)
	pos := 0
	if !m.missed {
		if result := m.attemptAt(prog, s, 0); result != NoMatch {
			return result
		}
		m.missed, pos = true, 1
	}
	for i := range m.re.landmarks {
		if !m.re.landmarks[i].in(s) {
			return NoMatch
		}
	}
	for last := -1; pos <= len(s); pos++ {
		if prog.leading != nil {
			pos = max(pos, m.tried[prog.leading.reg].to-m.base)
		}
		if pos > last {
			pos, last = m.window(s, pos)
		}
		if pos > len(s) || !prog.entry.first.has(symbolAt(s, pos)) || insideChar(s, pos) {
			continue
		}
		if result := m.attemptAt(prog, s, pos); result != NoMatch {
			m.missed = pos > 0
			return result
		}
	}
	return NoMatch
}

func (m *Matcher) attemptAt(prog *program, s string, pos int) Result {
	m.unwind(0)
	m.regs[0] = pos
	return m.attempt(prog.entry, s, pos)
}

// window returns the next stretch in which a match may start. If there is none, from is past the text.
func (m *Matcher) window(s string, pos int) (from, to int) {
	if op := m.re.quick.entry.pastSaves().op; op != opLineStart && op != opTextStart {
		if m.scout == nil {
			m.scout = newScout(m.re.quick)
		}
		return m.scout.window(s, pos)
	}
	if pos > 0 {
		i := strings.IndexByte(s[pos-1:], '\n')
		if pos += i; i < 0 {
			pos = len(s) + 1
		}
	}
	return pos, pos
}

// landmark is a literal that every match contains.
type landmark struct {
	text string
	rare int // the offset of the byte to look for
}

func (l *landmark) in(s string) bool {
	for len(s) >= len(l.text) {
		i := strings.IndexByte(s[l.rare:], l.text[l.rare])
		if i < 0 {
			break
		}
		if strings.HasPrefix(s[i:], l.text) {
			return true
		}
		s = s[i+1:]
	}
	return false
}

// findLandmarks returns the literals that look likeliest to tell lines apart.
func findLandmarks(root *syntax.RegexNode) []landmark {
	var marks []landmark
	for _, text := range requiredLiterals(root) {
		mark := landmark{text: text}
		for i := range len(text) {
			if rarity(text[i]) > rarity(text[mark.rare]) {
				mark.rare = i
			}
		}
		if !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	worth := func(l landmark) int { return 16*len(l.text) + rarity(l.text[l.rare]) }
	slices.SortStableFunc(marks, func(a, b landmark) int { return worth(b) - worth(a) })
	return marks[:min(len(marks), maxLandmarks)]
}

func rarity(b byte) int {
	if i := strings.IndexByte(commonBytes, b); i >= 0 {
		return i
	}
	return len(commonBytes)
}

func requiredLiterals(n *syntax.RegexNode) (texts []string) {
	switch n.T {
	case syntax.NtOne, syntax.NtMulti:
		if isPlain(runesOf(n)) {
			return []string{string(runesOf(n))}
		}
	case syntax.NtConcatenate, syntax.NtCapture, syntax.NtAtomic:
		for _, child := range n.Children {
			texts = append(texts, requiredLiterals(child)...)
		}
	default:
	}
	return texts
}
