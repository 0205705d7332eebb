package cli

import (
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"earshot/internal/config"
)

func TestExitStatus(t *testing.T) {
	outcomes := map[string]error{"done": nil, "failed": errors.New("x"), "usage": Usage(errors.New("x")), "config": &config.Problem{Err: io.EOF}}
	for line, want := range map[string]int{
		"do done": 0, "do failed": 1, "do usage": 2, "do config": 2, "do": 2, "do done --unknown": 2, "unknown": 2,
	} {
		root := &cobra.Command{Use: "earshot"}
		root.AddCommand(&cobra.Command{Use: "do", Args: cobra.ExactArgs(1), RunE: func(_ *cobra.Command, args []string) error { return outcomes[args[0]] }})
		root.SetArgs(strings.Fields(line))
		root.SetErr(io.Discard)
		if got := Execute(t.Context(), root); got != want {
			t.Errorf("%s: status %d, want %d", line, got, want)
		}
	}
}

func TestLogIsLimitedByMessageAndSaysWhatItLeftOut(t *testing.T) {
	var text strings.Builder
	handler, start := Logger(&text, LogOptions{}).Handler(), time.Now()
	log := func(at time.Time, message string) {
		if err := handler.Handle(t.Context(), slog.NewRecord(at, slog.LevelWarn, message, 0)); err != nil {
			t.Fatal(err)
		}
	}
	for range 100 {
		log(start, "noisy")
	}
	log(start, "rare")
	log(start.Add(logEvery), "noisy")
	if got := text.String(); strings.Count(got, "noisy") != logBurst+1 || !strings.Contains(got, "rare") || !strings.Contains(got, "suppressed=90") {
		t.Error(got)
	}
}
