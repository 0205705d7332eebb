// Package logstash turns a Logstash pipeline into an Earshot config with the same meaning,
// and names by line whatever it cannot convert.
package logstash

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"earshot/internal/logstash/syntax"
)

// Result is a converted pipeline.
type Result struct {
	// YAML lacks whatever Problems name.
	YAML []byte
	// Notes say where the config will behave differently.
	Notes    []error
	Problems []error
}

// Run converts files and folders as one pipeline. Unless partial is set, it prints no config that lacks something.
func Run(paths []string, partial bool, stdout, stderr io.Writer) error {
	var pipeline syntax.Pipeline
	for _, path := range paths {
		if err := read(&pipeline, path); err != nil {
			return err
		}
	}
	result, err := Convert(pipeline)
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		fmt.Fprintln(stderr, "note:", note)
	}
	if len(result.Problems) == 0 || partial {
		if _, err := stdout.Write(result.YAML); err != nil {
			return err
		}
	}
	for _, problem := range result.Problems {
		fmt.Fprintln(stderr, problem)
	}
	switch {
	case len(result.Problems) == 0:
		return nil
	case partial:
		return errors.New("the config lacks what is listed above")
	default:
		return errors.New("what is listed above cannot be converted; --partial prints the rest")
	}
}

func read(pipeline *syntax.Pipeline, path string) error {
	if entries, err := os.ReadDir(path); err == nil {
		var problems []error
		for _, entry := range entries {
			if !entry.IsDir() && filepath.Ext(entry.Name()) == ".conf" {
				problems = append(problems, read(pipeline, filepath.Join(path, entry.Name())))
			}
		}
		return errors.Join(problems...)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), syntax.MaxBytes+1))
	if err != nil {
		return err
	}
	return pipeline.Parse(path, string(text))
}

type converter struct {
	Result
	fields fieldUse
}

// Convert converts a parsed pipeline.
func Convert(pipeline syntax.Pipeline) (Result, error) {
	c := &converter{fields: fieldUse{written: map[string]bool{}, parents: map[string]bool{}}}
	inputs, decoders := c.inputs(pipeline.Inputs)
	filters := slices.Concat(decoders, c.filters(pipeline.Filters))
	if hidden := c.fields.within(metadata); len(hidden) > 0 {
		filters = append(filters, item("mutate", object("remove", texts(hidden...))))
	}
	c.fields.inOutputs = true
	outputs := c.outputs(pipeline.Outputs, nil)
	if len(pipeline.Inputs) == 0 || len(pipeline.Outputs) == 0 {
		c.Problems = append(c.Problems, errors.New("a pipeline needs an input and an output section; name all of its files, or their folder"))
	}
	spec := object("name", text("main"))
	set(spec, "inputs", list(inputs...))
	set(spec, "filters", list(filters...))
	set(spec, "outputs", list(outputs...))
	root := object("pipelines", list(spec))
	root.HeadComment = "Converted from Logstash, with its classic (not ECS) field names. Try it with `earshot check` and `earshot tap`."
	for _, problem := range c.Problems {
		root.HeadComment += "\nNOT CONVERTED: " + problem.Error()
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	c.YAML = out.Bytes()
	return c.Result, err
}

func (c *converter) refuse(at syntax.Place, format string, args ...any) {
	c.Problems = append(c.Problems, at.Problem(fmt.Errorf(format, args...)))
}

func (c *converter) note(at syntax.Place, format string, args ...any) {
	c.Notes = append(c.Notes, at.Problem(fmt.Errorf(format, args...)))
}
