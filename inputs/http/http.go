// Package http is the input that takes NDJSON, text, and Elasticsearch's write APIs over HTTP.
package http

import (
	"context"
	"crypto/tls"
	"errors"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/plugin"
	"earshot/internal/tlsconfig"
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name:   "http",
		Doc:    "Takes NDJSON, a JSON array or lines of text by POST, and Elasticsearch's _bulk API. It answers once the events are durable.",
		Sample: "- http: {listen: '127.0.0.1:8080', token: '${EARSHOT_HTTP_TOKEN:}'}",
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options configures the input.
type Options struct {
	Listen listener.Address  `yaml:"listen" default:"127.0.0.1:8080" short:"true" doc:"PORT on loopback, or HOST:PORT. Off loopback it needs a token or client certificates."`
	Token  config.Secret     `yaml:"token" doc:"What clients must send: as a Bearer token, an ApiKey, or the password of any user."`
	TLS    *tlsconfig.Server `yaml:"tls" doc:"Serve HTTPS. With client_ca, clients must show a certificate."`
	listener.Exposure
	listener.Limits
	IDField  event.Name  `yaml:"id_field" doc:"A member of the JSON that names each event, so that a resend counts once. A bulk action's _id comes first."`
	MaxBody  config.Size `yaml:"max_body" default:"32MiB" doc:"The largest body, before and after decompression."`
	MaxEvent config.Size `yaml:"max_event" default:"10MiB" doc:"The largest line or document."`
}

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	tlsConfig, err := o.TLS.Config()
	err = errors.Join(
		config.At("tls", err),
		listener.RefuseOnce(env),
		o.Exposure.Check(o.Listen, o.Token != "" || o.TLS.AuthenticatesClients(), "set token, or tls with client_ca"),
		listener.CheckToken(o.Listen, o.Token),
		o.Limits.Check(),
		listener.Positive("max_body", int64(o.MaxBody)),
		listener.Positive("max_event", int64(o.MaxEvent)))
	if err != nil {
		return nil, err
	}
	return &input{options: o, env: env, tls: tlsConfig}, nil
}

type input struct {
	options *Options
	env     plugin.Env
	tls     *tls.Config
}

// Volatile implements inputs.Volatile: many senders never try again, and those
// that do would be counted twice, so an outage must not keep them waiting.
func (*input) Volatile() {}

func (in *input) Probe(ctx context.Context) error { return in.options.Listen.Probe(ctx, "tcp") }

func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	o := in.options
	server, err := listener.Listen(o.Listen, in.tls, o.Limits, in.env.Log)
	if err != nil {
		return err
	}
	in.env.Log.Info("listening for HTTP", "listen", server.Addr().String())
	if o.Token != "" && o.TLS == nil && !o.Listen.Loopback() {
		in.env.Log.Warn("the token crosses the network in the clear: set tls", "listen", o.Listen.String())
	}
	h := &handler{options: o, env: in.env, sink: sink, turns: listener.NewTurns()}
	return server.ServeHTTP(ctx, listener.Guard(o.Listen, o.Token, h), func() {
		_ = sink.Wait() // on failure, the waiting requests go unanswered
	})
}
