package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// endCheckAfter is how long --once waits for records before it asks whether any are left.
	endCheckAfter = 200 * time.Millisecond
	askTimeout    = 30 * time.Second
)

// ends are the partitions' bounds when the run began.
type ends struct {
	first, next kadm.ListedOffsets
	// passed marks the partitions that were read beyond their end, once all is delivered.
	passed []func()
}

func (in *input) findEnds(ctx context.Context) (*ends, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if err := in.Probe(ctx); err != nil {
		return nil, err
	}
	client, err := in.cluster.NewClient()
	if err != nil {
		return nil, err
	}
	defer client.Close()
	admin := kadm.NewClient(client)
	first, firstErr := admin.ListStartOffsets(ctx, in.options.Topics...)
	next, nextErr := admin.ListCommittedOffsets(ctx, in.options.Topics...)
	if err := errors.Join(firstErr, nextErr, first.Error(), next.Error()); err != nil {
		return nil, fmt.Errorf("cannot find where the Kafka topics end: %w", err)
	}
	return &ends{first: first, next: next}, nil
}

// withinEnds leaves what came after the run began for the next run.
func (c *consumer) withinEnds(p kgo.FetchTopicPartition) []*kgo.Record {
	end, _ := c.ends.next.Lookup(p.Topic, p.Partition)
	beyond := slices.IndexFunc(p.Records, func(r *kgo.Record) bool { return r.Offset >= end.Offset })
	if beyond < 0 {
		return p.Records
	}
	c.client.PauseFetchPartitions(map[string][]int32{p.Topic: {p.Partition}})
	// Compaction may have left no record just before the end.
	key, next := partition{p.Topic, p.Partition}, kgo.EpochOffset{Epoch: p.Records[beyond].LeaderEpoch, Offset: p.Records[beyond].Offset}
	c.ends.passed = append(c.ends.passed, func() { c.mark(key, next) })
	return p.Records[:beyond]
}

// reachedEnds reports whether the group, this agent or another, has committed all that there was.
func (c *consumer) reachedEnds(ctx context.Context) (bool, error) {
	if err := c.sink.Wait(); err != nil {
		return false, err
	}
	for _, mark := range c.ends.passed {
		mark()
	}
	c.ends.passed = nil
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_ = c.client.CommitMarkedOffsets(ctx) // one that fails in a rebalance is tried again
	committed, err := kadm.NewClient(c.client).FetchOffsets(ctx, c.group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return false, fmt.Errorf("cannot ask how far the Kafka group %s has read: %w", c.group, err)
	}
	reached := true
	c.ends.next.Each(func(end kadm.ListedOffset) {
		first, _ := c.ends.first.Lookup(end.Topic, end.Partition)
		read, _ := committed.Lookup(end.Topic, end.Partition)
		reached = reached && max(first.Offset, read.At) >= end.Offset
	})
	return reached, nil
}

// mayPass reports whether --once should read on after a fetch's error.
func mayPass(err error) bool {
	var lostData *kgo.ErrDataLoss
	return kerr.IsRetriable(err) || errors.As(err, &lostData) || errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration)
}
