// Package igdb is the filter that adds a game's details from IGDB.
package igdb

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/helix"
	"earshot/internal/plugin"
	"earshot/internal/twitchevent"
)

// FailureTag marks an event that is kept without its details, because IGDB did not answer.
const FailureTag = "_igdbfailure"

const maxRemembered = 50_000

var (
	releasedAt = event.NameOf("released_at")
	rating     = event.NameOf("rating")
	genres     = event.NameOf("genres")
	themes     = event.NameOf("themes")
	platforms  = event.NameOf("platforms")
	developers = event.NameOf("developers")
	publishers = event.NameOf("publishers")
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "igdb",
		Doc:    "Adds a game's genres, themes, platforms, developers, publishers, rating and released_at from IGDB, with a Twitch application's credentials.",
		Sample: `- igdb: {client_id: abc, client_secret: xyz}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the igdb filter's options.
type Options struct {
	helix.Options
	Field   event.Name      `yaml:"field" default:"igdb_id" doc:"The field that holds the game's IGDB id."`
	Refresh config.Duration `yaml:"refresh" default:"1d" doc:"How long a game's details are used before they are fetched again."`
}

// Dataset implements filters.DatasetNamer.
func (*Options) Dataset() string { return twitchevent.Games }

// Build implements filters.Options.
func (o *Options) Build(env plugin.Env) (filters.Filter, error) {
	client, err := o.Client()
	if err != nil {
		return nil, err
	}
	games, err := simplelru.NewLRU[uint64, game](maxRemembered, nil)
	return &filter{Client: client, field: o.Field, refresh: o.Refresh.Duration, env: env, games: games}, err
}

// game has no fields if IGDB does not know it.
type game struct {
	fetched time.Time
	fields  config.Pairs[event.Name, event.Value]
}

type filter struct {
	*helix.Client
	field   event.Name
	refresh time.Duration
	env     plugin.Env
	games   *simplelru.LRU[uint64, game]
}

// Ordered implements filters.Ordered.
func (*filter) Ordered() {}

func (f *filter) idOf(e *event.Event) (uint64, bool) {
	id, err := strconv.ParseUint(e.GetText(f.field), 10, 31)
	return id, err == nil
}

// Prepare implements filters.Preparer. Details that cannot be fetched again stay in use.
func (f *filter) Prepare(ctx context.Context, events []*event.Event) {
	var due []uint64
	for _, e := range events {
		if id, ok := f.idOf(e); ok {
			if known, ok := f.games.Get(id); !ok || time.Since(known.fetched) >= f.refresh {
				due = append(due, id)
			}
		}
	}
	slices.Sort(due)
	for ids := range slices.Chunk(slices.Compact(due), helix.MaxIDs) {
		found, err := f.GameDetails(ctx, ids)
		if err != nil {
			f.env.Log.Warn("games could not be looked up", "error", err)
			return
		}
		for _, id := range ids {
			f.games.Add(id, game{fetched: time.Now()})
		}
		for _, details := range found {
			f.games.Add(details.ID, gameOf(details))
		}
	}
}

func gameOf(details helix.GameDetails) game {
	g := game{fetched: time.Now()}
	add := func(name event.Name, value event.Value, known bool) {
		if known {
			g.fields = append(g.fields, config.Pair[event.Name, event.Value]{Key: name, Value: value})
		}
	}
	addNames := func(name event.Name, items []helix.Named) {
		var names []string
		for _, item := range items {
			names = append(names, item.Name)
		}
		add(name, twitchevent.List(names), len(names) > 0)
	}
	var made, published []helix.Named
	for _, credit := range details.Credits {
		if credit.Developer {
			made = append(made, credit.Company)
		}
		if credit.Publisher {
			published = append(published, credit.Company)
		}
	}
	addNames(genres, details.Genres)
	addNames(themes, details.Themes)
	addNames(platforms, details.Platforms)
	addNames(developers, made)
	addNames(publishers, published)
	add(rating, event.Float(details.Rating), details.Rating != 0)
	add(releasedAt, event.Time(details.Released*1e6), details.Released != 0)
	return g
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	id, ok := f.idOf(e)
	if !ok {
		return false
	}
	known, ok := f.games.Get(id)
	if !ok {
		e.Fail(FailureTag)
	}
	for _, field := range known.fields {
		e.Set(field.Key, field.Value)
	}
	return len(known.fields) > 0
}
