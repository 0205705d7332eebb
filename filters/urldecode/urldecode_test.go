package urldecode_test

import (
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	_ "earshot/filters/urldecode"
)

func TestURLDecode(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- urldecode`,
			Line:    `caf%C3%a9+%2541%E9%z%4`,
			Want:    `{"message":"café+%41�%z%4"}`,
		},
		{
			Filters: "- json\n- urldecode: {all_fields: true, plus_as_space: true}",
			Line:    `{"a":"x+y","l":["%31","%32"],"n":1}`,
			Want:    `{"a":"x y","l":["1","2"],"n":1}`,
		},
	})
}

func BenchmarkURLDecode(b *testing.B) {
	filtertest.Benchmark(b, `- urldecode`, []string{
		`/caf%C3%A9/episode%2012.mp3`,
	})
}
