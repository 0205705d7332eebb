package reports_test

import (
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"earshot/internal/config"
	"earshot/reports"
	"earshot/reports/reporttest"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 11, 4, 15, 30, 0, 0, zoneOf("America/Los_Angeles")) // a Wednesday, after a clock change
	for text, want := range map[string]string{
		"today": "2026-11-04T00:00:00-08:00", "Yesterday": "2026-11-03T00:00:00-08:00", "now": "2026-11-04T15:30:00-08:00",
		"-7d": "2026-10-28T00:00:00-07:00", "-1w": "2026-10-28T00:00:00-07:00", "-2h": "2026-11-04T13:30:00-08:00",
		"this-week": "2026-11-02T00:00:00-08:00", "last week": "2026-10-26T00:00:00-07:00",
		"this-month": "2026-11-01T00:00:00-07:00", "last-month": "2026-10-01T00:00:00-07:00", "last-year": "2025-01-01T00:00:00-08:00",
		"2026-10-05": "2026-10-05T00:00:00-07:00", "2026/1/5": "2026-01-05T00:00:00-08:00", "2026-03": "2026-03-01T00:00:00-08:00",
		"2026-10-05 14:30": "2026-10-05T14:30:00-07:00", "2026-10-05T14:30:05Z": "2026-10-05T07:30:05-07:00",
		"2026-10-05 14:30:00 +0200": "2026-10-05T05:30:00-07:00",
		"":                          "", "01/02/2026": "", "2026-02-30": "", "7d": "", "0026-01-01": "", "last-fortnight": "",
	} {
		got, err := reports.ParseTime(text, now)
		if (err != nil) != (want == "") || err == nil && got.Format(time.RFC3339) != want {
			t.Errorf("%q gave %v, %v; want %q", text, got, err, want)
		}
	}
	if got, _ := reports.ParseTime("2026-09-06", now.In(zoneOf("America/Santiago"))); got.Format(time.RFC3339) != "2026-09-06T01:00:00-03:00" {
		t.Errorf("a day without a midnight begins at %v", got)
	}
}

func FuzzParseTime(f *testing.F) {
	for _, seed := range []string{"-7d", "last-month", "2026-10-05T14:30:05+02:00", "2026"} {
		f.Add(seed)
	}
	now := time.Date(2026, 11, 4, 15, 30, 0, 0, zoneOf("Australia/Lord_Howe"))
	f.Fuzz(func(t *testing.T, text string) {
		got, err := reports.ParseTime(text, now)
		if again, _ := reports.ParseTime(got.UTC().Format(time.RFC3339Nano), now); err == nil && !again.Equal(got) {
			t.Errorf("%q gave %v, which reads back as %v", text, got, again)
		}
	})
}

func TestRemoteCallersNameNoFiles(t *testing.T) {
	var refused []string
	for _, option := range reports.Options() {
		var local, remote reports.Request
		if local.Set(option.Name, "1") == nil && remote.SetRemote(option.Name, "1") != nil {
			refused = append(refused, option.Flag)
		}
	}
	if !slices.Equal(refused, []string{"out", "feed", "exclude-ip"}) {
		t.Errorf("refused: %v", refused)
	}
}

func TestApplyLeavesTheDefaultsAlone(t *testing.T) {
	defaults := reports.NewRequest()
	defaults.By, defaults.Top = []string{"app"}, 3
	node, err := config.Parse(&config.Source{Dir: "/etc/earshot"}, []byte("{by: show, feed: [a.xml, 'https://example.org/b'], sum: bytes}"))
	request := defaults
	var written reports.Request
	err = errors.Join(err, config.Decode(node, &written))
	request = written.WrittenIn(node).Over(request)
	if err = errors.Join(err, request.Set("by", "via, host")); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(request.By, []string{"show", "via", "host"}) || request.Top != 3 ||
		!slices.Equal(request.Feed, []reports.FeedSource{"/etc/earshot/a.xml", "https://example.org/b"}) {
		t.Errorf("got %+v", request)
	}
	report, _ := reports.Find("downloads")
	if report.Validate(request) == nil || report.Validate(defaults) != nil || defaults.By[0] != "app" {
		t.Error("--sum should be refused in the request, and the defaults be as they were")
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path := reporttest.WriteFile(t, "old")
	err := reports.ReplaceFile(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	})
	if kept, _ := os.ReadFile(path); !errors.Is(err, io.ErrShortWrite) || string(kept) != "old" {
		t.Errorf("got %v, and the file holds %q", err, kept)
	}
}

func TestTheFileNameChoosesTheFormat(t *testing.T) {
	for out, want := range map[config.Path]string{"a.csv": "csv", "a.JSON": "json", "a.txt": "table", "": "table"} {
		request := reports.NewRequest()
		request.Out = out
		if got := new(reports.Report).FormatFor(request); got != want {
			t.Errorf("--out %q gives %s, want %s", out, got, want)
		}
	}
}
