package importer

import (
	"fmt"
	"log/slog"
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
	"earshot/pipelines"
)

var discard = slog.New(slog.DiscardHandler)

// trial runs a pipeline's filters on events that go nowhere.
type trial struct {
	chain    *filters.Chain
	worker   *filters.Worker
	counters *plugin.Counters
	turn     uint64
}

func newTrial(spec pipelines.Spec, settings pipelines.Settings) (*trial, error) {
	settings.DataDir, settings.Log = "", discard
	env := settings.Env(spec)
	chain, err := filters.NewChain(spec.Filters, env)
	if err != nil {
		return nil, err
	}
	return &trial{chain: chain, worker: chain.NewWorker(), counters: env.Counters}, nil
}

func (t *trial) close() { _ = t.chain.Close() } // it has only read

// run filters a batch in place.
func (t *trial) run(b *event.Batch) {
	t.worker.Run(b, t.turn)
	t.turn++
}

// filtered returns what the filters make of copies of events from one origin.
func (t *trial) filtered(events []*event.Event) []*event.Event {
	b := event.NewBatch()
	for _, e := range events {
		b.Origin = e.Origin()
		b.AddCopy(e).Line = e.Line
	}
	t.run(b)
	return b.Events
}

// score says how some records fared.
type score struct {
	parsed, failed int
	// dated counts the parsed ones that have a time of their own.
	dated   int
	example plugin.Example
	// bareCR is set when the example has a carriage return, perhaps past the part that is shown.
	bareCR bool
}

func (t *trial) tally(events []*event.Event) (s score) {
	for _, e := range t.filtered(events) {
		if e.Failure() == "" {
			if s.parsed++; e.Dated() {
				s.dated++
			}
		} else if s.failed++; s.failed == 1 {
			var first plugin.Counters
			first.Fail(e, 1)
			s.example, s.bareCR = first.Counts().Examples[0], strings.Contains(e.Raw(), "\r")
		}
	}
	return s
}

func describe(e plugin.Example) string {
	return fmt.Sprintf("%s:%d (%s): %q", e.Origin, e.Line, e.Tag, e.Text)
}
