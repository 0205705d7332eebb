package match

import "unicode/utf8"

// interval is a stretch of text, ending where a run must end, from anywhere in
// which that run has already failed. It keeps a chain of .* linear.
// Positions include Matcher.base.
type interval struct {
	from, to int
	entered  int // where the lazy run that is now being tried began
}

// runEnd returns where a run from pos ends at the latest, and whether it reaches its minimum.
func (m *Matcher) runEnd(in *inst, s string, pos int) (end int, enough bool) {
	count := 0
	for end = pos; ; count++ {
		stop := in.scan.skip(s[:min(len(s), end+in.max-count)], end)
		count, end = count+stop-end, stop
		if count == in.max || end == len(s) || s[end] < utf8.RuneSelf {
			break
		}
		width := in.class.width(s, end)
		if width == 0 {
			break
		}
		end += width
	}
	m.work -= end - pos
	return end, count >= in.min
}

// enterGreedy starts an opRun or opGreedy, and returns the first end to try, or -1.
func (m *Matcher) enterGreedy(in *inst, s string, pos int) int {
	var end int
	if in.memo {
		end = m.untriedEnd(in, s, pos)
	} else if stop, enough := m.runEnd(in, s, pos); enough {
		end = stop
	} else {
		return -1
	}
	if end < pos+in.min {
		return -1
	}
	if in.op == opRun {
		return end
	}
	return m.shrink(in, s, end, pos+in.min)
}

// untriedEnd returns the furthest end of a remembering run that has not failed before, or -1.
func (m *Matcher) untriedEnd(in *inst, s string, pos int) int {
	tried := &m.tried[in.reg]
	from, to := tried.from-m.base, tried.to-m.base
	if from <= pos && pos <= to {
		return -1
	}
	if pos < from {
		s = s[:from]
	}
	end, _ := m.runEnd(in, s, pos)
	tried.from = pos + m.base
	switch {
	case end != from:
		tried.to = end + m.base
		return end
	case in.op == opRun:
		return to
	default:
		return min(to, from+in.min-1)
	}
}

// shrink returns the last end of a greedy run, from end down to least, after which the rest may match, or -1.
func (m *Matcher) shrink(in *inst, s string, end, least int) int {
	from := end
	for end >= least && (!in.follow.has(symbolAt(s, end)) || insideChar(s, end)) {
		end--
	}
	if m.work -= from - end; end < least {
		return -1
	}
	if end > least {
		m.push(in, end, least)
	}
	return end
}

// enterLazy starts an opLazy, and returns the first end to try, or -1.
func (m *Matcher) enterLazy(in *inst, s string, pos int) int {
	limit := len(s)
	if in.memo {
		tried := &m.tried[in.reg]
		if tried.entered = pos + m.base; tried.entered < tried.from {
			limit = tried.from - m.base
		} else if tried.entered <= tried.to {
			return -1
		}
	} else if in.max != unbounded {
		limit = pos
		for count := 0; count < in.max && limit < len(s); count++ {
			_, size := utf8.DecodeRuneInString(s[limit:])
			limit += size
		}
		m.work -= limit - pos
	}
	return m.grow(in, s, pos, limit, false)
}

// grow returns the next end of a lazy run, up to limit, after which the rest may match, or -1.
// With failed, the end at pos has been tried.
func (m *Matcher) grow(in *inst, s string, pos, limit int, failed bool) int {
	for ; ; failed = true {
		if failed {
			width := in.class.width(s[:limit], pos)
			if width == 0 {
				break
			}
			pos += width
		}
		end := in.scan.skip(s[:limit], pos)
		m.work -= end - pos + 1
		if pos = end; in.follow.has(symbolAt(s, pos)) {
			m.push(in, pos, limit)
			return pos
		}
	}
	if in.memo {
		tried := &m.tried[in.reg]
		if pos+m.base != tried.from {
			tried.to = pos + m.base
		}
		tried.from = tried.entered
	}
	return -1
}
