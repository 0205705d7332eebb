// Package twitch is the input that polls Twitch's Helix API.
package twitch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/helix"
	"earshot/internal/lookup"
	"earshot/internal/plugin"
	"earshot/internal/schedule"
	"earshot/internal/twitchevent"
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name:   "twitch",
		Doc:    "Polls Twitch's Helix API on a schedule, for live streams, the top games, or channels with their followers and teams.",
		Sample: `- twitch: {client_id: abc, client_secret: xyz, schedule: 10m, min_viewers: 45}`,
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options are the twitch input's options.
type Options struct {
	helix.Options
	Collect  string        `yaml:"collect" default:"streams" enum:"streams,games,channels" doc:"What to collect, into the dataset twitch_streams, twitch_games or twitch_channels."`
	Schedule schedule.Spec `yaml:"schedule" default:"10m" doc:"An interval, whose first run is at the start, or a cron expression."`
	Zone     config.Zone   `yaml:"zone" default:"UTC" doc:"The zone of a cron expression."`

	Channels      []string `yaml:"channels" doc:"Only these channels, by login. Collecting channels needs this or channels_table."`
	ChannelsTable string   `yaml:"channels_table" doc:"A look-up table whose keys are further logins. Each run reads it anew."`
	Games         []string `yaml:"games" doc:"Only streams in these categories, by name."`
	GameIDs       []string `yaml:"game_ids" doc:"Only streams in these categories, by id."`
	Languages     []string `yaml:"languages" doc:"Only streams in these languages, as ISO 639-1 codes or other."`
	MinViewers    int64    `yaml:"min_viewers" doc:"Leave out smaller streams, which ends a sweep early."`
	Top           int      `yaml:"top" default:"100" doc:"How many of the top games to collect."`
	helix.Details
}

// Dataset implements filters.DatasetNamer.
func (o *Options) Dataset() string { return "twitch_" + o.Collect }

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	in := &input{options: *o, env: env, schedule: schedule.New(o.Schedule, o.Zone.Location()), next: event.ID{Source: event.NewSource()}}
	var err error
	in.client, err = o.Client()
	problems := []error{err, o.check()}
	for i, name := range o.Channels {
		login, err := helix.Login(name)
		in.logins, problems = append(in.logins, login), append(problems, config.At("channels."+strconv.Itoa(i), err))
	}
	for _, language := range o.Languages {
		in.languages = append(in.languages, strings.ToLower(language))
	}
	if o.ChannelsTable != "" {
		if in.table, err = env.Tables.Get(o.ChannelsTable); err == nil && in.table.Spec.File != "" {
			_, err = in.table.Rows(context.Background())
		}
		problems = append(problems, config.At("channels_table", err))
	}
	return in, errors.Join(problems...)
}

func (o *Options) byChannel() bool { return o.Channels != nil || o.ChannelsTable != "" }

func (o *Options) check() error {
	narrowed := len(o.Games)+len(o.GameIDs)+len(o.Languages) > 0 || o.MinViewers != 0
	switch dataset := o.Dataset(); {
	case dataset != twitchevent.Streams && narrowed:
		return fmt.Errorf("games, game_ids, languages and min_viewers choose streams, so they do not go with collect: %s", o.Collect)
	case dataset == twitchevent.Games && o.byChannel():
		return errors.New("channels and channels_table do not go with collect: games")
	case dataset == twitchevent.Channels && !o.byChannel():
		return errors.New("collect: channels needs channels or channels_table; for the channels that are live, feed a pipeline that has the twitch_profile filter")
	case o.Top < 1:
		return config.At("top", errors.New("expected 1 or more"))
	case o.MinViewers < 0:
		return config.At("min_viewers", errors.New("expected 0 or more"))
	case len(o.Languages) > helix.MaxIDs:
		return config.At("languages", fmt.Errorf("expected at most %d", helix.MaxIDs))
	}
	if i := slices.IndexFunc(o.Languages, func(code string) bool { return len(code) > len("other") }); i >= 0 {
		return config.At("languages."+strconv.Itoa(i), fmt.Errorf("expected a code such as en, found %q", o.Languages[i]))
	}
	if i := slices.IndexFunc(o.GameIDs, func(id string) bool { return id == "" || strings.Trim(id, "0123456789") != "" }); i >= 0 {
		return config.At("game_ids."+strconv.Itoa(i), fmt.Errorf("expected a number, found %q; names go under games", o.GameIDs[i]))
	}
	return nil
}

type input struct {
	options           Options
	env               plugin.Env
	client            *helix.Client
	schedule          *schedule.Schedule
	table             *lookup.Table
	logins, languages []string
	next              event.ID
}

// Volatile implements inputs.Volatile.
func (*input) Volatile() {}

// Trigger implements inputs.Poller.
func (in *input) Trigger() bool { return in.schedule.Trigger() }

// Status implements inputs.Reporter.
func (in *input) Status() inputs.Status {
	status := in.schedule.Status()
	return inputs.Status{LastRun: status.LastRun, NextRun: status.NextRun, LastError: status.LastError}
}

// Probe implements plugin.Prober.
func (in *input) Probe(ctx context.Context) error {
	if err := in.client.Probe(ctx); err != nil {
		return err
	}
	_, err := in.scopes(ctx)
	return err
}

// Run implements inputs.Input.
func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	job := func(ctx context.Context) error {
		s := &sweep{input: in, sink: sink}
		err := s.run(ctx)
		switch {
		case s.refused:
			stop()
		case err != nil && ctx.Err() == nil:
			in.env.Log.Error("a Twitch sweep is incomplete; what it got is kept", "collect", in.options.Collect, "records", s.records, "error", err)
			in.env.Counters.Damage()
		case err == nil:
			in.env.Log.Info("a Twitch sweep is complete", "collect", in.options.Collect, "records", s.records)
		}
		return err
	}
	if in.env.Once {
		_ = in.schedule.RunOnce(ctx, job) // counted as damage, which fails the run once the other pipelines are done
		return nil
	}
	if in.options.Schedule.IsInterval() {
		in.Trigger()
	}
	in.schedule.Run(ctx, job)
	return nil
}
