package format

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func render(t *testing.T, name string, head Head, rows ...[]Cell) string {
	t.Helper()
	var out strings.Builder
	w, err := New(name, &out, head)
	for _, row := range rows {
		if err == nil {
			err = w.Row(row)
		}
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	head := Head{Series: true, Columns: []Column{{Name: "=show"}, {Name: "n", Role: Measure, Estimate: true}}}
	rows := [][]Cell{
		{TextCell("=1+1"), IntegerCell(2000)}, {TextCell("a,\"b\"\x1b[2J"), DecimalCell(1000.125)},
		{TextCell(""), IntegerCell(-3)}, {{}, DecimalCell(-0.001)}, {TextCell("日本"), {}},
	}
	for name, want := range map[string]string{
		"csv":     "'=show,n\n'=1+1,2000\n\"a,\"\"b\"\"\x1b[2J\",1000.13\n\"\",-3\n,0.00\n日本,\n",
		"csv-raw": "=show,n\n=1+1,2000\n\"a,\"\"b\"\"\x1b[2J\",1000.13\n\"\",-3\n,0.00\n日本,\n",
		"json": `[
{"=show":"=1+1","n":2000},
{"=show":"a,\"b\"\u001b[2J","n":1000.13},
{"=show":"","n":-3},
{"=show":null,"n":0.00},
{"=show":"日本","n":null}
]
`,
		"table": `=show         n (estimate)
────────────  ────────────
=1+1                 2,000  ████████████████████
a,"b"\x1b[2J      1,000.13  ██████████
                        -3
                      0.00
日本
`,
	} {
		if got := render(t, name, head, rows...); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestNoTextBecomesAFormula(t *testing.T) {
	for _, text := range []string{"=A1", "+1", "-1", "@SUM", "\t=1", "\r=1", "  =1", "＝1"} {
		got := render(t, "csv", Head{Columns: []Column{{Name: "a"}}}, []Cell{TextCell(text)})
		if !strings.HasPrefix(strings.TrimPrefix(got[2:], `"`), "'") {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestJSONIsAlwaysValid(t *testing.T) {
	head := Head{Columns: []Column{{Name: "a"}}}
	for _, text := range []string{
		render(t, "json", head),
		render(t, "json", head, []Cell{CellOf(math.NaN())}, []Cell{CellOf(math.Inf(1))}, []Cell{TextCell("\xff")}, []Cell{JSONCell("[1]")}),
	} {
		if !json.Valid([]byte(text)) {
			t.Errorf("got %s", text)
		}
	}
}

func TestALongTableIsStreamedWhole(t *testing.T) {
	rows := make([][]Cell, measuredRows+5)
	for i := range rows {
		rows[i] = []Cell{IntegerCell(int64(i))}
	}
	if got := strings.Count(render(t, "table", Head{Columns: []Column{{Name: "a"}}}, rows...), "\n"); got != len(rows)+2 {
		t.Errorf("got %d lines", got)
	}
}
