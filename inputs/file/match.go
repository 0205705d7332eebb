package file

import (
	"cmp"
	"slices"
	"time"

	"earshot/event"
)

const (
	// A copy or an archive that is being made is left alone until it has been quiet for settleTime.
	settleTime = time.Second
	maxSettle  = 30 * time.Second
)

// known is a cursor, and how far it had been sent.
type known struct {
	cursor *cursor
	mark   mark
}

// locate works out how much of a file's content has been sent, under any name, and
// moves the file's cursor there. It reports false if it is too early to tell.
func (v *visit) locate() (bool, error) {
	if err := v.verify(); err != nil {
		return false, err
	}
	furthest, longer, err := v.search()
	if err != nil {
		return false, err
	}
	maybeCopy := len(longer) > 0 && len(v.content.head) == sampleSize
	if v.unsettled(maybeCopy || (v.content.text.Archive != "" && v.at.Offset == 0)) {
		return false, nil
	}
	to := furthest.mark
	if furthest.cursor != nil {
		to.Grew, to.Whole = v.at.Grew, stamp{}
	}
	if to, err = v.skipKnownBeginning(to, longer); err != nil || to == v.at {
		return true, err
	}
	return true, v.commit(v.emptyBatch(), to, furthest.cursor)
}

// verify gives the file a new cursor unless it still holds the content of its old one.
func (v *visit) verify() error {
	if v.cursor != nil {
		if like, err := v.content.compare(v.at); err != nil || like == same {
			return err
		}
	}
	v.table.Lock()
	defer v.table.Unlock()
	v.table.orphan(v.source)
	v.at = mark{Position: v.start}
	v.cursor = &cursor{sent: v.at, delivered: v.at, path: cmp.Or(v.source.strayedFrom, v.path), inode: v.source.inode}
	v.source.cursor = v.cursor
	return nil
}

// search returns the furthest mark that the content reaches, and the cursors of longer contents that begin like it.
func (v *visit) search() (furthest known, longer []*cursor, err error) {
	var candidates []known
	v.table.Lock()
	for _, c := range v.table.alike[v.content.first] {
		if c != v.cursor && compareMarks(c.sent, v.at) > 0 {
			candidates = append(candidates, known{c, c.sent})
		}
	}
	v.table.Unlock()
	slices.SortFunc(candidates, func(a, b known) int { return compareMarks(a.mark, b.mark) })

	furthest = known{mark: v.at}
	for _, candidate := range candidates {
		switch like, err := v.content.compare(candidate.mark); {
		case err != nil:
			return furthest, nil, err
		case like == same:
			furthest = candidate
		case like == shorter:
			longer = append(longer, candidate.cursor)
		}
	}
	return furthest, longer, nil
}

func compareMarks(a, b mark) int {
	return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Early.Length, b.Early.Length))
}

// unsettled puts off a file that may be a copy in the making, for a limited time.
func (v *visit) unsettled(maybeCopy bool) bool {
	v.table.Lock()
	defer v.table.Unlock()
	if !maybeCopy || v.env.Once || v.quiet >= settleTime {
		v.source.waiting = time.Time{}
		return false
	}
	if v.source.waiting.IsZero() {
		v.source.waiting = time.Now()
	}
	v.again = settleTime - v.quiet
	return time.Since(v.source.waiting) < maxSettle
}

// skipKnownBeginning returns the content's end, if its last line was lately sent
// as part of a longer content. Ids chain, so all the lines before it were too.
func (v *visit) skipKnownBeginning(from mark, longer []*cursor) (mark, error) {
	if !slices.ContainsFunc(longer, func(c *cursor) bool { return len(c.recent.checks) > 0 }) {
		return from, nil
	}
	text, err := v.content.readFrom(from, v.framing)
	if err != nil {
		return from, err
	}
	var last event.ID
	for err == nil {
		b := v.emptyBatch()
		if err = text.Fill(b); err != nil {
			text.Flush(b)
		}
		if len(b.Events) > 0 {
			last = b.Events[len(b.Events)-1].ID
		}
	}
	end := v.content.advance(from, text)
	if v.content.intact(from, end) && slices.ContainsFunc(longer, func(c *cursor) bool { return c.recent.has(last) }) {
		return end, nil
	}
	return from, nil
}
