package columnar

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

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
	group := r.groups[index]
	t.Reset()
	t.Resize(int(group.NumRows))
	for _, field := range fields {
		at, ok := r.columns[field.Name]
		if !ok {
			continue
		}
		meta := &group.Columns[at].MetaData
		d := r.decoder
		d.chunk = resized(d.chunk, int(meta.TotalCompressedSize))
		_, err := r.in.ReadAt(d.chunk, cmp.Or(meta.DictionaryPageOffset, meta.DataPageOffset))
		if err == nil {
			err = d.decode(t.Add(field.Place, field.Type), meta)
		}
		if err != nil {
			return fmt.Errorf("column %s of row group %d: %w", field.Name, index, err)
		}
	}
	return nil
}
