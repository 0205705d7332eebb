package onstore

import (
	"sync"

	"earshot/internal/store"
	"earshot/reports/query"
)

const (
	// maxMaskBytes has room for ten tests of fifty million rows. Later masks are not kept.
	maxMaskBytes = 64 << 20
	// maskEntryBytes is about what a mask takes besides its bits.
	maskEntryBytes = 100
)

// masks remembers which rows passed each test of a session, since a report's queries repeat the same few.
type masks struct {
	mu     sync.Mutex
	byTest map[string]map[store.GroupID]query.Mask
	bytes  int
}

func newMasks() *masks { return &masks{byTest: map[string]map[store.GroupID]query.Mask{}} }

// remembering returns a matcher that asks the given one only once about each row group.
func (m *masks) remembering(test string, matches matcher) matcher {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byTest[test] == nil {
		m.byTest[test] = map[store.GroupID]query.Mask{}
	}
	known := m.byTest[test]
	return func(g *store.Group) query.Mask {
		m.mu.Lock()
		mask, found := known[g.ID]
		m.mu.Unlock()
		if found {
			return mask
		}
		mask = matches(g)
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.bytes < maxMaskBytes && g.Intact() {
			known[g.ID], m.bytes = mask, m.bytes+mask.Bytes()+maskEntryBytes
		}
		return mask
	}
}
