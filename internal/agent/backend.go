package agent

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"earshot/internal/cli"
	"earshot/internal/cluster"
	"earshot/internal/config"
	"earshot/internal/tlsconfig"
	"earshot/reports"
)

// Backend is where events are kept: a cluster if ES is set, else a store.
type Backend struct {
	Store config.Path      `yaml:"store" doc:"The store that commands use. By default the first store output's."`
	ES    *cluster.Options `yaml:"es" doc:"The cluster that commands use in place of a store. By default the first elasticsearch output's, if there is no store output."`
}

// BackendFlags are --store, --es and its credentials, with -c and --set for their defaults.
type BackendFlags struct {
	ConfigFlags
	store       string
	urls        []string
	ca          string
	indexPrefix string
	storeOnly   bool
}

// RegisterStore adds the flags of a command that works only on a store.
func (f *BackendFlags) RegisterStore(flags *pflag.FlagSet) {
	f.ConfigFlags.Register(flags)
	flags.StringVar(&f.store, "store", "", "the store's `folder` (default: the config's, else ./earshot-data/store)")
	f.storeOnly = true
}

// Register adds the flags of a command that works on a store or a cluster.
func (f *BackendFlags) Register(flags *pflag.FlagSet) {
	f.RegisterStore(flags)
	f.storeOnly = false
	flags.StringSliceVar(&f.urls, "es", nil,
		"the `URL` of Elasticsearch or OpenSearch; credentials come from EARSHOT_ES_USERNAME and EARSHOT_ES_PASSWORD, or EARSHOT_ES_API_KEY")
	flags.StringVar(&f.ca, "es-ca", "", "a PEM `file` of the authorities to trust for --es")
	flags.StringVar(&f.indexPrefix, "index-prefix", "", "what the cluster's index names begin with (default earshot)")
}

// Resolve loads the config, or the defaults, and returns the one backend that the command is to use.
func (f *BackendFlags) Resolve() (*Config, Backend, error) {
	c, both, err := f.ResolveBoth()
	switch {
	case err != nil:
		return nil, Backend{}, err
	case f.store != "" && len(f.urls) > 0:
		return nil, Backend{}, cli.Usage(errors.New("give --store or --es, not both"))
	case f.storeOnly || f.store != "" || len(f.urls) == 0 && c.DefaultBackend().ES == nil:
		return c, Backend{Store: both.Store}, nil
	default:
		return c, Backend{ES: both.ES}, nil
	}
}

// ResolveBoth is Resolve for a command that takes a store and a cluster. ES is nil if none is named.
func (f *BackendFlags) ResolveBoth() (*Config, Backend, error) {
	c, err := f.Load()
	if err != nil {
		return nil, Backend{}, inFileOrder(err)
	}
	both := c.backends()
	both.Store = cmp.Or(config.Path(f.store), both.Store, c.defaultStore())
	if len(f.urls) > 0 {
		// The config's credentials belong to the config's cluster, so they do not carry over.
		options := cluster.OptionsFor(f.urls...)
		options.Username = os.Getenv("EARSHOT_ES_USERNAME")
		options.Password, options.APIKey = config.Secret(os.Getenv("EARSHOT_ES_PASSWORD")), config.Secret(os.Getenv("EARSHOT_ES_API_KEY"))
		both.ES = &options
	}
	if both.ES != nil {
		options := *both.ES
		if options.IndexPrefix = cmp.Or(f.indexPrefix, options.IndexPrefix); f.ca != "" {
			options.TLS = &tlsconfig.Client{CA: config.Path(f.ca)}
		}
		both.ES = &options
	}
	return c, both, nil
}

// DefaultBackend returns the one backend that the config names or implies.
func (c *Config) DefaultBackend() Backend {
	both := c.backends()
	if c.Report.ES != nil || both.Store == "" && both.ES != nil {
		return Backend{ES: both.ES}
	}
	return Backend{Store: cmp.Or(both.Store, c.defaultStore())}
}

func (c *Config) defaultStore() config.Path {
	return config.Path(filepath.Join(string(c.DataDir), "store"))
}

// backends returns the store and the cluster that the config names, under report: or as outputs.
func (c *Config) backends() Backend {
	both := c.Report.Backend
	for _, spec := range c.Pipelines {
		for _, output := range spec.Outputs {
			switch options := output.Options.(type) {
			case interface{ StoreDir(dataDir string) string }:
				both.Store = cmp.Or(both.Store, config.Path(options.StoreDir(string(c.DataDir))))
			case interface{ Cluster() *cluster.Options }:
				both.ES = cmp.Or(both.ES, options.Cluster())
			}
		}
	}
	return both
}

// ReportDefaults is the report: section.
type ReportDefaults struct {
	Backend
	reports.Request
}
