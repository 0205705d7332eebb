package store

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"earshot/internal/store"
	"earshot/outputs"
)

const (
	// restAfterRound keeps compaction from chasing every commit.
	restAfterRound   = time.Second
	restAfterFailure = time.Minute
	// quietAfter this long without a commit, the latest period counts as finished.
	quietAfter  = time.Minute
	expireEvery = time.Hour
	// lastRound is how long compaction may hold up an agent that is stopping.
	lastRound = 2 * time.Second
)

// upkeep compacts a dataset and applies its retention, in the background.
// Its failures lose nothing, so they are only logged.
type upkeep struct {
	dataset   *store.Dataset
	env       outputs.Env
	retention time.Duration
	expired   time.Time
	// wasFull is of the commit before the latest; only committed uses it.
	wasFull bool

	// busy is the times of the latest commit.
	busy   atomic.Pointer[store.Range]
	wake   chan struct{}
	cancel context.CancelFunc
	done   sync.WaitGroup
}

func newUpkeep(dataset *store.Dataset, env outputs.Env, retention time.Duration) *upkeep {
	return &upkeep{dataset: dataset, env: env, retention: retention, wake: make(chan struct{}, 1)}
}

func (u *upkeep) committed(c store.Commit) {
	u.busy.Store(&c.Times)
	// An import at full speed compacts at its end, when its own memory is free.
	trickling := !c.Full && !u.wasFull
	if u.wasFull = c.Full; c.Written > 0 && (trickling || !u.env.Once) {
		select {
		case u.wake <- struct{}{}:
		default:
		}
	}
}

func (u *upkeep) start() {
	var ctx context.Context
	ctx, u.cancel = context.WithCancel(context.Background())
	u.done.Go(func() { u.loop(ctx) })
}

func (u *upkeep) loop(ctx context.Context) {
	quiet := time.NewTimer(quietAfter)
	defer quiet.Stop()
	for rest := restAfterRound; ; {
		job := store.Compaction{Goal: store.Settled}
		select {
		case <-ctx.Done():
			return
		case <-quiet.C:
			quiet.Reset(expireEvery)
			if u.env.Once {
				continue
			}
		case <-u.wake:
			select {
			case <-ctx.Done():
				return
			case <-time.After(rest):
			}
			quiet.Reset(quietAfter)
			if job.Busy = u.busy.Load(); u.env.Once {
				job.Goal = store.Growing
			}
		}
		if rest = restAfterRound; !u.round(ctx, job) {
			rest = restAfterFailure
		}
	}
}

func (u *upkeep) round(ctx context.Context, job store.Compaction) (ok bool) {
	if u.retention > 0 && time.Since(u.expired) >= expireEvery {
		rows, err := u.dataset.Expire(ctx, time.Now().Add(-u.retention))
		if err == nil {
			u.expired = time.Now()
		} else if ctx.Err() == nil {
			u.env.Log.Warn("cannot delete old events from the store", "dataset", u.dataset.Name(), "error", err)
		}
		if rows > 0 {
			u.env.Log.Info("deleted events past the store's retention", "dataset", u.dataset.Name(), "events", rows)
		}
	}
	err := u.dataset.Compact(ctx, job)
	if err != nil && ctx.Err() == nil {
		u.env.Log.Warn("cannot compact the store; no event is lost", "dataset", u.dataset.Name(), "error", err)
	}
	return err == nil
}

// stop ends the background work, and leaves the dataset compact if anything was written.
func (u *upkeep) stop() {
	u.cancel()
	u.done.Wait()
	if u.busy.Load() == nil && (u.retention == 0 || !u.env.Once) {
		return
	}
	ctx := context.Background()
	if !u.env.Once {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lastRound)
		defer cancel()
	}
	debug.FreeOSMemory() // the writer's memory is free, and merging should reuse it rather than add to it
	u.expired = time.Time{}
	u.round(ctx, store.Compaction{Goal: store.Imported})
}
