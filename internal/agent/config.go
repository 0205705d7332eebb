// Package agent is the config file as a whole, and the process that runs it.
package agent

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"earshot/internal/cli"
	"earshot/internal/config"
	"earshot/internal/configtest"
	"earshot/internal/dashboard"
	"earshot/internal/delivery"
	"earshot/internal/lookup"
	"earshot/internal/plugin"
	"earshot/pipelines"
)

// Config is the top level of a config file.
type Config struct {
	DataDir     config.Path        `yaml:"data_dir" default:"./earshot-data" doc:"Where checkpoints, spools and dead letters are kept. One agent uses it at a time."`
	Pipelines   []pipelines.Spec   `yaml:"pipelines" doc:"The pipelines, which all run at once."`
	Tables      lookup.Tables      `yaml:"tables" doc:"Look-up tables by name, for the lookup filter, channel lists and the names in reports."`
	SpoolLimit  config.Size        `yaml:"spool_limit" default:"1GiB" doc:"The most disk that each lagging output's spool may take. A full spool makes its pipeline wait."`
	GiveUpAfter config.Duration    `yaml:"give_up_after" default:"1m" doc:"How long --once, import and replay wait for an output that keeps failing. An agent waits for ever."`
	Log         cli.LogOptions     `yaml:"log" doc:"The agent's own log, on stderr."`
	Status      *StatusOptions     `yaml:"status" doc:"Serves /metrics, /healthz and /status. Off unless set."`
	Dashboard   *dashboard.Options `yaml:"dashboard" doc:"Serves the dashboard and the JSON API from the agent. Off unless set. earshot serve reads it too."`
	Report      ReportDefaults     `yaml:"report" doc:"Defaults for reports, and the backend that import, report, sql and serve use."`
	Tests       []configtest.Case  `yaml:"tests" doc:"Lines, and the fields that they must give, for earshot test. An agent ignores them."`
	Reports     []delivery.Spec    `yaml:"reports" doc:"Reports that the agent runs on a schedule, and writes to files, posts to webhooks or mails."`

	node config.Node
}

// Locate implements config.Locator.
func (c *Config) Locate(n config.Node) { c.node = n }

// Load reads a config file. Unless the YAML itself is broken, it returns the
// config also with an error, so that Build can find the remaining problems.
func Load(path string, vars map[string]string) (*Config, error) {
	node, err := config.Load(path, vars)
	if err != nil {
		return nil, err
	}
	c := &Config{}
	err = config.Decode(node, c)
	c.Report.Tables = c.Tables
	return c, err
}

// Settings returns the engine's settings.
func (c *Config) Settings(log *slog.Logger, once bool) pipelines.Settings {
	c.Tables.LogTo(log)
	return pipelines.Settings{
		Base:    plugin.Env{Tables: c.Tables},
		DataDir: string(c.DataDir), Once: once, Log: log,
		GiveUpAfter: c.GiveUpAfter.Duration, SpoolLimit: int64(c.SpoolLimit),
	}
}

// ConfigFlags are the -c and --set flags.
type ConfigFlags struct {
	Path string
	sets []string
}

// Register adds the flags to a command.
func (f *ConfigFlags) Register(flags *pflag.FlagSet) {
	flags.StringVarP(&f.Path, "config", "c", "", "the config `file`")
	flags.StringArrayVar(&f.sets, "set", nil, "give ${NAME} in the config a value, as `NAME=VALUE`")
}

// Load reads the config file, as the function Load does. Without -c it returns the defaults.
func (f *ConfigFlags) Load() (*Config, error) {
	vars := map[string]string{}
	for _, set := range f.sets {
		name, value, ok := strings.Cut(set, "=")
		if !ok {
			return nil, cli.Usage(errors.New("--set takes NAME=VALUE, but one has no ="))
		}
		vars[name] = value
	}
	if f.Path == "" {
		defaults := config.Defaults[Config]()
		return &defaults, nil
	}
	return Load(f.Path, vars)
}

// inFileOrder flattens joined errors, and sorts them by their place in the config.
func inFileOrder(err error) error {
	problems := flatten(err)
	line := func(err error) int {
		if problem, ok := errors.AsType[*config.Problem](err); ok {
			return problem.Line
		}
		return 0
	}
	slices.SortStableFunc(problems, func(a, b error) int { return cmp.Compare(line(a), line(b)) })
	return cli.Usage(errors.Join(problems...))
}

func flatten(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var flat []error
	for _, one := range joined.Unwrap() {
		flat = append(flat, flatten(one)...)
	}
	return flat
}
