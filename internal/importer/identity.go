package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"earshot/event"
	"earshot/internal/lines"
	"earshot/outputs"
)

const (
	sampleSize = 64
	// maxUnpacked is how much of an archive is sampled, since that is unpacked twice.
	maxUnpacked = 64 << 20
	// Beside lines that are stored under their own ids, it takes this many look-alikes to rule out chance.
	manyAlike = 4
	// maxTellingText leaves out text that a cluster may not be able to look up.
	maxTellingText = 256
)

type sampled struct {
	hash uint64
	id   event.ID
	text string
}

// sample returns the records whose hashes are lowest. They are spread evenly over
// the log, and a line that is repeated is there only as its first occurrence.
func sample(ctx context.Context, log *logFile, r recipe) []*event.Event {
	var chosen []sampled
	size, archive := 0, log.isArchive()
	for b, err := range lines.Until(ctx, log.peek(r)) {
		if err != nil {
			break // the import reports it
		}
		for _, e := range b.Events {
			size += len(e.Raw())
			hash := xxh3.HashString(e.Raw())
			if len(chosen) == sampleSize && hash >= chosen[sampleSize-1].hash {
				continue
			}
			at, repeated := slices.BinarySearchFunc(chosen, hash, func(s sampled, hash uint64) int { return cmp.Compare(s.hash, hash) })
			if !repeated && !e.Sealed() {
				chosen = slices.Insert(chosen, at, sampled{hash, e.ID, strings.Clone(e.Raw())})
				chosen = chosen[:min(len(chosen), sampleSize)]
			}
		}
		if log.pipe != nil || (archive && size > maxUnpacked) {
			break
		}
	}
	b := event.NewBatch()
	b.Origin = log.name
	for _, s := range chosen {
		b.AddLine(s.id, s.text)
	}
	return b.Events
}

// checkIdentities stops an import whose lines are mostly stored already, under ids that it would not give them.
func (j *job) checkIdentities(ctx context.Context, judge *trial, finder outputs.Finder) error {
	for _, log := range j.logs {
		events := slices.DeleteFunc(judge.filtered(sample(ctx, log, j.recipe)), func(e *event.Event) bool { return !e.Dated() || e.Failure() != "" })
		events = events[:min(len(events), 4*sampleSize)] // a record may hold many events
		fields := telling(events)
		if len(fields) == 0 {
			continue
		}
		var own, alike int
		if err := j.persist(ctx, func() (err error) {
			own, alike, err = finder.Find(ctx, events, fields)
			return err
		}); err != nil {
			return err
		}
		if 2*alike <= len(events)-own || (own > 0 && alike < manyAlike) {
			continue
		}
		found := fmt.Sprintf("%s: %d of %d sampled lines are stored already under another identity", log.name, alike, len(events))
		if j.flags.Source == "" {
			return fmt.Errorf(`%s, so they would count twice; nothing was stored.
  If a shipper sent the file, or it was imported with --source, give that host's name: --source NAME
  If it was joined, cut or edited from other logs, import those instead.
  If it is another host's log with the same lines, name that host with --source; or use --force`, found)
		}
		fmt.Fprintf(j.stderr, "%s. They count as lines of their own, from source %q.\n", found, j.flags.Source)
	}
	return ctx.Err()
}

// telling returns the fields by which to know the events again: the plain ones that all of them have.
func telling(events []*event.Event) (fields []event.Name) {
	if len(events) == 0 {
		return nil
	}
	// An agent may have shortened the address, after it went into the key.
	keyed, address := events[0].Get(event.NameOf("listener_key")).Present(), event.NameOf("clientip")
	for name, value := range events[0].Fields() {
		kind := value.Kind()
		if name == event.Message || (keyed && name == address) || (kind != event.KindText && kind != event.KindInt) {
			continue
		}
		if !slices.ContainsFunc(events, func(e *event.Event) bool { v := e.Get(name); return v.Kind() != kind || len(v.Text()) > maxTellingText }) {
			fields = append(fields, name)
		}
	}
	return fields
}
