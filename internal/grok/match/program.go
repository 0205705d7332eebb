package match

import "math"

type opcode uint8

const (
	opMatch opcode = iota
	opFail

	opByte // the byte in word
	opText // text
	opChar // one member of class

	// Runs of min to max members of class.
	opRun       // as many as there are, giving none back
	opSpan      // an opRun of ASCII that is scanned byte by byte
	opUntil     // an unbounded opRun that ends where scan stops
	opUntilByte // one that ends at the byte in word
	opGreedy    // as many as possible, then fewer
	opLazy      // none, then more

	opSplit // next, and failing that alt
	opVisit // fails at a position where it has been before

	opSave    // reg = position, in a place that every match passes
	opTrail   // the same anywhere else, undone by backtracking
	opIfEmpty // alt if the position is still that in reg

	opMark   // opens an atomic group or a look-around; alt is what follows a look-around
	opUnless // opens a negative look-around, which goes on at alt if its body fails
	opCut    // forgets the choices made since the opMark or opUnless with this reg
	opRewind // an opCut that also returns to the marked position
	opBack   // steps back by min characters

	// Assertions; negate turns the first three round.
	opAhead  // a member of class comes next
	opBehind // a member of class came last
	opBoundary
	opLineStart
	opLineEnd
	opTextStart
	opTextEnd
)

const unbounded = math.MaxInt32

// inst is one instruction. What the machine reads most comes first.
type inst struct {
	op       opcode
	negate   bool
	memo     bool // a run that remembers, in tried[reg], from where it has failed
	save     int  // the register that takes the position before op runs
	next     *inst
	word     uint64 // text's first eight bytes
	mask     uint64
	class    *class
	scan     *scanner
	min, max int
	reg      int
	table    *[numSymbols]uint8 // the index in choices for the symbol ahead
	choices  []choice
	text     string
	alt      *inst

	id     int     // the index in program.insts
	first  symbols // the symbols ahead with which the rest of the program may succeed
	follow symbols // for a run, next's first
	// pure says that success from here depends on the position alone, which is
	// not so where a register decides or a cut lies ahead.
	pure   bool
	looped bool
}

// choice is what an opSplit does for one symbol.
type choice struct {
	try      *inst
	consumed int   // 1 if the symbol has already matched on the way to try
	retry    *inst // nil if nothing else can succeed
}

type program struct {
	entry     *inst
	insts     []*inst
	leading   *inst // a remembering run that every attempt starts with, if any
	registers int
	runs      int
	visits    int
}

func (in *inst) isRun() bool { return opRun <= in.op && in.op <= opLazy }

func (in *inst) isAssertion() bool { return in.op >= opAhead }

// pastSaves returns the first instruction from here on that does more than note a position.
func (in *inst) pastSaves() *inst {
	for in.op == opSave || in.op == opTrail {
		in = in.next
	}
	return in
}
