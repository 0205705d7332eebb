// Package lumberjack is the input that receives from Earshot shippers and from Beats.
package lumberjack

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/lumberjack"
	"earshot/internal/plugin"
	"earshot/internal/tlsconfig"
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name:   "lumberjack",
		Doc:    "Receives events from Earshot shippers and from Filebeat, over version 2 of the Beats protocol. It acknowledges them once every output has made them durable.",
		Sample: "- lumberjack: {listen: '127.0.0.1:5044'}",
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options configures the input.
type Options struct {
	Listen listener.Address  `yaml:"listen" default:"127.0.0.1:5044" short:"true" doc:"PORT on loopback, or HOST:PORT. Off loopback it needs client certificates."`
	TLS    *tlsconfig.Server `yaml:"tls" doc:"Serve TLS. With client_ca, shippers must show a certificate."`
	listener.Exposure
	listener.Limits
	MaxEvent        config.Size `yaml:"max_event" default:"10MiB" doc:"The largest event, as JSON."`
	MaxWindow       config.Size `yaml:"max_window" default:"256MiB" doc:"The largest window, after decompression."`
	MaxWindowEvents int         `yaml:"max_window_events" default:"65536" doc:"The most events in a window."`
}

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	tlsConfig, err := o.TLS.Config()
	if err != nil {
		return nil, config.At("tls", err)
	}
	err = errors.Join(
		listener.RefuseOnce(env),
		o.Exposure.Check(o.Listen, o.TLS.AuthenticatesClients(), "set tls with cert, key and client_ca"),
		o.Limits.Check(),
		listener.Positive("max_event", int64(o.MaxEvent)),
		listener.Positive("max_window", int64(o.MaxWindow)),
		listener.Positive("max_window_events", int64(o.MaxWindowEvents)))
	if err != nil {
		return nil, err
	}
	return &input{options: o, env: env, tls: tlsConfig, turns: listener.NewTurns()}, nil
}

type input struct {
	options *Options
	env     plugin.Env
	tls     *tls.Config
	turns   listener.Turns
}

func (in *input) Probe(ctx context.Context) error { return in.options.Listen.Probe(ctx, "tcp") }

func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	server, err := listener.Listen(in.options.Listen, in.tls, in.options.Limits, in.env.Log)
	if err != nil {
		return err
	}
	in.env.Log.Info("listening for Lumberjack", "listen", server.Addr().String())
	server.Serve(ctx, func(ctx context.Context, conn net.Conn) error { return in.serve(ctx, conn, sink) })
	return nil
}

func (in *input) limits() lumberjack.Limits {
	o := in.options
	return lumberjack.Limits{WindowEvents: o.MaxWindowEvents, WindowBytes: int64(o.MaxWindow), EventBytes: int64(o.MaxEvent)}
}
