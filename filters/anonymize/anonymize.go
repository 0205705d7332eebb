// Package anonymize is the filter that takes client addresses out of events without changing any count.
package anonymize

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/addresses"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

const (
	minSecretBytes = 16
	keyBytes       = 8
)

var excluded = event.NameOf("excluded")

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "anonymize",
		Doc:    "Hashes the session and listener keys again with a secret, then truncates or drops client addresses. Put it last: counts stay the same, and no key can be traced to an address without the secret.",
		Sample: `- anonymize: {secret: '${EARSHOT_SECRET:replace-with-a-long-random-text}', exclude_ip: [192.0.2.0/24]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the anonymize filter's options.
type Options struct {
	Secret    config.Secret  `yaml:"secret" required:"true" doc:"At least 16 random characters, the same on every host. A listener counts anew when it changes."`
	Mode      string         `yaml:"mode" default:"truncate" enum:"truncate,drop" doc:"Whether an address keeps its network or goes altogether."`
	ExcludeIP addresses.List `yaml:"exclude_ip" doc:"Addresses, CIDRs or files of them. Their events get excluded: true, which reports leave out, since --exclude-ip cannot see whole addresses afterwards."`
	Field     event.Name     `yaml:"field" default:"clientip" doc:"The field that holds the client's address. A field that holds a copy is treated alike."`
	Keys      []event.Name   `yaml:"keys" default:"[session_key, listener_key]" doc:"The keys to hash again."`
	Scrub     []event.Name   `yaml:"scrub" doc:"Fields to search for addresses, besides message, forwarded_for, rawrequest, referrer, query and the usual proxy headers."`
	IPv4Bits  int            `yaml:"ipv4_bits" default:"24" doc:"How many bits of an IPv4 address truncate keeps."`
	IPv6Bits  int            `yaml:"ipv6_bits" default:"48" doc:"How many bits of an IPv6 address truncate keeps."`
}

var alwaysScrubbed = []string{
	"message", "forwarded_for", "rawrequest", "request", "referrer", "query", "_overflow", "client",
	"http_x_real_ip", "http_forwarded", "http_cf_connecting_ip", "http_true_client_ip", "realip_remote_addr", "proxy_protocol_addr",
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	var problems []error
	if len(o.Secret) < minSecretBytes {
		problems = append(problems, config.At("secret", fmt.Errorf("expected at least %d characters; make one with: openssl rand -hex 16", minSecretBytes)))
	}
	if o.IPv4Bits < 0 || o.IPv4Bits > 31 {
		problems = append(problems, config.At("ipv4_bits", fmt.Errorf("expected 0 to 31, found %d", o.IPv4Bits)))
	}
	if o.IPv6Bits < 0 || o.IPv6Bits > 64 {
		problems = append(problems, config.At("ipv6_bits", fmt.Errorf("expected 0 to 64, found %d", o.IPv6Bits)))
	}
	f := &filter{Options: *o, scrubber: scrubber{drop: o.Mode == "drop", ipv4Bits: o.IPv4Bits, ipv6Bits: o.IPv6Bits}}
	f.Scrub = slices.Clone(o.Scrub)
	for _, name := range alwaysScrubbed {
		f.Scrub = append(f.Scrub, event.NameOf(name))
	}
	return f, errors.Join(problems...)
}

type filter struct {
	Options
	scrubber scrubber

	mac    hash.Hash
	buffer []byte
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	fork.mac = hmac.New(sha256.New, []byte(f.Secret.Reveal()))
	return &fork
}

// Conceals implements filters.Concealer.
func (f *filter) Conceals() event.Name { return f.Field }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	client := e.GetText(f.Field)
	if f.ExcludeIP.ContainsText(client) {
		e.Set(excluded, event.Bool(true))
	}
	for _, name := range f.Keys {
		f.rehash(e, name)
	}
	scrub := func(text string) string { return f.scrubber.scrub(e, text) }
	for _, name := range f.Scrub {
		if v := e.Get(name); v.Kind() == event.KindJSON {
			e.Replace(name, event.JSON(scrub(v.Text())))
		} else if v.Present() {
			e.EditText(name, scrub)
		}
	}
	if client != "" {
		f.replaceClient(e, client)
	}
	// An event that fails, here or later, is kept with this line.
	e.SetRaw(scrub(e.Raw()))
	return true
}

func (f *filter) rehash(e *event.Event, name event.Name) {
	if key := e.Get(name); key.Present() {
		f.buffer = key.Append(f.buffer[:0])
		f.mac.Reset()
		f.mac.Write(f.buffer)
		f.buffer = f.mac.Sum(f.buffer[:0])
		e.Replace(name, event.Text(e.Keep(hex.AppendEncode(e.Scratch(), f.buffer[:keyBytes]))))
	}
}

// replaceClient drops what it cannot truncate, such as a host's name.
func (f *filter) replaceClient(e *event.Event, client string) {
	var network event.Value
	if addr, ok := addresses.ParseAddr(client); ok && !f.scrubber.drop {
		network = event.Text(e.Keep(f.scrubber.appendHidden(e.Scratch(), addr)))
	}
	for name, v := range e.Fields() {
		if v == event.Text(client) {
			e.Set(name, network)
		}
	}
	e.Replace(f.Field, network)
}
