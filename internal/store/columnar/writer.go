package columnar

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Writer writes one Parquet file. Each column of a row group is one data page,
// after a dictionary page if it has one.
type Writer struct {
	out     io.Writer
	encoder *Encoder
	fields  []Field
	// used marks the fields of which some row had a value.
	used   []bool
	groups []format.RowGroup
	offset int64
	err    error
}

// NewWriter starts a file that can have the given columns.
func NewWriter(out io.Writer, encoder *Encoder, fields []Field) *Writer {
	w := &Writer{out: out, encoder: encoder, fields: fields, used: make([]bool, len(fields))}
	w.write([]byte(magic))
	return w
}

func (w *Writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.offset += int64(len(data))
	}
}

// WriteGroup writes some of a table's rows, in the order given, as a row group.
func (w *Writer) WriteGroup(t *Table, rows []int32) error {
	group := format.RowGroup{NumRows: int64(len(rows))}
	for i, field := range w.fields {
		chunk, err := w.encoder.encode(t.Column(field.Place), field.Type, rows)
		if err != nil {
			return err
		}
		w.used[i] = w.used[i] || chunk.used
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: w.writeChunk(field, chunk)})
	}
	w.groups = append(w.groups, group)
	return w.err
}

func (w *Writer) writeChunk(field Field, c *chunk) format.ColumnMetaData {
	meta := format.ColumnMetaData{
		Type: field.Type.physical(), PathInSchema: field.path(), Codec: format.Zstd,
		Encoding: []format.Encoding{format.RLE, c.encoding}, NumValues: int64(c.levels), Statistics: c.statistics,
	}
	writePage := func(header format.PageHeader, p page) {
		header.UncompressedPageSize, header.CompressedPageSize = int32(p.size), int32(len(p.compressed))
		head, err := thrift.Marshal(&thrift.CompactProtocol{}, &header)
		if err != nil {
			w.err = err
		}
		w.write(head)
		w.write(p.compressed)
		meta.TotalUncompressedSize += int64(len(head) + p.size)
		meta.TotalCompressedSize += int64(len(head) + len(p.compressed))
	}
	if c.encoding == format.RLEDictionary {
		meta.DictionaryPageOffset, meta.Encoding = w.offset, append(meta.Encoding, format.Plain)
		writePage(format.PageHeader{Type: format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(c.entries), Encoding: format.Plain})}, c.dictionary)
	}
	meta.DataPageOffset = w.offset
	writePage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(c.levels), Encoding: c.encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: c.statistics.NullCount},
	})}, c.data)
	return meta
}

// Close writes the footer, and returns it with the places of the columns that
// the file has. A column without a single value is left out.
func (w *Writer) Close() (footer []byte, places []int, err error) {
	meta := format.FileMetaData{Version: 2, CreatedBy: "earshot", Schema: []format.SchemaElement{{Name: "event"}}}
	for i, field := range w.fields {
		if w.used[i] {
			places = append(places, field.Place)
			meta.Schema = append(meta.Schema, field.elements()...)
			meta.ColumnOrders = append(meta.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
		}
	}
	meta.Schema[0].NumChildren = thrift.New(int32(len(places)))
	for _, group := range w.groups {
		all := group.Columns
		group.Columns = nil
		for i, column := range all {
			if w.used[i] {
				group.Columns = append(group.Columns, column)
				group.TotalByteSize += column.MetaData.TotalUncompressedSize
			}
		}
		meta.RowGroups = append(meta.RowGroups, group)
		meta.NumRows += group.NumRows
	}
	if footer, err = thrift.Marshal(&thrift.CompactProtocol{}, &meta); err != nil {
		return nil, nil, err
	}
	footer = slices.Concat(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
	w.write(footer)
	return footer, places, w.err
}
