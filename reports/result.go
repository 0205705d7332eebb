package reports

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"

	"earshot/reports/format"
)

// Result is a report's answer.
type Result struct {
	format.Head
	Rows [][]format.Cell
	// From and To are the range that it covers, in the report's zone. To is not part of it.
	From, To time.Time
	// HTML, if set, writes that format in place of the page that the rows would make.
	HTML func(io.Writer) error

	// sparse is set when a row that is missing is unknown, and not zero.
	sparse bool
}

// Measure declares a column of figures.
func Measure(name string, kind format.Kind) format.Column {
	return format.Column{Name: name, Kind: kind, Role: format.Measure}
}

// Group declares a column of text that rows are grouped by.
func Group(name string) format.Column {
	return format.Column{Name: name, Kind: format.Text, Role: format.Dimension}
}

// Label declares a column that describes its row's group.
func Label(name string, kind format.Kind) format.Column { return format.Column{Name: name, Kind: kind} }

// Write writes the rows in a format.
func (r *Result) Write(w io.Writer, formatName string) error {
	if formatName == "html" && r.HTML != nil {
		return r.HTML(w)
	}
	rows, err := format.New(formatName, w, r.Head)
	if err != nil {
		return err
	}
	for _, row := range r.Rows {
		if err := rows.Row(row); err != nil {
			return err
		}
	}
	return rows.Close()
}

// WriteFile replaces a file with the rows.
func (r *Result) WriteFile(path, formatName string) error {
	return ReplaceFile(path, func(w io.Writer) error { return r.Write(w, formatName) })
}

// ReplaceFile replaces a file with what write gives, whole or not at all. A new file is its owner's alone.
func ReplaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("writing %s: it is not a regular file, so it cannot be replaced", path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithExistingPermissions())
	if err == nil {
		defer file.Cleanup() //nolint:errcheck // only a failed write has anything to remove
		err = write(file)
	}
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// WriteRemarks writes the rule, the notes and the funnel for a terminal.
func (r *Result) WriteRemarks(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "Rule:", format.Harmless(r.Rule))
	for _, note := range r.Notes {
		fmt.Fprintln(out, "Note:", format.Harmless(note))
	}
	if len(r.Funnel) > 0 {
		fmt.Fprintf(out, "\n%13s %13s  step\n", "removed", "left")
	}
	for i, step := range r.Funnel {
		removed := humanize.Comma(step.Removed)
		if i == 0 {
			removed = ""
		}
		fmt.Fprintf(out, "%13s %13s  %s\n", removed, humanize.Comma(step.Left), step.Name)
	}
	return out.Flush()
}
