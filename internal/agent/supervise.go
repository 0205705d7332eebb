package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"earshot/pipelines"
)

// probation is how soon after a reload a failure, such as a port in use, is put down to the new config.
const probation = 5 * time.Second

// Supervise runs a config until ctx ends, and loads it anew at each signal on
// reload. A new config that is bad, or fails as it starts, leaves the old one running.
func Supervise(ctx context.Context, flags *ConfigFlags, logTo io.Writer, reload <-chan os.Signal) error {
	current, err := New(flags, logTo, false)
	if err != nil {
		return err
	}
	var fallback *Config
	for {
		began := time.Now()
		next, err := current.runUntilReload(ctx, reload, func() (*Agent, error) { return New(flags, logTo, false) })
		switch {
		case next != nil && ctx.Err() == nil:
			current, fallback = next, current.Config
		case errors.Is(err, pipelines.ErrUndelivered) && ctx.Err() != nil:
			current.log.Warn("stopped with an output down; what it lacks was not acknowledged, and is read again at the next start", "error", err)
			return nil
		case err != nil && ctx.Err() == nil && fallback != nil && time.Since(began) < probation:
			current.log.Error("the new config failed to start; going back to the old one", "error", err)
			if current, err = fallback.build(current.log, false); err != nil {
				return err
			}
			fallback = nil
		default:
			return err
		}
	}
}

// runUntilReload returns the agent that is to follow this one, if a reload ended it.
func (a *Agent) runUntilReload(ctx context.Context, reload <-chan os.Signal, load func() (*Agent, error)) (*Agent, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- a.Run(ctx) }()
	for {
		select {
		case err := <-ended:
			a.logTotals()
			return nil, err
		case <-reload:
			next, err := load()
			if err != nil {
				a.log.Error("the config has problems, so the old one stays in force", "error", err)
				continue
			}
			a.log.Info("reloading")
			stop()
			if err := <-ended; err != nil {
				a.log.Warn("the old config did not stop cleanly; unacknowledged events are read again", "error", err)
			}
			a.logTotals()
			return next, nil
		}
	}
}

func (a *Agent) logTotals() {
	for _, status := range a.Engine.Status() {
		if status.Read > 0 {
			a.log.Info("pipeline stopped", "pipeline", status.Name, "read", status.Read, "failed", status.Failed, "dropped", status.Dropped)
		}
	}
}

// RunOnce reads to the end, delivers, and writes a summary.
func RunOnce(ctx context.Context, flags *ConfigFlags, stderr io.Writer) error {
	a, err := New(flags, stderr, true)
	if err != nil {
		return err
	}
	return summarize(ctx, a.Engine, a.Run(ctx), stderr)
}

// summarize writes what a finished engine did, and returns why its run was not a full success.
func summarize(ctx context.Context, engine *pipelines.Engine, err error, stderr io.Writer) error {
	select {
	case <-engine.Started():
	default:
		return err
	}
	var damaged, refused int64
	for _, status := range engine.Status() {
		_, _ = io.WriteString(stderr, status.Summary())
		damaged += status.Damaged
		for _, output := range status.Outputs {
			refused += output.DeadLetters
		}
	}
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return errors.New("interrupted before the end; run it again to go on")
	case damaged > 0:
		return errors.New("some input could not be read to its end, as the log above says; the rest was delivered")
	case refused > 0:
		return errors.New("an output refused some events; mend the cause, then run `earshot replay`")
	default:
		return nil
	}
}
