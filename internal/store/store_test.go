package store_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/storetest"
)

var (
	must     = storetest.Must
	thorough = store.Compaction{Goal: store.Thorough}
	day0     = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
)

// spell writes out all that the store must keep of some events, in an order of its own.
func spell(events []*event.Event) []string {
	var encoder event.Encoder
	var lines []string
	for _, e := range events {
		fields := map[string]string{}
		for name, v := range e.Fields() {
			fields[name.String()] = string(encoder.AppendValue(nil, v))
		}
		line := fmt.Sprint(e.ID, " dated=", e.Dated())
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			line += " " + name + "=" + fields[name]
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func expect(t *testing.T, d *store.Dataset, want []*event.Event) {
	t.Helper()
	if got, want := spell(storetest.Read(t, d)), spell(want); !slices.Equal(got, want) {
		t.Fatalf("%d stored events, want %d (-want +got):\n%.3000s", len(got), len(want), cmp.Diff(want, got))
	}
}

func expectSound(t *testing.T, d *store.Dataset) {
	t.Helper()
	verdict, err := d.Verify(t.Context())
	must(t, err)
	if len(verdict.Faults)+len(verdict.Strays) > 0 {
		t.Fatalf("faults %v, strays %v", verdict.Faults, verdict.Strays)
	}
}

func randomDocuments(r *rand.Rand, count int) []string {
	names := []string{"a", "A", "a.b", "a~int", "_id_check", "_undated", "clientip", "listener_key", "tab\there", "é", "É"}
	values := []string{`1`, `-9223372036854775808`, `1.0`, `-2.5e-300`, `12345678901234567890123`, `true`, `false`, `null`, `""`, `"1"`, `"null"`,
		`"naïve\u0000"`, `[]`, `[""]`, `["x","y"]`, `[1,"x"]`, `{}`, `{"b":{"c":[null]}}`}
	documents := make([]string, count)
	for i := range documents {
		members := []string{fmt.Sprintf(`"n":%d`, i)}
		if r.IntN(10) > 0 {
			members = append(members, fmt.Sprintf(`"@timestamp":%q`, day0.Add(time.Duration(r.Int64N(3*24*3600e6))*time.Microsecond).Format(time.RFC3339Nano)))
		}
		for _, n := range r.Perm(len(names))[:r.IntN(5)] {
			members = append(members, fmt.Sprintf("%q:%s", names[n], values[r.IntN(len(values))]))
		}
		documents[i] = "{" + strings.Join(members, ",") + "}"
	}
	return documents
}

func TestAnyJSONComesBackTheSame(t *testing.T) {
	for seed, name := range []string{"things", "requests"} {
		d := storetest.Dataset(t, t.TempDir(), name)
		events := storetest.Events(t, randomDocuments(rand.New(rand.NewPCG(1, uint64(seed))), 600)...)
		storetest.Write(t, d, events[:1], events[1:20], events[20:300], events[300:])
		expect(t, d, events)
		must(t, d.Compact(t.Context(), thorough))
		expect(t, d, events)
		expectSound(t, d)
		if files := storetest.Files(t, d); len(files) != 4 {
			t.Errorf("%d files, want one for each of three days, and one for today", len(files))
		}
	}
}

func TestFieldsPastTheLimitComeBack(t *testing.T) {
	var documents []string
	for i := 0; i < store.MaxFields+50; i += 2 {
		documents = append(documents, fmt.Sprintf(`{"k%d":%d,"k%d":{"x":"y"},%q:1.5}`, i, i, i+1, strings.Repeat("long", 100)))
	}
	d := storetest.Dataset(t, t.TempDir(), "things")
	events := storetest.Events(t, documents...)
	storetest.Write(t, d, events[:100], events[100:])
	expect(t, d, events)
}

func TestInvalidUTF8IsRepaired(t *testing.T) {
	d := storetest.Dataset(t, t.TempDir(), "things")
	events := storetest.Events(t, `{}`)
	list := event.NameOf("list")
	events[0].Set(event.Message, event.Text("a\xff\xfeb"))
	events[0].Set(list, event.List(string(event.AppendItem(event.AppendItem(nil, strings.Repeat("x", 200)), "\xc3"))))
	storetest.Write(t, d, events)
	got := storetest.Read(t, d)[0]
	if got.Get(event.Message).Text() != "a\uFFFD\uFFFDb" || got.Get(list).String() != strings.Repeat("x", 200)+",\uFFFD" {
		t.Errorf("got %q and %q", got.Get(event.Message), got.Get(list))
	}
}

func TestOnlyTheOwnerHasAccess(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "store")
	d := storetest.Dataset(t, dir, "things")
	storetest.Write(t, d, storetest.Events(t, `{"a":1}`), storetest.Events(t, `{"a":2}`))
	must(t, d.Compact(t.Context(), thorough))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("earshot store 2\n"), 0o600))
	for _, open := range []func(string) (*store.Store, error){store.Open, store.Create} {
		if _, err := open(dir); !errors.Is(err, store.ErrNewer) {
			t.Errorf("got %v", err)
		}
	}
}

var newFixture = flag.Bool("new-fixture", false, "write the fixture of a format that has none yet")

// fixtureEvents must never change: they are what the committed stores hold.
func fixtureEvents() []*event.Event {
	batch := event.NewBatch()
	for n := range int64(1200) {
		id := event.ID{Source: 1<<63 + uint64(n/1000), Position: uint64(n/2 + 1), Check: uint32(n/2) * 0x9e3779b1 & 0x80000003, Part: uint32(n % 2)}
		if n%100 == 0 {
			id.Position |= 1 << 63
		}
		e := batch.Add(id)
		if at := day0.UnixMicro() + n*100e6; n%50 == 0 {
			e.Set(event.Timestamp, event.Time(at))
		} else {
			e.SetTime(at)
		}
		e.Set(event.NameOf("clientip"), event.Text(fmt.Sprint("192.0.2.", n/2)))
		e.Set(event.NameOf("bytes"), event.Int(n*n))
		e.Set(event.NameOf("Bytes"), []event.Value{event.Int(-1), event.Float(0.5), event.Bool(true), event.Text("é"), event.Time(1),
			event.JSON("null"), event.JSON(`{"a":[1]}`), event.List(""), event.List("\x01x\x01y"), {}}[n%10])
		if n == 7 {
			e.Set(event.NameOf("over\nflow"), event.Int(1))
		}
	}
	return batch.Events
}

func TestEveryReleasedFormatStillOpens(t *testing.T) {
	events := fixtureEvents()
	if current := fmt.Sprint("testdata/format", store.Version); *newFixture {
		must(t, os.Mkdir(current, 0o700))
		storetest.Write(t, storetest.Dataset(t, current, "requests"), events[:900], events[900:])
	}
	for version := 1; version <= store.Version; version++ {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(fmt.Sprint("testdata/format", version))))
		d := storetest.Dataset(t, dir, "requests")
		expect(t, d, events)
		expectSound(t, d)
		if written, _ := storetest.Write(t, d, events); written != 0 {
			t.Errorf("format %d: %d events were stored again", version, written)
		}
		must(t, d.Compact(t.Context(), thorough))
		expect(t, d, events)
	}
}
