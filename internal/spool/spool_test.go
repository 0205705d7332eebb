package spool

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"earshot/event"
)

func mustOpen(t *testing.T, dir string, limit int64, damage *[]Damage) *Queue {
	t.Helper()
	q, err := Open(dir, limit, func(d Damage) {
		if damage == nil {
			t.Fatalf("unexpected damage: %+v", d)
		}
		*damage = append(*damage, d)
	})
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func readAll(t *testing.T, q *Queue) (records []string) {
	t.Helper()
	for {
		record, err := q.Next()
		if err != nil {
			t.Fatal(err)
		}
		if record == nil {
			return records
		}
		records = append(records, string(record))
	}
}

func spill(t *testing.T, q *Queue, records ...string) {
	t.Helper()
	for _, record := range records {
		q.Append([]byte(record))
	}
	if _, err := q.Spill(); err != nil {
		t.Fatal(err)
	}
}

// The model: records come out in order, and a crash keeps exactly those that were spilled and not committed.
func TestRandomOperationsAndCrashes(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 1)), t.TempDir()
	q := mustOpen(t, dir, 1<<30, nil)
	var held []string
	var read, spilled int
	for step := range 1500 {
		switch roll := random.IntN(20); {
		case roll < 7:
			held = append(held, fmt.Sprint(step, strings.Repeat(".", random.IntN(2)*random.IntN(2)*random.IntN(1<<20))))
			q.Append([]byte(held[len(held)-1]))
		case roll < 15:
			record, err := q.Next()
			if err != nil || (record == nil) != (read == len(held)) || record != nil && string(record) != held[read] {
				t.Fatalf("step %d: got %.10q, %v after %d of %d", step, record, err, read, len(held))
			}
			read = min(read+1, len(held))
		case roll < 17:
			count := random.IntN(read + 1)
			if fromMemory, err := q.Commit(count); err != nil || fromMemory != max(0, count-spilled) {
				t.Fatalf("step %d: Commit(%d) = %d, %v with %d spilled", step, count, fromMemory, err, spilled)
			}
			held, read, spilled = held[count:], read-count, max(0, spilled-count)
		case roll < 19:
			spill(t, q)
			spilled = len(held)
		default:
			q, held, read = mustOpen(t, dir, 1<<30, nil), held[:spilled], 0
		}
	}
	if _, err := q.Commit(read + len(readAll(t, q))); err != nil || Holds(dir) {
		t.Errorf("an emptied spool keeps files (%v)", err)
	}
}

func TestAFullSpoolKeepsTheRestInMemory(t *testing.T) {
	q := mustOpen(t, t.TempDir(), 30, nil)
	for _, record := range []string{"one", "two", "three"} {
		q.Append([]byte(record))
	}
	if count, err := q.Spill(); count != 2 || !errors.Is(err, ErrFull) {
		t.Errorf("Spill = %d, %v", count, err)
	}
	if got := readAll(t, q); !slices.Equal(got, []string{"one", "two", "three"}) {
		t.Errorf("got %q", got)
	}
}

func TestDamageCostsOnlyTheDamagedRecord(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(content []byte) []byte
		want []string
	}{
		"a flipped bit":  {func(b []byte) []byte { b[2*headerBytes+4] ^= 1; return b }, []string{"one", "six", "new"}},
		"a wrong length": {func(b []byte) []byte { b[len(magic)+4] = 0xff; return b }, []string{"two", "six", "new"}},
		"a torn end":     {func(b []byte) []byte { return b[:len(b)-2] }, []string{"one", "two", "new"}},
	} {
		dir := t.TempDir()
		spill(t, mustOpen(t, dir, 1<<20, nil), "one", "two", "six")
		path := filepath.Join(dir, fmt.Sprintf(segmentName, 1))
		content, err := os.ReadFile(path)
		if err = errors.Join(err, os.WriteFile(path, c.harm(content), 0o600)); err != nil {
			t.Fatal(err)
		}
		var damage []Damage
		q := mustOpen(t, dir, 1<<20, &damage)
		spill(t, q, "new")
		if got := readAll(t, q); !slices.Equal(got, c.want) || len(damage) != 1 || damage[0].Path != path {
			t.Errorf("%s: got %q with damage %+v", name, got, damage)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, cursorName), []byte(`{"version":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir, 1, nil); !strings.Contains(fmt.Sprint(err), "newer Earshot") {
		t.Errorf("got %v", err)
	}
}

func sampleRecord() []byte {
	b := event.NewBatch()
	b.Origin = "a.log"
	e := b.Add(event.ID{Source: 1 << 60, Position: 2, Check: 3, Part: 4})
	e.Line = 9
	_ = new(event.Decoder).Decode(e, `{"@timestamp":"2026-10-05T10:00:00Z","t":"é","i":-1,"f":0.5,"b":true,"l":["x",""],"j":{"k":null}}`)
	e = b.AddLine(event.ID{Position: 3}, "cut")
	e.Set(event.Timestamp, event.Time(1e6))
	e.Fail("_linetoolong")
	e.Seal()
	return new(Encoder).Append(nil, b.Events)
}

func TestFormatOneStillReads(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	for _, record := range [][]byte{[]byte(readAll(t, mustOpen(t, dir, 1, nil))[0]), sampleRecord()} {
		b := event.NewBatch()
		if err := Decode(b, record); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range b.Events {
			got = append(got, fmt.Sprintf("%s:%d %x %v %v %s %s", e.Origin(), e.Line,
				[]uint64{e.ID.Source, e.ID.Position, uint64(e.ID.Check), uint64(e.ID.Part)}, e.Dated(), e.Sealed(), e.Failure(), new(event.Encoder).Append(nil, e)))
		}
		want := []string{
			`a.log:9 [1000000000000000 2 3 4] true false  {"@timestamp":"2026-10-05T10:00:00Z","t":"é","i":-1,"f":0.5,"b":true,"l":["x",""],"j":{"k":null}}`,
			`a.log:0 [0 3 0 0] false true _linetoolong {"@timestamp":"1970-01-01T00:00:01Z","message":"cut","tags":["_linetoolong"]}`,
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sampleRecord())
	f.Fuzz(func(t *testing.T, record []byte) {
		b := event.NewBatch()
		if Decode(b, record) != nil || len(b.Events) == 0 {
			return
		}
		again := event.NewBatch()
		if err := Decode(again, new(Encoder).Append(nil, b.Events)); err != nil || len(again.Events) != len(b.Events) {
			t.Errorf("%d events came back as %d, %v", len(b.Events), len(again.Events), err)
		}
	})
}
