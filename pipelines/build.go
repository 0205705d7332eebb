package pipelines

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"earshot/filters"
	"earshot/inputs"
	"earshot/internal/deadletter"
	"earshot/internal/plugin"
	"earshot/outputs"
)

// Defaults for Settings that are left zero.
const (
	DefaultDataDir     = "earshot-data"
	DefaultGiveUpAfter = time.Minute
	DefaultSpoolLimit  = 1 << 30
)

// Settings hold for all of an engine's pipelines.
type Settings struct {
	// DataDir holds checkpoints and spools. If it is empty, none are kept and nothing is locked.
	DataDir string
	// DeadLetterDir is DeadLetterDir(DataDir) if empty.
	DeadLetterDir string
	// Once reads to the end of the inputs, delivers and returns.
	Once bool
	// GiveUpAfter is how long an output may fail without progress under Once.
	GiveUpAfter time.Duration
	// SpoolLimit bounds each output's spool, in bytes.
	SpoolLimit int64
	Log        *slog.Logger
	// Base holds what every plugin's Env shares beyond these, such as look-up tables.
	Base plugin.Env
}

// DeadLetterDir returns where a data directory keeps dead letters.
func DeadLetterDir(dataDir string) string {
	return filepath.Join(cmp.Or(dataDir, DefaultDataDir), "dead-letters")
}

// Build checks and builds the pipelines, reporting every problem at once. It changes nothing on disk.
func Build(specs []Spec, settings Settings) (*Engine, error) {
	settings.DeadLetterDir = cmp.Or(settings.DeadLetterDir, DeadLetterDir(settings.DataDir))
	settings.GiveUpAfter = cmp.Or(settings.GiveUpAfter, DefaultGiveUpAfter)
	settings.SpoolLimit = cmp.Or(settings.SpoolLimit, DefaultSpoolLimit)
	settings.Log = cmp.Or(settings.Log, slog.New(slog.DiscardHandler))

	engine := &Engine{settings: settings, started: make(chan struct{})}
	problems := []error{check(specs)}
	for _, spec := range specs {
		engine.pipelines = append(engine.pipelines, newPipeline(settings.Env(spec), len(spec.Outputs)))
	}
	for i, spec := range specs {
		p := engine.pipelines[i]
		problems = append(problems, p.buildInputs(spec))
		var err error
		p.chain, err = filters.NewChain(spec.Filters, p.env)
		problems = append(problems, err, engine.buildOutputs(p, spec))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	return engine, nil
}

// Env returns the surroundings of a pipeline's plugins.
func (s Settings) Env(spec Spec) plugin.Env {
	env := s.Base
	env.Pipeline, env.Dataset, env.DataDir, env.Once = spec.Name, spec.DatasetName(), s.DataDir, s.Once
	env.Log, env.Counters = s.Log.With("pipeline", spec.Name), &plugin.Counters{}
	if s.DataDir != "" {
		env.StateDir = filepath.Join(s.DataDir, "pipelines", spec.Name)
	}
	if slices.ContainsFunc(spec.Outputs, func(o outputs.Spec) bool { _, ships := o.Options.(outputs.Shipper); return ships }) {
		env.DefaultSource, _ = os.Hostname()
	}
	return env
}

func (p *pipeline) buildInputs(spec Spec) error {
	var problems []error
	for _, use := range spec.Inputs {
		if use.Broken {
			continue
		}
		env := p.env
		env.Log = env.Log.With("input", use.Name)
		input, err := use.Options.Build(env)
		problems = append(problems, use.Node.Place(err))
		p.sources = append(p.sources, &source{pipeline: p, name: use.Name, input: input, common: use.Common})
	}
	return errors.Join(problems...)
}

func (e *Engine) buildOutputs(p *pipeline, spec Spec) error {
	var problems []error
	for i, id := range spec.OutputIDs() {
		use := spec.Outputs[i]
		if use.Broken {
			continue
		}
		address := deadletter.Address{Pipeline: spec.Name, Dataset: p.env.Dataset, Output: id, Type: use.Name}
		l := &lane{
			id: id, kind: use.Name, only: use.Common.If, log: p.env.Log.With("output", id),
			letters: deadletter.NewWriter(e.settings.DeadLetterDir, address), in: make(chan parcel, laneDepth),
		}
		env := outputs.Env{Env: p.env, Tally: &l.tally, DeadLetters: l.letters}
		env.Log = l.log
		if target := e.pipeline(targetOf(use)); target != nil {
			env.Downstream = &source{pipeline: target}
			p.targets = append(p.targets, target)
		}
		var err error
		l.output, err = use.Options.Build(env)
		problems = append(problems, use.Node.Place(err))
		p.lanes = append(p.lanes, l)
	}
	return errors.Join(problems...)
}

// lags reports whether an output that is down must not hold up the pipeline:
// there are other outputs to serve, or an input that cannot wait.
func (p *pipeline) lags() bool {
	return len(p.lanes) > 1 || slices.ContainsFunc(p.sources, func(s *source) bool {
		_, volatile := s.input.(inputs.Volatile)
		return volatile
	})
}
