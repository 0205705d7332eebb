package store_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/storetest"
)

// randomEvent draws from so few ids that most come again, and differ from others in one part only.
func randomEvent(r *rand.Rand, batch *event.Batch) *event.Event {
	id := event.ID{Source: r.Uint64N(2), Position: r.Uint64N(40), Check: r.Uint32N(2) << 31, Part: r.Uint32N(3)}
	at := day0.Add(time.Duration(r.IntN(2*24)) * time.Hour)
	if r.IntN(3) == 0 {
		at = day0.Add(time.Duration(id.Position) * time.Hour) // a hashed id is promised its time
		id.Position |= 1 << 63
	}
	e := batch.Add(id)
	if e.Set(event.Message, event.Int(r.Int64())); r.IntN(4) > 0 {
		e.SetTime(at.UnixMicro())
	}
	return e
}

// model is what a dataset should hold: the first event that came with each id.
type model map[event.ID]*event.Event

func (m model) write(t *testing.T, d *store.Dataset, events []*event.Event) {
	before := len(m)
	for _, e := range events {
		if m[e.ID] == nil {
			m[e.ID] = e
		}
	}
	if written, duplicates := storetest.Write(t, d, events); written != len(m)-before || written+duplicates != len(events) {
		t.Fatalf("%d written and %d duplicates of %d, want %d written", written, duplicates, len(events), len(m)-before)
	}
}

func (m model) remove(t *testing.T, d *store.Dataset, events []*event.Event) {
	before := len(m)
	var parents []event.ID
	for _, e := range events {
		parents = append(parents, e.ID.Parent())
	}
	maps.DeleteFunc(m, func(id event.ID, _ *event.Event) bool { return slices.Contains(parents, id.Parent()) })
	if removed, err := d.Remove(t.Context(), slices.Values(parents)); err != nil || int(removed) != before-len(m) {
		t.Fatalf("removed %d, want %d: %v", removed, before-len(m), err)
	}
}

func TestTheStoreIsASetOfIDs(t *testing.T) {
	r, d := rand.New(rand.NewPCG(1, 7)), storetest.Dataset(t, t.TempDir(), "things")
	want, batch := model{}, event.NewBatch()
	for range 40 {
		var events []*event.Event
		for range 1 + r.IntN(60) {
			events = append(events, randomEvent(r, batch))
		}
		switch r.IntN(6) {
		case 0:
			must(t, d.Compact(t.Context(), store.Compaction{Goal: store.Goal(r.IntN(4))}))
		case 1:
			want.remove(t, d, events)
		default:
			want.write(t, d, events)
		}
	}
	expect(t, d, slices.Collect(maps.Values(want)))
	expectSound(t, d)
}

// lines returns the events of a log with a line every step.
func lines(count int, step time.Duration) []*event.Event {
	batch, ids := event.NewBatch(), event.NewChain("")
	for n := range count {
		e := batch.Add(ids.Next("line"))
		e.SetTime(day0.Add(time.Duration(n) * step).UnixMicro())
		e.Set(event.Message, event.Int(int64(n)))
	}
	return batch.Events
}

func TestNewPositionsAreStoredWithoutReadingAFile(t *testing.T) {
	d := storetest.Dataset(t, t.TempDir(), "things")
	events := lines(100, time.Second)
	storetest.Write(t, d, events[:70])
	must(t, os.Remove(d.Path(storetest.Files(t, d)[0])))
	if written, _ := storetest.Write(t, d, events[70:]); written != 30 {
		t.Errorf("%d written, want 30", written)
	}
}

func TestWritersOfOneLogStoreItOnceWhileOthersReadAndCompact(t *testing.T) {
	dir := t.TempDir()
	events := lines(1500, 3*time.Minute)
	var writers, others sync.WaitGroup
	var written atomic.Int64
	var done atomic.Bool
	for _, size := range []int{50, 50, 70, 400} {
		writers.Go(func() {
			count, _ := storetest.Write(t, storetest.Dataset(t, dir, "things"), slices.Collect(slices.Chunk(events, size))...)
			written.Add(int64(count))
		})
	}
	d := storetest.Dataset(t, dir, "things")
	others.Go(func() {
		for !done.Load() {
			must(t, d.Compact(t.Context(), thorough))
		}
	})
	others.Go(func() {
		for !done.Load() {
			expectPrefix(t, d, 0)
		}
	})
	writers.Wait()
	done.Store(true)
	others.Wait()
	if expect(t, d, events); int(written.Load()) != len(events) {
		t.Errorf("the writers count %d written, want %d", written.Load(), len(events))
	}
}

// expectPrefix holds that the dataset has the first events of lines, each once, and at least some number of them.
func expectPrefix(t *testing.T, d *store.Dataset, atLeast int) {
	t.Helper()
	var numbers []int64
	for _, e := range storetest.Read(t, d) {
		numbers = append(numbers, e.Get(event.Message).Int())
	}
	slices.Sort(numbers)
	for i, n := range numbers {
		if n != int64(i) {
			t.Fatalf("line %d stands in place %d", n, i)
		}
	}
	if len(numbers) < atLeast {
		t.Fatalf("%d lines are stored, and %d were acknowledged", len(numbers), atLeast)
	}
}

func TestRemovingEventsRemovesTheirColumns(t *testing.T) {
	d := storetest.Dataset(t, t.TempDir(), "things")
	events := storetest.Events(t, `{"bytes":"12"}`, `{"bytes":13}`)
	storetest.Write(t, d, events)
	_, err := d.Remove(t.Context(), slices.Values([]event.ID{events[0].ID}))
	must(t, err)
	snapshot, err := d.Snapshot(store.AllTime)
	must(t, err)
	defer snapshot.Close()
	if fields := snapshot.Schema.LiveFields(); len(fields) != 2 || len(fields[1]) != 1 || fields[1][0].Type != "int" {
		t.Errorf("the fields are %+v, want @timestamp and an integer", fields)
	}
}

func TestFindTellsTheSameIDFromTheSameContent(t *testing.T) {
	d := storetest.Dataset(t, t.TempDir(), "things")
	storetest.Write(t, d, lines(60, time.Hour))
	sample := lines(70, time.Hour)
	for _, e := range sample[20:] {
		e.ID.Source++
	}
	for _, e := range sample[50:] {
		e.Set(event.Message, event.Text("another"))
	}
	same, other, err := d.Find(t.Context(), sample, []event.Name{event.Message, event.NameOf("absent")})
	if err != nil || same != 20 || other != 30 {
		t.Errorf("got %d with the same id and %d with another, want 20 and 30: %v", same, other, err)
	}
}
