package fingerprint_test

import (
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/fingerprint"
	_ "earshot/filters/json"
)

func TestFingerprint(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- json\n- fingerprint: {target: a, fields: [a]}",
			Line:    `{"a":"abc"}`,
			Want:    `{"a":"a9993e364706816aba3e25717850c26c9cd0d89d"}`,
		},
		{
			Filters: "- json\n- fingerprint: {target: a, fields: [a], method: MD5, base64encode: true}",
			Line:    `{"a":12}`,
			Want:    `{"a":"wgrU12/pd1mqJ6DJm/9nEA=="}`,
		},
		{
			Filters: "- json\n- fingerprint: {target: a, fields: [z, a, gone], method: SHA256, key: k, concatenate_sources: true}",
			Line:    `{"a":"x","z":1}`,
			Want:    `{"a":"b698389084522ae470d6f66de3a0ebb5066b9046dc2631445efcfe8b070b3e5c","z":1}`,
		},
		{
			Filters: "- json\n- fingerprint: {target: a, fields: [z, a, gone], method: MD5}",
			Line:    `{"a":["x","y"],"z":1}`,
			Want:    `{"a":["9dd4e461268c8034f5c8564e155c67a6","415290769594460e2e485922904f345d"],"z":1}`,
		},
	})
}

func BenchmarkFingerprint(b *testing.B) {
	filtertest.Benchmark(b, `- fingerprint: {method: SHA256}`, []string{
		`192.0.2.1 Overcast/3.0`,
	})
}
