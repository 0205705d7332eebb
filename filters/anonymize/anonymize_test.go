package anonymize_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"earshot/event"
	_ "earshot/filters/all"
	"earshot/filters/filtertest"
)

func TestAnonymize(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- json\n- anonymize: {secret: 0123456789abcdef, exclude_ip: [192.0.2.77]}",
			Line:    `{"clientip":"192.0.2.77","peer":"192.0.2.77","forwarded_for":"198.51.100.7, 2001:db8:1:2::3","session_key":"k","agent":"Chrome/120.1.2.3"}`,
			Want:    `{"clientip":"192.0.2.0","peer":"192.0.2.0","forwarded_for":"198.51.100.0, 2001:db8:1::","session_key":"e51aafa1d4392040","agent":"Chrome/120.1.2.3","excluded":true}`,
		},
		{
			Filters: "- json\n- anonymize: {secret: 0123456789abcdef, mode: drop}",
			Line:    `{"clientip":"192.0.2.77","query":["ip=192.0.2.77"],"client":{"ip":"192.0.2.77","n":"\u00e9::1"}}`,
			Want:    `{"query":["ip=0.0.0.0"],"client":{"ip":"0.0.0.0","n":"\u00e9::"}}`,
		},
		{
			Filters: "- json\n- anonymize: {secret: 0123456789abcdef, }",
			Line:    `bad 192.0.2.77:80, remote:2001:db8:1:2::3. [::ffff:192.0.2.9] a%20198.51.100.7 2026:10:00:00 std::fade 1.2.3`,
			Want:    `{"message":"bad 192.0.2.0:80, remote:2001:db8:1::. [192.0.2.0] a%20198.51.100.0 2026:10:00:00 std::fade 1.2.3","tags":["_jsonparsefailure"]}`,
		},
		{
			Filters: "- json\n- anonymize: {secret: 0123456789abcdef, }\n- fail: later",
			Line:    `{"clientip":"192.0.2.77"}`,
			Want:    `{"message":"{\"clientip\":\"192.0.2.0\"}","clientip":"192.0.2.0","tags":["later"]}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		`- anonymize: {secret: short}`:                             `at least 16 characters`,
		"- anonymize: {secret: sixteen-characters}\n- session_key": `session_key needs the whole of clientip; move anonymize after it`,
	})
}

func TestCountsAreUnchanged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, 500)
	for i := range lines {
		address := fmt.Sprintf([]string{"192.0.2.%d", "2001:db8:0:%d::1"}[i%2], 1+random.IntN(40))
		lines[i] = fmt.Sprintf(`%s - - [05/Oct/2026:10:00:00 -0700] "GET /%d.mp3 HTTP/1.1" 200 1 "-" "VLC/3"`, address, random.IntN(3))
	}
	plain := filtertest.Run(t, "- preset: nginx", lines...)
	hidden := filtertest.Run(t, "- preset: nginx\n- anonymize: {secret: 0123456789abcdef}", lines...)
	for _, name := range []event.Name{event.NameOf("session_key"), event.NameOf("listener_key")} {
		before, after, pairs := map[string]bool{}, map[string]bool{}, map[[2]string]bool{}
		for i := range lines {
			a, b := plain[i].GetText(name), hidden[i].GetText(name)
			if before[a], after[b], pairs[[2]string{a, b}] = true, true, true; a == b {
				t.Fatalf("%s was not hashed again", name)
			}
		}
		if len(before) != len(pairs) || len(after) != len(pairs) {
			t.Errorf("%s: %d before, %d after, %d pairs", name, len(before), len(after), len(pairs))
		}
	}
}

func FuzzNoAddressIsLeft(f *testing.F) {
	f.Add("client:", ".")
	f.Fuzz(func(t *testing.T, before, after string) {
		e := filtertest.Run(t, "- anonymize: {secret: 0123456789abcdef}", before+"      198.51.100.77 2001:db8:1:2::77 "+after)[0]
		if got := e.GetText(event.Message); !strings.Contains(got, " 198.51.100.0 2001:db8:1:: ") {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkAnonymize(b *testing.B) {
	filtertest.Benchmark(b, "- preset: nginx\n- anonymize: {secret: 0123456789abcdef}", []string{
		`192.0.2.1 - - [05/Oct/2026:10:00:00 -0700] "GET /a.mp3?context=airtalk HTTP/1.1" 200 500 "-" "Overcast/3.0 (+http://overcast.fm/; iOS podcast app)"`,
	})
}
