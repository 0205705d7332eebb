package byterange_test

import (
	"testing"

	_ "earshot/filters/byterange"
	"earshot/filters/filtertest"
)

func TestByteRange(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- byte_range: {field: message}`,
			Line:    `bytes=0-`,
			Want:    `{"message":"bytes=0-","range_start":0}`,
		},
		{
			Filters: `- byte_range: {field: message}`,
			Line:    `Bytes= 5000000000-5000000009,0-1`,
			Want:    `{"message":"Bytes= 5000000000-5000000009,0-1","range_start":5000000000}`,
		},
		{
			Filters: `- byte_range: {field: message}`,
			Line:    `bytes=-500`,
			Want:    `{"message":"bytes=-500"}`,
		},
		{
			Filters: `- byte_range: {field: message}`,
			Line:    `items=1-2`,
			Want:    `{"message":"items=1-2"}`,
		},
		{
			Filters: `- byte_range: {field: message}`,
			Line:    `bytes=7`,
			Want:    `{"message":"bytes=7"}`,
		},
	})
}

func BenchmarkByteRange(b *testing.B) {
	filtertest.Benchmark(b, `- byte_range: {field: message}`, []string{
		`bytes=100-599`,
	})
}
