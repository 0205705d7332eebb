package date_test

import (
	"testing"

	"earshot/event"
	_ "earshot/filters/date"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
)

func TestDate(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- json\n- date: {field: t, target: at, remove_fields: [t]}",
			Line:    `{"t":1791219600.25}`,
			Want:    `{"at":"2026-10-05T17:00:00.250Z"}`,
		},
		{
			Filters: "- json\n- date: {field: '@timestamp'}",
			Line:    `{"@timestamp":"2026-10-05 17:00"}`,
			Want:    `{"@timestamp":"2026-10-05T17:00:00Z"}`,
		},
		{
			Filters: "- json\n- date: {field: t}",
			Line:    `{"t":null}`,
			Want:    `{"t":null}`,
		},
		{
			Filters: "- json\n- date: {field: t, required: true}",
			Line:    `{"a":1}`,
			Want:    `{"message":"{\"a\":1}","a":1,"tags":["_dateparsefailure"]}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		`- date: {field: t, formats: ['%Y-%m-%d']}`:                                `Logstash's spelling`,
		"- date:\n    field: t\n    formats:\n      - ISO8601\n      - yyyy-mm-dd": `test.yaml:5:9: formats: date pattern "yyyy-mm-dd" has no month`,
		`- date: {field: t, formats: ['YYYY-MM-DD']}`:                              `the day of the month is d`,
		`- date: {field: t, formats: ['yyyy-MM-dd hh:mm']}`:                        `24-hour clock is H`,
	})
}

func TestSpellings(t *testing.T) {
	for options, cases := range map[string]map[string]string{
		"formats: [auto]": {
			"2026-10-05T10:00:00-07:00": "2026-10-05T17:00:00Z", " 2026-10-05 17:00:00,5 ": "2026-10-05T17:00:00.5Z",
			"2026-10-05 19:00:00.123456789 +0200 CEST": "2026-10-05T17:00:00.123456Z", "2026-10-05 17:00:00 UTC": "2026-10-05T17:00:00Z",
			"2026-10-05t18:00+01": "2026-10-05T17:00:00Z", "20261005T170000Z": "2026-10-05T17:00:00Z", "20261005170000": "2026-10-05T17:00:00Z",
			"2026/10/5 7:00": "2026-10-05T07:00:00Z", "2026-10-05": "2026-10-05T00:00:00Z", "20261005": "2026-10-05T00:00:00Z",
			"1791219600": "2026-10-05T17:00:00Z", "1791219600123": "2026-10-05T17:00:00.123Z", "1791219600123456": "2026-10-05T17:00:00.123456Z",
			"1791219600123456789": "2026-10-05T17:00:00.123456Z", "05/OCT/2026:22:30:00 +0530": "2026-10-05T17:00:00Z",
			"Mon, 05 Oct 2026 10:00:00 PDT": "2026-10-05T17:00:00Z", "Mon Oct 05 17:00:00 +0000 2026": "2026-10-05T17:00:00Z",
			"October 5, 2026 5:00 pm": "2026-10-05T17:00:00Z", "2024-02-29": "2024-02-29T00:00:00Z",
			"01/02/2024": "", "2026-02-29": "", "2026-13-01": "", "2026-10-05T24:00:00Z": "", "2026-10-05 17:00 XYZ": "", "45000": "", "17912196000": "", "soon": "",
		},
		"formats: [UNIX]":    {"0": "1970-01-01T00:00:00Z", "-1.5": "1969-12-31T23:59:58.5Z", "1791219600123": ""},
		"formats: [UNIX_MS]": {"1500": "1970-01-01T00:00:01.5Z"},
		"formats: [ISO8601], timezone: America/Los_Angeles": {
			"2026-10-31 12:00": "2026-10-31T19:00:00Z", "2026-11-01 12:00": "2026-11-01T20:00:00Z", "2026-11-01T12:00Z": "2026-11-01T12:00:00Z",
		},
		`formats: [yyMMddHHmmss, 'd.M.yyyy h:mm a', 'yyyy-DDD', "yyyy-MM-dd'T'HH:mm:ss.SSS ZZZ"]`: {
			"261005170000": "2026-10-05T17:00:00Z", "5.10.2026 12:05 AM": "2026-10-05T00:05:00Z", "2024-366": "2024-12-31T00:00:00Z", "2026-366": "",
			"2026-10-05T19:00:00.250 Europe/Paris": "2026-10-05T17:00:00.25Z",
		},
	} {
		for text, want := range cases {
			// The second line is answered from the cache.
			for _, e := range filtertest.Run(t, "- date: {field: message, "+options+"}", text, text) {
				got := e.Get(event.Timestamp).String()
				if !e.Dated() && e.Failure() == "_dateparsefailure" {
					got = ""
				}
				if got != want {
					t.Errorf("%s, %q: got %q, want %q", options, text, got, want)
				}
			}
		}
	}
}

func BenchmarkDate(b *testing.B) {
	const nginx = "formats: ['dd/MMM/yyyy:HH:mm:ss Z']"
	for _, c := range [][]string{
		{"repeated", nginx, "05/Oct/2026:10:00:00 -0700"},
		{"pattern", nginx, "05/Oct/2026:10:00:00 -0700", "05/Oct/2026:10:00:01 -0700"},
		{"iso", "", "2026-10-05T17:00:00.123Z", "2026-10-05T17:00:01.456Z"},
		{"unix", "", "1791219600", "1791219601"},
	} {
		b.Run(c[0], func(b *testing.B) { filtertest.Benchmark(b, "- date: {field: message, "+c[1]+"}", c[2:]) })
	}
}
