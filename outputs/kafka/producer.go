package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"earshot/event"
	"earshot/internal/kafka"
	"earshot/internal/wire"
	"earshot/outputs"
)

// maxUnflushedBytes bounds memory while the brokers are slow.
const maxUnflushedBytes = 8 << 20

type output struct {
	options *Options
	env     outputs.Env
	cluster kafka.Cluster
	sender  *wire.Sender
	client  *kgo.Client

	buffer []byte
	ends   []int
	// unflushed counts the bytes, and inFlight the records, given to the client since it was last empty.
	unflushed, inFlight int
	// retries are groups of records to produce again, each by itself.
	retries [][]*kgo.Record

	mu      sync.Mutex
	failed  []*kgo.Record
	failure error
}

func (out *output) Open(context.Context) (err error) {
	out.client, err = out.cluster.NewClient(out.options.producerOptions()...)
	return err
}

func (out *output) Write(ctx context.Context, events []*event.Event) error {
	if out.unflushed >= maxUnflushedBytes || len(out.retries) > 0 {
		if err := out.Flush(ctx); err != nil {
			return err
		}
	}
	records, settle := out.encode(events), out.settle
	for i := range records {
		out.client.Produce(context.Background(), &records[i], settle)
	}
	out.unflushed, out.inFlight = out.unflushed+len(out.buffer), out.inFlight+len(records)
	return nil
}

// encode makes all the records in three allocations.
func (out *output) encode(events []*event.Event) []kgo.Record {
	buffer, ends := out.buffer[:0], out.ends[:0]
	for _, e := range events {
		buffer = out.sender.AppendDocument(buffer, e)
		valueEnd := len(buffer)
		buffer = out.sender.AppendEnvelope(buffer, e)
		envelopeEnd := len(buffer)
		if out.options.Key != nil {
			buffer = out.options.Key.Append(buffer, e)
		}
		ends = append(ends, valueEnd, envelopeEnd, len(buffer))
	}
	out.buffer, out.ends = buffer, ends
	kept, start := slices.Clone(buffer), 0
	next := func() (part []byte) {
		if ends[0] > start {
			part = kept[start:ends[0]]
		}
		start, ends = ends[0], ends[1:]
		return part
	}
	records, headers := make([]kgo.Record, len(events)), make([]kgo.RecordHeader, len(events))
	for i := range records {
		records[i].Value = next()
		headers[i] = kgo.RecordHeader{Key: kafka.EnvelopeHeader, Value: next()}
		records[i].Key, records[i].Headers = next(), headers[i:i+1]
	}
	return records
}

func (out *output) settle(record *kgo.Record, err error) {
	if err == nil {
		out.env.Tally.Written.Add(1)
		return
	}
	out.mu.Lock()
	defer out.mu.Unlock()
	out.failed = append(out.failed, record)
	if out.failure == nil || !blamesRecord(err) {
		out.failure = err
	}
}

func blamesRecord(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)
}

func (out *output) Flush(ctx context.Context) error {
	for {
		if err := out.drain(ctx); err != nil {
			return err
		}
		if err := out.sortFailures(); err != nil || len(out.retries) == 0 {
			return err
		}
		last := len(out.retries) - 1
		for _, record := range out.retries[last] {
			out.client.Produce(context.Background(), record, out.settle)
		}
		// No Write may join them.
		out.unflushed, out.inFlight, out.retries = maxUnflushedBytes, len(out.retries[last]), out.retries[:last]
	}
}

// drain waits until the client has settled every record. It keeps them after an error.
func (out *output) drain(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, out.options.Timeout.Duration)
	defer cancel()
	err := out.client.Flush(limited)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the brokers %v have not confirmed %d records in %s", out.options.Brokers, out.client.BufferedProduceRecords(), out.options.Timeout.Duration)
	}
	return err
}

// sortFailures queues the failed records for another try. A broker refuses a
// whole batch for its size, so only a record that fails alone is a dead letter.
func (out *output) sortFailures() error {
	out.mu.Lock()
	defer out.mu.Unlock()
	failed, failure, alone := out.failed, out.failure, out.inFlight == 1
	out.failed, out.failure, out.unflushed, out.inFlight = nil, nil, 0, 0
	switch {
	case failure == nil:
	case !blamesRecord(failure):
		out.retries = append(out.retries, failed)
		return fmt.Errorf("topic %s: %w", out.options.Topic, failure)
	case alone:
		envelope, _, _ := wire.ParseEnvelope(string(failed[0].Headers[0].Value)) // encode wrote it
		out.env.DeadLetters.Add(envelope.ID, envelope.Dated, failed[0].Value, failure.Error())
	default:
		half := len(failed) / 2
		out.retries = append(out.retries, failed[half:], failed[:half])
	}
	return nil
}

func (out *output) Close() error {
	if out.client != nil {
		out.client.Close()
	}
	return nil
}
