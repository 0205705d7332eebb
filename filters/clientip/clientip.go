// Package clientip is the filter that finds a request's real client, and gives its address one spelling.
package clientip

import (
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/addresses"
	"earshot/internal/plugin"
)

// FailureTag marks an event whose client is no address. The field is removed, since a cluster would refuse it.
const FailureTag = "_clientipfailure"

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "client_ip",
		Doc:    "Finds the real client behind trusted proxies, unmaps an IPv4-mapped address, and removes the address of a client on a Unix socket.",
		Sample: `- client_ip: {trusted_proxies: [10.0.0.0/8, 'unix:']}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the client_ip filter's options.
type Options struct {
	Field          event.Name     `yaml:"field" default:"clientip" doc:"The field that holds the peer's address, and gets the client's."`
	ForwardedField event.Name     `yaml:"forwarded_field" default:"forwarded_for" doc:"The field that holds X-Forwarded-For."`
	TrustedProxies addresses.List `yaml:"trusted_proxies" doc:"Addresses, CIDRs, 'unix:' or files of them. Only these are believed about whom they forward for."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return &filter{*o}, nil }

type filter struct{ Options }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	peer := e.GetText(f.Field)
	if peer == "" {
		return false
	}
	client := peer
	if !f.TrustedProxies.Empty() {
		client = f.walk(peer, e.GetText(f.ForwardedField))
	}
	if client == addresses.Unix {
		e.Delete(f.Field)
		return true
	}
	if !addresses.IsPlainIPv4(client) {
		addr, ok := addresses.ParseAddr(client)
		if !ok {
			e.Delete(f.Field)
			e.Fail(FailureTag)
			return false
		}
		client = e.Keep(addr.AppendTo(e.Scratch()))
	}
	if client != peer {
		e.Replace(f.Field, event.Text(client))
	}
	return true
}

// walk goes from the right, since each proxy appends its peer and the client can write anything before that.
func (f *filter) walk(client, forwarded string) string {
	for forwarded != "" && f.TrustedProxies.ContainsText(client) {
		gap := strings.LastIndexAny(forwarded, ", ")
		hop := forwarded[gap+1:]
		if forwarded = forwarded[:max(gap, 0)]; hop == "" {
			continue
		}
		if _, ok := addresses.ParseAddr(hop); !ok && hop != addresses.Unix {
			break
		}
		client = hop
	}
	return client
}
