package file

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/inputs/inputtest"
)

func TestCheckpointsCoverDeliveredLinesOnly(t *testing.T) {
	s := newSite(t, "a.log")
	s.write("a.log", 3)
	s.once()
	s.sink.Hold()
	undelivered := s.lines(2)
	s.append("a.log", undelivered)
	if err := s.build(true).Run(context.Background(), s.sink); err == nil {
		t.Fatal("the outage went unreported")
	}
	if lag := s.table().status().LagBytes; lag != int64(len(undelivered)) {
		t.Errorf("lag is %d, want %d", lag, len(undelivered))
	}
	first := s.sink.Events()[3]
	s.sink = &stallingSink{}
	s.once()
	if again := s.sink.Events(); len(again) != 2 || again[0].ID != first.ID || again[0].Line != 4 {
		t.Errorf("got %q", inputtest.Messages(again))
	}
}

func TestDamagedCheckpointMeansReadingAgain(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":   func([]byte) []byte { return nil },
		"cut off": func(data []byte) []byte { return data[:len(data)/2] },
		"changed": func(data []byte) []byte { return bytes.Replace(data, []byte(`"count":2`), []byte(`"count":3`), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "a.log")
			s.write("a.log", 2)
			s.once()
			data, err := os.ReadFile(s.checkpoint())
			s.must(err)
			s.must(os.WriteFile(s.checkpoint(), damage(data), 0o600))
			s.once()
			s.once()
			if e := s.sink.Events(); len(e) != 4 || e[1].ID != e[3].ID || s.log.count("checkpoint is damaged") != 1 {
				t.Errorf("got %d events, and the log: %s", len(e), s.log.text.String())
			}
		})
	}
}

// A save never writes into the old file, so a power loss leaves one or the other.
func TestSavingReplacesTheCheckpointWhole(t *testing.T) {
	s := newSite(t, "a.log")
	s.write("a.log", 2)
	s.once()
	before, err := os.ReadFile(s.checkpoint())
	s.must(err)
	s.must(os.Link(s.checkpoint(), s.path("old")))
	s.write("a.log", 2)
	s.once()
	old, _ := os.ReadFile(s.path("old"))
	now, _ := os.ReadFile(s.checkpoint())
	if info, _ := os.Stat(s.checkpoint()); !bytes.Equal(old, before) || bytes.Equal(now, before) || info.Mode() != 0o600 {
		t.Errorf("before: %s\nold: %s\nnow: %s", before, old, now)
	}
}

func TestCheckpointVersions(t *testing.T) {
	s := newSite(t, "a.log")
	s.build(true)
	s.must(os.CopyFS(s.dir, os.DirFS("testdata/v1")))
	s.run("cp", "checkpoint.json", s.checkpoint())
	s.once()
	if got := s.sink.Events(); len(got) != 1 || got[0].Raw() != "the line after the checkpoint" || got[0].Line != 21 {
		t.Fatalf("got %q", inputtest.Messages(got))
	}
	s.must(os.Remove(s.checkpoint()))
	s.once()
	if all := s.sink.Events(); all[0].ID != all[len(all)-1].ID {
		t.Error("the resumed id differs from that of a whole reading")
	}
	s.must(os.WriteFile(s.checkpoint(), []byte(`{"version":2,"checksum":[]}`), 0o600))
	if err := s.build(true).Run(context.Background(), s.sink); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestEditingPathsRepeatsNothing(t *testing.T) {
	s := newSite(t, "a.log")
	s.write("a.log", 2)
	s.once()
	s.options = fmt.Sprintf("paths: [%q]", s.path("*.log"))
	s.write("b.log", 2)
	s.once()
	s.check()
}

func TestVanishedFilesAreForgotten(t *testing.T) {
	s := newSite(t, "*.log")
	for _, name := range []string{"kept.log", "away.log", "gone.log"} {
		s.write(name, 2)
	}
	s.once()
	s.must(os.Rename(s.path("away.log"), s.env.StateDir+"/away"))
	s.must(os.Remove(s.path("gone.log")))
	s.once()
	s.run("cp", s.env.StateDir+"/away", "back.log")
	s.once()
	s.check()

	table := s.table()
	for c := range table.cursors {
		if !c.lost.IsZero() {
			c.lost = time.Now().Add(-rememberFor - time.Hour)
		}
	}
	table.prune()
	var paths []string
	for c := range table.cursors {
		paths = append(paths, c.path)
	}
	if slices.Sort(paths); !slices.Equal(paths, []string{s.path("back.log"), s.path("kept.log")}) {
		t.Errorf("remembered: %q", paths)
	}
}
