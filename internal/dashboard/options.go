package dashboard

import (
	"errors"

	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/tlsconfig"
)

// Options are the dashboard: section.
type Options struct {
	Listen     listener.Address  `yaml:"listen" default:"127.0.0.1:9615" short:"true" doc:"The address to serve on."`
	Token      config.Secret     `yaml:"token" doc:"Required of every request: a browser asks for it as the password of any user, and a script sends it as a Bearer token. Any address but loopback needs one."`
	TLS        *tlsconfig.Server `yaml:"tls" doc:"Serve HTTPS, so that the token and the figures cannot be read on the way."`
	Refresh    config.Duration   `yaml:"refresh" default:"1m" doc:"How often an open page loads itself anew; 0s is never."`
	Timeout    config.Duration   `yaml:"timeout" default:"1m" doc:"How long a page or an API call may take, with its wait for a turn."`
	MaxQueries int               `yaml:"max_queries" default:"2" doc:"How many pages and API calls are counted at once. Each may take 700 MiB of memory, and an overview twice that; the others wait."`
	MaxBuckets int               `yaml:"max_buckets" default:"100000" doc:"The most periods, and the most rows, that one report may have."`
}

// Check refuses options that would let strangers in, or nobody.
func (o *Options) Check() error {
	var open error
	if !o.Listen.Loopback() && o.Token == "" && !o.TLS.AuthenticatesClients() {
		open = config.At("listen", errors.New(o.Listen.String()+" can be reached from other machines, so it needs a password: "+
			"set token in the config's dashboard: section, or EARSHOT_DASHBOARD_TOKEN for earshot serve"))
	}
	_, tlsErr := o.TLS.Config()
	return errors.Join(open, listener.CheckToken(o.Listen, o.Token), config.At("tls", tlsErr),
		listener.Positive("timeout", int64(o.Timeout.Duration)),
		listener.Positive("max_queries", int64(o.MaxQueries)), listener.Positive("max_buckets", int64(o.MaxBuckets)))
}
