package html

import (
	"bytes"
	"encoding/base64"
	"html/template"
	"slices"

	"earshot/reports/format"
)

// Data is a result's rows, from which charts and tables are made.
type Data struct {
	format.Head
	Rows [][]format.Cell
}

// Column returns the index of the column with a name, or -1.
func (d Data) Column(name string) int {
	return slices.IndexFunc(d.Columns, func(c format.Column) bool { return c.Name == name })
}

// Cell returns a row's value in a column, which is null if there is no such column.
func (d Data) Cell(row []format.Cell, name string) format.Cell {
	if i := d.Column(name); i >= 0 {
		return row[i]
	}
	return format.Cell{}
}

// Names lists the columns that have a role.
func (d Data) Names(role format.Role) []string {
	var names []string
	for _, column := range d.Columns {
		if column.Role == role {
			names = append(names, column.Name)
		}
	}
	return names
}

// Titles returns the titles of the episodes, where the rows have them.
func (d Data) Titles() map[string]string {
	titles := map[string]string{}
	for _, row := range d.Rows {
		if episode := d.Cell(row, "episode").String(); episode != "" {
			titles[episode] = d.Cell(row, "title").String()
		}
	}
	return titles
}

// Estimated reports whether any figure is an estimate.
func (d Data) Estimated() bool {
	return slices.ContainsFunc(d.Columns, func(c format.Column) bool { return c.Estimate })
}

// Panel starts a panel with the data's rule, notes and CSV.
func (d Data) Panel() Panel {
	// Neither a known format nor a buffer fails.
	var text bytes.Buffer
	rows, _ := format.New("csv", &text, d.Head)
	for _, row := range d.Rows {
		_ = rows.Row(row)
	}
	_ = rows.Close()
	return Panel{
		Rule: d.Rule, Notes: d.Notes, Estimate: d.Estimated(),
		CSV: template.URL("data:text/csv;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(text.Bytes())),
	}
}

// Steps returns the funnel as rows.
func (d Data) Steps() Data {
	steps := Data{Head: format.Head{Rule: d.Rule, Columns: []format.Column{
		{Name: "step", Kind: format.Text, Role: format.Dimension},
		{Name: "removed", Kind: format.Integer, Role: format.Measure}, {Name: "left", Kind: format.Integer, Role: format.Measure},
	}}}
	for i, step := range d.Funnel {
		row := []format.Cell{format.TextCell(step.Name), format.IntegerCell(step.Removed), format.IntegerCell(step.Left)}
		if i == 0 {
			row[1] = format.Cell{}
		}
		steps.Rows = append(steps.Rows, row)
	}
	return steps
}
