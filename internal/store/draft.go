package store

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"earshot/internal/store/columnar"
)

const draftSuffix = ".draft"

// worker holds the memory with which one goroutine reads, sorts and writes a dataset's files.
type worker struct {
	*Dataset
	schema  Schema
	encoder columnar.Encoder
	decoder columnar.Decoder
	sorter  columnar.Sorter
	// group is the row group that was read last.
	group columnar.Table
	rows  []int32
}

// draft is a file that the catalog does not have yet.
type draft struct {
	File
	covered coverage
	// wide has the places of columns with an integer that a float cannot hold.
	wide []int

	file    *os.File
	buffer  *bufio.Writer
	hash    *xxh3.Hasher
	parquet *columnar.Writer
}

// newDraft starts a file in the work folder. It stays locked, which tells it from one whose writer died.
func (w *worker) newDraft(places []int) (*draft, error) {
	file, err := os.CreateTemp(w.path(workDir), "*"+draftSuffix)
	if err != nil {
		return nil, err
	}
	d := &draft{File: File{First: noTime.First, Last: noTime.Last}, file: file, hash: xxh3.New()}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		d.discard()
		return nil, err
	}
	d.buffer = bufio.NewWriterSize(io.MultiWriter(file, d.hash), 32<<10)
	d.parquet = columnar.NewWriter(d.buffer, &w.encoder, w.schema.fields(places...))
	return d, nil
}

// add writes rows in the order given, in row groups of equal size.
func (d *draft) add(t *columnar.Table, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	d.measure(t, rows)
	for place, c := range t.Columns() {
		if place >= fixedColumns && c.Type == columnar.Int && !slices.Contains(d.wide, place) && isWide(c, rows) {
			d.wide = append(d.wide, place)
		}
	}
	memory := t.Bytes() * len(rows) / t.Rows()
	d.Memory += int64(memory)
	// Rounding to the nearest keeps a merge's slightly overfull groups whole.
	groups := max((memory+groupBytes*3/4)/groupBytes, (len(rows)+groupRows*3/4)/groupRows, 1)
	for group := range slices.Chunk(rows, (len(rows)+groups-1)/groups) {
		if err := d.parquet.WriteGroup(t, group); err != nil {
			return err
		}
	}
	return nil
}

// measure adds rows to what the catalog is to say of the file.
func (d *draft) measure(t *columnar.Table, rows []int32) {
	ids := idsOf(t)
	d.covered.addRows(ids, rows)
	d.Rows += int64(len(rows))
	for _, row := range rows {
		at := ids.time.Number(int(row))
		d.First, d.Last = min(d.First, at), max(d.Last, at)
	}
}

func isWide(c *columnar.Column, rows []int32) bool {
	const exact = 1 << 53
	return slices.ContainsFunc(rows, func(row int32) bool { return uint64(c.Number(int(row))+exact) > 2*exact })
}

// finish makes the file whole and durable.
func (d *draft) finish() error {
	footer, places, err := d.parquet.Close()
	if err != nil {
		return err
	}
	if err := d.buffer.Flush(); err != nil {
		return err
	}
	d.Period, d.Columns = enclosing(d.First, d.Last), places
	d.Sum, d.FooterSum, d.FooterBytes = d.hash.Sum64(), xxh3.Hash(footer), int64(len(footer))
	d.parquet, d.buffer = nil, nil
	d.Bytes, err = d.file.Seek(0, io.SeekCurrent)
	return errors.Join(err, d.file.Sync())
}

// discard deletes the draft, unless it was published. Whatever it cannot delete, sweep will.
func (d *draft) discard() {
	if d.Serial == 0 {
		_ = os.Remove(d.file.Name())
	}
	_ = d.file.Close()
}

func discard(drafts []*draft) {
	for _, d := range drafts {
		d.discard()
	}
}

// writeDrafts sorts some of a table's rows into a file for each period. It reorders rows.
func (w *worker) writeDrafts(t *columnar.Table, rows []int32) ([]*draft, error) {
	var places []int
	for place := range t.Columns() {
		places = append(places, place)
	}
	w.sorter.Sort(t, rows, layoutOf(w.name).order(w.schema))
	var drafts []*draft
	for _, part := range splitByPeriod(t, rows, &w.sorter) {
		d, err := w.newDraft(places)
		if err == nil {
			drafts = append(drafts, d)
			err = d.add(t, part)
		}
		if err == nil {
			err = d.finish()
		}
		if err != nil {
			discard(drafts)
			return nil, err
		}
	}
	return drafts, nil
}

// openFile is a live file that is being read.
type openFile struct {
	*columnar.Reader
	file *os.File
}

// open checks a file's footer or, if its rows are to be copied elsewhere, all of it.
func (w *worker) open(f File, whole bool) (*openFile, error) {
	size, sum := f.FooterBytes, f.FooterSum
	if whole {
		size, sum = f.Bytes, f.Sum
	}
	file, err := w.openChecked(f, size, sum)
	if err != nil {
		return nil, err
	}
	reader, err := columnar.NewReader(file, f.Bytes, &w.decoder)
	if err != nil {
		return nil, errors.Join(&DamageError{file.Name(), err}, file.Close())
	}
	return &openFile{reader, file}, nil
}

func (f *openFile) read(group int, fields []columnar.Field, into *columnar.Table) error {
	if err := f.ReadGroup(group, fields, into); err != nil {
		return &DamageError{f.file.Name(), err}
	}
	return nil
}

// eachGroup reads some columns of a file, a row group at a time.
func (w *worker) eachGroup(f File, places []int, visit func(*columnar.Table) error) error {
	opened, err := w.open(f, len(places) == len(f.Columns))
	if err != nil {
		return err
	}
	defer opened.file.Close()
	fields := w.schema.fields(places...)
	for group := range opened.Groups() {
		if err := opened.read(group, fields, &w.group); err != nil {
			return err
		}
		if err := visit(&w.group); err != nil {
			return err
		}
	}
	return nil
}
