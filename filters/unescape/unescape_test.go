package unescape_test

import (
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/unescape"
)

func TestUnescape(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- unescape: [message]`,
			Line:    `\x22caf\xC3\xa9\x5Cx22`,
			Want:    `{"message":"\"café\\x22"}`,
		},
		{
			Filters: `- unescape: [message]`,
			Line:    `\"\u001b\xZZ\q\x4\`,
			Want:    `{"message":"\"\u001b\\xZZ\\q\\x4\\"}`,
		},
	})
}

func BenchmarkUnescape(b *testing.B) {
	filtertest.Benchmark(b, `- unescape: [message]`, []string{
		`Overcast/3.0`,
		`Bal\xC3\xA1dos/1`,
	})
}
