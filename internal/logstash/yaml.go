package logstash

import (
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func boolean(value bool) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(value)}
}

func list(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

func texts(values ...string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		node.Content = append(node.Content, text(value))
	}
	return node
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func object(key string, value *yaml.Node) *yaml.Node {
	node := mapping()
	set(node, key, value)
	return node
}

// item is a plugin in a list.
func item(name string, options *yaml.Node) *yaml.Node {
	if len(options.Content) == 0 {
		return text(name)
	}
	return object(name, options)
}

// set gives a key a value, unless that is an empty list or mapping.
func set(node *yaml.Node, key string, value *yaml.Node) {
	if value.Kind == yaml.ScalarNode || len(value.Content) > 0 {
		node.Content = append(node.Content, text(key), value)
	}
}

// setFirst is set for a key that reads best at the top.
func setFirst(node *yaml.Node, key string, value *yaml.Node) {
	node.Content = slices.Insert(node.Content, 0, text(key), value)
}

// withCondition returns filters as one item that runs only if the condition holds.
func withCondition(condition string, filters ...*yaml.Node) *yaml.Node {
	name, options := "group", object("filters", orNothing(filters))
	if len(filters) == 1 && filters[0].Kind == yaml.ScalarNode {
		name, options = filters[0].Value, mapping()
	} else if len(filters) == 1 && filters[0].Content[1].Content[0].Value != "if" {
		name, options = filters[0].Content[0].Value, filters[0].Content[1]
	}
	setFirst(options, "if", text(condition))
	return item(name, options)
}

// orNothing returns filters as a list, with one that does nothing for an empty branch.
func orNothing(filters []*yaml.Node) *yaml.Node {
	if len(filters) == 0 {
		return texts("mutate")
	}
	return list(filters...)
}
