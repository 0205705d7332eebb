package store

import (
	"context"
	"slices"
	"strconv"

	"earshot/event"
	"earshot/internal/store/columnar"
)

// Find counts the events of a sample that are stored under their own id and, of the
// rest, those for which a row with the same time and the same values in fields is stored.
func (d *Dataset) Find(ctx context.Context, sample []*event.Event, fields []event.Name) (sameID, otherID int, err error) {
	if len(sample) == 0 {
		return 0, 0, nil
	}
	var c chunk
	for _, s := range c.unbound(sample) {
		c.bind(s, -1) // only the ids matter, and the dataset must not gain columns
	}
	c.add(sample)
	snapshot, err := d.Snapshot(c.times)
	if err != nil {
		return 0, 0, err
	}
	defer snapshot.Close()
	w := &worker{Dataset: d, schema: snapshot.Schema}
	ids, rows := idsOf(&c.table), allRows(&c.table, nil)
	var wanted coverage
	wanted.addRows(ids, rows)
	if rows, _, err = w.withoutStored(ctx, ids, rows, &wanted, 0); err != nil {
		return 0, 0, err
	}
	rest := make([]*event.Event, len(rows))
	for i, row := range rows {
		rest[i] = sample[row]
	}
	otherID, err = w.countAlike(ctx, snapshot.Files, rest, fields)
	return len(sample) - len(rest), otherID, err
}

func (w *worker) countAlike(ctx context.Context, files []File, events []*event.Event, fields []event.Name) (alike int, err error) {
	var encoder event.Encoder
	likeness := func(e *event.Event) string {
		key := strconv.AppendInt(nil, e.Time(), 10)
		for _, name := range fields {
			key = encoder.AppendValue(append(key, ','), e.Get(name))
		}
		return string(key)
	}
	waiting, times := map[string]int{}, make([]int64, len(events))
	for i, e := range events {
		waiting[likeness(e)]++
		times[i] = e.Time()
	}
	slices.Sort(times)
	places := []int{timeColumn, overflowColumn}
	for _, name := range fields {
		places = append(places, w.schema.placesOf(name.String())...)
	}
	slices.Sort(places)
	r, batch := newRebuilder(w.schema), event.NewBatch()
	for _, f := range files {
		if next, _ := slices.BinarySearch(times, f.First); next == len(times) || times[next] > f.Last {
			continue
		}
		err := w.eachGroup(f, slices.Compact(slices.Clone(places)), func(t *columnar.Table) error {
			for row := range t.Rows() {
				if _, found := slices.BinarySearch(times, t.Column(timeColumn).Number(row)); found {
					batch.Reset()
					key := likeness(r.add(batch, t, row))
					alike += waiting[key]
					delete(waiting, key)
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return 0, err
		}
	}
	return alike, nil
}
