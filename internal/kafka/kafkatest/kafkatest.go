// Package kafkatest runs franz-go's in-process Kafka for tests.
package kafkatest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The topic that every Cluster has.
const (
	Topic      = "logs"
	Partitions = 4
)

// Cluster is one broker on loopback.
type Cluster struct {
	*kfake.Cluster
	Broker string
	tb     testing.TB
}

// Start starts a cluster that lasts for the test.
func Start(tb testing.TB, options ...kfake.Opt) Cluster {
	tb.Helper()
	fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(Partitions, Topic), kfake.GroupMinSessionTimeout(time.Second))...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(fake.Close)
	return Cluster{Cluster: fake, Broker: fake.ListenAddrs()[0], tb: tb}
}

// Input returns the YAML of an input on the topic, with more options.
func (c Cluster) Input(options string) string {
	return fmt.Sprintf("kafka: {brokers: ['%s'], topics: [%s], %s}", c.Broker, Topic, options)
}

// Output returns the YAML of an output to the topic, with more options.
func (c Cluster) Output(options string) string {
	return fmt.Sprintf("kafka: {brokers: ['%s'], topic: %s, %s}", c.Broker, Topic, options)
}

// Client returns a client that lasts for the test.
func (c Cluster) Client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.Broker), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	if err != nil {
		c.tb.Fatal(err)
	}
	c.tb.Cleanup(client.Close)
	return client
}

// Produce deals values out over the partitions, as another producer would.
func (c Cluster) Produce(values ...string) {
	c.tb.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: Topic, Partition: int32(i % Partitions), Value: []byte(value)}
	}
	client := c.Client()
	defer client.Close()
	if err := client.ProduceSync(context.Background(), records...).FirstErr(); err != nil {
		c.tb.Fatal(err)
	}
}

// Committed returns the sum of a group's offsets.
func (c Cluster) Committed(group string) (sum int) {
	client := c.Client()
	defer client.Close()
	offsets, _ := kadm.NewClient(client).FetchOffsets(context.Background(), group) // a group that is not there has none
	offsets.Each(func(o kadm.OffsetResponse) { sum += int(max(o.At, 0)) })
	return sum
}
