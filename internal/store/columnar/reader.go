package columnar

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

var errMalformed = errors.New("its pages do not match its footer")

// Reader reads a file that a Writer wrote.
type Reader struct {
	in      io.ReaderAt
	decoder *Decoder
	groups  []format.RowGroup
	// columns maps a name to its place in each row group.
	columns map[string]int
}

// NewReader reads the footer, which the caller has found to be intact.
func NewReader(in io.ReaderAt, size int64, decoder *Decoder) (*Reader, error) {
	var tail [4 + len(magic)]byte
	if _, err := in.ReadAt(tail[:], size-int64(len(tail))); err != nil {
		return nil, err
	}
	footer := make([]byte, min(int64(binary.LittleEndian.Uint32(tail[:])), size))
	if _, err := in.ReadAt(footer, size-int64(len(tail)+len(footer))); err != nil {
		return nil, err
	}
	meta, _, err := new(format.FooterDecoder).Decode(footer)
	if err != nil {
		return nil, err
	}
	r := &Reader{in: in, decoder: decoder, groups: meta.RowGroups, columns: map[string]int{}}
	if len(r.groups) > 0 {
		for i, column := range r.groups[0].Columns {
			r.columns[column.MetaData.PathInSchema[0]] = i
		}
	}
	return r, nil
}

// Groups returns the number of row groups.
func (r *Reader) Groups() int { return len(r.groups) }

// ReadGroup replaces a table's content by a row group's, of those of the fields that the file has.
// The table can be read and copied from, but not added to.
func (r *Reader) ReadGroup(index int, fields []Field, t *Table) error {
	t.Reset()
	t.Resize(int(r.groups[index].NumRows))
	for _, field := range fields {
		if err := r.ReadColumn(index, field, t); err != nil {
			return err
		}
	}
	return nil
}

// ReadColumn adds one more field, if the file has it, to the table that ReadGroup filled.
func (r *Reader) ReadColumn(index int, field Field, t *Table) error {
	at, ok := r.columns[field.Name]
	if !ok {
		return nil
	}
	meta := &r.groups[index].Columns[at].MetaData
	d := r.decoder
	d.chunk = slices.Grow(d.chunk[:0], int(meta.TotalCompressedSize))[:meta.TotalCompressedSize]
	_, err := r.in.ReadAt(d.chunk, cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset))
	if err == nil {
		err = d.decode(t.Add(field.Place, field.Type), meta)
	}
	if err != nil {
		return fmt.Errorf("column %s of row group %d: %w", field.Name, index, err)
	}
	return nil
}

// Values returns how many values a field has in a row group, without reading them. A list has one for each item.
func (r *Reader) Values(index int, field Field) int {
	at, ok := r.columns[field.Name]
	if !ok {
		return 0
	}
	meta := &r.groups[index].Columns[at].MetaData
	return int(meta.NumValues - meta.Statistics.NullCount)
}

// Extremes returns the least and the greatest of a field's values in a row group, if it is an Int or a Time and has any.
func (r *Reader) Extremes(index int, field Field) (least, most int64, known bool) {
	at, ok := r.columns[field.Name]
	if !ok || field.Type != Int && field.Type != Time || r.Values(index, field) == 0 {
		return 0, 0, false
	}
	statistics := &r.groups[index].Columns[at].MetaData.Statistics
	return int64(binary.LittleEndian.Uint64(statistics.MinValue)), int64(binary.LittleEndian.Uint64(statistics.MaxValue)), true
}
