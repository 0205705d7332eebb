package store

import (
	"context"
	"iter"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// removeBatch is how many ids one pass over the files removes.
const removeBatch = 800_000

// Remove deletes the rows whose id's Parent is among ids, and returns how many.
// It commits file by file, so after a crash some may be left: run it again.
func (d *Dataset) Remove(ctx context.Context, ids iter.Seq[event.ID]) (removed int64, err error) {
	err = d.withUpkeep(ctx, func() error {
		m, set := newMerger(d), newIDSet(0)
		var wanted coverage
		pass := func() error {
			count, err := m.remove(ctx, set, &wanted)
			removed += count
			clear(set.found)
			set.bounds, wanted = coverage{}, coverage{}
			return err
		}
		for id := range ids {
			set.add(id)
			wantAnyTime(&wanted, id)
			if len(set.found) == removeBatch {
				if err := pass(); err != nil {
					return err
				}
			}
		}
		return pass()
	})
	return removed, err
}

func wantAnyTime(wanted *coverage, id event.ID) {
	if !id.Hashed() {
		wanted.add(origin{id.Source, byPosition}, int64(id.Position))
		return
	}
	for _, class := range []idClass{byTime, byRecency} {
		wanted.add(origin{id.Source, class}, AllTime.First)
		wanted.add(origin{id.Source, class}, AllTime.Last)
	}
}

func (m *merger) remove(ctx context.Context, set *idSet, wanted *coverage) (removed int64, err error) {
	files := map[uint64]File{}
	err = m.view(func(c catalog) {
		m.schema = c.schema()
		for o, want := range wanted.covers {
			c.overlappingCovers(o, want, func(fileKey []byte, _, _ int64) {
				f := c.file(fileKey)
				files[f.Serial] = f
			})
		}
	})
	if err != nil {
		return 0, err
	}
	doomed := func(id event.ID) bool { return set.has(id.Parent()) }
	for _, f := range files {
		count, err := m.count(f, doomed)
		if err == nil && count == f.Rows {
			err = m.publish(change{drop: []File{f}})
		} else if err == nil && count > 0 {
			count, err = m.merge(ctx, []File{f}, doomed)
		}
		if err != nil {
			return removed, err
		}
		if removed += count; ctx.Err() != nil {
			return removed, ctx.Err()
		}
	}
	return removed, nil
}

func (w *worker) count(f File, picked func(event.ID) bool) (count int64, err error) {
	err = w.eachGroup(f, idPlaces, func(t *columnar.Table) error {
		ids := idsOf(t)
		for row := range t.Rows() {
			if picked(ids.id(row)) {
				count++
			}
		}
		return nil
	})
	return count, err
}
