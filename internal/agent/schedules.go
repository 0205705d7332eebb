package agent

import (
	"context"
	"slices"
	"time"

	"earshot/internal/config"
	"earshot/internal/delivery"
	"earshot/pipelines"
	"earshot/reports/query"
)

const (
	// calmFor is how long the pipelines must have no backlog before a report is counted:
	// time for the inputs to find their logs, and for an output to commit.
	calmFor = 5 * time.Second
	// maxBacklog is what a busy log may grow by between two reads.
	maxBacklog = 256 << 10
	// maxCatchUp is how long a report waits for the pipelines.
	maxCatchUp = 30 * time.Minute
)

func (a *Agent) addSchedules() (err error) {
	c := a.Config
	settings := delivery.Settings{
		DataDir: string(c.DataDir), Defaults: c.Report.Request, Log: a.log,
		Backend: func() (query.Backend, error) { return c.DefaultBackend().Queries() },
	}
	if !a.once && len(c.Pipelines) > 0 {
		settings.CatchUp = a.catchUp
	}
	if a.schedules, err = delivery.New(c.Reports, settings); len(c.Reports) == 0 || err != nil {
		return err
	}
	a.services = append(a.services, a.schedules.Run)
	return c.node.Place(config.At("reports", canQuery()))
}

// catchUp waits until the pipelines have stored what there is, so that a run which is
// made up for at the start counts the logs of the time when the agent was down.
func (a *Agent) catchUp(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, maxCatchUp)
	defer cancel()
	for calmSince := time.Now(); time.Since(calmSince) < calmFor; {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(calmFor / 10):
		}
		if slices.ContainsFunc(a.Engine.Status(), behind) {
			calmSince = time.Now()
		}
	}
	return true
}

func behind(status pipelines.Status) bool {
	return slices.ContainsFunc(status.Inputs, func(in pipelines.InputStatus) bool { return in.LagBytes > maxBacklog }) ||
		slices.ContainsFunc(status.Outputs, func(out pipelines.OutputStatus) bool { return out.SpoolBytes > maxBacklog || out.Error != "" })
}
