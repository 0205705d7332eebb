package store

import (
	"context"
	"errors"
	"slices"

	"earshot/event"
	"earshot/internal/store/columnar"
)

var idPlaces = []int{sourceColumn, positionColumn, checkColumn, partColumn}

// idSet is a set of ids that turns most others away without hashing them.
type idSet struct {
	// found says of each member whether mark met it.
	found  map[event.ID]bool
	bounds coverage
}

func newIDSet(size int) *idSet { return &idSet{found: make(map[event.ID]bool, size)} }

// add reports whether the id is new.
func (s *idSet) add(id event.ID) bool {
	before := len(s.found)
	s.found[id] = false
	s.bounds.add(origin{source: id.Source}, int64(id.Position))
	return len(s.found) > before
}

func (s *idSet) has(id event.ID) bool {
	if !s.bounds.holds(origin{source: id.Source}, int64(id.Position)) {
		return false
	}
	_, ok := s.found[id]
	return ok
}

// mark notes which members of a set some files hold.
func (w *worker) mark(ctx context.Context, set *idSet, files []File) error {
	for _, f := range files {
		err := w.eachGroup(f, idPlaces, func(t *columnar.Table) error {
			ids := idsOf(t)
			for row := range t.Rows() {
				if id := ids.id(row); set.has(id) {
					set.found[id] = true
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutRepeats keeps the first row of each id.
func withoutRepeats(ids idColumns, rows []int32) []int32 {
	if rising(ids, rows) {
		return rows
	}
	seen := newIDSet(len(rows))
	return slices.DeleteFunc(rows, func(row int32) bool { return !seen.add(ids.id(int(row))) })
}

// rising reports whether each source's ids come in order, as they do but for a resend.
func rising(ids idColumns, rows []int32) bool {
	latest := map[uint64]event.ID{}
	var previous event.ID
	for i, row := range rows {
		id, known := ids.id(int(row)), i > 0
		if known && id.Source != previous.Source {
			latest[previous.Source] = previous
			previous, known = latest[id.Source]
		}
		if known && (id.Position < previous.Position || id.Position == previous.Position && id.Part <= previous.Part) {
			return false
		}
		previous = id
	}
	return true
}

// withoutStored drops the rows whose ids are in files taken after a serial. It
// returns the last serial that it knew of.
func (w *worker) withoutStored(ctx context.Context, ids idColumns, rows []int32, wanted *coverage, after uint64) ([]int32, uint64, error) {
	pinned, err := w.pin()
	if err != nil {
		return nil, 0, err
	}
	defer pinned.Close()
	var where suspects
	var last uint64
	if err := w.view(func(c catalog) { where, last = c.suspectsOf(wanted, after), c.lastSerial() }); err != nil || len(where.files) == 0 {
		return rows, last, err
	}
	set := newIDSet(0)
	for _, row := range rows {
		if where.overlap.holds(ids.place(int(row))) {
			set.add(ids.id(int(row)))
		}
	}
	if err := w.mark(ctx, set, where.files); err != nil {
		return nil, 0, err
	}
	return slices.DeleteFunc(rows, func(row int32) bool { return set.found[ids.id(int(row))] }), last, nil
}

var errOvertaken = errors.New("another writer stored rows of the same source")

// commit stores those of a table's rows that are new, and returns how many.
//
// No lock is held while the files are written. If another process stores rows
// that may be the same meanwhile, they are looked at, and the commit tried again.
func (w *worker) commit(ctx context.Context, t *columnar.Table) (int, error) {
	ids := idsOf(t)
	w.rows = allRows(t, w.rows)
	rows := withoutRepeats(ids, w.rows)
	var wanted coverage
	wanted.addRows(ids, rows)

	var drafts []*draft
	defer func() { discard(drafts) }()
	var seen uint64
	for drafted := 0; ; drafted = len(rows) {
		var err error
		if rows, seen, err = w.withoutStored(ctx, ids, rows, &wanted, seen); err != nil || len(rows) == 0 {
			return 0, err
		}
		if len(rows) != drafted {
			discard(drafts)
			if drafts, err = w.writeDrafts(t, rows); err != nil {
				return 0, err
			}
		}
		err = w.publish(change{add: drafts, check: func(c catalog) error {
			if c.lastSerial() != seen && len(c.suspectsOf(&wanted, seen).files) > 0 {
				return errOvertaken
			}
			return nil
		}})
		if !errors.Is(err, errOvertaken) {
			return len(rows), err
		}
	}
}
