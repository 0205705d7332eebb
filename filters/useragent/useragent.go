// Package useragent is the filter that names the app and the device behind a user agent, and spots bots.
package useragent

import (
	"github.com/zeebo/xxh3"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// What an app or a device is called when the agent is in no table, and when there is no agent.
const (
	other   = "Other"
	unknown = "Unknown"
)

const (
	cacheSlots = 1 << 13
	// maxAgentBytes is how much of an agent is looked at.
	maxAgentBytes = 1024
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "useragent",
		Doc:    "Sets app, device and bot from a user agent, by a built-in table of podcast apps, players and bots or by opawg's lists.",
		Sample: `- useragent: {field: agent}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the useragent filter's options.
type Options struct {
	Field   event.Name  `yaml:"field" short:"true" default:"agent" doc:"The field that holds the user agent."`
	Missing string      `yaml:"missing" default:"bot" enum:"bot,listener" doc:"What a client without an agent is. Radios send none."`
	Opawg   config.Path `yaml:"opawg" doc:"A copy of opawg/user-agents-v2, or its src folder, to use in place of the built-in table."`
	Prefix  string      `yaml:"prefix" doc:"What the names app, device and bot begin with."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	f := &filter{
		field: o.Field, missingIsBot: o.Missing != "listener",
		app: event.NameOf(o.Prefix + "app"), device: event.NameOf(o.Prefix + "device"), bot: event.NameOf(o.Prefix + "bot"),
	}
	if o.Opawg == "" {
		f.table = builtIn()
		return f, nil
	}
	var err error
	f.table, err = loadOpawg(string(o.Opawg))
	return f, config.At("opawg", err)
}

type filter struct {
	field, app, device, bot event.Name
	missingIsBot            bool
	table                   *table

	search search
	cache  []cached
}

// cached knows an agent by its hash alone, so that a miss copies nothing.
type cached struct {
	hash    uint64
	verdict verdict
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	fork.search, fork.cache = f.table.newSearch(), make([]cached, cacheSlots)
	return &fork
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	agent := e.GetText(f.field)
	if agent == "" || agent == "-" || agent == `"-"` || agent == `""` {
		if e.Failure() == "" { // else it is no request at all
			f.set(e, unknown, unknown, f.missingIsBot)
		}
		return false
	}
	hash := xxh3.HashString(agent)
	slot := &f.cache[hash%cacheSlots]
	if slot.hash != hash {
		*slot = cached{hash, f.search.classify(unquoted(agent[:min(len(agent), maxAgentBytes)]))}
	}
	client, device := &f.table.rules[slot.verdict.client], &f.table.rules[slot.verdict.device]
	if client.kind == kindBot {
		f.set(e, client.name, "Bot", true)
	} else {
		f.set(e, client.name, device.name, false)
	}
	return true
}

func (f *filter) set(e *event.Event, app, device string, bot bool) {
	e.Set(f.app, event.Text(app))
	e.Set(f.device, event.Text(device))
	e.Set(f.bot, event.Bool(bot))
}

// unquoted takes off the quotes that COMBINEDAPACHELOG leaves on.
func unquoted(agent string) string {
	if last := len(agent) - 1; last > 0 && agent[0] == '"' && agent[last] == '"' {
		return agent[1:last]
	}
	return agent
}
