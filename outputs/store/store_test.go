package store

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/store/storetest"
	"earshot/outputs"
	"earshot/outputs/outputtest"
)

func TestConformance(t *testing.T) {
	dir := t.TempDir()
	env, _ := outputtest.Env("things")
	outputtest.Conformance(t, fmt.Sprintf("store: {dir: %q}", dir), env, func() (documents []string) {
		var encoder event.Encoder
		for _, e := range storetest.Read(t, storetest.Dataset(t, dir, "things")) {
			documents = append(documents, string(encoder.Append(nil, e)))
		}
		return documents
	})
}

func at(when time.Time, n int) string {
	return fmt.Sprintf(`{"@timestamp":%q,"n":%d}`, when.UTC().Format(time.RFC3339), n)
}

func TestAnAgentsFilesAreMergedInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		env, _ := outputtest.Env("things")
		output := outputtest.Open(t, fmt.Sprintf("store: {dir: %q}", dir), env)
		dataset := storetest.Dataset(t, dir, "things")
		const commits = 60
		for n := range commits {
			outputtest.Deliver(t, output, storetest.Events(t, at(time.Now(), n)))
			time.Sleep(300 * time.Millisecond)
		}
		if files := storetest.Files(t, dataset); len(files) > 12 {
			t.Errorf("%d files while events come, want at most 12", len(files))
		}
		time.Sleep(2 * quietAfter)
		onDisk, _ := filepath.Glob(filepath.Join(dir, "things", "data", "*"))
		if rows := len(storetest.Read(t, dataset)); len(onDisk) != 1 || rows != commits {
			t.Errorf("once quiet: %d rows in %q, want %d in one file", rows, onDisk, commits)
		}
	})
}

func TestAnImportEndsCompactAndCountsDuplicates(t *testing.T) {
	dir := t.TempDir()
	env, _ := outputtest.Env("things")
	env.Once = true
	output := outputtest.Open(t, fmt.Sprintf("store: {dir: %q}", dir), env)
	day := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	events := storetest.Events(t, at(day, 1), at(day, 2), at(day, 3))
	for n := range events {
		outputtest.Deliver(t, output, events[:n+1])
	}
	storetest.Must(t, output.Close())
	written, duplicates, files := env.Tally.Written.Load(), env.Tally.Duplicates.Load(), storetest.Files(t, storetest.Dataset(t, dir, "things"))
	if written != 3 || duplicates != 3 || len(files) != 1 {
		t.Errorf("%d written, %d duplicates, %d files; want 3, 3 and 1", written, duplicates, len(files))
	}
}

func TestRetentionIsOffUnlessSet(t *testing.T) {
	for option, want := range map[string]int{"": 2, ", retention: 30d": 1} {
		dir := t.TempDir()
		env, _ := outputtest.Env("things")
		output := outputtest.Open(t, fmt.Sprintf("store: {dir: %q%s}", dir, option), env)
		outputtest.Deliver(t, output, storetest.Events(t, at(time.Now().AddDate(0, 0, -32), 1), at(time.Now().AddDate(0, 0, -29), 2)))
		storetest.Must(t, output.Close())
		if got := len(storetest.Read(t, storetest.Dataset(t, dir, "things"))); got != want {
			t.Errorf("with %q, %d events are left, want %d", option, got, want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, c := range []struct{ yaml, dataset, want string }{
		{"store: {retention: 6m}", "things", "a day or more"},
		{"store", "../things", "dataset name"},
		{"store", "Things", "lower-case"},
	} {
		var spec outputs.Spec
		storetest.Must(t, config.DecodeText(c.yaml, &spec))
		env, _ := outputtest.Env(c.dataset)
		if _, err := spec.Options.Build(env); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s for %s: got %v, want %q", c.yaml, c.dataset, err, c.want)
		}
	}
}
