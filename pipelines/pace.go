package pipelines

import (
	"time"

	"earshot/outputs"
)

const (
	defaultQuiet = 100 * time.Millisecond
	defaultBusy  = 500 * time.Millisecond
	// A sender that waits gets its answer after a moment's quiet, and within awaitedBusy.
	awaitedQuiet = 2 * time.Millisecond
	awaitedBusy  = time.Second
	// A flush empties an output's own pipeline, so it waits longer while events are queueing.
	backlogBusy = 5 * time.Second
	// costlyGap keeps waiting senders from forcing a costly flush for every request.
	costlyGap = 200 * time.Millisecond
)

// pace decides when an output is flushed.
type pace struct {
	quiet, busy, gap time.Duration

	firstWrite, lastWrite, lastFlush time.Time
	awaited                          bool
}

func newPace(output outputs.Output) *pace {
	p := &pace{quiet: defaultQuiet, busy: defaultBusy}
	if pacer, ok := output.(outputs.Pacer); ok {
		p.quiet, p.busy = pacer.Pace()
		p.gap = min(costlyGap, p.quiet)
	}
	return p
}

func (p *pace) dirty() bool { return !p.firstWrite.IsZero() }

func (p *pace) wrote(now time.Time) {
	if !p.dirty() {
		p.firstWrite = now
	}
	p.lastWrite = now
}

func (p *pace) flushed(now time.Time) { p.firstWrite, p.lastFlush, p.awaited = time.Time{}, now, false }

// wait returns how long the flush can wait if nothing more is written.
func (p *pace) wait(now time.Time, backlog bool) time.Duration {
	if !p.dirty() {
		return 0
	}
	quiet, busy := p.quiet, p.busy
	if p.awaited {
		quiet, busy = min(quiet, awaitedQuiet), min(busy, awaitedBusy)
	} else if backlog {
		busy = max(busy, backlogBusy)
	}
	due := min(p.lastWrite.Add(quiet).Sub(now), p.firstWrite.Add(busy).Sub(now))
	return max(due, p.lastFlush.Add(p.gap).Sub(now))
}
