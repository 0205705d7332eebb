package sessionkey_test

import (
	"strings"
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	_ "earshot/filters/sessionkey"
)

func TestSessionKey(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- json\n- session_key",
			Line:    `{"other":1}`,
			Want:    `{"other":1}`,
		},
	})
}

func TestWhatSharesAKey(t *testing.T) {
	groups := [][]string{
		{`{"clientip":"192.0.2.1","agent":"a"}`, `{"clientip":"::ffff:192.0.2.1","agent":"a"}`, `{"agent":"a","request_path":"","clientip":"192.0.2.1"}`},
		{`{"clientip":"2001:db8:0:1::1","agent":"a"}`, `{"clientip":"2001:DB8:0:1:ffff::2","agent":"a"}`},
		{`{"clientip":"2001:db8:0:2::1","agent":"a"}`},
		{`{"clientip":"192.0.2.1","request_path":"a"}`},
		{`{"clientip":"192.0.2.1","request_path":"1a"}`},
		{`{"clientip":"192.0.2.11","request_path":"a"}`},
		{`{"agent":"a"}`},
	}
	groupByKey := map[string]int{}
	for i, lines := range groups {
		for _, e := range filtertest.Run(t, "- json\n- session_key", lines...) {
			key := strings.Clone(e.GetText(event.NameOf("session_key")))
			if have, ok := groupByKey[key]; len(key) != 16 || ok && have != i {
				t.Errorf("%s has the key %q, as group %d has", e.Raw(), key, have)
			}
			groupByKey[key] = i
		}
	}
	if len(groupByKey) != len(groups) {
		t.Errorf("got the keys %v", groupByKey)
	}
}

func BenchmarkSessionKey(b *testing.B) {
	filtertest.Benchmark(b, `- session_key: [message]`, []string{
		`AppleCoreMedia/1.0.0.21E219 (iPhone; U; CPU OS 17_4 like Mac OS X; en_us)`,
	})
}
