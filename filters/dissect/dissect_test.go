package dissect

import (
	"strings"
	"testing"

	"earshot/filters/filtertest"
	"earshot/internal/grok"
	"earshot/internal/plugin"
)

func TestDissect(t *testing.T) {
	for _, c := range []struct{ pattern, line, want string }{
		{`%{a} [%{[b][c]}] %{rest}`, "x [y z] the é\nrest", `{"a":"x","b.c":"y z","rest":"the é\nrest"}`},
		{`%{a},%{b},%{c}`, ",,1,2", `{"a":"","b":"","c":"1,2"}`},
		{`(%{a}→%{b})`, "(é→y) ignored", `{"a":"é","b":"y"}`},
		{`%{} %{?skip} %{a}`, "1 2 3", `{"a":"3"}`},
		{`%{a} %{+a}-%{+a}`, "1 2-3", `{"a":"1 2-3"}`},
		{`%{+a/2} %{+a/1} %{a}`, "1 2 3", `{"a":"3 2 1"}`},
		{`%{a->} %{b->}, %{c}`, "x    y, , z", `{"a":"x","b":"y","c":"z"}`},
		{`%{?k}=%{&k} %{*j}=%{&j}`, "show=news via=api", `{"show":"news","via":"api"}`},
		{`%{?k}=%{&k}`, "=1", `{"message":"=1","tags":["_dissectfailure"]}`},
		{`%{a} - %{b}`, "x-y", `{"message":"x-y","tags":["_dissectfailure"]}`},
		{`id=%{a}`, "an id=1", `{"message":"an id=1","tags":["_dissectfailure"]}`},
	} {
		if got := filtertest.JSON(t, "- dissect: {pattern: '"+c.pattern+"', remove_fields: message}", c.line)[0]; got != c.want {
			t.Errorf("%s on %q:\n got %s\nwant %s", c.pattern, c.line, got, c.want)
		}
	}
}

func TestConvert(t *testing.T) {
	got := filtertest.JSON(t, "- dissect: {pattern: '%{a} %{b} %{message}', convert_datatype: {a: int, b: float}}", "7 0.5 ok")[0]
	if got != `{"message":"ok","a":7,"b":0.5}` {
		t.Errorf("got %s", got)
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`'plain'`:         "at least one key",
		`'%{a}%{b}'`:      "need a delimiter",
		`'%{a %{b}'`:      "lacks its }",
		`'%{+&a}'`:        "two modifiers",
		`'%{&a}'`:         "needs a %{?a}",
		`'%{a} %{a}'`:     "write %{+a}",
		`'%{@timestamp}'`: "date filter",
		`{pattern: '%{a}', convert_datatype: {b: int}}`: "no such field",
	} {
		if _, err := filtertest.Build("- dissect: "+options, plugin.TestEnv()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", options, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`[%{+a/2->}] %{?k}=%{&k}\%{}`)
	f.Fuzz(func(t *testing.T, pattern string) {
		keys, source, err := parse(pattern)
		if err != nil || len(pattern) > 1000 {
			return
		}
		if p, err := new(grok.Library).Compile(source); err != nil || len(p.Captures) != len(keys) {
			t.Errorf("%q became %q: %v", pattern, source, err)
		}
	})
}

func BenchmarkDissect(b *testing.B) {
	filtertest.Benchmark(b, `- dissect: '%{ip} %{} %{user} [%{time}] "%{verb} %{path} %{}" %{status} %{bytes} "%{referrer}" "%{agent}"'`,
		[]string{`192.0.2.1 - jo [05/Oct/2026:10:00:00 -0700] "GET /a.mp3?via=api HTTP/1.1" 200 1000 "-" "Overcast/3.0 (iOS)"`})
}
