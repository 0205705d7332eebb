package schedule

import (
	"context"
	"sync"
	"time"
)

// maxSleep bounds how long a suspended machine or a corrected clock can go unnoticed.
const maxSleep = time.Minute

// Status is what a schedule has done and will do.
type Status struct {
	// LastRun is when the latest run began, and LastError how the latest finished run failed.
	LastRun   time.Time
	LastError string
	NextRun   time.Time
	Running   bool
}

// Schedule runs one job. Any goroutine may call Status and Trigger.
type Schedule struct {
	spec Spec
	zone *time.Location
	wake chan struct{}

	mu     sync.Mutex
	status Status
}

// New returns a schedule that reads a cron expression in zone.
func New(spec Spec, zone *time.Location) *Schedule {
	return &Schedule{spec: spec, zone: zone, wake: make(chan struct{}, 1)}
}

// Run calls job at each scheduled time until ctx ends. Times that pass during a
// run are skipped. For a run at the start, call Trigger first.
func (s *Schedule) Run(ctx context.Context, job func(context.Context) error) {
	start := time.Now()
	for ctx.Err() == nil {
		next := s.spec.Next(start, time.Now(), s.zone)
		s.update(func(status *Status) { status.NextRun = next })
		if !s.await(ctx, next) {
			return
		}
		next = s.spec.Next(start, time.Now(), s.zone)
		s.update(func(status *Status) { status.NextRun = next })
		_ = s.RunOnce(ctx, job) // Status has the error
	}
}

// await reports false if ctx ended before the time or a trigger came.
func (s *Schedule) await(ctx context.Context, next time.Time) bool {
	for time.Now().Before(next) {
		select {
		case <-ctx.Done():
			return false
		case <-s.wake:
			return true
		case <-time.After(min(time.Until(next), maxSleep)):
		}
	}
	return true
}

// RunOnce calls job now, in place of Run, and records the outcome.
func (s *Schedule) RunOnce(ctx context.Context, job func(context.Context) error) error {
	s.update(func(status *Status) {
		status.Running, status.LastRun = true, time.Now()
		select {
		case <-s.wake: // this run answers a trigger that came just as it fell due
		default:
		}
	})
	err := job(ctx)
	s.update(func(status *Status) {
		status.Running, status.LastError = false, ""
		if err != nil {
			status.LastError = err.Error()
		}
	})
	return err
}

// Trigger starts a run now, and reports false if one is under way.
func (s *Schedule) Trigger() (started bool) {
	s.update(func(status *Status) {
		if started = !status.Running; started {
			status.Running = true
			s.wake <- struct{}{}
		}
	})
	return started
}

// Status returns the last and the next run.
func (s *Schedule) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

func (s *Schedule) update(change func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.status)
}
