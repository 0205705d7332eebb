package format

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

const (
	// measuredRows are held back to find the columns' widths; later rows are streamed.
	measuredRows = 20_000
	// maxPadding keeps one long value from widening every row. Values are never cut.
	maxPadding = 80
	barWidth   = 20
)

type tableWriter struct {
	out    *bufio.Writer
	head   Head
	held   [][]Cell
	widths []int // nil until the header is written
	right  []bool
	bar    int // the column that bars show, or -1
	peak   float64
}

func newTable(w io.Writer, head Head) Writer {
	t := &tableWriter{out: bufio.NewWriter(w), head: head, bar: -1}
	if head.Series {
		t.bar = slices.IndexFunc(head.Columns, func(c Column) bool { return c.Role == Measure })
	}
	return t
}

func (t *tableWriter) Row(cells []Cell) error {
	if t.widths != nil {
		return t.row(cells)
	}
	if t.held = append(t.held, slices.Clone(cells)); len(t.held) < measuredRows {
		return nil
	}
	t.bar = -1 // the peak is not known
	return t.release()
}

func (t *tableWriter) Close() error {
	if t.widths == nil {
		if err := t.release(); err != nil {
			return err
		}
	}
	return t.out.Flush()
}

// release measures the rows that were held back, and writes them under the header.
func (t *tableWriter) release() error {
	count := len(t.head.Columns)
	t.widths, t.right = make([]int, count), make([]bool, count)
	names, rules := make([]string, count), make([]string, count)
	for i, column := range t.head.Columns {
		names[i] = Harmless(column.Name)
		if column.Estimate {
			names[i] += " (estimate)"
		}
		t.widths[i], t.right[i] = uniseg.StringWidth(names[i]), column.Kind.Numeric()
		for _, cells := range t.held {
			t.widths[i] = max(t.widths[i], uniseg.StringWidth(t.shown(i, cells[i])))
			t.right[i] = t.right[i] || cells[i].kind.Numeric()
			if i == t.bar {
				t.peak = max(t.peak, cells[i].Float())
			}
		}
		t.widths[i] = min(t.widths[i], maxPadding)
		rules[i] = strings.Repeat("─", t.widths[i])
	}
	_ = t.line(names, "") // the buffer keeps the error for the next call
	err := t.line(rules, "")
	for _, cells := range t.held {
		err = t.row(cells)
	}
	t.held = nil
	return err
}

func (t *tableWriter) shown(column int, cell Cell) string {
	if t.head.Columns[column].Role != Measure || (cell.kind != Integer && cell.kind != Decimal) {
		return Harmless(cell.String())
	}
	text := cell.String()
	if f := cell.Float(); f > -1000 && f < 1000 {
		return text
	}
	if _, fraction, found := strings.Cut(text, "."); found {
		return humanize.Comma(int64(hundredths(cell.Float()))) + "." + fraction
	}
	return humanize.Comma(cell.Int())
}

func (t *tableWriter) row(cells []Cell) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = t.shown(i, cell)
	}
	if t.bar < 0 || t.peak <= 0 {
		return t.line(texts, "")
	}
	return t.line(texts, bar(cells[t.bar].Float()/t.peak))
}

func (t *tableWriter) line(texts []string, last string) error {
	var line strings.Builder
	for i, text := range texts {
		padding := strings.Repeat(" ", max(0, t.widths[i]-uniseg.StringWidth(text)))
		if t.right[i] {
			line.WriteString(padding + text + "  ")
		} else {
			line.WriteString(text + padding + "  ")
		}
	}
	_, err := t.out.WriteString(strings.TrimRight(line.String()+last, " ") + "\n")
	return err
}

// bar draws a share of the full width in eighths of a character. Anything above zero shows.
func bar(share float64) string {
	if !(share > 0 && share <= 1) {
		return ""
	}
	eighths := max(1, int(share*barWidth*8))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
