package configtest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/lines"
	"earshot/pipelines"
)

// Run runs the cases, prints how each fared, and fails if any did. It uses no state, output or network.
func Run(cases []Case, specs []pipelines.Spec, settings pipelines.Settings, out io.Writer) error {
	settings.DataDir, settings.Base.Offline = "", true
	chosen := make([]pipelines.Spec, len(cases))
	var problems []error
	for i := range cases {
		var err error
		chosen[i], err = cases[i].pipeline(specs)
		problems = append(problems, err, cases[i].check())
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	failed := 0
	for i, c := range cases {
		events, dropped, err := c.run(chosen[i], settings)
		if err != nil {
			return err
		}
		name := cmp.Or(c.Name, fmt.Sprintf("test %d", i+1))
		if differences := c.compare(events, dropped); len(differences) == 0 {
			fmt.Fprintf(out, "ok    %s\n", name)
		} else {
			failed++
			fmt.Fprintf(out, "FAIL  %s (%s:%d)\n", name, c.node.Source.Name, c.node.YAML.Line)
			fmt.Fprintf(out, "      %s\n", strings.Join(differences, "\n      "))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d tests failed", failed, len(cases))
	}
	_, err := fmt.Fprintf(out, "%d passed\n", len(cases))
	return err
}

func (c *Case) pipeline(specs []pipelines.Spec) (pipelines.Spec, error) {
	var names []string
	for _, spec := range specs {
		if spec.Name == c.Pipeline || c.Pipeline == "" && len(specs) == 1 {
			return spec, nil
		}
		names = append(names, spec.Name)
	}
	switch {
	case len(specs) == 0:
		return pipelines.Spec{}, c.node.Errorf("the config has no pipelines to test")
	case c.Pipeline == "":
		return pipelines.Spec{}, c.node.Errorf("say which pipeline to test, with pipeline: and one of %s", strings.Join(names, ", "))
	default:
		return pipelines.Spec{}, c.node.Place(config.At("pipeline", config.Unknown("pipeline", c.Pipeline, names)))
	}
}

// run builds the filters anew, so that one that remembers events does not tie the cases together.
func (c *Case) run(spec pipelines.Spec, settings pipelines.Settings) (events []*event.Event, dropReasons []string, err error) {
	env := settings.Env(spec)
	chain, err := filters.NewChain(spec.Filters, env)
	if err != nil {
		return nil, nil, err
	}
	defer chain.Close()
	batch, err := c.read(spec)
	if err != nil {
		return nil, nil, err
	}
	chain.NewWorker().Run(batch, 0)
	return batch.Events, slices.Sorted(maps.Keys(env.Counters.Counts().Dropped)), nil
}

// read frames and decorates the input as the pipeline's first input would.
func (c *Case) read(spec pipelines.Spec) (all *event.Batch, err error) {
	stream := lines.Stream{Origin: "input", NewBatch: event.NewBatch}
	first := spec.Inputs[:min(1, len(spec.Inputs))]
	for _, input := range first {
		if reader, ok := input.Options.(interface{ Lines() *lines.Options }); ok {
			if stream.Framing, err = reader.Lines().Framing(); err != nil {
				return nil, input.Node.Place(err)
			}
		}
	}
	var text strings.Builder
	for _, line := range c.Input {
		text.WriteString(strings.TrimSuffix(string(line), "\n") + "\n")
	}
	all = event.NewBatch()
	all.Origin = stream.Origin
	for b, err := range stream.Batches(strings.NewReader(text.String())) {
		if err != nil {
			return nil, c.node.Place(err)
		}
		for _, e := range b.Events {
			all.AddCopy(e)
		}
	}
	for _, input := range first {
		input.Common.Decorate(all)
	}
	for _, e := range all.Events {
		for _, field := range c.Fields {
			e.Set(field.Key, event.Text(field.Value))
		}
	}
	return all, nil
}
