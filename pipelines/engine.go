package pipelines

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"earshot/inputs"
	"earshot/internal/durable"
	"earshot/internal/plugin"
	"earshot/internal/spool"
)

const (
	// drainTimeout bounds a stop. It is within systemd's and Kubernetes' usual patience.
	drainTimeout = 25 * time.Second
	// A process that was just killed may hold the lock a moment longer.
	lockPatience = 500 * time.Millisecond
	lockRetry    = 20 * time.Millisecond
)

// ErrUndelivered is in Run's error when it was stopped while an output was down.
var ErrUndelivered = errors.New("stopped before all events were delivered")

// Engine is a set of built pipelines. It runs once.
type Engine struct {
	settings  Settings
	pipelines []*pipeline
	started   chan struct{}
}

func (e *Engine) pipeline(name string) *pipeline {
	index := slices.IndexFunc(e.pipelines, func(p *pipeline) bool { return p.env.Pipeline == name })
	if index < 0 {
		return nil
	}
	return e.pipelines[index]
}

// Started is closed once Run has opened every output.
func (e *Engine) Started() <-chan struct{} { return e.started }

// Close releases an engine that will not run.
func (e *Engine) Close() error {
	var problems []error
	for _, p := range e.pipelines {
		if p.chain != nil {
			problems = append(problems, p.chain.Close())
		}
	}
	return errors.Join(problems...)
}

// Run runs the pipelines until their inputs end or ctx does, then delivers what was read.
// With no pipelines it holds the data directory until ctx ends.
func (e *Engine) Run(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, e.Close()) }()
	unlock, err := e.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	// Delivery outlives ctx, which only stops the reading.
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	delivering, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	context.AfterFunc(reading, func() { time.AfterFunc(drainTimeout, func() { abort(ErrUndelivered) }) })

	if err := e.open(reading, delivering); err != nil {
		return err
	}
	close(e.started)
	if len(e.pipelines) == 0 {
		<-ctx.Done()
	}
	problems := make([]error, len(e.pipelines))
	var running sync.WaitGroup
	for i, p := range e.pipelines {
		running.Go(func() {
			problems[i] = p.run(reading)
			if problems[i] != nil && !e.settings.Once {
				stopReading()
			}
		})
	}
	running.Wait()
	return errors.Join(problems...)
}

func (e *Engine) lock(ctx context.Context) (unlock func(), err error) {
	dir := e.settings.DataDir
	if dir == "" {
		return func() {}, nil
	}
	if err := durable.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another Earshot is running on the data directory %s; stop it, or give this one its own data_dir", dir)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the data directory: %w", err)
	}
	return func() { _ = lock.Close() }, nil
}

// open opens every output, or none.
func (e *Engine) open(reading, delivering context.Context) error {
	var opened []*lane
	for _, p := range e.pipelines {
		p.ctx, p.abort = context.WithCancelCause(delivering)
		for _, target := range p.targets {
			target.feeders.Add(1)
		}
		for i, l := range p.lanes {
			err := p.connect(i, e.settings, reading.Done())
			if err == nil {
				err = l.output.Open(p.ctx)
			}
			if err != nil {
				for _, l := range opened {
					err = errors.Join(err, l.output.Close())
				}
				return fmt.Errorf("pipeline %s, output %s: %w", p.env.Pipeline, l.id, err)
			}
			opened = append(opened, l)
		}
	}
	e.warnOfOrphans(opened)
	return nil
}

// warnOfOrphans points out spooled events that no output will pick up, as after a renaming.
func (e *Engine) warnOfOrphans(lanes []*lane) {
	if e.settings.DataDir == "" {
		return
	}
	dirs, _ := filepath.Glob(spoolDir(filepath.Join(e.settings.DataDir, "pipelines", "*"), "*"))
	for _, dir := range dirs {
		claimed := slices.ContainsFunc(lanes, func(l *lane) bool { s := l.spooler.Load(); return s != nil && s.dir == dir })
		if !claimed && spool.Holds(dir) {
			e.settings.Log.Warn("a spool holds events for an output that is not in the config; restore its pipeline's name and its id to deliver them", "spool", dir)
		}
	}
}

// Trigger starts a run of a pipeline's polling inputs, and returns how many it has and how many started.
func (e *Engine) Trigger(pipeline string) (pollers, started int) {
	p := e.pipeline(pipeline)
	if p == nil {
		return 0, 0
	}
	for _, s := range p.sources {
		if poller, ok := s.input.(inputs.Poller); ok {
			pollers++
			if poller.Trigger() {
				started++
			}
		}
	}
	return pollers, started
}

// Probe tries every input's and output's paths, peers and credentials, and returns all that failed.
func (e *Engine) Probe(ctx context.Context) error {
	var problems []error
	for _, p := range e.pipelines {
		try := func(what string, prober plugin.Prober) {
			if err := prober.Probe(ctx); err != nil {
				problems = append(problems, fmt.Errorf("pipeline %s, %s: %w", p.env.Pipeline, what, err))
			}
		}
		for _, s := range p.sources {
			if prober, ok := s.input.(plugin.Prober); ok {
				try("input "+s.name, prober)
			}
		}
		try("filters", p.chain)
		for _, l := range p.lanes {
			if prober, ok := l.output.(plugin.Prober); ok {
				try("output "+l.id, prober)
			}
		}
	}
	return errors.Join(problems...)
}
