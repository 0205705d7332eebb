package onstore

import (
	"database/sql/driver"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"earshot/internal/store"
	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

// keyValue is a group's value of one key. The zero keyValue is NULL.
type keyValue struct {
	present bool
	t       query.Type
	text    string
	number  int64
}

func textValue(text string) keyValue { return keyValue{present: true, text: text} }

func (v keyValue) appendTo(name []byte) []byte {
	name = binary.AppendVarint(append(name, bit(v.present)), v.number)
	return append(binary.AppendUvarint(name, uint64(len(v.text))), v.text...)
}

// kept outlives the row group.
func (v keyValue) kept() driver.Value {
	switch {
	case !v.present:
		return nil
	case v.t == query.Time:
		return time.UnixMilli(v.number).UTC()
	case v.t == query.Int:
		return v.number
	default:
		return strings.Clone(v.text)
	}
}

// coded is a key in one row group: a code below count for each row, and the value of each code.
type coded struct {
	codes []uint32
	count int
	value func(code uint32) keyValue
}

// keyReader needs to give codes only to the rows that are listed.
type keyReader func(g *store.Group, rows []int32) coded

func (d *direct) keyReader(key query.Key) keyReader {
	switch {
	case key.Period != nil:
		return periodKey(d.fieldAs(query.Timestamp, query.Time), *key.Period)
	case key.IsCases():
		return d.casesKey(key)
	case key.Type == query.Int:
		return numberKey(d.fieldAs(key.Field, query.Int), query.Int)
	}
	field := d.field(key.Field, columnar.Text, columnar.Int)
	if d.declined = d.declined || key.Type != query.Text; field.held == columnar.Int {
		return numberKey(field, query.Text)
	}
	return func(g *store.Group, _ []int32) coded {
		column := field.in(g)
		return coded{column.Codes(), column.CodeCount(), func(code uint32) keyValue {
			return keyValue{present: code != 0, text: column.TextOf(code)}
		}}
	}
}

func numberKey(field storedField, as query.Type) keyReader {
	return func(g *store.Group, rows []int32) coded {
		numbers, present := field.in(g).Numbers()
		codes, values, codeOf := make([]uint32, g.Rows()), []keyValue{{}}, map[int64]uint32{}
		for _, row := range rows {
			if present[row] == 0 {
				continue
			}
			n := numbers[row]
			if codes[row] = codeOf[n]; codes[row] == 0 {
				codes[row], codeOf[n] = uint32(len(values)), uint32(len(values))
				values = append(values, keyValue{present: true, t: as, text: strconv.FormatInt(n, 10), number: n})
			}
		}
		return coded{codes, len(values), func(code uint32) keyValue { return values[code] }}
	}
}

func periodKey(times storedField, period query.Period) keyReader {
	return func(g *store.Group, rows []int32) coded {
		codes, finder := make([]uint32, g.Rows()), query.Finder{Period: period}
		if first, last, _ := g.Extremes(times.place); finder.Index(query.UnixMilli(first)) != finder.Index(query.UnixMilli(last)) {
			micros, _ := times.in(g).Numbers()
			for _, row := range rows {
				codes[row] = uint32(finder.Index(query.UnixMilli(micros[row])))
			}
		}
		return coded{codes, len(finder.Met), func(code uint32) keyValue {
			return keyValue{present: true, t: query.Time, number: finder.Met[code].Start}
		}}
	}
}

func (d *direct) casesKey(key query.Key) keyReader {
	var matchers []matcher
	values := []keyValue{{present: key.Else != "", text: key.Else}}
	for _, c := range key.Cases {
		matchers, values = append(matchers, d.matcher(c.Where)), append(values, textValue(c.Name))
	}
	return func(g *store.Group, _ []int32) coded {
		codes := make([]uint32, g.Rows())
		// The first case that matches is the last to write.
		var rows []int32
		for i, matches := range slices.Backward(matchers) {
			rows = matches(g).AppendRows(rows[:0], g.Rows())
			for _, row := range rows {
				codes[row] = uint32(i + 1)
			}
		}
		return coded{codes, len(values), func(code uint32) keyValue { return values[code] }}
	}
}
