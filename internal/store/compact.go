package store

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"
)

// Compaction says what Compact is to do.
type Compaction struct {
	Goal Goal
	// Busy, if set, is the times that are being written. Their periods are only taken as far as Growing.
	Busy *Range
}

func (c Compaction) goalFor(files []File) Goal {
	if c.Busy != nil && slices.ContainsFunc(files, func(f File) bool { return c.Busy.overlaps(f.times()) }) {
		return Growing
	}
	return c.Goal
}

// round is the merges that one look at the catalog calls for.
type round struct {
	merges [][]File
	// tidy has the periods that need none, as of the file with this serial.
	tidy   []Period
	serial uint64
}

// Compact merges and sorts the files of the periods that were written to since
// it last ran or, for Thorough, of all. Other processes go on writing and
// reading. A damaged file is left as it is and named in the error.
func (d *Dataset) Compact(ctx context.Context, c Compaction) error {
	return d.withUpkeep(ctx, func() error {
		m := newMerger(d)
		damaged := map[string]error{}
		err := d.sweep()
		// A period that another process keeps writing to must not keep this one at work for ever.
		for limit := uint64(0); err == nil; {
			var r round
			if r, err = m.planRound(c, damaged, limit); err == nil && len(r.merges) == 0 {
				err = d.markTidy(r)
				break
			}
			if limit == 0 {
				limit = r.serial
			}
			err = errors.Join(err, m.run(ctx, r.merges, damaged))
		}
		return errors.Join(append(slices.Collect(maps.Values(damaged)), err)...)
	})
}

// planRound leaves out damaged files, and those that others added after the serial limit, if there is one.
func (m *merger) planRound(c Compaction, damaged map[string]error, limit uint64) (r round, err error) {
	err = m.view(func(cat catalog) {
		m.schema, r.serial = cat.schema(), cat.lastSerial()
		// From coarse to fine, since merging a month can give its days more files.
		for _, period := range slices.Backward(cat.periodsFor(c.Goal)) {
			if len(r.merges) > 0 && r.merges[0][0].Period.Span != period.Span {
				return
			}
			all := cat.filesOf(period)
			files := slices.DeleteFunc(slices.Clone(all), func(f File) bool {
				return len(damaged) > 0 && damaged[m.Path(f)] != nil || limit != 0 && f.Serial > limit && !m.made[f.Serial]
			})
			goal := c.goalFor(files)
			if merge := planMerge(files, layoutOf(m.name), goal); merge != nil {
				r.merges = append(r.merges, merge)
			} else if goal != Growing && len(files) == len(all) {
				r.tidy = append(r.tidy, period)
			}
		}
	})
	return r, err
}

func (c catalog) periodsFor(goal Goal) []Period {
	bucket := untidyBucket
	if goal == Thorough {
		bucket = filesBucket
	}
	var periods []Period
	for _, key := range c.keys(bucket) {
		periods = append(periods, periodFromKey(key))
	}
	return slices.Compact(periods)
}

func (m *merger) run(ctx context.Context, merges [][]File, damaged map[string]error) (err error) {
	for _, files := range merges {
		if files[0].Period.Span == Day {
			_, err = m.merge(ctx, files, nil)
		} else {
			err = m.reshare(ctx, files)
		}
		var damage *DamageError
		if errors.As(err, &damage) && damage.Path != m.path(catalogFile) {
			damaged[damage.Path] = err
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (d *Dataset) markTidy(r round) error {
	if len(r.tidy) == 0 {
		return nil
	}
	return d.update(func(c catalog) (err error) {
		untidy := c.tx.Bucket(untidyBucket)
		for _, period := range r.tidy {
			if latest := untidy.Get(period.key()); latest != nil && binary.BigEndian.Uint64(latest) <= r.serial {
				err = errors.Join(err, untidy.Delete(period.key()))
			}
		}
		return err
	})
}

// Expire deletes the files whose rows are all from before a time, and returns how many rows they had.
func (d *Dataset) Expire(ctx context.Context, before time.Time) (rows int64, err error) {
	old := Between(time.Time{}, before)
	err = d.withUpkeep(ctx, func() error {
		var files []File
		if err := d.view(func(c catalog) { files = c.files(old) }); err != nil {
			return err
		}
		if files = slices.DeleteFunc(files, func(f File) bool { return f.Last > old.Last }); len(files) == 0 {
			return nil
		}
		if err := d.publish(change{drop: files}); err != nil {
			return err
		}
		rows = RowsOf(files)
		return nil
	})
	return rows, err
}

// RowsOf adds up the rows of some files.
func RowsOf(files []File) (rows int64) {
	for _, f := range files {
		rows += f.Rows
	}
	return rows
}
