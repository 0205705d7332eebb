// Package configtest runs a user's sample lines through a pipeline's filters, and compares the fields.
package configtest

import (
	"errors"

	"gopkg.in/yaml.v3"

	"earshot/event"
	"earshot/internal/config"
)

// Case is one test.
type Case struct {
	Name     string    `yaml:"name" doc:"What the test shows."`
	Pipeline string    `yaml:"pipeline" doc:"The pipeline whose filters are run. It may be left out if there is only one."`
	Input    []Literal `yaml:"input" required:"true" doc:"A line, or a list of lines. Variables are not expanded in them."`

	Fields config.Pairs[event.Name, string] `yaml:"fields" doc:"Fields that each event has before the filters, besides those that the pipeline's first input adds."`
	Expect []Fields                         `yaml:"expect" doc:"Fields and their values; null means absent. For several events, a list with an entry for each."`

	Exact   bool `yaml:"exact" doc:"Also fail on a field that expect does not name."`
	Dropped bool `yaml:"dropped" doc:"In place of expect: the input gives no event."`

	node config.Node
}

// Fields are what one event should hold.
type Fields = config.Pairs[event.Name, config.Node]

// Locate implements config.Locator.
func (c *Case) Locate(n config.Node) { c.node = n }

func (c *Case) check() error {
	if c.Dropped == (len(c.Expect) > 0) {
		return c.node.Errorf("a test needs either expect, or dropped: true")
	}
	return nil
}

// Literal is text in which ${NAME} is no variable, since a log may hold it.
type Literal string

// UnmarshalConfig implements config.Unmarshaler.
func (l *Literal) UnmarshalConfig(n config.Node) error {
	if n.YAML.Kind != yaml.ScalarNode {
		return errors.New("expected a line of text; put it in single quotes")
	}
	*l = Literal(n.YAML.Value)
	return nil
}

// Load reads a file of tests: a list, bare or under the key tests.
func Load(path string) ([]Case, error) {
	node, err := config.Load(path, nil)
	if err != nil {
		return nil, err
	}
	var file struct {
		Tests []Case `yaml:"tests" short:"true"`
	}
	if err = config.Decode(node, &file); err == nil && len(file.Tests) == 0 {
		err = node.Errorf("the file has no tests")
	}
	return file.Tests, err
}
