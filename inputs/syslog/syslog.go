// Package syslog is the input that receives syslog messages over UDP and TCP.
package syslog

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"golang.org/x/sync/errgroup"

	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/plugin"
	"earshot/internal/tlsconfig"
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name:   "syslog",
		Doc:    "Receives syslog (RFC 3164 and 5424) over UDP and TCP, as nginx's `access_log syslog:` sends it. The header becomes fields, and message is the log line.",
		Sample: "- syslog: {listen: '127.0.0.1:5514'}",
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options configures the input.
type Options struct {
	Listen   listener.Address  `yaml:"listen" default:"127.0.0.1:5514" short:"true" doc:"PORT on loopback, or HOST:PORT. Off loopback it needs TCP with client certificates."`
	Protocol string            `yaml:"protocol" default:"both" enum:"both,udp,tcp" doc:"What to listen on."`
	TLS      *tlsconfig.Server `yaml:"tls" doc:"Serve TLS, with protocol: tcp. With client_ca, senders must show a certificate."`
	listener.Exposure
	listener.Limits
}

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	tlsConfig, err := o.TLS.Config()
	if o.TLS != nil && o.Protocol != "tcp" {
		err = errors.New("UDP has no TLS: set protocol: tcp")
	}
	err = errors.Join(
		config.At("tls", err),
		listener.RefuseOnce(env),
		o.Exposure.Check(o.Listen, o.TLS.AuthenticatesClients(), "set protocol: tcp and tls with client_ca"),
		o.Limits.Check())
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

// Volatile implements inputs.Volatile.
func (*input) Volatile() {}

func (in *input) networks() []string {
	if in.options.Protocol == "both" {
		return []string{"udp", "tcp"}
	}
	return []string{in.options.Protocol}
}

func (in *input) Probe(ctx context.Context) error {
	var failures []error
	for _, network := range in.networks() {
		failures = append(failures, in.options.Listen.Probe(ctx, network))
	}
	return errors.Join(failures...)
}

func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	o := in.options
	group, ctx := errgroup.WithContext(ctx)
	if o.Protocol != "tcp" {
		conn, err := listenUDP(o.Listen)
		if err != nil {
			return err
		}
		defer conn.Close()
		group.Go(func() error { return in.serveUDP(ctx, conn, sink) })
	}
	if o.Protocol != "udp" {
		group.Go(func() error {
			server, err := listener.Listen(o.Listen, in.tls, o.Limits, in.env.Log)
			if err == nil {
				server.Serve(ctx, func(ctx context.Context, conn net.Conn) error { return in.serveTCP(ctx, conn, sink) })
			}
			return err
		})
	}
	in.env.Log.Info("listening for syslog", "listen", o.Listen.String(), "protocol", o.Protocol)
	return group.Wait()
}
