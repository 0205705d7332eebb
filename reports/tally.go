package reports

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"time"

	"earshot/reports/query"
)

// slotter returns the stretch of time that a download is counted in, given its labels. An empty one leaves it out.
type slotter func(at int64, labels []string) query.Stretch

// periodSlots counts in the report's periods.
func (j *Job) periodSlots() slotter {
	if j.calendar == nil {
		whole := stretchOf(j.Start, j.End)
		return func(int64, []string) query.Stretch { return whole }
	}
	finder := &query.Finder{Period: *j.calendar}
	return func(at int64, _ []string) query.Stretch { return finder.Of(at) }
}

// tally counts downloads, or their listeners, by slot and by the labels of --by.
type tally struct {
	podcast *podcast
	slot    slotter
	groups  *groups

	// lineOf has the line of each group that has been met, and byName that of each set of labels.
	lineOf []*line
	byName map[string]*line
	// heard has the listeners that each unfinished slot has counted, each mixed with its line.
	heard map[query.Stretch]*hashIndex
}

// line is the counts of one set of labels, by the start of their slot.
type line struct {
	labels []string
	salt   uint64
	counts map[int64]*int64
	// Most downloads are in the slot of the one before.
	slot  query.Stretch
	count *int64
	heard *hashIndex
}

func (p *podcast) newTally(groups *groups, slot slotter) *tally {
	return &tally{podcast: p, slot: slot, groups: groups, byName: map[string]*line{}, heard: map[query.Stretch]*hashIndex{}}
}

func (t *tally) add(downloads []download) {
	for _, d := range downloads {
		if int(d.group) >= len(t.lineOf) || t.lineOf[d.group] == nil {
			t.findLine(d.group)
		}
		l := t.lineOf[d.group]
		if (d.at < l.slot.Start || d.at >= l.slot.End) && !t.move(l, d.at) {
			continue
		}
		counts := !t.podcast.withListeners
		if !counts && d.listener != 0 {
			_, counts = l.heard.number(d.listener ^ l.salt)
		}
		if counts {
			*l.count += int64(d.count)
		}
	}
}

// forget frees the listeners of the slots that end by a time, before which no download is still to come.
func (t *tally) forget(complete int64) {
	maps.DeleteFunc(t.heard, func(slot query.Stretch, _ *hashIndex) bool { return slot.End <= complete })
}

// move makes the slot of a time a line's current one, and reports false if there is none.
func (t *tally) move(l *line, at int64) bool {
	slot := t.slot(at, l.labels)
	if slot.Start == slot.End {
		return false
	}
	if l.counts[slot.Start] == nil {
		l.counts[slot.Start] = new(int64)
	}
	if t.podcast.withListeners && t.heard[slot] == nil {
		t.heard[slot] = &hashIndex{}
	}
	l.slot, l.count, l.heard = slot, l.counts[slot.Start], t.heard[slot]
	return true
}

func (t *tally) findLine(group int32) {
	values := t.groups.valuesOf(group)
	labels := make([]string, len(t.podcast.By))
	for i, name := range t.podcast.By {
		labels[i] = t.podcast.Dimension(name).labelOf(func(field string) string { return values[slices.Index(t.groups.fields, field)] })
	}
	name := string(appendName(nil, labels))
	if t.byName[name] == nil {
		t.byName[name] = &line{labels: labels, salt: hashOf(name), counts: map[int64]*int64{}}
	}
	t.lineOf = append(t.lineOf, make([]*line, max(0, int(group)+1-len(t.lineOf)))...)
	t.lineOf[group] = t.byName[name]
}

// table returns the counts, with the columns ts, d0, d1… and n.
func (t *tally) table(ctx context.Context) (string, error) {
	definition := "ts TIMESTAMP, "
	for i := range t.podcast.By {
		definition += fmt.Sprintf("d%d VARCHAR, ", i)
	}
	var rows [][]driver.Value
	for _, l := range t.byName {
		var labels []driver.Value
		for _, label := range l.labels {
			labels = append(labels, label)
		}
		for start, count := range l.counts {
			rows = append(rows, slices.Concat([]driver.Value{time.UnixMilli(start).UTC()}, labels, []driver.Value{*count}))
		}
	}
	return t.podcast.load(ctx, definition+"n BIGINT", rows)
}
