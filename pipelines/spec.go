// Package pipelines runs inputs, filters and outputs. It knows their contracts
// and no plugin, and it owns order, back-pressure, retries and acknowledgements.
package pipelines

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"earshot/filters"
	"earshot/inputs"
	"earshot/internal/config"
	"earshot/outputs"
)

// DefaultDataset is the dataset of a pipeline that names none.
const DefaultDataset = "requests"

// Spec is one pipeline in a config.
type Spec struct {
	Name    string         `yaml:"name" default:"main" doc:"Names the pipeline in logs, metrics and the data directory."`
	Dataset string         `yaml:"dataset" doc:"The dataset that its events are stored in. By default its preset's or input's, else requests."`
	Inputs  []inputs.Spec  `yaml:"inputs" doc:"Where events come from. A pipeline that another feeds needs none."`
	Filters []filters.Spec `yaml:"filters" doc:"What is done to each event, in order."`
	Outputs []outputs.Spec `yaml:"outputs" required:"true" doc:"Where events go. Each output gets every event."`

	node config.Node
}

// Locate implements config.Locator.
func (s *Spec) Locate(n config.Node) { s.node = n }

// DatasetName returns the dataset, given or implied.
func (s *Spec) DatasetName() string {
	if s.Dataset != "" {
		return s.Dataset
	}
	for _, filter := range s.Filters {
		if namer, ok := filter.Options.(filters.DatasetNamer); ok && namer.Dataset() != "" {
			return namer.Dataset()
		}
	}
	for _, input := range s.Inputs {
		if namer, ok := input.Options.(filters.DatasetNamer); ok && namer.Dataset() != "" {
			return namer.Dataset()
		}
	}
	return DefaultDataset
}

// OutputIDs names each output: by its id, else by its type, numbered from the second of a type.
func (s *Spec) OutputIDs() []string {
	ids, seen := make([]string, len(s.Outputs)), map[string]int{}
	for i, output := range s.Outputs {
		if ids[i] = output.Common.ID; ids[i] != "" {
			continue
		}
		if ids[i], seen[output.Name] = output.Name, seen[output.Name]+1; seen[output.Name] > 1 {
			ids[i] += "-" + strconv.Itoa(seen[output.Name])
		}
	}
	return ids
}

// Names become parts of paths; a dataset's also of index and view names.
var (
	validName    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	validDataset = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)
)

func checkName(name string, earlier []string) error {
	switch {
	case !validName.MatchString(name):
		return fmt.Errorf("expected up to 64 letters, digits, - and _, found %q", name)
	case slices.Contains(earlier, name):
		return fmt.Errorf("%q is used twice; give each a name of its own", name)
	default:
		return nil
	}
}

// check finds what is wrong with the pipelines apart from their plugins' options.
func check(specs []Spec) error {
	var problems []error
	var names []string
	fed := map[string]bool{}
	for _, spec := range specs {
		problems = append(problems, spec.node.Place(config.At("name", checkName(spec.Name, names))))
		names = append(names, spec.Name)
		if !validDataset.MatchString(spec.DatasetName()) {
			problems = append(problems, spec.node.Place(config.At("dataset",
				fmt.Errorf("expected a lower-case letter, then up to 63 more, digits, - or _, found %q", spec.Dataset))))
		}
		ids := spec.OutputIDs()
		for i, output := range spec.Outputs {
			if !output.Broken {
				problems = append(problems, output.Node.Place(config.At("id", checkName(ids[i], ids[:i]))))
			}
			fed[targetOf(output)] = true
		}
	}
	for _, spec := range specs {
		if len(spec.Inputs) == 0 && !fed[spec.Name] {
			problems = append(problems, spec.node.Errorf("pipeline %q has no inputs, and no other pipeline feeds it", spec.Name))
		}
		problems = append(problems, checkTargets(spec, specs, names))
	}
	return errors.Join(problems...)
}

func targetOf(output outputs.Spec) string {
	if feeder, ok := output.Options.(outputs.Feeder); ok && !output.Broken {
		return feeder.Target()
	}
	return ""
}

func checkTargets(spec Spec, specs []Spec, names []string) error {
	var problems []error
	for _, output := range spec.Outputs {
		target := targetOf(output)
		if target == "" {
			continue
		}
		if !slices.Contains(names, target) {
			problems = append(problems, output.Node.Place(config.Unknown("pipeline", target, names)))
		} else if path := route(specs, target, spec.Name, map[string]bool{}); path != nil {
			problems = append(problems, output.Node.Errorf("pipelines feed each other in a cycle: %s → %s", spec.Name, strings.Join(path, " → ")))
		}
	}
	return errors.Join(problems...)
}

// route returns the pipelines that lead from one to another, or nil.
func route(specs []Spec, from, to string, visited map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	index := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == from })
	if visited[from] || index < 0 {
		return nil
	}
	visited[from] = true
	for _, output := range specs[index].Outputs {
		if rest := route(specs, targetOf(output), to, visited); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}
