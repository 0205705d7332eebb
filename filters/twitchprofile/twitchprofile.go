// Package twitchprofile is the filter that turns a sight of a channel into its current details.
package twitchprofile

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/helix"
	"earshot/internal/plugin"
	"earshot/internal/twitchevent"
)

// maxRemembered is more channels than the rate limit lets anyone look up in a day.
const maxRemembered = 1_200_000

func init() {
	filters.Registry.Register(filters.Plugin{
		Name: "twitch_profile",
		Doc: "Replaces an event that has a user_id or a channel with that channel's followers, teams, age and partnership, from Helix. " +
			"Use it in a pipeline that the streams' pipeline feeds.",
		Sample: `- twitch_profile: {client_id: abc, client_secret: xyz, refresh: 1d}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the twitch_profile filter's options.
type Options struct {
	helix.Options
	helix.Details
	Refresh config.Duration `yaml:"refresh" default:"1d" doc:"How long after a look-up further events of that channel are dropped."`
}

// Dataset implements filters.DatasetNamer.
func (*Options) Dataset() string { return twitchevent.Channels }

// Build implements filters.Options.
func (o *Options) Build(env plugin.Env) (filters.Filter, error) {
	client, err := o.Client()
	if err != nil {
		return nil, err
	}
	asked, err := simplelru.NewLRU[key, time.Time](maxRemembered, nil)
	return &filter{Client: client, details: o.Details, refresh: o.Refresh.Duration, env: env, asked: asked}, err
}

// key is a parameter of Get Users.
type key struct{ name, value string }

// keyOf returns the zero key for an event that names no channel which Twitch could have.
func keyOf(e *event.Event) key {
	if id := e.GetText(twitchevent.UserID); id != "" && strings.Trim(id, "0123456789") == "" {
		return key{"id", strings.Clone(id)}
	}
	if login, err := helix.Login(e.GetText(twitchevent.Login)); err == nil {
		return key{"login", strings.Clone(login)}
	}
	return key{}
}

// outcome is what becomes of an event: a channel, or else a reason to drop it.
type outcome struct {
	channel *helix.Channel
	reason  string
}

type filter struct {
	*helix.Client
	details helix.Details
	refresh time.Duration
	env     plugin.Env

	asked *simplelru.LRU[key, time.Time]
	// due has the channels of the current batch that were asked for.
	due map[key]outcome
}

// Ordered implements filters.Ordered.
func (*filter) Ordered() {}

// Prepare implements filters.Preparer.
func (f *filter) Prepare(ctx context.Context, events []*event.Event) {
	f.due = map[key]outcome{}
	values := map[string][]string{}
	for _, e := range events {
		k := keyOf(e)
		last, asked := f.asked.Peek(k)
		if _, listed := f.due[k]; k != (key{}) && !listed && (!asked || time.Since(last) >= f.refresh) {
			f.due[k], values[k.name] = outcome{}, append(values[k.name], k.value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for some := range slices.Chunk(values[name], helix.MaxIDs) {
			f.fetch(ctx, name, some)
		}
	}
}

// fetch does not remember a look-up that failed, so the channel's next event tries again.
func (f *filter) fetch(ctx context.Context, name string, values []string) {
	found := map[string]*helix.Channel{}
	err := f.Channels(ctx, name, values, f.details, f.env.Log, func(c *helix.Channel) error {
		if name == "id" {
			found[c.UserID] = c
		} else {
			found[c.Login] = c
		}
		return nil
	})
	if err != nil {
		f.env.Log.Warn("channels could not be looked up; they are tried again when they are next seen", "error", err)
		f.env.Counters.Damage()
	}
	for _, value := range values {
		k := key{name, value}
		if found[value] == nil && err != nil {
			f.due[k] = outcome{reason: "the channel's look-up failed"}
			continue
		}
		f.due[k] = outcome{channel: found[value], reason: "Twitch has no such channel"}
		f.asked.Add(k, time.Now())
	}
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	k := keyOf(e)
	result, due := f.due[k]
	switch {
	case k == key{}:
		e.Drop("names no channel")
	case !due:
		e.Drop("the channel was looked up recently")
	case result.channel == nil:
		e.Drop(result.reason)
	default:
		delete(f.due, k)
		for name := range e.Fields() {
			e.Delete(name)
		}
		result.channel.Put(e)
		return true
	}
	return false
}
