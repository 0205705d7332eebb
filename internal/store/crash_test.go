package store_test

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/storetest"
)

const childDir = "EARSHOT_TEST_STORE"

// child returns a process that runs the calling test again, with childDir set.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childDir+"="+dir, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// writeUntilKilled resends a little, as an agent does after a crash, and prints how many lines are durable.
func writeUntilKilled(t *testing.T, dir string) {
	d := storetest.Dataset(t, dir, "things")
	go func() {
		for {
			if err := d.Compact(t.Context(), thorough); err != nil {
				panic(err)
			}
		}
	}()
	at := max(0, int(store.RowsOf(storetest.Files(t, d)))-15)
	for events := lines(at+2000, 20*time.Minute); ; at += 10 {
		storetest.Write(t, d, events[at:at+10])
		fmt.Println(at + 10)
	}
}

func TestKillingAWriterAndCompactorLosesAndRepeatsNothing(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		writeUntilKilled(t, dir)
	}
	dir, r := t.TempDir(), rand.New(rand.NewPCG(9, 9))
	d := storetest.Dataset(t, dir, "things")
	for range 30 {
		cmd := child(t, dir)
		cmd.Stderr = os.Stderr
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		acknowledged := 0
		for said := bufio.NewScanner(stdout); said.Scan(); {
			if acknowledged == 0 {
				time.AfterFunc(time.Duration(r.IntN(40_000))*time.Microsecond, func() { _ = cmd.Process.Kill() })
			}
			if acknowledged, err = strconv.Atoi(said.Text()); err != nil {
				t.Errorf("the writer said %s", said.Text())
			}
		}
		if err := cmd.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("the writer ended by itself: %v", err)
		}
		expectPrefix(t, d, acknowledged)
	}
	must(t, d.Compact(t.Context(), thorough))
	expectSound(t, d)
	expectNoLeftovers(t, d, dir)
}

func expectNoLeftovers(t *testing.T, d *store.Dataset, dir string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, d.Name(), "*", "*"))
	filled := 0
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			filled++
		}
	}
	if live := len(storetest.Files(t, d)); filled != live {
		t.Errorf("%d files are live, and these are on disk: %q", live, paths)
	}
}

// A limit on the size of files stands in for a full disk. It holds for the whole process, hence the child.
func TestAFullDiskLosesNothing(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" {
		if output, err := child(t, t.TempDir()).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	var unlimited syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	d, events, written := storetest.Dataset(t, dir, "things"), lines(400, time.Minute), 0
	w, err := d.NewWriter(func(c store.Commit) { written += c.Written })
	must(t, err)
	defer w.Close()
	// The first limits stop the data file, and the later ones the catalog.
	for i, limit := range []uint64{0, 300, 5000, 9000} {
		stored := 100 * i
		part := events[stored : stored+100]
		must(t, w.Write(t.Context(), part))
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: unlimited.Max}))
		for range 2 {
			if err := w.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot write to the store at "+dir) {
				t.Fatalf("with room for %d bytes: %v", limit, err)
			}
		}
		if err := d.Compact(t.Context(), thorough); err == nil && i > 1 {
			t.Errorf("with room for %d bytes, compaction did not fail", limit)
		}
		expect(t, d, events[:stored])
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &unlimited))
		must(t, w.Flush(t.Context()))
	}
	expect(t, d, events)
	if expectNoLeftovers(t, d, dir); written != len(events) {
		t.Errorf("%d counted as written, want %d", written, len(events))
	}
}

func TestADamagedFileIsNamedAndCanBeImportedAgain(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut":     func(content []byte) []byte { return content[:len(content)/2] },
		"changed": func(content []byte) []byte { content[40] ^= 1; return content },
	} {
		d, events := storetest.Dataset(t, t.TempDir(), "things"), lines(30, time.Minute)
		storetest.Write(t, d, events[:10], events[10:20], events[20:])
		path := d.Path(storetest.Files(t, d)[1])
		content, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(path, damage(content), 0o600))
		if err := d.Compact(t.Context(), thorough); err == nil || !strings.Contains(err.Error(), path) || len(storetest.Files(t, d)) != 2 {
			t.Errorf("%s: compaction should merge the two sound files and name the other: %v", name, err)
		}
		verdict, err := d.Verify(t.Context())
		if must(t, err); len(verdict.Faults) != 1 || verdict.Faults[0].Path != path {
			t.Fatalf("%s: faults %v", name, verdict.Faults)
		}
		_, err = d.SetAside(t.Context(), verdict.Faults)
		must(t, err)
		if written, _ := storetest.Write(t, d, events); written != 10 {
			t.Errorf("%s: %d events were stored again, want 10", name, written)
		}
		expect(t, d, events)
	}
}

func TestADamagedCatalogIsNamedAndNotReplaced(t *testing.T) {
	for _, keep := range []int{-1, 0, 100, 2 * 4096, 3 * 4096} {
		dir := t.TempDir()
		storetest.Write(t, storetest.Dataset(t, dir, "things"), []*event.Event{lines(1, 0)[0]})
		path := filepath.Join(dir, "things", "catalog.db")
		if keep < 0 {
			must(t, os.Remove(path))
		} else {
			must(t, os.Truncate(path, int64(keep)))
		}
		d := storetest.Dataset(t, dir, "things")
		_, readErr := d.Snapshot(store.AllTime)
		_, writeErr := d.NewWriter(nil)
		for _, err := range []error{readErr, writeErr, d.Compact(t.Context(), thorough)} {
			if damage, ok := errors.AsType[*store.DamageError](err); !ok || damage.Path != path {
				t.Errorf("cut to %d bytes: got %v", keep, err)
			}
		}
	}
}
