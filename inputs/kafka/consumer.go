package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/kafka"
	"earshot/internal/listener"
	"earshot/internal/wire"
)

// handOverWait is how long a rebalance waits for the outputs. After it, the next owner reads those records again.
const handOverWait = 10 * time.Second

type partition struct {
	topic  string
	number int32
}

type consumer struct {
	*input
	sink   inputs.Sink
	intake *wire.Intake
	client *kgo.Client
	// ends is set under --once.
	ends *ends
	// handOvers are the waits for the sink that rebalances begin.
	handOvers listener.Work

	mu    sync.Mutex
	owned map[partition]bool
}

func (in *input) Run(ctx context.Context, sink inputs.Sink) (err error) {
	c := &consumer{input: in, sink: sink, intake: wire.NewIntake(sink, ""), owned: map[partition]bool{}}
	if in.env.Once {
		if c.ends, err = in.findEnds(ctx); err != nil {
			return unlessStopped(ctx, err)
		}
	}
	c.client, err = in.cluster.NewClient(append(in.consumerOptions(),
		kgo.OnPartitionsAssigned(c.assigned), kgo.OnPartitionsRevoked(c.revoked), kgo.OnPartitionsLost(c.lost))...)
	if err != nil {
		return err
	}
	defer c.leave(ctx)
	defer c.handOvers.Finish()
	for done := false; !done && err == nil && ctx.Err() == nil; {
		done, err = c.poll(ctx)
	}
	return errors.Join(unlessStopped(ctx, err), sink.Wait())
}

func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// leave commits, by way of revoked, and hands the partitions on without a session's wait.
func (c *consumer) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOverWait)
	defer cancel()
	if err := c.client.LeaveGroupContext(ctx); err != nil {
		c.env.Log.Warn("cannot leave the Kafka group; its last records will be read again", "group", c.group, "error", err)
		go c.client.Close() // it would wait for the brokers too
		return
	}
	c.client.Close()
}

func (c *consumer) poll(ctx context.Context) (done bool, err error) {
	waiting := ctx
	if c.ends != nil {
		var cancel func()
		waiting, cancel = context.WithTimeout(ctx, endCheckAfter)
		defer cancel()
	}
	fetches := c.client.PollFetches(waiting)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if err == nil && !errors.Is(p.Err, context.Canceled) && !errors.Is(p.Err, context.DeadlineExceeded) {
			err = c.take(p)
		}
	})
	c.client.AllowRebalance()
	if err != nil || c.ends == nil || fetches.NumRecords() > 0 {
		return false, err
	}
	return c.reachedEnds(ctx)
}

func (c *consumer) take(p kgo.FetchTopicPartition) error {
	if p.Err != nil {
		err := fmt.Errorf("cannot read Kafka topic %q in group %s: %w", p.Topic, c.group, p.Err)
		if c.ends != nil && !mayPass(p.Err) {
			return err
		}
		c.env.Log.Warn("cannot read from Kafka; trying again", "error", err)
	}
	records := p.Records
	if c.ends != nil {
		records = c.withinEnds(p)
	}
	if len(records) == 0 {
		return nil
	}
	number := strconv.Itoa(int(p.Partition))
	source, origin := event.SourceOf("kafka", p.Topic, number), "kafka:"+p.Topic+"/"+number
	for _, record := range records {
		if err := c.add(record, source, origin); err != nil {
			return fmt.Errorf("%s, offset %d: %w", origin, record.Offset, err)
		}
	}
	last := records[len(records)-1]
	key, next := partition{p.Topic, p.Partition}, kgo.EpochOffset{Epoch: last.LeaderEpoch, Offset: last.Offset + 1}
	return c.intake.Send(func() { c.mark(key, next) })
}

func (c *consumer) add(record *kgo.Record, source uint64, origin string) error {
	value := event.View(record.Value)
	if record.Attrs.IsControl() {
		return nil
	}
	if strings.TrimSpace(value) == "" {
		c.env.Counters.Drop("empty Kafka record", 1)
		return nil
	}
	envelope, ours, err := wire.ParseEnvelope(envelopeOf(record))
	if err != nil {
		return err
	}
	var draft wire.Draft
	isObject := ours || c.options.Format == "auto"
	if isObject {
		draft, err = c.intake.Decode(value)
		isObject = err == nil
	}
	if ours && isObject {
		c.intake.Restore(envelope, draft)
		return nil
	}
	c.intake.From(origin)
	var e *event.Event
	if id := event.PlaceID(source, uint64(record.Offset), value); isObject {
		draft.UnwrapBeat()
		e = c.intake.Add(id, draft, true)
	} else {
		e = c.intake.AddLine(id, strings.TrimRight(value, "\r\n"))
	}
	if record.Timestamp.UnixMilli() > 0 {
		wire.DateBy(e, record.Timestamp.UnixMicro())
	}
	return nil
}

func envelopeOf(record *kgo.Record) string {
	for _, header := range record.Headers {
		if header.Key == kafka.EnvelopeHeader {
			return event.View(header.Value)
		}
	}
	return ""
}

// mark lets an offset be committed, unless its partition has gone to another agent, who may be further on.
func (c *consumer) mark(p partition, next kgo.EpochOffset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.owned[p] {
		c.client.MarkCommitOffsets(map[string]map[int32]kgo.EpochOffset{p.topic: {p.number: next}})
	}
}

func (c *consumer) own(partitions map[string][]int32, owned bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			c.owned[partition{topic, number}] = owned
		}
	}
}

func (c *consumer) assigned(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	c.own(partitions, true)
}

func (c *consumer) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	c.own(partitions, false)
}

// revoked commits all that was read, so that the next owner repeats none of it.
func (c *consumer) revoked(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
	defer c.own(partitions, false)
	if len(partitions) == 0 {
		return
	}
	delivered := make(chan struct{})
	go func() {
		defer close(delivered)
		c.handOvers.Do(func() { _ = c.sink.Wait() }) // on failure there is just less to commit
	}()
	select {
	case <-delivered:
	case <-time.After(handOverWait):
	}
	if err := client.CommitMarkedOffsets(ctx); err != nil {
		c.env.Log.Warn("cannot commit Kafka offsets; those records will be read again", "group", c.group, "error", err)
	}
}
