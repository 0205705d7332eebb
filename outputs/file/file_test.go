package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"earshot/event"
	"earshot/outputs"
	"earshot/outputs/outputtest"
)

func linesOf(t *testing.T, path string) []string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
}

func eventsOf(messages ...string) []*event.Event {
	b := event.NewBatch()
	for _, message := range messages {
		b.AddLine(event.ID{}, message).Delete(event.Timestamp)
	}
	return b.Events
}

func TestConformance(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "events.ndjson")
	env, _ := outputtest.Env("requests")
	outputtest.Conformance(t, "file: "+path, env, func() []string { return linesOf(t, path) })
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestFieldsCannotLeaveTheFolder(t *testing.T) {
	dir := t.TempDir()
	env, _ := outputtest.Env("requests")
	output := outputtest.Open(t, "file: '"+dir+"/out/%{message}.json'", env)
	outputtest.Deliver(t, output, eventsOf("../../up", "a.b", "nul\x00", strings.Repeat("x", 300)))
	got, _ := fs.Glob(os.DirFS(dir), "*/*")
	if want := []string{"out/_._.._up.json", "out/a.b.json", "out/nul_.json", "out/" + strings.Repeat("x", 100) + ".json"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATornLineSpoilsNoOtherAndARotatedFileIsReopened(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.ndjson")
	if err := os.WriteFile(path, []byte(`{"torn`), 0o600); err != nil {
		t.Fatal(err)
	}
	env, _ := outputtest.Env("requests")
	output := outputtest.Open(t, "file: {id_field: id, path: "+path+"}", env)
	outputtest.Deliver(t, output, eventsOf("one"))
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	outputtest.Deliver(t, output, eventsOf("two"))
	id := `,"id":"` + event.ID{}.String() + `"}`
	got := append(linesOf(t, path+".1"), linesOf(t, path)...)
	if want := []string{`{"torn`, `{"message":"one"` + id, `{"message":"two"` + id}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A file size limit cuts a write short as a full disk does.
func TestAWriteThatIsCutShortGoesOnCleanly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.ndjson")
	env, _ := outputtest.Env("requests")
	output := outputtest.Open(t, "file: "+path, env)
	var limit syscall.Rlimit
	err := errors.Join(output.Write(t.Context(), eventsOf("one", "two")), syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	if err = errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 25, Max: limit.Max})); err != nil {
		t.Fatal(err)
	}
	full := output.Flush(t.Context())
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if full == nil || outputs.IsFatal(full) || !strings.Contains(full.Error(), path) || env.Tally.Written.Load() != 0 {
		t.Errorf("%d written, %v", env.Tally.Written.Load(), full)
	}
	outputtest.Deliver(t, output, eventsOf("six"))
	if got := strings.Join(linesOf(t, path), ""); got != `{"message":"one"}{"message":"two"}{"message":"six"}` {
		t.Error(got)
	}
}
