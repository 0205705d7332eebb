package match

import (
	"slices"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2/syntax"
)

// maxInstructions bounds the unrolling of counted repeats; regexp2 runs what is larger.
const maxInstructions = 50_000

// compiler builds the graph from its end, so that each node is compiled knowing what follows it.
type compiler struct {
	program
	classes     map[classKey]*class
	scanners    map[symbols]*scanner
	word        *class
	fail        *inst
	spare       int // the register for positions that nobody reads
	nodes       int
	careful     bool
	unsupported bool
}

type classKey struct {
	set string
	ch  rune
	one bool
}

// place describes what encloses a node.
type place struct {
	optional bool // a match need not pass here, or may pass twice
	looped   bool
	impure   bool
	behind   bool // regexp2 keeps a look-behind's sequences in reverse
}

// compile returns nil for a tree that it does not cover. The quick and the
// careful program of one tree number their registers and runs alike.
func compile(tree *syntax.RegexTree, careful bool) *program {
	c := &compiler{
		classes:  map[classKey]*class{},
		scanners: map[symbols]*scanner{},
		word:     newClass(someWide, syntax.IsWordChar),
		spare:    2 * tree.Captop,
		careful:  careful,
	}
	c.registers = c.spare + 1
	c.fail = c.emit(place{}, inst{op: opFail})
	c.entry = c.node(tree.Root.Children[0], c.emit(place{}, inst{op: opMatch}), place{})
	if c.unsupported {
		return nil
	}
	c.optimize()
	prog := c.program
	return &prog
}

func (c *compiler) emit(at place, in inst) *inst {
	in.id, in.save, in.pure, in.looped = len(c.insts), c.spare, !at.impure, at.looped
	c.insts = append(c.insts, &in)
	return &in
}

func (c *compiler) newRegisters(n int) int {
	c.registers += n
	return c.registers - n
}

func (c *compiler) class(n *syntax.RegexNode) *class {
	key := classKey{ch: n.Ch, one: n.IsOneFamily()}
	if n.IsSetFamily() {
		key = classKey{set: string(n.Set.Hash())}
	}
	if c.classes[key] == nil {
		c.classes[key] = classOf(n)
	}
	return c.classes[key]
}

// node compiles n to go on at next, and returns its first instruction.
func (c *compiler) node(n *syntax.RegexNode, next *inst, at place) *inst {
	if c.nodes++; c.nodes > maxInstructions {
		c.unsupported = true
	}
	if c.unsupported {
		return next
	}
	switch n.T {
	case syntax.NtEmpty, syntax.NtUpdateBumpalong:
		return next
	case syntax.NtNothing:
		return c.fail
	case syntax.NtOne, syntax.NtMulti:
		return c.literal(runesOf(n), next, at)
	case syntax.NtNotone, syntax.NtSet:
		return c.emit(at, inst{op: opChar, class: c.class(n), next: next})
	case syntax.NtOneloop, syntax.NtNotoneloop, syntax.NtSetloop:
		return c.run(opGreedy, n, next, at)
	case syntax.NtOnelazy, syntax.NtNotonelazy, syntax.NtSetlazy:
		return c.run(opLazy, n, next, at)
	case syntax.NtOneloopatomic, syntax.NtNotoneloopatomic, syntax.NtSetloopatomic:
		return c.run(opRun, n, next, at)
	case syntax.NtConcatenate, syntax.NtGroup:
		return c.sequence(n.Children, next, at)
	case syntax.NtAlternate:
		return c.alternatives(n.Children, next, at)
	case syntax.NtLoop, syntax.NtLazyloop:
		return c.loop(n, next, at)
	case syntax.NtCapture:
		return c.capture(n, next, at)
	case syntax.NtAtomic:
		return c.atomic(n.Children[0], next, at)
	case syntax.NtPosLook, syntax.NtNegLook:
		return c.lookAround(n, next, at)
	default:
		return c.assertion(n.T, next, at)
	}
}

func (c *compiler) assertion(kind syntax.NodeType, next *inst, at place) *inst {
	in := inst{next: next}
	switch kind {
	case syntax.NtBoundary, syntax.NtNonboundary:
		in.op, in.class, in.negate = opBoundary, c.word, kind == syntax.NtNonboundary
	case syntax.NtBol:
		in.op = opLineStart
	case syntax.NtEol:
		in.op = opLineEnd
	case syntax.NtBeginning, syntax.NtStart:
		in.op = opTextStart
	case syntax.NtEnd, syntax.NtEndZ:
		in.op = opTextEnd
		if kind == syntax.NtEndZ {
			in.text = "\n"
		}
	default:
		c.unsupported = true
	}
	return c.emit(at, in)
}

func runesOf(n *syntax.RegexNode) []rune {
	if n.T == syntax.NtOne {
		return []rune{n.Ch}
	}
	return n.Str
}

// isPlain reports whether the runes match their own UTF-8 and nothing else.
func isPlain(runes []rune) bool {
	return !slices.ContainsFunc(runes, func(r rune) bool { return r == utf8.RuneError || !utf8.ValidRune(r) })
}

func (c *compiler) literal(runes []rune, next *inst, at place) *inst {
	if !isPlain(runes) {
		for _, r := range slices.Backward(runes) {
			class := c.class(&syntax.RegexNode{T: syntax.NtOne, Ch: r})
			next = c.emit(at, inst{op: opChar, class: class, next: next})
		}
		return next
	}
	in := inst{op: opText, text: string(runes), next: next}
	if len(in.text) == 1 {
		in.op = opByte
	}
	for i := range min(len(in.text), 8) {
		in.word |= uint64(in.text[i]) << (8 * i)
		in.mask |= 0xff << (8 * i)
	}
	return c.emit(at, in)
}

// run compiles a repeat of one character. Runs that backtrack count their
// minimum in bytes, so any that is not safe to count so becomes a run of its own.
func (c *compiler) run(op opcode, n *syntax.RegexNode, next *inst, at place) *inst {
	class, least, most := c.class(n), n.M, n.N
	fixed := 0
	if least == most || op == opLazy || most <= 2 || least > 1 && class.reach != asciiOnly {
		fixed, least = least, 0
		if most != unbounded {
			most -= fixed
		}
	}
	switch {
	case most == 1 && op != opRun:
		next = c.split(c.emit(at, inst{op: opChar, class: class, next: next}), next, op == opLazy, at)
	case most > 0:
		next = c.emit(at, inst{op: op, class: class, min: least, max: most, next: next})
	}
	switch {
	case fixed == 1:
		return c.emit(at, inst{op: opChar, class: class, next: next})
	case fixed > 1:
		return c.emit(at, inst{op: opRun, class: class, min: fixed, max: fixed, next: next})
	}
	return next
}

func (c *compiler) sequence(nodes []*syntax.RegexNode, next *inst, at place) *inst {
	order := slices.Backward(nodes)
	if at.behind {
		order = slices.All(nodes)
	}
	for _, n := range order {
		next = c.node(n, next, at)
	}
	return next
}

func (c *compiler) split(first, second *inst, swap bool, at place) *inst {
	if swap {
		first, second = second, first
	}
	return c.emit(at, inst{op: opSplit, next: first, alt: second})
}

// join marks a place where paths meet. The careful program goes on from there once for each position.
func (c *compiler) join(next *inst, at place) *inst {
	if !c.careful || at.impure || next.op == opVisit || next.pastSaves().op == opMatch {
		return next
	}
	c.visits++
	return c.emit(at, inst{op: opVisit, reg: c.visits - 1, next: next})
}

func (c *compiler) alternatives(nodes []*syntax.RegexNode, next *inst, at place) *inst {
	next = c.join(next, at)
	at.optional = true
	entry := c.node(nodes[len(nodes)-1], next, at)
	for _, n := range slices.Backward(nodes[:len(nodes)-1]) {
		entry = c.split(c.node(n, next, at), entry, false, at)
	}
	return entry
}

// loop unrolls a counted repeat, and closes an unbounded one into a cycle.
func (c *compiler) loop(n *syntax.RegexNode, next *inst, at place) *inst {
	body, lazy := n.Children[0], n.T == syntax.NtLazyloop
	if n.N == 0 {
		return next
	}
	exit := c.join(next, at)
	at.optional = true

	// entry starts the iteration with the number in count, counting from 1.
	var entry *inst
	count := n.N
	if n.N == unbounded {
		cycle := at
		cycle.looped = true
		again := c.split(nil, nil, false, cycle)
		entry, count = c.iteration(body, c.join(again, cycle), exit, cycle), max(n.M, 1)
		if again.next, again.alt = entry, exit; lazy {
			again.next, again.alt = exit, entry
		}
	} else {
		entry = c.node(body, exit, at)
	}
	for count--; count > 0 && !c.unsupported; count-- {
		if count >= n.M {
			entry = c.iteration(body, c.join(c.split(entry, exit, lazy, at), at), exit, at)
		} else {
			entry = c.node(body, entry, at)
		}
	}
	if n.M == 0 {
		return c.split(entry, exit, lazy, at)
	}
	return entry
}

// iteration compiles one pass of a loop, which ends the loop if it matches nothing.
func (c *compiler) iteration(body *syntax.RegexNode, again, exit *inst, at place) *inst {
	if least, _ := widthOf(body); least > 0 {
		return c.node(body, again, at)
	}
	at.impure = true
	reg := c.newRegisters(1)
	check := c.emit(at, inst{op: opIfEmpty, reg: reg, next: again, alt: exit})
	return c.emit(at, inst{op: opTrail, reg: reg, next: c.node(body, check, at)})
}

func (c *compiler) capture(n *syntax.RegexNode, next *inst, at place) *inst {
	if n.N != -1 || at.behind { // a balancing group, or one that regexp2 fills from the right
		c.unsupported = true
	}
	op := opSave
	if at.optional {
		op = opTrail
	}
	end := c.emit(at, inst{op: op, reg: 2*n.M + 1, next: next})
	return c.emit(at, inst{op: op, reg: 2 * n.M, next: c.node(n.Children[0], end, at)})
}

func (c *compiler) atomic(body *syntax.RegexNode, next *inst, at place) *inst {
	if next.pastSaves().op == opMatch { // nothing can backtrack into it
		return c.node(body, next, at)
	}
	at.impure = true
	reg := c.newRegisters(2)
	cut := c.emit(at, inst{op: opCut, reg: reg, next: next})
	return c.emit(at, inst{op: opMark, reg: reg, next: c.node(body, cut, at)})
}

func (c *compiler) lookAround(n *syntax.RegexNode, next *inst, at place) *inst {
	body, negate := n.Children[0], n.T == syntax.NtNegLook
	at.behind = n.Options&syntax.RightToLeft != 0
	if body.T == syntax.NtOne || body.T == syntax.NtNotone || body.T == syntax.NtSet {
		op := opAhead
		if at.behind {
			op = opBehind
		}
		return c.emit(at, inst{op: op, class: c.class(body), negate: negate, next: next})
	}
	at.impure, at.optional = true, true
	reg := c.newRegisters(2)
	open, end := inst{op: opMark, reg: reg, alt: next}, inst{op: opRewind, reg: reg, next: next}
	if negate {
		open.op, end.op, end.next = opUnless, opCut, c.fail
	}
	if at.behind {
		open.next = c.behind(body, c.emit(at, end), at)
	} else {
		open.next = c.node(body, c.emit(at, end), at)
	}
	return c.emit(at, open)
}

// behind steps back by the width of each alternative and matches it forwards.
func (c *compiler) behind(body *syntax.RegexNode, next *inst, at place) *inst {
	options := []*syntax.RegexNode{body}
	if body.T == syntax.NtAlternate {
		options = body.Children
	}
	entry := c.fail
	for _, n := range options {
		least, most := widthOf(n)
		if least != most {
			c.unsupported = true
		}
		entry = c.split(c.emit(at, inst{op: opBack, min: least, next: c.node(n, next, at)}), entry, false, at)
	}
	return entry
}

// widthOf returns the fewest and the most characters that n matches.
func widthOf(n *syntax.RegexNode) (least, most int) {
	switch {
	case n.T == syntax.NtMulti:
		return len(n.Str), len(n.Str)
	case n.T == syntax.NtOne || n.T == syntax.NtNotone || n.T == syntax.NtSet:
		return 1, 1
	case n.IsOneFamily() || n.IsNotoneFamily() || n.IsSetFamily():
		return n.M, n.N
	case n.T == syntax.NtPosLook || n.T == syntax.NtNegLook:
		return 0, 0
	}
	for i, child := range n.Children {
		low, high := widthOf(child)
		if n.T == syntax.NtAlternate && i > 0 {
			least, most = min(least, low), max(most, high)
		} else {
			least, most = min(least+low, unbounded), min(most+high, unbounded)
		}
	}
	if n.T == syntax.NtLoop || n.T == syntax.NtLazyloop {
		return min(least*n.M, unbounded), min(most*n.N, unbounded)
	}
	return least, most
}
