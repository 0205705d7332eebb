package reports_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/reports"
	"earshot/reports/reporttest"
)

func TestSharedWorkGivesEachReportsOwnAnswer(t *testing.T) {
	text, err := os.ReadFile("testdata/downloads.log")
	if err != nil {
		t.Fatal(err)
	}
	b := reporttest.Store(t, nginx(strings.Split(strings.TrimSpace(string(text)), "\n")...))
	sitting, err := reports.Sit(t.Context(), b, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	defer sitting.Close()
	sitting.Share("show", "episode", "app", "country")
	// Each line must not be answered from the work of one before it that differs in an option.
	for _, line := range []string{
		"downloads --by=show", "downloads --by=app --every=all --explain=true", "podcast-audience --by=episode --explain=true", "episodes",
		"downloads --by=via", "downloads --every=hour --by=app", "episodes --hours=30", "downloads --window=first-touch --every=week", "downloads --window=last-touch --explain=true", "downloads --where=show=windows --explain=true",
		"downloads --zone=Asia/Tokyo", "downloads --bitrate=8", "downloads --rule=simple --by=show", "downloads --exclude-ip=2001:db8::/32",
	} {
		words, request := strings.Fields(line), reports.NewRequest()
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word[2:], "=")
			if err := request.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
		report, _ := reports.Find(words[0])
		got, err := sitting.Answer(t.Context(), report, request)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		want := b.Run(t, line)
		if diff := cmp.Diff(reporttest.CSV(t, want), reporttest.CSV(t, got)) + cmp.Diff(want.Head, got.Head); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}
