package dashboard

import (
	"context"
	"slices"
	"sync"
	"time"

	"earshot/pipelines"
)

const (
	sampleEvery = 10 * time.Second
	// maxSamples is an hour of them.
	maxSamples = 360
)

// monitor watches the agent for the Pipeline page.
type monitor struct {
	// status is nil if no agent is known.
	status        func(context.Context) ([]pipelines.Status, error)
	deadLetterDir string

	mu      sync.Mutex
	samples []sample
}

// sample is how many events each pipeline had read at a time.
type sample struct {
	at   time.Time
	read map[string]int64
}

func (m *monitor) watch(ctx context.Context) {
	for m.status != nil && ctx.Err() == nil {
		if all, err := m.status(ctx); err == nil {
			m.record(time.Now(), all)
		}
		select {
		case <-ctx.Done():
		case <-time.After(sampleEvery):
		}
	}
}

func (m *monitor) record(at time.Time, all []pipelines.Status) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.samples = append(m.samples[max(0, len(m.samples)+1-maxSamples):], newSample(at, all))
}

func newSample(at time.Time, all []pipelines.Status) sample {
	s := sample{at: at, read: map[string]int64{}}
	for _, status := range all {
		s.read[status.Name] = status.Read
	}
	return s
}

// history returns the samples, ending with the present one.
func (m *monitor) history(now sample) []sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	past := slices.DeleteFunc(slices.Clone(m.samples), func(s sample) bool { return now.at.Sub(s.at) < time.Second })
	return append(past, now)
}

// rate is how many events a pipeline read in a second, since an earlier sample.
func (s sample) rate(pipeline string, since sample) float64 {
	read := s.read[pipeline]
	if read >= since.read[pipeline] { // else the agent has started anew
		read -= since.read[pipeline]
	}
	return float64(read) / s.at.Sub(since.at).Seconds()
}
