package match

import (
	"slices"
	"unicode/utf8"
)

func (c *compiler) optimize() {
	c.findFirsts()
	leading := c.entry
	for leading.op == opSave || leading.isAssertion() && leading.op < opLineStart {
		leading = leading.next
	}
	for _, in := range c.insts {
		if in.isRun() {
			c.tuneRun(in, in == leading)
		} else if in.op == opSplit {
			buildDispatch(in)
		}
	}
	if leading.memo {
		c.leading = leading
	}
	for _, in := range c.insts { // a save becomes part of the instruction after it
		if in.op == opSave && in.next.save == c.spare {
			reg := in.reg
			*in = *in.next
			in.save = reg
		}
	}
}

// findFirsts works out every instruction's first set. Only a loop needs a second pass.
func (c *compiler) findFirsts() {
	for changed := true; changed; {
		changed = false
		for _, in := range c.insts {
			if first := firstOf(in); first != in.first {
				in.first, changed = first, true
			}
		}
	}
}

func firstOf(in *inst) symbols {
	switch in.op {
	case opFail:
		return symbols{}
	case opMatch, opBack, opCut, opRewind: // a choice before a cut stands even if what follows fails
		return allSymbols
	case opByte, opText:
		return symbols{}.with(int(in.text[0]))
	case opChar:
		return in.class.first
	case opRun, opGreedy, opLazy:
		if in.min > 0 {
			return in.class.first
		}
		return in.class.first.or(in.next.first)
	case opSplit, opIfEmpty:
		return in.next.first.or(in.alt.first)
	case opUnless:
		return in.alt.first
	default:
		return in.next.first.and(allowedBy(in))
	}
}

// allowedBy returns the symbols that an instruction which consumes nothing lets pass.
func allowedBy(in *inst) symbols {
	switch {
	case in.op == opMark && in.alt != nil:
		return in.alt.first
	case in.op == opAhead && in.negate:
		return in.class.first.not().or(highBytes)
	case in.op == opAhead:
		return in.class.first
	case in.op == opLineEnd || in.op == opTextEnd:
		return symbols{}.with('\n').with(endOfText)
	}
	return allSymbols
}

func (c *compiler) tuneRun(in *inst, leading bool) {
	in.follow = in.next.first
	if !mayGiveBack(in) {
		in.op = opRun
	}
	in.reg = c.runs
	c.runs++
	// Outside a loop, a run is entered again only after all that followed it has failed.
	in.memo = in.pure && !in.looped && in.max == unbounded && (in.op != opRun || leading || c.careful)

	stops := in.class.first.not()
	bytewise := in.class.reach == asciiOnly || in.class.reach == allWide && in.max == unbounded
	if in.op == opLazy {
		stops = stops.or(in.follow)
	}
	if !bytewise || stops.overlaps(highBytes) {
		stops = stops.or(highBytes)
	}
	if c.scanners[stops] == nil {
		c.scanners[stops] = newScanner(stops)
	}
	in.scan = c.scanners[stops]

	switch {
	case in.op != opRun || in.memo || !bytewise:
	case in.class.reach == asciiOnly:
		in.op = opSpan
	case in.scan.single:
		in.op, in.word = opUntilByte, in.scan.a
	default:
		in.op = opUntil
	}
}

// mayGiveBack reports whether a match could need a run to stop short of its end.
func mayGiveBack(in *inst) bool {
	if in.op == opRun || !in.class.first.overlaps(in.follow) {
		return false
	}
	after := in.next.pastSaves()
	if after.op == opBoundary && !after.negate && in.min > 0 {
		return in.class.first.overlaps(wordBytes.not())
	}
	final := after.op == opMatch || after.op == opCut || after.op == opRewind
	return in.op == opLazy || !final
}

// buildDispatch decides for each symbol which sides of a split are worth trying.
func buildDispatch(in *inst) {
	in.table = new([numSymbols]uint8)
	for symbol := range numSymbols {
		pick := choose(in, symbol)
		i := slices.Index(in.choices, pick)
		if i < 0 && len(in.choices) >= 255 { // the table is full: try both sides
			pick = choice{try: in.next, retry: in.alt}
			i = slices.Index(in.choices, pick)
		}
		if i < 0 {
			i, in.choices = len(in.choices), append(in.choices, pick)
		}
		in.table[symbol] = uint8(i)
	}
}

func choose(in *inst, symbol int) choice {
	if !in.first.has(symbol) {
		return choice{}
	}
	pick := choice{try: resolve(in, symbol)}
	if split := pick.try; split.op == opSplit {
		pick.try, pick.retry = resolve(split.next, symbol), resolve(split.alt, symbol)
	}
	if symbol < utf8.RuneSelf && (pick.try.op == opByte || pick.try.op == opChar) {
		pick.try, pick.consumed = pick.try.next, 1
	}
	return pick
}

// resolve passes the instructions whose outcome a symbol settles. It must be in the first set of in.
func resolve(in *inst, symbol int) *inst {
	for {
		switch {
		case (in.op == opSplit || in.op == opUnless) && !in.next.first.has(symbol):
			in = in.alt
		case in.op == opSplit && !in.alt.first.has(symbol), in.op == opAhead && symbol < utf8.RuneSelf:
			in = in.next
		default:
			return in
		}
	}
}
