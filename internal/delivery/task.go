package delivery

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"earshot/internal/durable"
	"earshot/internal/schedule"
	"earshot/reports"
)

// reportTimeout keeps a report that hangs from blocking the others for ever.
const reportTimeout = time.Hour

// task is one schedule.
type task struct {
	name    string
	when    schedule.Spec
	report  *reports.Report
	request reports.Request
	targets []target

	mu     sync.Mutex
	status Status
}

func (t *task) update(change func(*Status)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.status)
}

// next returns the first scheduled time after another. Intervals count from 1970, so that a restart does not move them.
func (t *task) next(after time.Time) time.Time {
	return t.when.Next(time.Unix(0, 0), after, t.request.Zone.Location())
}

// runDue makes or finishes the latest run that has fallen due, unless that is done.
func (s *Scheduler) runDue(ctx context.Context, t *task) error {
	path := filepath.Join(s.settings.DataDir, "schedules", t.name+".json")
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	// Two runs of --once may overlap here, after each has let go of the data directory.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return err
	}
	defer lock.Close()
	now := time.Now()
	run, err := readState(path, now)
	if err != nil {
		return err
	}
	skipped := 0
	for next := t.next(run.Due); !next.After(now); next = t.next(next) {
		if !run.Done {
			skipped++
		}
		run = state{Version: stateVersion, Due: next}
	}
	if run.Done {
		return nil
	}
	if skipped > 0 {
		s.settings.Log.Warn("earlier runs of a report were missed, and only the latest is made up for", "schedule", t.name, "missed", skipped)
		t.update(func(status *Status) { status.Missed += int64(skipped) })
	}
	if err := run.write(path); err != nil {
		return err
	}
	return s.deliver(ctx, t, run, path)
}

// deliver sends a run to the targets that it has not reached, and records each.
func (s *Scheduler) deliver(ctx context.Context, t *task, run state, path string) error {
	p, err := s.prepare(ctx, t, run.Due)
	if err != nil {
		return err
	}
	var problems []error
	for _, target := range t.targets {
		if slices.Contains(run.Sent, target.name) {
			continue
		}
		if err := target.send(ctx, p); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", target.name, err))
			continue
		}
		run.Sent = append(run.Sent, target.name)
		if err := run.write(path); err != nil {
			return err
		}
	}
	if run.Done = problems == nil; !run.Done {
		return errors.Join(problems...)
	}
	s.settings.Log.Info("delivered a report", "schedule", t.name, "due", run.Due, "to", run.Sent)
	t.update(func(status *Status) { status.Delivered, status.LastDelivered = status.Delivered+1, time.Now() })
	return run.write(path)
}

// prepare runs the report as of the time when it was due.
func (s *Scheduler) prepare(ctx context.Context, t *task, due time.Time) (parcel, error) {
	request := t.request
	p := parcel{name: t.name, due: due, date: due.In(request.Zone.Location()), format: request.Format}
	start, end, err := request.Bounds(due)
	if err == nil && end.IsZero() && start.Before(due) && !t.report.Takes("at") {
		err = request.Set("to", due.Format(time.RFC3339))
	}
	if err != nil {
		return p, err
	}
	if !start.IsZero() {
		p.date = start
	}
	caughtUp := s.settings.CatchUp == nil || s.settings.CatchUp(ctx)
	s.turn.Lock()
	defer s.turn.Unlock()
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	backend, err := s.settings.Backend()
	if err != nil {
		return p, err
	}
	if p.result, err = t.report.Answer(ctx, backend, request, due); err == nil && !caughtUp {
		s.settings.Log.Warn("a report was made while the pipelines were behind", "schedule", t.name)
		p.result.Notes = append(p.result.Notes, "Incomplete: the agent was behind with its logs when this was counted.")
	}
	return p, err
}
