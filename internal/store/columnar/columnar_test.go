package columnar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"earshot/event"
)

// shapes make values that lead to each of the encodings.
var shapes = []func(r *rand.Rand, row int) int64{
	func(*rand.Rand, int) int64 { return 7 },
	func(r *rand.Rand, _ int) int64 { return r.Int64N(5) },
	func(r *rand.Rand, _ int) int64 { return r.Int64N(300) * 1e9 },
	func(r *rand.Rand, _ int) int64 { return int64(r.Uint64()) },
	func(r *rand.Rand, row int) int64 { return int64(row)*1e6 + r.Int64N(2) },
	func(_ *rand.Rand, row int) int64 { return int64(row / 3 * 1e6) },
	func(r *rand.Rand, row int) int64 {
		return []int64{math.MinInt64, math.MaxInt64}[r.IntN(2)] ^ int64(row)
	},
}

func randomTable(r *rand.Rand, rows int) (*Table, []Field) {
	t := &Table{}
	t.Resize(rows)
	var fields []Field
	for _, typ := range []Type{Text, JSON, List, Int, Int32, Float, Bool, Time} {
		for _, shape := range shapes {
			field := Field{len(fields), fmt.Sprint("c", len(fields)), typ}
			c, absent := t.Add(field.Place, typ), []float64{0, 0, 0.3, 0.999}[r.IntN(4)]
			for row := range rows {
				if row == 0 || r.Float64() >= absent {
					set(c, row, shape(r, row))
				}
			}
			fields = append(fields, field)
		}
	}
	t.Settle()
	return t, fields
}

func set(c *Column, row int, n int64) {
	switch c.Type {
	case List:
		var packed []byte
		for i := range n & 3 {
			packed = event.AppendItem(packed, fmt.Sprint(n + i)[i%2:])
		}
		c.SetText(row, string(packed))
	case Text, JSON:
		c.SetText(row, fmt.Sprint("é", n)[:min(n&7, 1)*int64(len(fmt.Sprint("é", n)))])
	case Bool:
		c.SetNumber(row, n&1)
	case Int32:
		c.SetNumber(row, int64(uint32(n)))
	default:
		c.SetNumber(row, n)
	}
}

// spell writes out a table's cells, each as its values with a mark before each.
func spell(t *Table, fields []Field, rows []int32) (cells []string) {
	for _, row := range rows {
		for _, field := range fields {
			cell := ""
			switch c := t.Column(field.Place); {
			case !c.Has(int(row)):
				cell = "absent"
			case field.Type == List:
				for item := range event.List(c.Text(int(row))).Items() {
					cell += "=" + item
				}
			case field.Type.Textual():
				cell = "=" + c.Text(int(row))
			default:
				cell = fmt.Sprint("=", c.Number(int(row)))
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

// spellWithLibrary is spell for a file, as parquet-go's own reader sees it.
func spellWithLibrary(t *testing.T, file []byte, fields []Field) (cells []string) {
	reader, rows := parquet.NewReader(bytes.NewReader(file)), make([]parquet.Row, 1)
	for {
		n, err := reader.ReadRows(rows)
		if n == 0 && errors.Is(err, io.EOF) {
			return cells
		} else if n == 0 {
			t.Fatal(err)
		}
		row := make([]string, len(fields))
		for _, v := range rows[0] {
			switch cell := &row[v.Column()]; {
			case v.DefinitionLevel() == 0:
				*cell = "absent"
			case v.IsNull():
			case v.Kind() == parquet.ByteArray:
				*cell += "=" + v.String()
			case v.Kind() == parquet.Int32:
				*cell = fmt.Sprint("=", v.Uint32())
			default:
				*cell = fmt.Sprint("=", v.Int64())
			}
		}
		cells = append(cells, row...)
	}
}

func numbered(rows int) []int32 {
	numbers := make([]int32, rows)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func write(tb testing.TB, table *Table, fields []Field, groups ...[]int32) []byte {
	var file bytes.Buffer
	w := NewWriter(&file, &Encoder{}, append(slices.Clone(fields), Field{len(fields), "never set", List}))
	for _, group := range groups {
		must(tb, w.WriteGroup(table, group))
	}
	_, places, err := w.Close()
	if must(tb, err); len(places) != len(fields) {
		tb.Fatalf("the file has %d columns, want %d", len(places), len(fields))
	}
	return file.Bytes()
}

func TestFilesReadBackHereAndInParquetGo(t *testing.T) {
	for _, size := range []int{2, 9, 1026, 2600} {
		table, fields := randomTable(rand.New(rand.NewPCG(1, uint64(size))), size)
		rows := numbered(size)
		file := write(t, table, fields, rows[:size-1], rows[size-1:])
		want := spell(table, fields, rows)
		if got := spellWithLibrary(t, file, fields); !slices.Equal(want, got) {
			t.Errorf("%d rows, read by parquet-go: %.2000s", size, cmp.Diff(want, got))
		}
		reader, err := NewReader(bytes.NewReader(file), int64(len(file)), &Decoder{})
		must(t, err)
		var group, all Table
		for i := range reader.Groups() {
			must(t, reader.ReadGroup(i, fields, &group))
			all.AppendRows(&group, 0, group.Rows())
		}
		if got := spell(&all, fields, numbered(all.Rows())); !slices.Equal(want, got) {
			t.Errorf("%d rows: %.2000s", size, cmp.Diff(want, got))
		}
	}
}

func TestSortAgreesWithCompare(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	table, fields := randomTable(r, 700)
	var sorter Sorter
	for range 60 {
		places := r.Perm(len(fields) + 1)[:3]
		got, want := numbered(table.Rows()), numbered(table.Rows())
		sorter.Sort(table, got, places)
		slices.SortStableFunc(want, func(a, b int32) int { return Compare(table, int(a), table, int(b), places) })
		if !slices.Equal(got, want) {
			t.Fatalf("by columns %v the orders differ", places)
		}
	}
}

// FuzzDamagedPages holds that a changed byte in the pages gives an error or the right values.
func FuzzDamagedPages(f *testing.F) {
	table, fields := randomTable(rand.New(rand.NewPCG(3, 3)), 40)
	rows := numbered(table.Rows())
	sound, want := write(f, table, fields, rows), spell(table, fields, rows)
	reader, err := NewReader(bytes.NewReader(sound), int64(len(sound)), &Decoder{})
	must(f, err)
	last := reader.groups[0].Columns[len(fields)-1].MetaData
	for at := range uint(60) {
		f.Add(at*3, byte(1<<(at%8)))
	}
	f.Fuzz(func(t *testing.T, at uint, flip byte) {
		file := slices.Clone(sound)
		file[at%uint(last.DataPageOffset)] ^= flip
		reader, err := NewReader(bytes.NewReader(file), int64(len(file)), &Decoder{})
		must(t, err)
		var got Table
		if reader.ReadGroup(0, fields, &got) == nil && !slices.Equal(spell(&got, fields, rows), want) {
			t.Error("the values changed, with no error")
		}
	})
}
