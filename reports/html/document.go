// Package html lays out results as web pages: served, or as one self-contained file.
// Text and tables are rendered here, so that they need no script; scripts add the charts.
// Importing it adds the format "html".
package html

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"slices"
	"sync"
)

// Document is one HTML page.
type Document struct {
	Title string
	// Nav leads to the sections, in this document or in others.
	Nav      []Link
	Sections []Section
	Footer   string
	// Controls are set on a page that a server sends, which then loads its assets from there and refreshes itself.
	Controls *Controls
}

// Link is text that may lead somewhere.
type Link struct {
	Text, URL string
	Current   bool
}

// Controls choose what a served page shows.
type Controls struct {
	Ranges []Link
	// From and Through are the first and last dates shown.
	From, Through, Zone string
	// Where holds the filters in force, and Filters a link for each that removes it.
	Where   []string
	Filters []Link
	// RefreshSeconds is how often the page loads itself anew.
	RefreshSeconds int
	// Old, if set, says that the figures are an earlier count, and makes the page load itself anew at once.
	Old string
}

// Section is a heading with figures and panels.
type Section struct {
	ID, Title, Subtitle string
	Message             *Message
	Figures             []Figure
	Panels              []Panel
}

// Message stands in for what cannot be shown, and says what to do.
type Message struct {
	Text, Advice string
	Failure      bool
}

// Figure is one top-line number.
type Figure struct {
	Label, Value string
	// Change is how it compares, and Trend is "up", "down" or empty.
	Change, Trend string
	Detail        string
	Rule          string
	Estimate      bool
}

// Panel is a chart or a table, with its rule and its data.
type Panel struct {
	ID, Title, Subtitle string
	// Width is in sixths of the page.
	Width int
	Chart *Chart
	// Table is folded away under a chart, unless the panel is Open.
	Table   *Table
	Message *Message
	// Warnings are always in view. Rule, Notes and Command are folded away, unless the panel is Open.
	Warnings      []string
	Rule, Command string
	Notes         []string
	Open          bool
	Estimate      bool
	// CSV is a data: URL.
	CSV template.URL
}

//go:embed document.tmpl
var documentTemplate string

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("document").Funcs(template.FuncMap{"json": asJSON}).Parse(documentTemplate))
})

func asJSON(chart *Chart) (string, error) {
	text, err := json.Marshal(chart)
	return string(text), err
}

// Write writes the document, or nothing if it fails.
func (d *Document) Write(w io.Writer) error {
	var page bytes.Buffer
	err := layout().Execute(&page, struct {
		*Document
		Head head
	}{d, d.head()})
	if err == nil {
		_, err = page.WriteTo(w)
	}
	return err
}

func (d *Document) has(match func(*Chart) bool) bool {
	return slices.ContainsFunc(d.Sections, func(s Section) bool {
		return slices.ContainsFunc(s.Panels, func(p Panel) bool { return p.Chart != nil && match(p.Chart) })
	})
}
