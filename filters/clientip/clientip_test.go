package clientip_test

import (
	"testing"

	"earshot/event"
	_ "earshot/filters/clientip"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
)

func TestClientIP(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- client_ip: {field: message}`,
			Line:    `2001:DB8:0::1`,
			Want:    `{"message":"2001:db8::1"}`,
		},
		{
			Filters: "- json\n- client_ip",
			Line:    `{"clientip":"1.2.3"}`,
			Want:    `{"message":"{\"clientip\":\"1.2.3\"}","tags":["_clientipfailure"]}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		"- client_ip:\n    trusted_proxies:\n      - 10.0.0.0/8\n      - 10.0.0.0/88": `test.yaml:4:9: expected an address`,
	})
}

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1", "198.51.100.7", "192.0.2.1"},
		{"10.0.0.1", "203.0.113.9, 198.51.100.7,10.0.0.2", "198.51.100.7"},
		{"10.0.0.1", "10.0.0.3, 10.0.0.2", "10.0.0.3"},
		{"10.0.0.1", "198.51.100.7, unknown, 10.0.0.2", "10.0.0.2"},
		{"10.0.0.1", "", "10.0.0.1"},
		{"::ffff:10.0.0.1", "[2001:db8::7]:443", "2001:db8::7"},
		{"unix:", "198.51.100.7:5000", "198.51.100.7"},
		{"unix:", "", ""},
	} {
		e := filtertest.Run(t, "- json\n- client_ip: {trusted_proxies: [10.0.0.0/8, 'unix:']}", `{"clientip":"`+c.peer+`","forwarded_for":"`+c.forwarded+`"}`)[0]
		if got := e.GetText(event.NameOf("clientip")); got != c.want || e.Failure() != "" {
			t.Errorf("%+v: got %q %s", c, got, e.Failure())
		}
	}
}

func BenchmarkClientIP(b *testing.B) {
	filtertest.Benchmark(b, `- client_ip: {field: message}`, []string{
		`198.51.100.7`,
		`192.0.2.44`,
		`2001:db8::7`,
	})
}
