package columnar

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"earshot/event"
)

// Decoder holds the memory in which pages are read. The zero Decoder is ready;
// the Readers of one goroutine can share it.
type Decoder struct {
	zstd                     *zstd.Decoder
	chunk, page, text        []byte
	definitions, repetitions []uint8
	indexes                  []int32
	numbers, distinct        []int64
	items                    dictionary
}

// decode fills a column, which has its rows but no values, from d.chunk.
func (d *Decoder) decode(c *Column, meta *format.ColumnMetaData) error {
	words := &c.dictionary
	if c.Type == List {
		words = &d.items
		words.reset()
	}
	header, rest, err := d.readPage(d.chunk, meta)
	if err == nil && header.Type == format.DictionaryPage {
		if err = d.readDictionary(c.Type, words); err == nil {
			header, _, err = d.readPage(rest, meta)
		}
	}
	if err != nil {
		return err
	}
	data, _ := header.DataPageHeader.Get()
	if !slices.Contains(meta.Encoding, data.Encoding) {
		return errMalformed
	}
	values, err := d.readLevels(c.Type, int(meta.NumValues))
	if err != nil {
		return err
	}
	count := int(meta.NumValues - meta.Statistics.NullCount)
	if !c.Type.Textual() {
		return d.fillNumbers(c, data.Encoding, values, count)
	}
	if err := d.readText(words, data.Encoding, values, count); err != nil {
		return err
	}
	if c.Type == List {
		d.fillLists(c)
		return nil
	}
	if count == len(c.codes) {
		codes := c.codes[:count]
		for row, index := range d.indexes[:count] {
			codes[row] = uint32(index + 1)
		}
		return nil
	}
	next := 0
	for row, level := range d.definitions {
		if level != 0 {
			c.codes[row] = uint32(d.indexes[next] + 1)
			next++
		}
	}
	return nil
}

// readPage decompresses the first page of a chunk into d.page. zstd tests its checksum.
func (d *Decoder) readPage(chunk []byte, meta *format.ColumnMetaData) (header format.PageHeader, rest []byte, err error) {
	if d.zstd == nil {
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return header, nil, err
		}
	}
	in := bytes.NewReader(chunk)
	if err := thrift.NewDecoder((&thrift.CompactProtocol{}).NewReader(in)).Decode(&header); err != nil {
		return header, nil, err
	}
	rest = chunk[len(chunk)-in.Len():]
	stored, size := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	if stored <= 0 || stored > len(rest) || size < 0 || int64(size) > meta.TotalUncompressedSize {
		return header, nil, errMalformed
	}
	// The decoders work a word at a time, and are quicker with room beyond the end.
	d.page, err = d.zstd.DecodeAll(rest[:stored], slices.Grow(d.page[:0], size+64))
	return header, rest[stored:], err
}

// cut splits data after the item that its first four bytes give the length of.
func cut(data []byte) (item, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errMalformed
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

func (d *Decoder) readDictionary(t Type, words *dictionary) (err error) {
	if !t.Textual() {
		d.distinct = plainNumbers(d.distinct, d.page)
		return nil
	}
	for item, rest := []byte(nil), d.page; len(rest) > 0; {
		if item, rest, err = cut(rest); err != nil {
			return err
		}
		words.push(event.View(item))
	}
	return nil
}

func plainNumbers(numbers []int64, data []byte) []int64 {
	numbers = resized(numbers, len(data)/8)
	for i := range numbers {
		numbers[i] = int64(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return numbers
}

// readLevels returns what follows the levels in the page.
func (d *Decoder) readLevels(t Type, count int) (values []byte, err error) {
	values = d.page
	read := func(levels *[]uint8, width int) error {
		var encoded []byte
		if encoded, values, err = cut(values); err != nil {
			return err
		}
		if *levels, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(*levels, encoded); err != nil || len(*levels) < count {
			return errMalformed
		}
		*levels = (*levels)[:count]
		return nil
	}
	if t != List {
		err = read(&d.definitions, 1)
	} else if err = read(&d.repetitions, 1); err == nil {
		err = read(&d.definitions, 2)
	}
	return values, err
}

func (d *Decoder) readIndexes(values []byte, count, entries int) (err error) {
	if d.indexes, err = (&rle.DictionaryEncoding{}).DecodeInt32(d.indexes, values); err != nil {
		return err
	}
	highest := uint32(0)
	for _, index := range d.indexes[:min(count, len(d.indexes))] {
		highest = max(highest, uint32(index))
	}
	if len(d.indexes) < count || int(highest) >= entries {
		return errMalformed
	}
	return nil
}

// readText leaves in d.indexes each value's code in words, less one.
func (d *Decoder) readText(words *dictionary, encoding format.Encoding, values []byte, count int) (err error) {
	switch {
	case count == 0:
		return nil
	case encoding == format.RLEDictionary:
		return d.readIndexes(values, count, len(words.ends))
	case encoding != format.DeltaByteArray:
		return fmt.Errorf("unexpected encoding %s", encoding)
	}
	return d.readShared(words, values, count)
}

func (d *Decoder) fillLists(c *Column) {
	row, next := 0, 0
	d.text = d.text[:0]
	for i, level := range d.definitions {
		if level == levelItem {
			d.text = event.AppendItem(d.text, d.items.entry(uint32(d.indexes[next]+1)))
			next++
		}
		if i+1 < len(d.repetitions) && d.repetitions[i+1] != 0 {
			continue
		}
		if level != 0 {
			c.codes[row] = c.intern(event.View(d.text))
		}
		row, d.text = row+1, d.text[:0]
	}
}

func (d *Decoder) fillNumbers(c *Column, encoding format.Encoding, values []byte, count int) error {
	if err := d.readNumbers(c.Type, encoding, values, count); err != nil {
		return err
	}
	if len(d.numbers) < count {
		return errMalformed
	}
	copy(c.present, d.definitions)
	if count == len(c.numbers) {
		c.numbers, d.numbers = d.numbers[:count], c.numbers
		return nil
	}
	next := 0
	for row, level := range d.definitions {
		if level != 0 {
			c.numbers[row] = d.numbers[next]
			next++
		}
	}
	return nil
}

func (d *Decoder) readNumbers(t Type, encoding format.Encoding, values []byte, count int) (err error) {
	switch {
	case encoding == format.RLEDictionary:
		if err := d.readIndexes(values, count, len(d.distinct)); err != nil {
			return err
		}
		d.numbers = resized(d.numbers, count)
		numbers, distinct := d.numbers[:count], d.distinct
		for i, index := range d.indexes[:count] {
			numbers[i] = distinct[index]
		}
	case encoding == format.DeltaBinaryPacked:
		d.numbers, err = (&delta.BinaryPackedEncoding{}).DecodeInt64(d.numbers, values)
	case encoding != format.Plain:
		err = fmt.Errorf("unexpected encoding %s", encoding)
	case t.physical() == format.Boolean:
		d.numbers = resized(d.numbers, 8*len(values))
		for i := range d.numbers {
			d.numbers[i] = int64(values[i/8] >> (i % 8) & 1)
		}
	case t == Int32:
		d.numbers = resized(d.numbers, len(values)/4)
		for i := range d.numbers {
			d.numbers[i] = int64(binary.LittleEndian.Uint32(values[4*i:]))
		}
	default:
		d.numbers = plainNumbers(d.numbers, values)
	}
	return err
}
