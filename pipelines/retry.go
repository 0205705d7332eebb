package pipelines

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"earshot/outputs"
)

const (
	firstRetry   = 50 * time.Millisecond
	longestRetry = 5 * time.Second
	// stopPatience is how long a stop waits for an output that is failing.
	stopPatience = 3 * time.Second
	// stallAfter is how long one call may take, retries and all, before its output counts as stalled.
	stallAfter = time.Second
	// remindAfter is how often an outage is logged while its error stays the same.
	remindAfter = time.Minute
)

// outage is a run of failures with no progress between them.
type outage struct {
	since time.Time
	err   error
}

// persist calls the output until it succeeds or the lane gives up.
func (l *lane) persist(ctx context.Context, call func() error) error {
	l.callBegan.Store(time.Now().UnixNano())
	defer l.callBegan.Store(0)
	err := call()
	if err == nil {
		return nil
	}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = firstRetry, longestRetry
	since, progress := time.Now(), l.progress()
	var logged outage
	for ; err != nil; err = call() {
		if outputs.IsFatal(err) || ctx.Err() != nil {
			return err
		}
		if now := l.progress(); now != progress {
			since, progress = time.Now(), now
			delays.Reset()
		}
		l.outage.Store(&outage{since, err})
		l.retries.Add(1)
		if logged.err == nil || logged.err.Error() != err.Error() || time.Since(logged.since) >= remindAfter {
			logged = outage{time.Now(), err}
			l.log.Warn("the output failed; its events are kept and will be sent again", "error", err)
		}
		if err := l.pause(ctx, delays.NextBackOff()); err != nil {
			return err
		}
	}
	if time.Since(l.outage.Swap(nil).since) > stallAfter {
		l.log.Info("the output works again")
	}
	return nil
}

func (l *lane) progress() int64 { return l.tally.Written.Load() + l.tally.Duplicates.Load() }

// pause waits before a retry, or returns why there will be none.
func (l *lane) pause(ctx context.Context, delay time.Duration) error {
	down := l.outage.Load()
	lasted, stopping := time.Since(down.since), l.stopping
	if l.giveUpAfter > 0 {
		if lasted >= l.giveUpAfter {
			return fmt.Errorf("gave up after %s: %w", l.giveUpAfter, down.err)
		}
		delay = min(delay, l.giveUpAfter-lasted)
	}
	if closed(stopping) {
		if lasted >= stopPatience {
			return fmt.Errorf("%w: %w", ErrUndelivered, down.err)
		}
		delay, stopping = min(delay, stopPatience-lasted), nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-stopping:
	case <-time.After(delay):
	}
	return nil
}

func (l *lane) stalled() bool {
	began := l.callBegan.Load()
	return began != 0 && time.Since(time.Unix(0, began)) > stallAfter
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
