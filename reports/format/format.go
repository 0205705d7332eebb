// Package format writes rows as a table, CSV or JSON, one row at a time.
package format

import (
	"io"
	"maps"
	"slices"

	"earshot/internal/config"
)

// Role is what a column is for.
type Role uint8

// The roles of columns.
const (
	// Label describes its row without grouping by it, like an episode's title.
	Label Role = iota
	// Period is the start of the row's period.
	Period
	// Dimension is what rows are grouped by.
	Dimension
	// Measure is a figure.
	Measure
)

// Column describes one column.
type Column struct {
	Name string
	Kind Kind
	Role Role
	// Estimate marks a figure that is not exact.
	Estimate bool
}

// Step is one line of a funnel. Left is the previous step's Left less Removed.
type Step struct {
	Name    string `json:"step"`
	Removed int64  `json:"removed"`
	Left    int64  `json:"left"`
}

// Head is all that a format is told besides the rows. Only Columns is required.
type Head struct {
	Title   string
	Columns []Column
	// Series is set when the rows are a time series, period by period.
	Series bool
	// Rule says how the figures were counted.
	Rule string
	// Notes say what was assumed, and where the data is short.
	Notes []string
	// Funnel leads from all events to those that count.
	Funnel []Step
}

// Writer takes rows. It keeps no reference to a row, and Close completes the output.
type Writer interface {
	Row(cells []Cell) error
	Close() error
}

var formats = map[string]func(io.Writer, Head) Writer{
	"table":   newTable,
	"csv":     func(w io.Writer, head Head) Writer { return newCSV(w, head, true) },
	"csv-raw": func(w io.Writer, head Head) Writer { return newCSV(w, head, false) },
	"json":    newJSON,
}

// Register adds a format. Call it from init.
func Register(name string, start func(io.Writer, Head) Writer) { formats[name] = start }

// Names lists the formats.
func Names() []string { return slices.Sorted(maps.Keys(formats)) }

// Check returns an error if there is no such format.
func Check(name string) error {
	if formats[name] == nil {
		return config.Unknown("format", name, Names())
	}
	return nil
}

// New starts writing to w in the named format.
func New(name string, w io.Writer, head Head) (Writer, error) {
	if err := Check(name); err != nil {
		return nil, err
	}
	return formats[name](w, head), nil
}

// File says what a format's output is called outside Earshot.
type File struct{ Extension, MediaType string }

// KindOfFile describes the output of the named format.
func KindOfFile(name string) File {
	switch name {
	case "csv", "csv-raw":
		return File{"csv", "text/csv; charset=utf-8"}
	case "json":
		return File{"json", "application/json"}
	case "html":
		return File{"html", "text/html; charset=utf-8"}
	default:
		return File{"txt", "text/plain; charset=utf-8"}
	}
}
