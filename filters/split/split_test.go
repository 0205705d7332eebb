package split_test

import (
	"strings"
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	_ "earshot/filters/split"
)

func TestSplit(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- split: {terminator: ','}`,
			Line:    `a,,b`,
			Want: `{"message":"a"}` + "\n" +
				`{"message":"b"}`,
		},
		{
			Filters: "- json\n- split: l",
			Line:    `{"k":1,"l":["x","y"]}`,
			Want: `{"k":1,"l":"x"}` + "\n" +
				`{"k":1,"l":"y"}`,
		},
		{
			Filters: "- json\n- split: {field: d.l, target: one, remove_fields: [d]}",
			Line:    `{"d":{"l":[{"a":1},2]}}`,
			Want: `{"one":{"a":1}}` + "\n" +
				`{"one":2}`,
		},
		{
			Filters: "- json\n- split: l",
			Line:    `{"l":[]}`,
			Want:    `{"l":[]}`,
		},
		{
			Filters: "- json\n- split: l",
			Line:    `{"l":1}`,
			Want:    `{"message":"{\"l\":1}","l":1,"tags":["_split_type_failure"]}`,
		},
	})
}

func TestTooManyPartsAreKeptWhole(t *testing.T) {
	if events := filtertest.Run(t, "- split: {terminator: ','}", strings.Repeat("a,", 10_001)); len(events) != 1 || events[0].Failure() == "" {
		t.Errorf("got %d events", len(events))
	}
}

func BenchmarkSplit(b *testing.B) {
	filtertest.Benchmark(b, `- split: {terminator: ','}`, []string{
		`first,second,third`,
	})
}
