// Package dedupe is the filter that drops repeats of an event within a time window.
package dedupe

import (
	"encoding/binary"
	"errors"
	"log/slog"

	"github.com/zeebo/xxh3"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "dedupe",
		Doc:    "Drops an event whose fields equal those of one that it kept, when their times are less than a window apart. It remembers nothing across a restart.",
		Sample: `- dedupe: {fields: [message_id], window: 10m}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the dedupe filter's options.
type Options struct {
	Fields  []event.Name    `yaml:"fields" short:"true" required:"true" doc:"The fields to compare. An event that has none of them, or could not be parsed, passes."`
	Window  config.Duration `yaml:"window" default:"10m" doc:"How far apart, by @timestamp, two equal events must be for both to be kept."`
	MaxKeys int             `yaml:"max_keys" default:"250000" doc:"How many of the latest kept events are sure to be remembered. Each takes up to 250 bytes."`
}

// Build implements filters.Options.
func (o *Options) Build(env plugin.Env) (filters.Filter, error) {
	switch {
	case len(o.Fields) == 0:
		return nil, config.At("fields", errors.New("expected at least one field"))
	case o.Window.Microseconds() == 0:
		return nil, config.At("window", errors.New("expected a duration above zero"))
	case o.MaxKeys < 1:
		return nil, config.At("max_keys", errors.New("expected 1 or more"))
	}
	return &filter{
		fields: o.Fields, window: o.Window.Microseconds(), maxKeys: o.MaxKeys, log: env.Log,
		young: map[key]kept{}, old: map[key]kept{},
	}, nil
}

// key has room for one kept event in each window-long stretch of time, so events may come in any order.
type key struct {
	values  xxh3.Uint128
	stretch int64
}

type kept struct {
	id   event.ID
	time int64
}

type filter struct {
	fields  []event.Name
	window  int64
	maxKeys int
	log     *slog.Logger

	// When young is full, old is forgotten and young takes its place.
	young, old map[key]kept
	// youngSince is when the last event went into old.
	youngSince int64
	spelled    []byte
}

// Ordered implements filters.Ordered.
func (*filter) Ordered() {}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	values, ok := f.hash(e)
	if !ok || e.Failure() != "" {
		return false
	}
	now := e.Time()
	own := key{values, now / f.window}
	if now%f.window < 0 {
		own.stretch--
	}
	repeat := false
	for _, step := range [...]int64{0, -1, 1} {
		near := key{values, own.stretch + step}
		earlier, found := f.young[near]
		if !found {
			earlier, found = f.old[near]
		}
		if found && earlier.id == e.ID {
			return true // sent again, perhaps because the first copy never arrived
		}
		repeat = repeat || found && max(now-earlier.time, earlier.time-now) < f.window
	}
	if repeat {
		e.Drop("duplicate")
	} else {
		f.remember(own, kept{e.ID, now})
	}
	return true
}

func (f *filter) hash(e *event.Event) (values xxh3.Uint128, found bool) {
	f.spelled = f.spelled[:0]
	for _, name := range f.fields {
		value, size := e.Get(name), 0
		if start := len(f.spelled); value.Present() && value != event.JSON("null") {
			if f.spelled = append(f.spelled, value.Text()...); value.Text() == "" {
				f.spelled = value.Append(f.spelled)
			}
			size, found = len(f.spelled)-start+1, true
		}
		f.spelled = binary.LittleEndian.AppendUint32(f.spelled, uint32(size))
	}
	return xxh3.Hash128(f.spelled), found
}

func (f *filter) remember(at key, latest kept) {
	if f.young[at] = latest; len(f.young) < f.maxKeys {
		return
	}
	if len(f.old) > 0 && max(latest.time-f.youngSince, f.youngSince-latest.time) < f.window {
		f.log.Warn("dedupe is forgetting events that are still within its window, so repeats may pass; raise max_keys", "max_keys", f.maxKeys)
	}
	clear(f.old)
	f.young, f.old, f.youngSince = f.old, f.young, latest.time
}
