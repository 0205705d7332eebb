// Package twitchrecord is the filter that reads archived Twitch API records.
package twitchrecord

import (
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/filters"
	"earshot/filters/json"
	"earshot/internal/plugin"
	"earshot/internal/twitchevent"
)

const (
	// maxRecords bounds the events that one line becomes. The rest of the line is a failure.
	maxRecords = 200_000
	// maxMisses bounds the search for whole records after a broken one.
	maxMisses = 64
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name: "twitch_record",
		Doc: "Turns a line of Helix or API v5 records, or whole pages of them, into one event each. It leaves captured_at for the date filter, " +
			"as the twitch-streams and twitch-channels presets show.",
		Sample: `- twitch_record: {kind: streams}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the twitch_record filter's options.
type Options struct {
	Kind string `yaml:"kind" short:"true" default:"streams" enum:"streams,channels" doc:"What the records describe. For channels, a v5 stream gives the channel in it."`
}

// Dataset implements filters.DatasetNamer.
func (o *Options) Dataset() string { return "twitch_" + o.Kind }

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	f := &filter{keys: knownKeys(), put: (*record).putSample}
	if o.Dataset() == twitchevent.Channels {
		f.put = (*record).putProfile
	}
	return f, nil
}

type filter struct {
	keys keys
	put  func(*record, *event.Event) bool

	// Each level has its decoder, which is quickest on keys that repeat.
	outer, inner event.Decoder
	record       record
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter { return &filter{keys: f.keys, put: f.put} }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	line := e.Get(event.Message).Text()
	if line == "" {
		return false
	}
	rest, ok := f.scan(e, line)
	if ok && rest == "" && !f.record.isPage() {
		return f.fill(e, line, event.Value{})
	}
	if f.spawnAll(e, line, event.Value{}, true); len(e.Spawned()) == 0 {
		e.Drop("a page with no records")
	}
	return true
}

// scan reads the object that text begins with into f.record.
func (f *filter) scan(e *event.Event, text string) (rest string, ok bool) {
	rest, err := f.outer.Scan(e, text)
	if err != nil {
		return text, false
	}
	r := &f.record
	clear(r[:])
	for name, value := range f.outer.Members() {
		r.set(f.keys.slot(name), value)
	}
	if r[channel].Kind() != event.KindJSON {
		return rest, true
	}
	if _, err := f.inner.Scan(e, r[channel].Text()); err == nil {
		for name, value := range f.inner.Members() {
			if s := f.keys.slot(name); s != unused && s <= lastOwn {
				r.set(ofChannel+s, value)
			}
		}
	}
	return rest, true
}

// fill makes e the event of f.record, which was read from source.
func (f *filter) fill(e *event.Event, source string, pageTime event.Value) bool {
	e.SetRaw(source)
	if !f.put(&f.record, e) {
		e.Set(event.Message, event.Text(source))
		e.Fail(twitchevent.FailureTag)
		return false
	}
	e.Delete(event.Message)
	if own := f.record.first(capturedAt, timestamp); own.Present() {
		pageTime = own
	}
	e.Set(twitchevent.CapturedAt, pageTime)
	return true
}

// spawnAll makes an event of each record in text, and of each broken stretch between them.
func (f *filter) spawnAll(e *event.Event, text string, pageTime event.Value, outermost bool) {
	misses := 0
	for text = json.SkipSeparators(text); text != ""; text = json.SkipSeparators(text) {
		if len(e.Spawned()) >= maxRecords {
			spawnBroken(e, text)
			return
		}
		rest, ok := f.scan(e, text)
		switch {
		case !ok:
			rest, pageTime = f.skipBroken(e, text, &misses)
		case outermost && f.record.isPage():
			if records := f.record[page].Text(); records != "null" {
				f.spawnAll(e, records, f.record.first(capturedAt, timestamp), false)
			}
		default:
			f.fill(e.Spawn(), strings.TrimSpace(text[:len(text)-len(rest)]), pageTime)
		}
		text = rest
	}
}

// skipBroken reports what a collector left when it died in mid-write, and returns the text from
// the next whole record. If a page was cut off, that is one of its own, and it also returns the page's time.
func (f *filter) skipBroken(e *event.Event, text string, misses *int) (rest string, pageTime event.Value) {
	for at := 1; *misses < maxMisses; at++ {
		next := strings.IndexByte(text[at:], '{')
		if next < 0 {
			break
		}
		at += next
		head := strings.TrimRight(text[:at], " ")
		if strings.HasSuffix(head, "[") {
			pageTime = e.ValueOf(gjson.Get(head, "captured_at").Raw)
		}
		if _, ok := f.scan(e, text[at:]); ok && (f.record.isStream() || f.record[capturedAt].Present() || pageTime.Present()) {
			spawnBroken(e, head)
			return text[at:], pageTime
		}
		*misses++
	}
	spawnBroken(e, text)
	return "", event.Value{}
}

func spawnBroken(e *event.Event, text string) {
	child := e.Spawn()
	child.SetRaw(text)
	child.Set(event.Message, event.Text(text))
	child.Fail(json.FailureTag)
}
