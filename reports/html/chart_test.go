package html

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"earshot/reports/format"
)

func series(measure string, groups int) Data {
	d := Data{Head: format.Head{Series: true, Columns: []format.Column{
		{Name: "period", Role: format.Period}, {Name: "show", Role: format.Dimension}, {Name: measure, Kind: format.Integer, Role: format.Measure},
	}}}
	for _, day := range []string{"2026-10-05", "2026-10-06"} {
		for i := range groups {
			d.Rows = append(d.Rows, []format.Cell{format.TextCell(day), format.TextCell(fmt.Sprint("show ", i)), format.IntegerCell(int64(100 - i))})
		}
	}
	return d
}

func TestSmallGroupsAreSummedOnlyWhereTheyAddUp(t *testing.T) {
	chart, _ := series("downloads", 10).suggest()
	last := chart.Series[len(chart.Series)-1]
	if chart.Kind != Columns || len(chart.Series) != MaxSeries+1 || !last.Other || last.Values[1].Float() != 92+91 || chart.Labels[0] != "Mon 5 Oct 2026" {
		t.Errorf("downloads: %+v", chart)
	}
	if chart, _ = series("listeners", 10).suggest(); chart.Kind != Lines || len(chart.Series) != MaxSeries {
		t.Errorf("listeners: %+v", chart)
	}
}

func TestAQueryGetsBars(t *testing.T) {
	d := Data{Head: format.Head{Columns: []format.Column{{Name: "app", Kind: format.Text}, {Name: "n", Kind: format.Number}}}, Rows: [][]format.Cell{
		{format.TextCell("a"), format.NumberCell("7")}, {format.TextCell("b"), format.NumberCell("5")},
	}}
	if chart, _ := d.suggest(); chart == nil || chart.Kind != Bars || fmt.Sprint(chart.Labels, chart.Series[0].Values) != "[a b] [7 5]" {
		t.Errorf("%+v", chart)
	}
}

func TestTooManyRowsAreRefused(t *testing.T) {
	w, err := format.New("html", io.Discard, format.Head{Columns: []format.Column{{Name: "n"}}})
	for i := 0; err == nil && i <= MaxRows; i++ {
		err = w.Row([]format.Cell{{}})
	}
	if err == nil || !strings.Contains(err.Error(), "--format csv") {
		t.Errorf("got %v", err)
	}
}

func TestNumber(t *testing.T) {
	for cell, want := range map[format.Cell]string{
		format.IntegerCell(-1234567): "-1,234,567", format.DecimalCell(1234.5): "1,234.50", format.DecimalCell(-0.25): "-0.25", {}: "",
	} {
		if got := Number(cell); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
