package format

import (
	"bufio"
	"io"
	"strings"
)

// csvWriter does not use encoding/csv, which cannot quote an empty text: that is how
// PostgreSQL tells it from null.
type csvWriter struct {
	out     *bufio.Writer
	guarded bool
}

func newCSV(w io.Writer, head Head, guarded bool) Writer {
	c := &csvWriter{out: bufio.NewWriter(w), guarded: guarded}
	names := make([]Cell, len(head.Columns))
	for i, column := range head.Columns {
		names[i] = TextCell(column.Name)
	}
	_ = c.Row(names) // the buffer keeps the error for the next call
	return c
}

func (c *csvWriter) Row(cells []Cell) error {
	for i, cell := range cells {
		if i > 0 {
			_ = c.out.WriteByte(',')
		}
		_, _ = c.out.WriteString(c.field(cell))
	}
	return c.out.WriteByte('\n')
}

func (c *csvWriter) field(cell Cell) string {
	text := cell.String()
	if cell.kind != Text && cell.kind != JSON {
		return text
	}
	// No database takes a NUL or broken UTF-8 in text.
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if c.guarded && startsFormula(text) {
		text = "'" + text
	}
	// Some spreadsheets also split at semicolons and tabs, and \. alone ends PostgreSQL's input.
	if text == "" || text == `\.` || strings.ContainsAny(text, ",\"\r\n;\t") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func startsFormula(text string) bool {
	for _, first := range strings.TrimLeft(text, " ") {
		return strings.ContainsRune("=+-@\t\r\n＝＋－＠", first)
	}
	return false
}

func (c *csvWriter) Close() error { return c.out.Flush() }
