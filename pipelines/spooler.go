package pipelines

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"earshot/event"
	"earshot/internal/plugin"
	"earshot/internal/spool"
)

const (
	// spoolMemory bounds the records that wait in memory for their output's flush.
	spoolMemory = 8 << 20
	spillEvery  = 200 * time.Millisecond
)

func spoolDir(stateDir, output string) string { return filepath.Join(stateDir, "spool", output) }

// spooler stands before a lane that must not hold up its pipeline. It keeps a
// copy of each parcel until the output has flushed it. While the output is
// stalled or behind, the copies go to disk, which counts as durable.
type spooler struct {
	lane     *lane
	dir      string
	queue    *spool.Queue
	counters *plugin.Counters
	in       chan parcel

	// arrived wakes the replayer, and freed the intake.
	arrived, freed chan struct{}
	// The replayer passes these wishes on once it has caught up.
	awaited, urgent atomic.Bool
	blocked         atomic.Pointer[outage]

	mu sync.Mutex
	// marks has the pipeline's mark for each record in memory.
	marks     []uint64
	committed uint64
	durable   func(mark uint64)
}

func attachSpooler(l *lane, dir string, limit int64, counters *plugin.Counters) error {
	queue, err := spool.Open(dir, limit, func(damage spool.Damage) {
		counters.Damage()
		l.log.Error("part of the spool is damaged and was skipped; every whole batch around it is delivered",
			"file", damage.Path, "offset", damage.Offset, "bytes", damage.Bytes)
	})
	if err != nil {
		return err
	}
	s := &spooler{
		lane: l, dir: dir, queue: queue, counters: counters, in: make(chan parcel, laneDepth), durable: l.durable,
		arrived: make(chan struct{}, 1), freed: make(chan struct{}, 1),
	}
	l.durable = s.commit
	l.spooler.Store(s)
	return nil
}

func (s *spooler) run(parent context.Context) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	ended := make(chan struct{})
	var delivery sync.WaitGroup
	delivery.Go(func() {
		if err := s.replay(ctx, ended); err != nil {
			cancel(err)
		}
	})
	delivery.Go(func() {
		if err := s.lane.deliver(ctx); err != nil {
			cancel(err)
		}
	})
	s.intake(ctx)
	close(ended)
	delivery.Wait()

	err := context.Cause(ctx)
	if errors.Is(err, ErrUndelivered) && s.lane.giveUpAfter == 0 && parent.Err() == nil {
		// The agent is stopping with this output down: the rest waits on disk, and the other outputs finish.
		s.intake(parent)
		return s.spill()
	}
	return errors.Join(err, s.spill())
}

// intake copies parcels into the queue until there are no more.
func (s *spooler) intake(ctx context.Context) {
	var encoder spool.Encoder
	var scratch []byte
	var spillDue <-chan time.Time
	for {
		in := s.in
		memory, _ := s.queue.Size()
		if memory >= spoolMemory && (!s.lagging() || s.spill() != nil) {
			in = nil
		}
		if memory >= spoolMemory/2 && !s.urgent.Swap(true) {
			signal(s.arrived)
		}
		if memory > 0 && spillDue == nil {
			spillDue = time.After(spillEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.freed:
		case <-spillDue:
			if spillDue = nil; s.lagging() {
				_ = s.spill() // it is logged, and tried again
			}
		case p, open := <-in:
			if !open {
				return
			}
			if scratch = scratch[:0]; len(p.events) > 0 {
				scratch = encoder.Append(scratch, p.events)
			}
			s.accept(p, scratch)
		}
	}
}

func (s *spooler) lagging() bool {
	_, disk := s.queue.Size()
	return disk > 0 || s.lane.stalled() || s.lane.outage.Load() != nil && closed(s.lane.stopping)
}

func (s *spooler) accept(p parcel, record []byte) {
	p.shared.release()
	s.mu.Lock()
	switch {
	case len(record) > 0:
		s.queue.Append(slices.Clone(record))
		s.marks = append(s.marks, p.mark)
	case len(s.marks) > 0:
		s.marks[len(s.marks)-1] = p.mark
	default:
		s.durable(p.mark)
	}
	s.mu.Unlock()
	s.awaited.CompareAndSwap(false, p.awaited)
	s.urgent.CompareAndSwap(false, p.urgent)
	signal(s.arrived)
}

func (s *spooler) spill() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, err := s.queue.Spill()
	s.acknowledge(count)
	if err == nil {
		s.blocked.Store(nil)
	} else if s.blocked.CompareAndSwap(nil, &outage{time.Now(), err}) {
		s.lane.log.Error("the spool takes no more, so the pipeline waits for this output; nothing is discarded", "spool", s.dir, "error", err)
	}
	return err
}

// commit is called by the lane with the number of records that the output has flushed.
func (s *spooler) commit(records uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, err := s.queue.Commit(int(records - s.committed))
	if err != nil {
		s.lane.log.Warn("cannot record the spool's progress; after a restart some events may be sent again", "error", err)
	}
	s.committed = records
	s.acknowledge(count)
	if len(s.marks) == 0 {
		s.blocked.Store(nil)
	}
	signal(s.freed)
}

func (s *spooler) acknowledge(records int) {
	if records > 0 {
		s.durable(s.marks[records-1])
		s.marks = slices.Delete(s.marks, 0, records)
	}
}

// replay feeds the lane from the queue. When the input has ended it empties the
// queue, unless the agent is stopping: then a backlog on disk stays for the next run.
func (s *spooler) replay(ctx context.Context, ended <-chan struct{}) error {
	defer close(s.lane.in)
	for mark := uint64(0); ; {
		last := closed(ended)
		if _, disk := s.queue.Size(); last && disk > 0 && closed(s.lane.stopping) {
			return nil
		}
		awaited, urgent := s.awaited.Swap(false), s.urgent.Swap(false)
		record, err := s.queue.Next()
		if err != nil {
			return err
		}
		next := parcel{mark: mark, awaited: awaited, urgent: urgent}
		if record != nil {
			mark++
			next = s.unpack(record, mark)
			s.awaited.CompareAndSwap(false, awaited)
			s.urgent.CompareAndSwap(false, urgent)
		}
		if err := send(ctx, s.lane.in, next); err != nil || record == nil && last {
			return err
		}
		if record == nil {
			select {
			case <-s.arrived:
			case <-ended:
			case <-ctx.Done():
			}
		}
	}
}

func (s *spooler) unpack(record []byte, mark uint64) parcel {
	shared := &sharedBatch{batch: newBatch()}
	shared.users.Store(1)
	var events []*event.Event
	if err := spool.Decode(shared.batch, record); err != nil {
		s.counters.Damage()
		s.lane.log.Error("a batch in the spool cannot be read and was skipped", "spool", s.dir, "error", err)
	} else {
		events = shared.batch.Events
	}
	return parcel{events: events, mark: mark, shared: shared}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
