// Package sessionkey is the filter that hashes several fields into a short key.
package sessionkey

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/addresses"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "session_key",
		Doc:    "Hashes fields into 16 hex digits that are the same on every host and in every release, to count listeners and sessions by.",
		Sample: `- session_key: {fields: [clientip, agent], target: listener_key}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the session_key filter's options.
type Options struct {
	Fields       []event.Name `yaml:"fields" short:"true" default:"[clientip, request_path, agent]" doc:"The fields to hash, in order. One that is absent counts as empty; with all absent there is no key."`
	Target       event.Name   `yaml:"target" default:"session_key" doc:"The field for the key."`
	AddressField event.Name   `yaml:"address_field" default:"clientip" doc:"Which of the fields is an address. IPv6 counts by its /64, within which a device keeps changing its address."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return &filter{Options: *o}, nil }

type filter struct {
	Options
	parts   []string
	address []byte
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	return &filter{Options: f.Options, parts: make([]string, len(f.Fields))}
}

// ReadsAddress implements filters.AddressReader.
func (f *filter) ReadsAddress(field event.Name) bool { return slices.Contains(f.Fields, field) }

// Apply implements filters.Filter. Keys are stored, so what it computes may never change.
func (f *filter) Apply(e *event.Event) bool {
	size := 0
	for i, name := range f.Fields {
		part := e.GetText(name)
		if name == f.AddressField && strings.IndexByte(part, ':') >= 0 {
			part = f.network(part)
		}
		f.parts[i], size = part, size+len(part)
	}
	if size == 0 {
		return false
	}
	// Each part is hashed by itself, so that no text can move from one to the next.
	var key [8]byte
	binary.BigEndian.PutUint64(key[:], event.SourceOf(f.parts...))
	e.Set(f.Target, event.Text(e.Keep(hex.AppendEncode(e.Scratch(), key[:]))))
	return true
}

func (f *filter) network(text string) string {
	addr, ok := addresses.ParseAddr(text)
	switch {
	case !ok:
		return text
	case addr.Is4():
		f.address = addr.AppendTo(f.address[:0])
	default:
		raw := addr.As16()
		f.address = append(append(f.address[:0], raw[:8]...), "/64"...)
	}
	return event.View(f.address)
}
