// Package kafka holds what the Kafka input and output share.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"earshot/internal/config"
	"earshot/internal/tlsconfig"
)

// EnvelopeHeader is the record header that holds an event's wire.Envelope.
const EnvelopeHeader = "earshot"

// Connection is how to reach a cluster.
type Connection struct {
	Brokers  []string          `yaml:"brokers" required:"true" doc:"Brokers to start from, as HOST:PORT."`
	TLS      *tlsconfig.Client `yaml:"tls" doc:"Connect with TLS. With cert and key, show a client certificate."`
	SASL     *SASL             `yaml:"sasl" doc:"Log in with a user name and a password."`
	ClientID string            `yaml:"client_id" default:"earshot" doc:"The name that brokers log, and apply quotas to."`
}

// SASL is a login.
type SASL struct {
	Mechanism string        `yaml:"mechanism" default:"scram-sha-512" enum:"plain,scram-sha-256,scram-sha-512" doc:"How to log in. plain sends the password itself, so use it with tls."`
	Username  string        `yaml:"username" required:"true" doc:"The user's name."`
	Password  config.Secret `yaml:"password" required:"true" doc:"The user's password."`
}

func (s *SASL) mechanism() sasl.Mechanism {
	login := scram.Auth{User: s.Username, Pass: s.Password.Reveal()}
	switch s.Mechanism {
	case "plain":
		return plain.Auth{User: login.User, Pass: login.Pass}.AsMechanism()
	case "scram-sha-256":
		return login.AsSha256Mechanism()
	default:
		return login.AsSha512Mechanism()
	}
}

// Cluster makes clients.
type Cluster struct{ options []kgo.Opt }

// Cluster checks the connection's options, together with those that a client will add.
func (c *Connection) Cluster(log *slog.Logger, more ...kgo.Opt) (Cluster, error) {
	if len(c.Brokers) == 0 { // franz-go would take localhost
		return Cluster{}, config.At("brokers", errors.New("expected at least one HOST:PORT"))
	}
	tlsConfig, err := c.TLS.Config()
	if err != nil {
		return Cluster{}, config.At("tls", err)
	}
	options := []kgo.Opt{kgo.SeedBrokers(c.Brokers...), kgo.ClientID(c.ClientID), kgo.WithLogger(logger{log}), kgo.DisableClientMetrics()}
	if tlsConfig != nil {
		options = append(options, kgo.DialTLSConfig(tlsConfig))
	}
	if c.SASL != nil {
		options = append(options, kgo.SASL(c.SASL.mechanism()))
	}
	return Cluster{options}, kgo.ValidateOpts(Cluster{options}.with(more)...)
}

func (c Cluster) with(more []kgo.Opt) []kgo.Opt {
	return append(c.options[:len(c.options):len(c.options)], more...)
}

// NewClient returns a client, which connects when it is first used.
func (c Cluster) NewClient(more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(c.with(more)...)
}

// Probe logs in, and checks that the topics exist.
func (c Cluster) Probe(ctx context.Context, topics ...string) error {
	client, err := c.NewClient(kgo.RequestRetries(1))
	if err != nil {
		return err
	}
	defer client.Close()
	found, err := kadm.NewClient(client).ListTopics(ctx, topics...)
	if err != nil {
		return fmt.Errorf("cannot reach Kafka: %w", err)
	}
	for _, topic := range found.Sorted() {
		if topic.Err != nil {
			err = errors.Join(err, fmt.Errorf("topic %s: %w", topic.Topic, topic.Err))
		}
	}
	return err
}

// logger passes on franz-go's warnings: it retries by itself, so they are the only word of an outage.
type logger struct{ log *slog.Logger }

func (logger) Level() kgo.LogLevel { return kgo.LogLevelWarn }

func (l logger) Log(_ kgo.LogLevel, message string, details ...any) {
	l.log.Warn("Kafka: "+message, details...)
}
