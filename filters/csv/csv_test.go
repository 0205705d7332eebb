package csv_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"earshot/event"
	_ "earshot/filters/csv"
	"earshot/filters/filtertest"
	"earshot/internal/plugin"
)

func TestCSV(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `1,"x, ""y""",`,
			Want:    `{"a":"1","b":"x, \"y\""}`,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `1,5; two ;3;;`,
			Want:    `{"a":"1,5","b":"two","c":"3"}`,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    "1\t\t3",
			Want:    `{"a":"1","c":"3"}`,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `A;"b"; c`,
			Want:    ``,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `,,`,
			Want:    ``,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `1,2`,
			Want:    `{"message":"1,2","tags":["_csvparsefailure"]}`,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `1,2,3,4`,
			Want:    `{"message":"1,2,3,4","tags":["_csvparsefailure"]}`,
		},
		{
			Filters: `- csv: {columns: [a, b, c], remove_fields: [message]}`,
			Line:    `1,2,"3`,
			Want:    `{"message":"1,2,\"3","tags":["_csvparsefailure"]}`,
		},
		{
			Filters: `- csv: {columns: ['', b], separator: '::', keep_empty: true, remove_fields: [message]}`,
			Line:    `1::`,
			Want:    `{"b":""}`,
		},
	})
}

func TestColumnsFromTheHeader(t *testing.T) {
	got := filtertest.JSON(t, "- csv: {remove_fields: [message]}", "Weekly figures;;", "show; plays;show", "airtalk;12;x", "show; plays;show")
	want := []string{`{"message":"Weekly figures;;","tags":["_csvparsefailure"]}`, `{"show":"airtalk","plays":"12","column3":"x"}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestARowIsNoHeaderWhenReadingResumes(t *testing.T) {
	chain, err := filtertest.Build("- csv", plugin.TestEnv())
	if err != nil {
		t.Fatal(err)
	}
	batch := event.NewBatch()
	batch.AddLine(event.ID{Position: 40}, "airtalk,12").Line = 40
	if chain.NewWorker().Run(batch, 0); len(batch.Events) != 1 || batch.Events[0].Failure() != "_csvparsefailure" {
		t.Errorf("got %d events", len(batch.Events))
	}
}

func FuzzReadsWhatEncodingCSVWrites(f *testing.F) {
	f.Add(` x,"y"`, `""`)
	f.Fuzz(func(t *testing.T, a, b string) {
		var row strings.Builder
		if err := csv.NewWriter(&row).WriteAll([][]string{{"1", a, b}}); err != nil {
			t.Fatal(err)
		}
		e := filtertest.Run(t, "- csv: [n, a, b]", strings.TrimSuffix(row.String(), "\n"))[0]
		if gotA, gotB := e.GetText(event.NameOf("a")), e.GetText(event.NameOf("b")); gotA != a || gotB != b {
			t.Errorf("%q gave %q and %q", row.String(), gotA, gotB)
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	filtertest.Benchmark(b, `- csv: {columns: [a, b, c], remove_fields: [message]}`, []string{
		`2026-10-05T17:00:00Z,"Air, talk",1200`,
	})
}
