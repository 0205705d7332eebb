package agent

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"earshot/internal/cli"
	"earshot/internal/delivery"
	"earshot/pipelines"
)

// service runs beside the pipelines until ctx ends. It does not run under --once.
type service func(ctx context.Context) error

// Agent is a config that is built and ready to run, once.
type Agent struct {
	Config    *Config
	Engine    *pipelines.Engine
	log       *slog.Logger
	once      bool
	services  []service
	schedules *delivery.Scheduler
}

// New loads and builds a config, and reports all of its problems at once. It changes nothing on disk.
func New(flags *ConfigFlags, logTo io.Writer, once bool) (*Agent, error) {
	c, err := flags.Load()
	if c == nil {
		return nil, err
	}
	a, buildErr := c.build(cli.Logger(logTo, c.Log), once)
	if err = errors.Join(err, buildErr); err != nil {
		if a.Engine != nil {
			_ = a.Engine.Close()
		}
		return nil, inFileOrder(err)
	}
	return a, nil
}

func (c *Config) build(log *slog.Logger, once bool) (*Agent, error) {
	a := &Agent{Config: c, log: log, once: once}
	var err error
	a.Engine, err = pipelines.Build(c.Pipelines, c.Settings(log, once))
	return a, errors.Join(err, a.addStatus(), a.addDashboard(), a.addSchedules())
}

// Run runs the pipelines and services until ctx ends or, if there are pipelines, they do.
func (a *Agent) Run(ctx context.Context) error {
	keepSmall()
	if len(a.Config.Pipelines)+len(a.Config.Reports) == 0 && (a.once || len(a.services) == 0) {
		return a.Config.node.Errorf("the config has no pipelines to run")
	}
	if a.once {
		return a.runOnce(ctx)
	}
	group, ctx := errgroup.WithContext(ctx)
	// Services outlive the drain, so that it can be watched.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopServing()
		return a.Engine.Run(ctx)
	})
	select {
	case <-a.Engine.Started():
		a.log.Info("running", "pipelines", len(a.Config.Pipelines), "data_dir", a.Config.DataDir)
		for _, serve := range append(a.services, a.shrinkWhenIdle) {
			group.Go(func() error { return serve(serving) })
		}
	case <-serving.Done():
	}
	return group.Wait()
}

// runOnce reads to the end, and then delivers the reports that are due.
func (a *Agent) runOnce(ctx context.Context) error {
	// An engine without pipelines has no end to reach.
	if len(a.Config.Pipelines) > 0 {
		if err := a.Engine.Run(ctx); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return a.schedules.RunDue(ctx, a.Config.GiveUpAfter.Duration)
}
