package pipelines

import (
	"time"

	"earshot/inputs"
	"earshot/internal/plugin"
)

// Status is a pipeline's state, with counts since it started.
type Status struct {
	Name    string `json:"name"`
	Dataset string `json:"dataset"`
	// Read counts the events that came in.
	Read int64 `json:"read"`
	plugin.Counts
	Inputs  []InputStatus  `json:"inputs"`
	Outputs []OutputStatus `json:"outputs"`
}

// InputStatus is an input's state.
type InputStatus struct {
	Type string `json:"type"`
	inputs.Status
}

// OutputStatus is an output's state.
type OutputStatus struct {
	ID          string `json:"id"`
	Type        string `json:"type"`
	Written     int64  `json:"written"`
	Duplicates  int64  `json:"duplicates"`
	DeadLetters int64  `json:"dead_letters"`
	// DeadLetterFile is set once there are dead letters.
	DeadLetterFile string `json:"dead_letter_file,omitempty"`
	Retries        int64  `json:"retries"`
	SpoolBytes     int64  `json:"spool_bytes"`
	// Error and FailingSince are set while the output is failing, and SpoolError while its spool takes no more.
	Error        string    `json:"error,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	SpoolError   string    `json:"spool_error,omitempty"`
}

// Read counts the events that have come into all pipelines.
func (e *Engine) Read() (total int64) {
	for _, p := range e.pipelines {
		total += p.read.Load()
	}
	return total
}

// Status describes every pipeline. Any goroutine may ask, also after Run.
func (e *Engine) Status() []Status {
	all := make([]Status, len(e.pipelines))
	for i, p := range e.pipelines {
		status := Status{Name: p.env.Pipeline, Dataset: p.env.Dataset, Read: p.read.Load(), Counts: p.env.Counters.Counts()}
		for _, s := range p.sources {
			input := InputStatus{Type: s.name}
			if reporter, ok := s.input.(inputs.Reporter); ok {
				input.Status = reporter.Status()
			}
			status.Inputs = append(status.Inputs, input)
		}
		for _, l := range p.lanes {
			status.Outputs = append(status.Outputs, l.status())
		}
		all[i] = status
	}
	return all
}

func (l *lane) status() OutputStatus {
	status := OutputStatus{
		ID: l.id, Type: l.kind, Written: l.tally.Written.Load(), Duplicates: l.tally.Duplicates.Load(),
		DeadLetters: l.deadLetters.Load(), Retries: l.retries.Load(),
	}
	if status.DeadLetters > 0 {
		status.DeadLetterFile = l.letters.Path()
	}
	if down := l.outage.Load(); down != nil {
		status.Error, status.FailingSince = down.err.Error(), down.since
	}
	if s := l.spooler.Load(); s != nil {
		_, status.SpoolBytes = s.queue.Size()
		if blocked := s.blocked.Load(); blocked != nil {
			status.SpoolError = blocked.err.Error()
		}
	}
	return status
}
