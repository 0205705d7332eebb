// Package storetest fills and reads stores for tests.
package storetest

import (
	"testing"

	"earshot/event"
	"earshot/internal/store"
)

// Must fails the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Dataset returns a dataset of the store in dir, making both if need be.
func Dataset(tb testing.TB, dir, name string) *store.Dataset {
	tb.Helper()
	s, err := store.Create(dir)
	Must(tb, err)
	d, err := s.CreateDataset(name)
	Must(tb, err)
	return d
}

// Events decodes JSON objects, with the ids of the lines of one file. An @timestamp makes an event dated.
func Events(tb testing.TB, documents ...string) []*event.Event {
	tb.Helper()
	var decoder event.Decoder
	batch, ids := event.NewBatch(), event.NewChain("")
	for _, document := range documents {
		Must(tb, decoder.Decode(batch.Add(ids.Next(document)), document))
	}
	return batch.Events
}

// Write commits each group of events in turn, and returns the totals.
func Write(tb testing.TB, d *store.Dataset, commits ...[]*event.Event) (written, duplicates int) {
	tb.Helper()
	w, err := d.NewWriter(func(c store.Commit) { written, duplicates = written+c.Written, duplicates+c.Duplicates })
	Must(tb, err)
	defer w.Close()
	for _, events := range commits {
		Must(tb, w.Write(tb.Context(), events))
		Must(tb, w.Flush(tb.Context()))
	}
	return written, duplicates
}

// Read returns copies of all of a dataset's events.
func Read(tb testing.TB, d *store.Dataset) []*event.Event {
	tb.Helper()
	snapshot, err := d.Snapshot(store.AllTime)
	Must(tb, err)
	defer snapshot.Close()
	all := event.NewBatch()
	Must(tb, snapshot.Scan(tb.Context(), func(events []*event.Event) error {
		for _, e := range events {
			all.AddCopy(e)
		}
		return nil
	}))
	return all.Events
}

// Files returns a dataset's live files.
func Files(tb testing.TB, d *store.Dataset) []store.File {
	tb.Helper()
	snapshot, err := d.Snapshot(store.AllTime)
	Must(tb, err)
	Must(tb, snapshot.Close())
	return snapshot.Files
}
