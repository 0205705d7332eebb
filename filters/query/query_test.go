package query_test

import (
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	_ "earshot/filters/query"
)

func TestQuery(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- query: {field: message, keep: [via], remove_fields: [message]}`,
			Line:    `/a/B.Mp3?via=&via=x+y&flag&&%6B=%zz#t=10`,
			Want:    `{"request_path":"/a/B.Mp3","extension":"mp3","qvia":"x y","query":["via=","flag","k=%zz"]}`,
		},
		{
			Filters: `- query: {field: message, keep: [via], remove_fields: [message]}`,
			Line:    `/v1.2/feed`,
			Want:    `{"request_path":"/v1.2/feed"}`,
		},
		{
			Filters: `- query: {field: message, keep: [via], remove_fields: [message]}`,
			Line:    `https://jo:pw@a.example?api%5Fkey=s%263&next=%2Ff%3Ftoken%3Ds3&a=1;sig=s3`,
			Want:    `{"request_path":"/","query":["api_key=REDACTED","next=/f?token=REDACTED","a=1;sig=REDACTED"]}`,
		},
		{
			Filters: `- query: {field: message, redact: [member], prefix: p_, keep: [id], extension_target: ''}`,
			Line:    `/a.mp3?member=7&id=1`,
			Want:    `{"message":"/a.mp3?member=REDACTED&id=1","request_path":"/a.mp3","p_id":"1","query":["member=REDACTED"]}`,
		},
		{
			Filters: "- json\n- query",
			Line:    `{"referrer":"/?auth=s3"}`,
			Want:    `{"referrer":"/?auth=REDACTED"}`,
		},
	})
}

// FuzzAgreesWithNetURL checks any pair that net/url can write.
func FuzzAgreesWithNetURL(f *testing.F) {
	f.Add("café & co/?#%+", "a&b c%41")
	f.Fuzz(func(t *testing.T, path, value string) {
		if !utf8.ValidString(path) || !utf8.ValidString(value) || strings.ContainsAny(value, "=@") {
			t.Skip("repaired or redacted")
		}
		request := url.URL{Path: "/" + path, RawQuery: url.Values{"via": {value}}.Encode()}
		e := filtertest.Run(t, "- query: {field: message, keep: [via]}", request.RequestURI())[0]
		if gotPath, gotValue := e.GetText(event.NameOf("request_path")), e.GetText(event.NameOf("qvia")); gotPath != request.Path || gotValue != value {
			t.Errorf("%s gave %q and %q", request.RequestURI(), gotPath, gotValue)
		}
	})
}

func BenchmarkQuery(b *testing.B) {
	filtertest.Benchmark(b, `- query: {field: message, keep: [context, via, uuid]}`, []string{
		`/audio/2026/10/episode-12.mp3?context=airtalk&via=podcast&uuid=0f3a9c1d`,
		`/audio/a%20b.mp3?utm_source=news+letter&token=0f3a9c1d`,
	})
}
