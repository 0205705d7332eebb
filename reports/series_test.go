package reports_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"earshot/internal/agent"
	"earshot/internal/cli"
	"earshot/reports"
	"earshot/reports/query/onstore"
	"earshot/reports/reporttest"
)

func fewDays() reporttest.Log {
	return nginx(
		get(1, "2026-10-05 12:00:00", "/a.mp3?context=news", 1e6), get(2, "2026-10-05 13:00:00", "/a.mp3?context=news", 1e6),
		get(1, "2026-10-06 12:00:00", "/a.mp3?context=news", 1e6), get(1, "2026-10-06 12:00:00", "/b.mp3?context=period", 1e6),
		get(1, "2026-10-08 09:00:00", "/a.mp3?context=news", 1e6), "this is no request")
}

func TestSeries(t *testing.T) {
	reporttest.Both(t, []reporttest.Log{fewDays()}, func(t *testing.T, b *reporttest.Backend) {
		wantNotes(t, b.Expect(t, "downloads --change --moving-average 2", "period,downloads,change,change_percent,moving_average",
			"2026-10-05,2,,,", "2026-10-06,2,0,0.00,2.00", "2026-10-07,0,-2,-100.00,1.00", "2026-10-08,1,1,,0.50"),
			"No events at all in 2026-10-07:", "the data begins at 2026-10-05 12:00:00", "the data ends at 2026-10-08 09:00:00", "could not be parsed are left out: 1")
		wantNotes(t, b.Expect(t, "downloads --range 2026-10 --every all", "period,downloads", "2026-10-01,5"), "no events at all on 2026-10-07.", "the data ends at")
		b.Expect(t, "count --by show --wide", "period,news,period_", "2026-10-05,2,0", "2026-10-06,1,1", "2026-10-07,0,0", "2026-10-08,1,0")
		b.Expect(t, "top --by request_path --top 1", "period,request_path,count", "2026-10-05,/a.mp3,4")
		b.Expect(t, "count --every all --where show=news --where show=period --where clientip!=192.0.2.2 --where bytes>=1000000", "period,count", "2026-10-05,4")

		wantNotes(t, b.Expect(t, "count --range 2026-10-08", "period,count", "2026-10-08,1"), "the data ends at")
		if result := b.Expect(t, "count --range 2026-10-06", "period,count", "2026-10-06,2"); len(result.Notes) > 0 {
			t.Errorf("a whole day has notes: %q", result.Notes)
		}
		wantNotes(t, b.Expect(t, "count --every week --from 2026-10-06 --to 2026-10-12", "period,count", "2026-10-05,3"), "covers only part of 2026-10-05")
		wantNotes(t, b.Expect(t, "downloads --range 2025-01-01", "period,downloads", "2025-01-01,0"), "no events at all")

		found := b.Run(t, "top --by message --where tags!=(none)")
		if len(found.Rows) != 1 || found.Rows[0][1].String() != "this is no request" {
			t.Errorf("the line that failed to parse was not found: %v", found.Rows)
		}
		b.Now = at("2026-10-08 10:00:00")
		wantNotes(t, b.Expect(t, "count --from -1d --to tomorrow", "period,count", "2026-10-07,0", "2026-10-08,1"), "not over yet")
	})
}

func TestAnEventWithItsTimeCountsThoughALaterFilterFailed(t *testing.T) {
	log := reporttest.Log{Filters: "[json, date: {field: t}, grok: {field: body, patterns: ['^ok$']}]", Dataset: "comments", Lines: `
{"t":"2026-10-05T10:00:00Z","body":"ok"}
{"t":"2026-10-05T11:00:00Z","body":"something else"}
not JSON`[1:]}
	reporttest.Both(t, []reporttest.Log{log}, func(t *testing.T, b *reporttest.Backend) {
		wantNotes(t, b.Expect(t, "count --dataset comments", "period,count", "2026-10-05,2"), "could not be parsed are left out: 1")
	})
}

func TestAnyDataset(t *testing.T) {
	log := reporttest.Log{Filters: "[json, date: {field: t}]", Dataset: "comments", Lines: `
{"t":"2026-10-05T10:00:00Z","host":"a","score":1.5,"body":"The RADIO, the radio’s voice: https://example.org/radio 2026 &amp; I"}
{"t":"2026-10-05T11:00:00Z","host":"a","score":2,"body":"radio\nCafé café don't"}
{"t":"2026-10-06T10:00:00Z","score":-1,"body":"voice"}`[1:]}
	reporttest.Both(t, []reporttest.Log{log}, func(t *testing.T, b *reporttest.Backend) {
		b.Expect(t, "words --dataset comments --field body", "period,word,count",
			"2026-10-05,café,2", "2026-10-05,radio,2", "2026-10-05,voice,2", "2026-10-05,radio's,1")
		b.Expect(t, "words --dataset comments --field body --every day --where score<0", "period,word,count", "2026-10-05,voice,0", "2026-10-06,voice,1")
		b.Expect(t, "top --dataset comments --by host --sum score", "period,host,sum", "2026-10-05,a,3.50", "2026-10-05,(none),-1.00")
		b.Expect(t, "count --dataset comments --distinct host", "period,distinct", "2026-10-05,1", "2026-10-06,0")
	})
}

func TestRefusals(t *testing.T) {
	b := reporttest.Store(t, fewDays())
	for line, want := range map[string]string{
		"downlods":                                 `did you mean "downloads"`,
		"downloads --by shwo":                      `did you mean "show"`,
		"downloads --by show,show":                 "twice",
		"downloads --where respnse=200":            `did you mean "response"`,
		"downloads --where news":                   "FIELD=VALUE",
		"downloads --where bytes>many":             "expected a number",
		"downloads --sum bytes":                    "does not use --sum, which is for count, top",
		"downloads --min-bytes 1":                  "--rule iab does not use --min-bytes",
		"downloads --rule simple --window day":     "does not use --window",
		"downloads --every dya":                    `did you mean "day"`,
		"downloads --every all --change":           "compare periods",
		"downloads --format cvs":                   `did you mean "csv"`,
		"downloads --from 05/10/2026":              "expected a date",
		"downloads --from today --to today":        "must be later",
		"downloads --range -2h":                    "is a moment",
		"downloads --wide":                         "--by",
		"downloads --exclude-ip 192.0.2.300":       "192.0.2.300",
		"downloads --every 10m --from 1990-01-01":  "over 200000 periods",
		"episodes --days 2 --hours 2":              "either",
		"episodes --by show":                       "does not use --by",
		"top":                                      "needs --by",
		"words":                                    "needs --field",
		"count --sum agent":                        "holds no numbers",
		"count --distinct clientpi --from 2026-10": `did you mean "clientip"`,
	} {
		if _, err := b.Try(t, line); !cli.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("report %s: want a usage error with %q, got %v", line, want, err)
		}
	}
	for line, want := range map[string]string{
		"downloads --by country": "geoip", "downloads --rule simple --key quuid": "quuid", "listeners": `no dataset "listens"`,
		"listeners --dataset requests": "duration", "downloads --feed nowhere.xml": "nowhere.xml",
	} {
		if _, err := b.Try(t, line); err == nil || cli.IsUsage(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("report %s: want a failure with %q, got %v", line, want, err)
		}
	}
	b.Backend = onstore.New(filepath.Join(t.TempDir(), "none"))
	if _, err := b.Try(t, "count"); err == nil || !strings.Contains(err.Error(), "no store") {
		t.Errorf("a missing store gave %v", err)
	}
}

func TestConfigGivesDefaults(t *testing.T) {
	b, dir := reporttest.Store(t, fewDays()), t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "office.txt"), []byte("192.0.2.2\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "earshot.yaml"), []byte("report:\n  store: "+b.Dir+`
  zone: Pacific/Auckland
  exclude_ip: [office.txt, 10.0.0.0/8]
  client_types: {iPhone: AppleCoreMedia, Android: [Dalvik, ExoPlayer]}
  range: 2026-10-06
  format: csv
`), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	run := func(name string, options ...string) (string, string) {
		var request reports.Request
		var stdout, stderr strings.Builder
		report, err := reports.Find(name)
		for i := 0; i < len(options); i += 2 {
			err = errors.Join(err, request.Set(options[i], options[i+1]))
		}
		flags := &agent.BackendFlags{ConfigFlags: agent.ConfigFlags{Path: filepath.Join(dir, "earshot.yaml")}}
		if err = errors.Join(err, agent.Report(t.Context(), flags, report, request, &stdout, &stderr)); err != nil {
			t.Fatal(err)
		}
		return stdout.String(), stderr.String()
	}
	if rows, remarks := run("downloads"); rows != "period,downloads\n2026-10-06,1\n" || !strings.HasPrefix(remarks, "Rule: iab") {
		t.Errorf("got %q and %q", rows, remarks)
	}
	if rows, _ := run("downloads", "exclude-ip", "10.0.0.1", "to", "2026-10-07"); rows != "period,downloads\n2026-10-06,2\n" {
		t.Errorf("options did not replace their defaults: %q", rows)
	}
	out := filepath.Join(dir, "count.json")
	rows, _ := run("count", "out", out, "format", "json")
	if written, _ := os.ReadFile(out); rows != "" || string(written) != "[\n{\"period\":\"2026-10-06\",\"count\":2}\n]\n" {
		t.Errorf("--out wrote %q, and printed %q", written, rows)
	}
}
