// Package kafka is the output that produces events to a Kafka topic.
package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"earshot/internal/config"
	"earshot/internal/kafka"
	"earshot/internal/listener"
	"earshot/internal/template"
	"earshot/internal/wire"
	"earshot/outputs"
)

func init() {
	outputs.Registry.Register(outputs.Plugin{
		Name:   "kafka",
		Doc:    "Produces each event to a topic as JSON, with its identity in a header. An event is delivered once all in-sync replicas have it.",
		Sample: "- kafka: {brokers: ['127.0.0.1:9092'], topic: logs}",
		New:    func() outputs.Options { return &Options{} },
	})
}

// Options configures the output.
type Options struct {
	kafka.Connection
	Topic       string             `yaml:"topic" required:"true" doc:"The topic, which must exist."`
	Key         *template.Template `yaml:"key" doc:"The record's key, such as %{host}, which keeps its events in order in one partition. Without it, events are spread."`
	Compression string             `yaml:"compression" default:"snappy" enum:"none,gzip,snappy,lz4,zstd" doc:"How batches of records are compressed."`
	MaxRecord   config.Size        `yaml:"max_record" default:"1000000" doc:"A larger record becomes a dead letter. Keep it within the topic's max.message.bytes."`
	Timeout     config.Duration    `yaml:"timeout" default:"30s" doc:"How long the brokers may confirm nothing before that is reported as an outage."`
	wire.HostOption
}

// Ships implements outputs.Shipper.
func (*Options) Ships() {}

// Build implements outputs.Options.
func (o *Options) Build(env outputs.Env) (outputs.Output, error) {
	cluster, clusterErr := o.Cluster(env.Log, o.producerOptions()...)
	sender, senderErr := o.NewSender()
	if err := errors.Join(clusterErr, senderErr, listener.Positive("timeout", int64(o.Timeout.Duration))); err != nil {
		return nil, err
	}
	return &output{options: o, env: env, cluster: cluster, sender: sender}, nil
}

func (o *Options) producerOptions() []kgo.Opt {
	codec := map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[o.Compression]
	return []kgo.Opt{
		kgo.DefaultProduceTopic(o.Topic),
		kgo.ProducerBatchCompression(codec),
		kgo.ProducerBatchMaxBytes(int32(min(o.MaxRecord, 1<<30))),
		kgo.ProducerLinger(10 * time.Millisecond),
		kgo.MaxBufferedRecords(1 << 30), // Write bounds them, since it must never block half-way
	}
}

func (out *output) Probe(ctx context.Context) error { return out.cluster.Probe(ctx, out.options.Topic) }
