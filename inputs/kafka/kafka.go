// Package kafka is the input that consumes Kafka topics as a member of a consumer group.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/kafka"
	"earshot/internal/plugin"
)

const (
	commitEvery = time.Second
	fetchBytes  = 1 << 20 // compressed; its records take some twenty times that
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name:   "kafka",
		Doc:    "Consumes topics. Agents in one group share the partitions, and an offset is committed only once every output has made its events durable.",
		Sample: "- kafka: {brokers: ['127.0.0.1:9092'], topics: [logs]}",
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options configures the input.
type Options struct {
	kafka.Connection
	Topics         []string        `yaml:"topics" required:"true" doc:"The topics to read."`
	Group          string          `yaml:"group" doc:"The consumer group. By default it is earshot-PIPELINE."`
	Start          string          `yaml:"start" default:"earliest" enum:"earliest,latest" doc:"Where to begin a partition that the group has never read."`
	Format         string          `yaml:"format" default:"auto" enum:"auto,line" doc:"For other producers' records. With auto, a JSON object's members become fields and anything else is a line."`
	SessionTimeout config.Duration `yaml:"session_timeout" default:"30s" doc:"How long after an agent dies its partitions go to the others."`
}

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	in := &input{options: o, env: env, group: cmp.Or(o.Group, "earshot-"+env.Pipeline)}
	switch {
	case len(o.Topics) == 0:
		return nil, config.At("topics", errors.New("expected at least one topic"))
	case env.Once && o.Start == "latest":
		return nil, config.At("start", errors.New("--once reads up to the latest offsets, so it cannot begin there: use earliest"))
	}
	var err error
	in.cluster, err = o.Cluster(env.Log, in.consumerOptions()...)
	return in, err
}

type input struct {
	options *Options
	env     plugin.Env
	group   string
	cluster kafka.Cluster
}

func (in *input) consumerOptions() []kgo.Opt {
	o, start := in.options, kgo.NewOffset().AtStart()
	if o.Start == "latest" {
		start = start.AtEnd()
	}
	return []kgo.Opt{
		kgo.ConsumerGroup(in.group),
		kgo.ConsumeTopics(o.Topics...),
		kgo.ConsumeStartOffset(start),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.SessionTimeout(o.SessionTimeout.Duration),
		kgo.HeartbeatInterval(o.SessionTimeout.Duration / 10),
		kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(commitEvery),
		kgo.BlockRebalanceOnPoll(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // or a committed offset would stop short of a transaction's end
		kgo.FetchMaxBytes(fetchBytes),
		kgo.FetchMaxWait(time.Second),
	}
}

func (in *input) Probe(ctx context.Context) error { return in.cluster.Probe(ctx, in.options.Topics...) }
