// Package match runs regular expressions over bytes, without allocating and
// within a budget of work.
//
// regexp2 parses the expression. Its syntax tree is compiled to a graph of
// instructions (compile.go), which is tuned by what may come next at each
// point (optimize.go) and run by a backtracking machine (run.go) at the places
// where a match can start (search.go, scout.go). An expression that uses something the
// compiler does not cover, such as a back-reference, is run by regexp2.
package match

import (
	"errors"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// Result is the outcome of matching one text.
type Result uint8

// The outcomes. Timeout means that the budget ran out before the answer was known.
const (
	NoMatch Result = iota
	Matched
	Timeout
)

// Work is counted in bytes scanned. A text first gets the quick program and a
// small budget, then the careful program, which remembers its failures, and a
// large one.
const (
	stepWork           = 8 // a branch taken or undone
	quickWork          = 4096
	quickWorkPerByte   = 32
	carefulWork        = 8 << 20
	carefulWorkPerByte = 256
	maxFrames          = 4 << 20
	maxVisitedBits     = 64 << 20
	maxKept            = 1 << 16 // what an unusual text needed is not kept for the next
	fallbackTimeout    = time.Second
)

// Regexp is a compiled expression. It is safe for concurrent use.
type Regexp struct {
	groups    int // including group 0, the whole match
	quick     *program
	careful   func() *program
	landmarks []landmark
	fallback  *regexp2.Regexp // set in place of the programs
}

// Compile compiles an expression in regexp2's syntax, in which ^ and $ match at every line.
func Compile(expr string) (*Regexp, error) {
	tree, err := syntax.Parse(expr, syntax.ParseOptions{RegexOptions: syntax.Multiline})
	if err != nil {
		return nil, err
	}
	re := &Regexp{groups: tree.Captop}
	if re.quick = compile(tree, false); re.quick == nil {
		if re.fallback, err = regexp2.Compile(expr, regexp2.Multiline); err != nil {
			return nil, err
		}
		re.fallback.MatchTimeout = fallbackTimeout
		return re, nil
	}
	re.careful = sync.OnceValue(func() *program { return compile(tree, true) })
	re.landmarks = findLandmarks(tree.Root)
	return re, nil
}

// Cause returns what an error of Compile says without its copy of the expression.
func Cause(err error) string {
	var parse *syntax.Error
	if !errors.As(err, &parse) {
		return err.Error()
	}
	bare := syntax.Error{Code: parse.Code, Args: parse.Args}
	text := bare.Error()
	return text[len("error parsing regexp: ") : len(text)-len(" in ``")]
}

// Compiled reports whether the expression runs on this package's machine and not on regexp2.
func (re *Regexp) Compiled() bool { return re.fallback == nil }

// Matcher holds the state of one goroutine's matches of one Regexp.
type Matcher struct {
	re      *Regexp
	regs    []int // two for each group, then the instructions' own
	stack   []frame
	trail   []undo
	tried   []interval
	visited []uint64
	base    int  // added to positions in tried, so that it needs no clearing
	work    int  // what is left of the budget
	length  int  // of the latest text
	missed  bool // the latest text did not match at its start
	scout   *scout
}

// NewMatcher returns a matcher for use by one goroutine at a time.
func (re *Regexp) NewMatcher() *Matcher {
	size := 2 * re.groups
	m := &Matcher{re: re, base: 1}
	if re.quick != nil {
		size = re.quick.registers
		m.tried = make([]interval, re.quick.runs)
	}
	m.regs = make([]int, size)
	for i := range m.regs {
		m.regs[i] = -1
	}
	return m
}

// Match finds the leftmost match in s. Each byte that is not valid UTF-8 counts as one U+FFFD.
func (m *Matcher) Match(s string) Result {
	if m.re.fallback != nil {
		return m.matchFallback(s)
	}
	if cap(m.stack)+cap(m.trail)+cap(m.visited) > maxKept {
		m.unwind(0)
		m.stack, m.trail, m.visited = nil, nil, nil
	}
	result := m.search(m.re.quick, s, quickWork+quickWorkPerByte*len(s))
	if result == Timeout {
		result = m.matchCarefully(s)
	}
	return result
}

// Span returns the byte offsets of a group in the text that has just matched.
// Group 0 is the whole match. Both are -1 for a group that took no part.
func (m *Matcher) Span(group int) (start, end int) {
	return m.regs[2*group], m.regs[2*group+1]
}

func (m *Matcher) matchCarefully(s string) Result {
	prog := m.re.careful()
	words := (min(prog.visits*(len(s)+1), maxVisitedBits) + 63) / 64
	m.visited = append(m.visited[:0], make([]uint64, words)...)
	return m.search(prog, s, carefulWork+carefulWorkPerByte*len(s))
}

func (m *Matcher) matchFallback(s string) Result {
	found, err := m.re.fallback.FindStringMatch(s)
	if err != nil {
		return Timeout
	}
	if found == nil {
		return NoMatch
	}
	for i := range m.re.groups {
		m.regs[2*i], m.regs[2*i+1] = -1, -1
		if group := found.GroupByNumber(i); group != nil && len(group.Captures) > 0 {
			start, length := group.ByteRange()
			m.regs[2*i], m.regs[2*i+1] = start, start+length
		}
	}
	return Matched
}
