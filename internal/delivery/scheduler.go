package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"earshot/internal/config"
	"earshot/reports"
	"earshot/reports/query"
)

const (
	firstRetry = time.Second
	lastRetry  = 30 * time.Minute
	// maxSleep bounds how long a suspended machine or a corrected clock can go unnoticed.
	maxSleep = time.Minute
)

// Settings are what all schedules share.
type Settings struct {
	DataDir string
	// Defaults are the config's options for reports.
	Defaults reports.Request
	Backend  func() (query.Backend, error)
	// CatchUp, if set, waits until the logs so far are stored, and reports false if it gave up.
	CatchUp func(context.Context) bool
	Log     *slog.Logger
}

// Status is a schedule's state, with counts since the agent started.
type Status struct {
	Name string `json:"name"`
	// Delivered counts the runs that reached every target, and Missed those that a later run overtook.
	Delivered int64 `json:"delivered"`
	Missed    int64 `json:"missed"`
	// Failures counts attempts. LastError is set until one succeeds.
	Failures      int64     `json:"failures"`
	LastError     string    `json:"last_error,omitempty"`
	LastDelivered time.Time `json:"last_delivered,omitzero"`
	NextRun       time.Time `json:"next_run"`
}

// Scheduler runs the reports: section.
type Scheduler struct {
	settings Settings
	tasks    []*task
	// turn lets one report be counted at a time, which bounds memory.
	turn sync.Mutex
}

// New checks the specs, and reports all of their problems at once. It changes nothing on disk.
func New(specs []Spec, settings Settings) (*Scheduler, error) {
	s := &Scheduler{settings: settings}
	var problems []error
	for i, spec := range specs {
		t, err := spec.build(settings.Defaults)
		if slices.ContainsFunc(specs[:i], func(other Spec) bool { return spec.Name != "" && strings.EqualFold(other.Name, spec.Name) }) {
			problems = append(problems, spec.node.Place(config.At("name", fmt.Errorf("%q is used twice; give each a name of its own", spec.Name))))
		}
		s.tasks, problems = append(s.tasks, t), append(problems, err)
	}
	return s, errors.Join(problems...)
}

// Status describes every schedule. Any goroutine may ask.
func (s *Scheduler) Status() []Status {
	all := make([]Status, len(s.tasks))
	for i, t := range s.tasks {
		t.update(func(status *Status) { all[i] = *status })
		all[i].Name, all[i].NextRun = t.name, t.next(time.Now())
	}
	return all
}

// Run keeps the schedules until ctx ends. A run that fails is tried again until the next one is due.
func (s *Scheduler) Run(ctx context.Context) error {
	var running sync.WaitGroup
	for _, t := range s.tasks {
		running.Go(func() {
			for pauses := newPauses(); ctx.Err() == nil; {
				wake := t.next(time.Now())
				if err := s.attempt(ctx, t); err == nil {
					pauses.Reset()
				} else if retry := time.Now().Add(pauses.NextBackOff()); retry.Before(wake) {
					wake = retry
				}
				sleepUntil(ctx, wake)
			}
		})
	}
	running.Wait()
	return nil
}

// RunDue makes the runs that have fallen due, and tries each for so long. What still fails stays due.
func (s *Scheduler) RunDue(ctx context.Context, patience time.Duration) error {
	var problems []error
	for _, t := range s.tasks {
		_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, s.attempt(ctx, t) },
			backoff.WithBackOff(newPauses()), backoff.WithMaxElapsedTime(max(patience, time.Nanosecond)))
		if err != nil {
			problems = append(problems, fmt.Errorf("the report %s was not delivered, and the next run tries again: %w", t.name, err))
		}
	}
	return errors.Join(problems...)
}

func (s *Scheduler) attempt(ctx context.Context, t *task) error {
	err := s.runDue(ctx, t)
	switch {
	case err == nil:
		t.update(func(status *Status) { status.LastError = "" })
	case ctx.Err() == nil:
		s.settings.Log.Error("a scheduled report failed, and will be tried again", "schedule", t.name, "error", err)
		t.update(func(status *Status) { status.Failures, status.LastError = status.Failures+1, err.Error() })
	}
	return err
}

func newPauses() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval, pauses.Multiplier = firstRetry, lastRetry, 2
	return pauses
}

func sleepUntil(ctx context.Context, wake time.Time) {
	for ctx.Err() == nil && time.Now().Before(wake) {
		select {
		case <-ctx.Done():
		case <-time.After(min(time.Until(wake), maxSleep)):
		}
	}
}
