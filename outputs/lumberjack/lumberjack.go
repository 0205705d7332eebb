// Package lumberjack is the output that ships to another Earshot or to Logstash.
package lumberjack

import (
	"context"
	"errors"
	"fmt"
	"net"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/internal/lumberjack"
	"earshot/internal/tlsconfig"
	"earshot/internal/wire"
	"earshot/outputs"
)

const (
	windowEvents = 2048
	windowBytes  = 256 << 10
)

func init() {
	outputs.Registry.Register(outputs.Plugin{
		Name:   "lumberjack",
		Doc:    "Ships events, with their identity, to another Earshot or to Logstash's beats input.",
		Sample: "- lumberjack: {hosts: ['127.0.0.1:5044']}",
		New:    func() outputs.Options { return &Options{} },
	})
}

// Options configures the output.
type Options struct {
	Hosts       []string          `yaml:"hosts" required:"true" short:"true" doc:"Receivers, as HOST:PORT. One is used at a time, and the next takes over when it fails."`
	TLS         *tlsconfig.Client `yaml:"tls" doc:"Connect with TLS. With cert and key, show a client certificate."`
	Compression int               `yaml:"compression" default:"1" doc:"zlib's level, from 1 (fastest) to 9, or 0 for none."`
	Timeout     config.Duration   `yaml:"timeout" default:"30s" doc:"How long a receiver may stay silent before the next is tried."`
	MaxEvent    config.Size       `yaml:"max_event" default:"10MiB" doc:"A larger event, as JSON, becomes a dead letter. Keep it within the receiver's limit."`
	wire.HostOption
}

// Ships implements outputs.Shipper.
func (*Options) Ships() {}

// Build implements outputs.Options.
func (o *Options) Build(env outputs.Env) (outputs.Output, error) {
	tlsConfig, tlsErr := o.TLS.Config()
	sender, senderErr := o.NewSender()
	if err := errors.Join(o.check(), config.At("tls", tlsErr), senderErr); err != nil {
		return nil, err
	}
	return &output{
		env:      env,
		maxEvent: int(o.MaxEvent),
		sender:   sender,
		builder:  lumberjack.Builder{Level: o.Compression},
		client:   client{hosts: o.Hosts, tls: tlsConfig, timeout: o.Timeout.Duration, env: env},
	}, nil
}

func (o *Options) check() error {
	problems := []error{listener.Positive("timeout", int64(o.Timeout.Duration)), listener.Positive("max_event", int64(o.MaxEvent))}
	if len(o.Hosts) == 0 {
		problems = append(problems, config.At("hosts", errors.New("expected at least one HOST:PORT")))
	}
	for i, host := range o.Hosts {
		if _, port, err := net.SplitHostPort(host); err != nil || port == "" || port[0] == '/' {
			problems = append(problems, config.At(fmt.Sprint("hosts.", i), fmt.Errorf("expected HOST:PORT, such as logs.example.org:5044, got %q", host)))
		}
	}
	if o.Compression < 0 || o.Compression > 9 {
		problems = append(problems, config.At("compression", fmt.Errorf("expected a level from 0 to 9, got %d", o.Compression)))
	}
	return errors.Join(problems...)
}

type output struct {
	env      outputs.Env
	maxEvent int
	sender   *wire.Sender
	document []byte
	builder  lumberjack.Builder
	client   client
}

func (out *output) Open(context.Context) error { return nil }

func (out *output) Write(ctx context.Context, events []*event.Event) error {
	if err := out.client.await(ctx, out.client.hasRoom); err != nil {
		return err
	}
	for _, e := range events {
		out.add(e)
		if count, size := out.builder.Len(); count >= windowEvents || size >= windowBytes {
			out.client.send(out.builder.Finish())
		}
	}
	return nil
}

func (out *output) add(e *event.Event) {
	document := out.sender.AppendEnveloped(out.document[:0], e)
	if len(document) <= out.maxEvent {
		out.builder.Add(document)
		out.document = document
		return
	}
	reason := fmt.Sprintf("the event's %d bytes are over max_event (%d)", len(document), out.maxEvent)
	out.env.DeadLetters.Add(e.ID, e.Dated(), out.sender.AppendDocument(document[:0], e), reason)
}

func (out *output) Flush(ctx context.Context) error {
	if count, _ := out.builder.Len(); count > 0 {
		out.client.send(out.builder.Finish())
	}
	if out.client.isDrained() {
		return nil
	}
	return out.client.await(ctx, out.client.isDrained)
}

func (out *output) Close() error {
	out.client.disconnect()
	return nil
}

func (out *output) Probe(ctx context.Context) error { return out.client.probe(ctx) }
