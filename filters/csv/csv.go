// Package csv is the filter that takes fields out of a row of separated values.
package csv

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// FailureTag marks a row with a quote that is not closed, or with another number of cells than there are columns.
const FailureTag = "_csvparsefailure"

const (
	maxColumns = 2000
	separators = ",;\t|"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "csv",
		Doc:    "Sets a text field for each cell of a row. A header row is dropped and counted. A row is one line, so a cell cannot hold a line break.",
		Sample: `- csv: {columns: [time, show, listeners], remove_fields: [message]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the csv filter's options.
type Options struct {
	Field     event.Name   `yaml:"field" default:"message" doc:"The field that holds the row."`
	Columns   []event.Name `yaml:"columns" short:"true" doc:"The cells' names; '' skips one. Without them each file's header names its cells, which needs the file read from its start."`
	Separator string       `yaml:"separator" doc:"What stands between cells. By default a comma, semicolon, tab or bar, whichever fits the columns."`
	Quote     string       `yaml:"quote" default:"\"" doc:"What a cell that holds the separator is wrapped in. Inside such a cell it is doubled."`
	KeepEmpty bool         `yaml:"keep_empty" doc:"Set a field for an empty cell."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	if len(o.Quote) != 1 {
		return nil, config.At("quote", errors.New("expected one ASCII character"))
	}
	f := filter{Options: *o, separators: strings.Split(separators, "")}
	if o.Separator != "" {
		f.separators = []string{strings.ReplaceAll(o.Separator, `\t`, "\t")}
	}
	if len(o.Columns) == 0 {
		return &headed{filter: f, files: map[string]*layout{}}, nil
	}
	return &f, nil
}

// layout is what a file's rows look like.
type layout struct {
	columns    []event.Name
	separators []string
	// header is the row that the columns came from, which recurs where files were joined.
	header string
}

type filter struct {
	Options
	separators []string
	cells      []string
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter { return &filter{Options: f.Options, separators: f.separators} }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	row := e.GetText(f.Field)
	return row != "" && f.read(e, row, layout{columns: f.Columns, separators: f.separators})
}

func (f *filter) read(e *event.Event, row string, l layout) bool {
	for _, separator := range l.separators {
		if !f.split(e, row, separator) || len(f.cells) < len(l.columns) || filled(f.cells[len(l.columns):]) > 0 {
			continue
		}
		cells := f.cells[:len(l.columns)]
		switch {
		case filled(cells) == 0:
			e.Drop("empty csv row")
		case row == l.header || slices.EqualFunc(cells, l.columns, names):
			e.Drop("csv header")
		}
		for i, cell := range cells {
			if l.columns[i] != 0 && (cell != "" || f.KeepEmpty) {
				e.Set(settable(l.columns[i]), event.Text(cell))
			}
		}
		return true
	}
	e.Fail(FailureTag)
	return false
}

func settable(name event.Name) event.Name {
	if name == event.Timestamp {
		return event.UnparsedTimestamp
	}
	return name
}

func names(cell string, column event.Name) bool {
	return column == 0 || strings.EqualFold(strings.TrimSpace(cell), column.String())
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// split fills f.cells, and reports false for a malformed row.
func (f *filter) split(e *event.Event, row, separator string) bool {
	f.cells = f.cells[:0]
	for more := true; more && len(f.cells) < maxColumns; {
		var cell string
		if start := strings.TrimLeft(row, " "); separator == " " && start != row || !strings.HasPrefix(start, f.Quote) {
			cell, row, more = strings.Cut(row, separator)
			cell = strings.Trim(cell, " ")
		} else if cell, row, more = f.quoted(e, start[1:]); !more {
			return false
		} else if row, more = strings.CutPrefix(row, separator); !more && strings.TrimSpace(row) != "" {
			return false
		}
		if f.cells = append(f.cells, cell); !more {
			return true
		}
	}
	return false
}

// quoted reads a cell from after its opening quote.
func (f *filter) quoted(e *event.Event, text string) (cell, rest string, closed bool) {
	built := e.Scratch()
	for {
		cell, rest, closed = strings.Cut(text, f.Quote)
		if !strings.HasPrefix(rest, f.Quote) {
			break
		}
		built, text = append(append(built, cell...), f.Quote...), rest[1:]
	}
	if len(built) > 0 {
		cell = e.Keep(append(built, cell...))
	}
	return cell, rest, closed
}

// headed takes each file's columns from its header, so it must see the lines in order.
type headed struct {
	filter
	// files has the origins whose first line was seen. Their layout is empty until the header comes.
	files map[string]*layout
}

// Ordered implements filters.Ordered.
func (*headed) Ordered() {}

// Apply implements filters.Filter.
func (h *headed) Apply(e *event.Event) bool {
	row := e.GetText(h.Field)
	if row == "" {
		return false
	}
	if e.Line == 1 || e.ID.Position == 1 {
		h.files[strings.Clone(e.Origin())] = &layout{}
	}
	l := h.files[e.Origin()]
	switch {
	case l == nil: // reading resumed after the header, and a row must not pass for one
		e.Fail(FailureTag)
		return false
	case l.columns == nil:
		h.readHeader(e, row, l)
		return false
	default:
		return h.read(e, row, *l)
	}
}

// readHeader passes over a title, which has fewer than two filled cells. That is kept as a failure, since it may be data.
func (h *headed) readHeader(e *event.Event, row string, l *layout) {
	best, most := "", 1
	for _, separator := range h.separators {
		if h.split(e, row, separator) && filled(h.cells) > most {
			best, most = separator, filled(h.cells)
		}
	}
	if best == "" || strings.Contains(row, "\r") { // with CR for line ends, this is the whole file
		e.Fail(FailureTag)
		return
	}
	h.split(e, row, best)
	l.separators, l.header = []string{best}, strings.Clone(row)
	for i, cell := range h.cells {
		name, ok := event.DataName(strings.TrimSpace(cell))
		if !ok || slices.Contains(l.columns, name) {
			name = event.NameOf("column" + strconv.Itoa(i+1))
		}
		l.columns = append(l.columns, name)
	}
	e.Drop("csv header")
}
