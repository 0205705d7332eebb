package store_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/storetest"
)

func TestShuffledYearsLeaveFewFiles(t *testing.T) {
	d, events := storetest.Dataset(t, t.TempDir(), "things"), lines(4500, 4*time.Hour)
	busy := day0.AddDate(0, 1, 3)
	for _, e := range events[2300:] {
		e.SetTime(busy.UnixMicro())
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	storetest.Write(t, d, slices.Collect(slices.Chunk(events, 1500))...)
	must(t, d.Compact(t.Context(), store.Compaction{Goal: store.Imported}))
	expect(t, d, events)
	snapshot, err := d.Snapshot(store.Between(busy, busy.AddDate(0, 0, 1)))
	must(t, err)
	defer snapshot.Close()
	// Thirteen thin months, and the one day that has enough rows for a file.
	if files := storetest.Files(t, d); len(files) != 14 || len(snapshot.Files) != 2 || snapshot.Files[0].Period.String() != "2026-04-04" {
		t.Errorf("%d files, of which the busy day needs %v", len(files), snapshot.Files)
	}
}

func TestMergingSortsAcrossRowGroups(t *testing.T) {
	user, padding := event.NameOf("user_id"), event.NameOf("padding")
	d, events := storetest.Dataset(t, t.TempDir(), "twitch_streams"), lines(15_000, time.Second)
	r, wide := rand.New(rand.NewPCG(2, 2)), strings.Repeat("x", 2000)
	for n, e := range events {
		e.Set(user, event.Text(fmt.Sprint(r.IntN(500))))
		e.Set(padding, event.Text(fmt.Sprint(n, wide)))
	}
	storetest.Write(t, d, events[:10_000], events[10_000:13_000], events[13_000:])
	must(t, d.Compact(t.Context(), store.Compaction{Goal: store.Imported}))
	got := storetest.Read(t, d)
	slices.SortStableFunc(events, func(a, b *event.Event) int { return strings.Compare(a.Get(user).Text(), b.Get(user).Text()) })
	if !slices.EqualFunc(got, events, func(a, b *event.Event) bool { return a.ID == b.ID && a.Get(padding) == b.Get(padding) }) {
		t.Error("the rows are not in the order of user and time")
	}
}

func TestReadersKeepTheirFiles(t *testing.T) {
	dir := t.TempDir()
	d, events := storetest.Dataset(t, dir, "things"), lines(20, time.Second)
	storetest.Write(t, d, events[:10], events[10:])
	s, err := store.Open(dir)
	must(t, err)
	frozen := filepath.Join(t.TempDir(), "frozen")
	must(t, s.Link(frozen, []*store.Dataset{d}))
	snapshot, err := d.Snapshot(store.AllTime)
	must(t, err)
	must(t, d.Compact(t.Context(), thorough))
	if rows, err := d.Expire(t.Context(), day0.AddDate(0, 0, 1)); err != nil || rows != 20 {
		t.Fatalf("%d rows expired: %v", rows, err)
	}
	must(t, snapshot.CheckSums())
	must(t, snapshot.Close())
	must(t, d.Compact(t.Context(), thorough))
	expectNoLeftovers(t, d, dir)
	expect(t, storetest.Dataset(t, frozen, "things"), events)
}

func TestExpiryKeepsAFileThatHasANewerRow(t *testing.T) {
	d, events := storetest.Dataset(t, t.TempDir(), "things"), lines(48, time.Hour)
	storetest.Write(t, d, events)
	_, err := d.Expire(t.Context(), day0.Add(47*time.Hour))
	must(t, err)
	expect(t, d, events[24:])
}
