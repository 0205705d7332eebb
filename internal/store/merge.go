package store

import (
	"context"
	"slices"
	"sort"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// mergeStep is how many rows a merge takes from one file at a time.
const mergeStep = 2048

// merger is a worker with the memory to rewrite files. Its user holds upkeepLock.
type merger struct {
	worker
	inputs []*mergeInput
	output columnar.Table
	// made has the serials of the files that this merger wrote.
	made map[uint64]bool
}

func newMerger(d *Dataset) *merger {
	return &merger{worker: worker{Dataset: d}, made: map[uint64]bool{}}
}

func (m *merger) replace(ch change) error {
	err := m.publish(ch)
	for _, added := range ch.add {
		m.made[added.Serial] = true
	}
	return err
}

type mergeInput struct {
	*openFile
	fields []columnar.Field
	group  columnar.Table
	// next is the next row group to read, and row the next row of this one.
	next, row int
}

// fill reads the next row group if this one is used up, and reports whether there are rows left.
func (in *mergeInput) fill() (bool, error) {
	if in.row < in.group.Rows() {
		return true, nil
	}
	if in.next == in.Groups() {
		return false, nil
	}
	in.next, in.row = in.next+1, 0
	return true, in.read(in.next-1, in.fields, &in.group)
}

func (in *mergeInput) stepEnd() int { return min(in.row+mergeStep, in.group.Rows()) }

// reshare replaces files of a month or more, giving each day that now has enough rows a file of its own.
func (m *merger) reshare(ctx context.Context, files []File) error {
	m.output.Reset()
	for _, f := range files {
		err := m.eachGroup(f, f.Columns, func(t *columnar.Table) error {
			m.output.AppendRows(t, 0, t.Rows())
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	m.rows = allRows(&m.output, m.rows)
	drafts, err := m.writeDrafts(&m.output, m.rows)
	if err != nil {
		return err
	}
	defer discard(drafts)
	return m.replace(change{add: drafts, drop: files})
}

// merge replaces sorted files by one sorted file, without the rows that omit, if set, picks out.
// It returns how many those were.
func (m *merger) merge(ctx context.Context, files []File, omit func(event.ID) bool) (omitted int64, err error) {
	var places []int
	for i, f := range files {
		opened, err := m.open(f, true)
		if err != nil {
			return 0, err
		}
		defer opened.file.Close()
		if i == len(m.inputs) {
			m.inputs = append(m.inputs, &mergeInput{})
		}
		in := m.inputs[i]
		in.openFile, in.fields, in.next, in.row = opened, m.schema.fields(f.Columns...), 0, in.group.Rows()
		places, omitted = append(places, f.Columns...), omitted+f.Rows
	}
	// Memory is kept for the next merge only as far as this one is known to afford it.
	clear(m.inputs[len(files):])
	m.inputs = m.inputs[:len(files)]
	slices.Sort(places)
	merged, err := m.newDraft(slices.Compact(places))
	if err != nil {
		return 0, err
	}
	defer merged.discard()
	if err := m.copySorted(ctx, merged, omit); err != nil {
		return 0, err
	}
	replacement := change{drop: files}
	if merged.Rows > 0 {
		if err := merged.finish(); err != nil {
			return 0, err
		}
		replacement.add = []*draft{merged}
	}
	return omitted - merged.Rows, m.replace(replacement)
}

// copySorted moves every row of the inputs to a draft, a row group at a time. Inputs that
// were sorted in another way, or not at all, lose no row: the file is only larger for it.
func (m *merger) copySorted(ctx context.Context, to *draft, omit func(event.ID) bool) error {
	order := layoutOf(m.name).order(m.schema)
	out := &m.output
	out.Reset()
	for more := true; more; {
		var err error
		if more, err = m.step(order); err != nil {
			return err
		}
		if more && out.Bytes() < groupBytes && out.Rows() < groupRows {
			continue
		}
		m.rows = allRows(out, m.rows)
		if ids := idsOf(out); omit != nil {
			m.rows = slices.DeleteFunc(m.rows, func(row int32) bool { return omit(ids.id(int(row))) })
		}
		m.sorter.Sort(out, m.rows, order)
		if err := to.add(out, m.rows); err != nil {
			return err
		}
		if out.Reset(); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// step moves to the output the next rows of all inputs up to one key, and reports whether there were any.
func (m *merger) step(order []int) (bool, error) {
	var least *mergeInput
	for _, in := range m.inputs {
		if more, err := in.fill(); err != nil {
			return false, err
		} else if more && (least == nil || columnar.Compare(&in.group, in.stepEnd()-1, &least.group, least.stepEnd()-1, order) < 0) {
			least = in
		}
	}
	if least == nil {
		return false, nil
	}
	bound := least.stepEnd() - 1
	for _, in := range m.inputs {
		count := in.stepEnd() - in.row
		if in != least {
			count = sort.Search(count, func(i int) bool { return columnar.Compare(&in.group, in.row+i, &least.group, bound, order) > 0 })
		}
		if count > 0 {
			m.output.AppendRows(&in.group, in.row, in.row+count)
			in.row += count
		}
	}
	return true, nil
}
