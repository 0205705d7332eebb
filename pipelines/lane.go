package pipelines

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"earshot/event"
	"earshot/internal/condition"
	"earshot/internal/deadletter"
	"earshot/outputs"
)

const laneDepth = 2

// parcel is one output's share of a batch.
type parcel struct {
	events []*event.Event
	// mark counts the parcels up to and with this one.
	mark uint64
	// awaited asks for a flush soon, and urgent for one now.
	awaited, urgent bool
	shared          *sharedBatch
}

// lane delivers parcels to one output, and says when they are durable.
type lane struct {
	id, kind string
	only     *condition.Condition
	output   outputs.Output
	letters  *deadletter.Writer
	log      *slog.Logger

	in      chan parcel
	spooler atomic.Pointer[spooler]
	durable func(mark uint64)

	stopping    <-chan struct{}
	giveUpAfter time.Duration

	tally       outputs.Tally
	deadLetters atomic.Int64
	retries     atomic.Int64
	// callBegan is when the current call to the output began, in Unix nanoseconds, or 0.
	callBegan atomic.Int64
	outage    atomic.Pointer[outage]
}

// entrance is where the pipeline sends the lane's parcels.
func (l *lane) entrance() chan parcel {
	if s := l.spooler.Load(); s != nil {
		return s.in
	}
	return l.in
}

func (l *lane) run(ctx context.Context) error {
	if s := l.spooler.Load(); s != nil {
		return s.run(ctx)
	}
	return l.deliver(ctx)
}

// deliver returns once its channel is closed and all is flushed.
func (l *lane) deliver(ctx context.Context) error {
	pace := newPace(l.output)
	timer := time.NewTimer(0)
	timer.Stop()
	var mark uint64
	for {
		flush, open := true, true
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timer.C:
		case p, ok := <-l.in:
			if open = ok; !ok {
				break
			}
			if err := l.write(ctx, p, pace); err != nil {
				return err
			}
			wait := pace.wait(time.Now(), len(l.in) > 0)
			timer.Reset(wait)
			mark, flush = p.mark, p.urgent || wait <= 0
		}
		if !flush {
			continue
		}
		timer.Stop()
		if pace.dirty() {
			if err := l.persist(ctx, func() error { return l.flush(ctx) }); err != nil {
				return err
			}
			pace.flushed(time.Now())
		}
		l.durable(mark)
		if !open {
			return nil
		}
	}
}

func (l *lane) write(ctx context.Context, p parcel, pace *pace) error {
	if len(p.events) > 0 {
		if err := l.persist(ctx, func() error { return l.output.Write(ctx, p.events) }); err != nil {
			return err
		}
		pace.wrote(time.Now())
	}
	pace.awaited = pace.dirty() && (pace.awaited || p.awaited)
	p.shared.release()
	return nil
}

func (l *lane) flush(ctx context.Context) error {
	if err := l.output.Flush(ctx); err != nil {
		return err
	}
	count, reason, err := l.letters.Sync(ctx)
	if count > 0 {
		l.deadLetters.Add(count)
		l.log.Warn("the output refused events; they are kept as dead letters for `earshot replay`",
			"events", count, "file", l.letters.Path(), "reason", reason)
	}
	return err
}
