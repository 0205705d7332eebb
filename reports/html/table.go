package html

import (
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"earshot/reports/format"
)

// Table is rows of text.
type Table struct {
	Columns []Heading
	Rows    [][]Field
	// Omitted counts the rows that are only in the CSV.
	Omitted int
}

// Heading is the top of a column.
type Heading struct {
	Text    string
	Numeric bool
}

// Field is one cell of a table.
type Field struct {
	Text, URL string
	Numeric   bool
	// Bar, if set, is the width of a bar under the text, as a percentage.
	Bar string
	// Region is set if the text is a country's code, which the browser spells out.
	Region bool
}

// Table shows the columns that are named, or all, of at most limit rows.
func (d Data) Table(limit int, names ...string) *Table {
	var columns []int
	if len(names) == 0 {
		for i := range d.Columns {
			columns = append(columns, i)
		}
	}
	for _, name := range names {
		if i := d.Column(name); i >= 0 {
			columns = append(columns, i)
		}
	}
	return d.table(limit, columns)
}

func (d Data) table(limit int, columns []int) *Table {
	table := &Table{Omitted: max(0, len(d.Rows)-limit)}
	for _, i := range columns {
		table.Columns = append(table.Columns, Heading{Text: Words(d.Columns[i].Name), Numeric: d.Columns[i].Kind.Numeric()})
	}
	for _, row := range d.Rows[:min(len(d.Rows), limit)] {
		fields := make([]Field, len(columns))
		for at, i := range columns {
			column := d.Columns[i]
			fields[at] = Field{Text: format.Harmless(row[i].String()), Numeric: column.Kind.Numeric(), Region: column.Name == "country"}
			if column.Role == format.Measure {
				fields[at].Text = Number(row[i])
			}
		}
		table.Rows = append(table.Rows, fields)
	}
	return table
}

// Ranking is Table with a bar under each row's first column, as long as its measure.
func (d Data) Ranking(limit int, measure string, names ...string) *Table {
	table, largest := d.Table(limit, names...), 0.0
	for _, row := range d.Rows {
		largest = max(largest, d.Cell(row, measure).Float())
	}
	for i, fields := range table.Rows {
		if largest > 0 {
			fields[0].Bar = strconv.FormatFloat(max(0, d.Cell(d.Rows[i], measure).Float())/largest*100, 'f', 1, 64)
		}
	}
	return table
}

// Number spells a figure with its thousands apart.
func Number(cell format.Cell) string {
	whole, fraction, found := strings.Cut(cell.String(), ".")
	n, err := strconv.ParseInt(whole, 10, 64)
	switch {
	case err != nil || n == 0:
		return cell.String()
	case found:
		return humanize.Comma(n) + "." + fraction
	default:
		return humanize.Comma(n)
	}
}

// Words spells a column's name for a reader.
func Words(name string) string { return format.Harmless(strings.ReplaceAll(name, "_", " ")) }
