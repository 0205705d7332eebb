package lookup

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"earshot/event"
)

// headerSearch is how many rows may hold the header, under titles and notes.
const headerSearch = 20

type record struct {
	line  int
	cells []string
}

func parseCSV(text, key string) (*grid, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	separator := separatorOf(text)
	if first, _, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.HasPrefix(first, "sep=") {
		separator, text = rune(first[len(first)-1]), text[len(first):]
	}
	records, err := readRecords(text, separator, maxRows+headerSearch+1)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, errors.New("the file has no header")
	}
	top := headerOf(records, key)
	g := &grid{unit: "line"}
	header := records[top].cells
	for _, heading := range header {
		if heading != "" {
			g.columns = append(g.columns, columnName(heading))
		}
	}
	for _, r := range records[top+1:] {
		if len(r.cells) > len(header) {
			return nil, fmt.Errorf("line %d has %d cells, but the header on line %d has %d; put quotes round a value that holds %q",
				r.line, len(r.cells), records[top].line, len(header), separator)
		}
		if slices.Equal(r.cells, header) {
			continue // two exports joined
		}
		row := make([]event.Value, 0, len(g.columns))
		for i, cell := range r.cells {
			if header[i] != "" { // a column with no heading is a margin or a row number
				row = append(row, textCell(cell))
			}
		}
		if err := g.add(r.line, row); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// readRecords returns the rows that hold anything, trimmed and without empty cells at their ends.
func readRecords(text string, separator rune, limit int) (records []record, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	for len(records) < limit {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return records, fmt.Errorf(`%w; put quotes round the value, and write a quote inside it as ""`, err)
		}
		line, _ := reader.FieldPos(0)
		width := 0
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
				width = i + 1
			}
		}
		if width > 0 {
			records = append(records, record{line: line, cells: cells[:width]})
		}
	}
	return records, nil
}

// separatorOf returns the separator that gives the most of the first rows one width.
func separatorOf(text string) rune {
	best, bestRows := ',', 0
	for _, separator := range "\t;,|" {
		records, _ := readRecords(text, separator, headerSearch) // a wrong separator may well upset the quotes
		rowsByWidth := map[int]int{}
		for _, r := range records {
			if rowsByWidth[len(r.cells)]++; len(r.cells) > 1 && rowsByWidth[len(r.cells)] > bestRows {
				best, bestRows = separator, rowsByWidth[len(r.cells)]
			}
		}
	}
	return best
}

// headerOf finds the header: the first row that names the key, else the first that is no title or comment.
func headerOf(records []record, key string) int {
	records = records[:min(len(records), headerSearch)]
	if i := slices.IndexFunc(records, func(r record) bool {
		return key != "" && slices.ContainsFunc(r.cells, func(cell string) bool { return columnName(cell) == columnName(key) })
	}); i >= 0 {
		return i
	}
	comment := func(r record) bool { return strings.HasPrefix(r.cells[0], "# ") }
	if i := slices.IndexFunc(records, func(r record) bool { return len(r.cells) > 1 && !comment(r) }); i >= 0 {
		return i
	}
	return max(0, slices.IndexFunc(records, func(r record) bool { return !comment(r) }))
}
