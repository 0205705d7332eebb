package pipelines

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
	"earshot/internal/spool"
)

// pipeline moves batches from its sources through a pool of workers to a lane for each output.
type pipeline struct {
	env     plugin.Env
	sources []*source
	chain   *filters.Chain
	lanes   []*lane
	ledger  *ledger
	// targets are the pipelines that this one feeds; feeders counts those that still feed it.
	targets []*pipeline
	feeders sync.WaitGroup

	// ctx ends when the pipeline gives up on delivery.
	ctx   context.Context
	abort context.CancelCauseFunc

	submitting sync.Mutex
	jobs       chan job
	// latest is closed once the latest job has reached the lanes.
	latest chan struct{}

	read atomic.Int64
}

// job is a batch on its way through the workers.
type job struct {
	batch    *event.Batch
	source   *source
	sequence uint64
	urgent   bool
	// Batches reach the lanes in order: each waits for the one before it.
	after, dispatched chan struct{}
}

func newPipeline(env plugin.Env, outputs int) *pipeline {
	p := &pipeline{env: env, ledger: newLedger(outputs), jobs: make(chan job, runtime.GOMAXPROCS(0)), latest: make(chan struct{})}
	close(p.latest)
	return p
}

// connect ties a lane to the ledger, through a spool if it needs one.
func (p *pipeline) connect(index int, settings Settings, stopping <-chan struct{}) error {
	l := p.lanes[index]
	l.stopping = stopping
	if settings.Once {
		l.giveUpAfter = settings.GiveUpAfter
	}
	l.durable = func(mark uint64) { p.ledger.advance(index, mark) }
	dir := spoolDir(p.env.StateDir, l.id)
	if p.env.StateDir == "" || !p.lags() && !spool.Holds(dir) {
		return nil
	}
	return attachSpooler(l, dir, settings.SpoolLimit, p.env.Counters)
}

func (p *pipeline) run(reading context.Context) error {
	defer p.abort(nil)
	reading, stopReading := context.WithCancel(reading)
	defer stopReading()
	context.AfterFunc(p.ctx, stopReading)

	var sources, workers, lanes sync.WaitGroup
	problems := make([]error, len(p.lanes)+len(p.sources)+1)
	for i, l := range p.lanes {
		lanes.Go(func() {
			if err := l.run(p.ctx); err != nil {
				p.abort(fmt.Errorf("output %s: %w", l.id, err))
			}
			problems[i] = l.output.Close()
		})
	}
	for range cap(p.jobs) {
		workers.Go(p.work)
	}
	for i, s := range p.sources {
		sources.Go(func() {
			if err := s.input.Run(reading, s); err != nil && p.ctx.Err() == nil {
				problems[len(p.lanes)+i] = fmt.Errorf("input %s: %w", s.name, err)
				stopReading()
			}
		})
	}

	sources.Wait()
	p.awaitFeeders()
	p.closeJobs()
	workers.Wait()
	for _, l := range p.lanes {
		close(l.entrance())
	}
	lanes.Wait()
	for _, target := range p.targets {
		target.feeders.Done()
	}
	problems[len(problems)-1] = context.Cause(p.ctx)
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("pipeline %s: %w", p.env.Pipeline, err)
	}
	return nil
}

func (p *pipeline) awaitFeeders() {
	done := make(chan struct{})
	go func() {
		p.feeders.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-p.ctx.Done():
	}
}

var errStopped = errors.New("the pipeline has stopped")

func (p *pipeline) closeJobs() {
	p.submitting.Lock()
	defer p.submitting.Unlock()
	close(p.jobs)
	p.latest = nil
}

func (p *pipeline) submit(j job, delivered func()) error {
	p.submitting.Lock()
	defer p.submitting.Unlock()
	if p.latest == nil || p.ctx.Err() != nil {
		return errStopped
	}
	p.read.Add(int64(len(j.batch.Events)))
	j.sequence = p.ledger.add(delivered)
	j.after, j.dispatched = p.latest, make(chan struct{})
	p.latest = j.dispatched
	return send(p.ctx, p.jobs, j)
}

func (p *pipeline) work() {
	worker := p.chain.NewWorker()
	worker.Context = p.ctx
	parcels := make([]parcel, len(p.lanes))
	for j := range p.jobs {
		j.source.common.Decorate(j.batch)
		worker.Run(j.batch, j.sequence)
		p.pack(j, parcels)
		<-j.after
		for i, l := range p.lanes {
			_ = send(p.ctx, l.entrance(), parcels[i]) // after an abort, nothing is acknowledged
		}
		close(j.dispatched)
	}
}

// pack makes each lane's parcel of a filtered batch, and counts the events that no output wants.
func (p *pipeline) pack(j job, parcels []parcel) {
	shared := &sharedBatch{batch: j.batch}
	shared.users.Store(int32(len(p.lanes)))
	conditional := true
	for i, l := range p.lanes {
		parcels[i] = parcel{events: j.batch.Events, mark: j.sequence + 1, awaited: j.batch.Awaited, urgent: j.urgent, shared: shared}
		if l.only == nil {
			conditional = false
		} else {
			parcels[i].events = make([]*event.Event, 0, len(j.batch.Events))
		}
	}
	var unwanted int64
	for _, e := range j.batch.Events {
		wanted := !conditional
		for i, l := range p.lanes {
			if l.only != nil && l.only.Holds(e) {
				parcels[i].events, wanted = append(parcels[i].events, e), true
			}
		}
		if !wanted {
			unwanted++
		}
	}
	if unwanted > 0 {
		p.env.Counters.Drop("matched no output", unwanted)
	}
}

func send[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
