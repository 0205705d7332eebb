package configtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"gopkg.in/yaml.v3"

	"earshot/event"
	"earshot/internal/config"
)

// maxShownDepth bounds the display of an expected value, which aliases can make endless.
const maxShownDepth = 4

// compare returns a line for each difference, and then the events that differ.
func (c *Case) compare(events []*event.Event, dropReasons []string) (differences []string) {
	var encoder event.Encoder
	if len(events) != len(c.Expect) {
		count := fmt.Sprintf("events: expected %d, got %d", len(c.Expect), len(events))
		if len(dropReasons) > 0 {
			count += "; dropped as: " + strings.Join(dropReasons, ", ")
		}
		differences = []string{count}
		for _, e := range events {
			differences = append(differences, "  "+string(encoder.Append(nil, e)))
		}
		return differences
	}
	for i, e := range events {
		found := c.compareEvent(c.Expect[i], e)
		if len(found) == 0 {
			continue
		}
		label := "the event"
		if len(events) > 1 {
			label = fmt.Sprintf("event %d", i+1)
		}
		differences = append(append(differences, found...), fmt.Sprintf("  %s: %s", label, encoder.Append(nil, e)))
	}
	return differences
}

func (c *Case) compareEvent(expected Fields, e *event.Event) (differences []string) {
	var named []event.Name
	for _, field := range expected {
		named = append(named, field.Key)
		if got := e.Get(field.Key); !matches(field.Value, got) {
			differences = append(differences, fmt.Sprintf("%s: expected %s, got %s", field.Key, show(field.Value, 0), encode(got)))
		}
	}
	if e.Failure() != "" && e.Get(event.Tags).Has(e.Failure()) && !slices.Contains(named, event.Tags) {
		differences = append(differences, fmt.Sprintf("the line failed with %s; if it should, expect tags: %s", e.Failure(), encode(e.Get(event.Tags))))
	}
	for name, got := range e.Fields() {
		if c.Exact && !slices.Contains(named, name) && (name != event.Timestamp || e.Dated()) {
			differences = append(differences, fmt.Sprintf("%s: not expected, got %s", name, encode(got)))
		}
	}
	return differences
}

func matches(want config.Node, got event.Value) bool {
	switch {
	case !got.Present():
		return want.IsNull()
	case got.Kind() == event.KindTime:
		at, err := time.Parse(time.RFC3339Nano, want.YAML.Value)
		return err == nil && at.UnixMicro() == got.Int()
	default:
		return equal(want, gjson.Parse(encode(got)))
	}
}

// equal tells 200 from "200", since the type decides what reports can do with a field.
func equal(want config.Node, got gjson.Result) bool {
	switch want.YAML.Kind {
	case yaml.SequenceNode:
		return got.IsArray() && slices.EqualFunc(want.Items(), got.Array(), equal)
	case yaml.MappingNode:
		members := got.Map()
		return got.IsObject() && len(members) == len(want.Entries()) && !slices.ContainsFunc(want.Entries(), func(entry config.Entry) bool {
			return !equal(entry.Value, members[entry.Key.YAML.Value])
		})
	}
	text := want.YAML.Value
	switch want.YAML.Tag {
	case "!!null":
		return got.Type == gjson.Null
	case "!!bool":
		return got.Raw == strings.ToLower(text)
	case "!!int", "!!float":
		if whole, err := strconv.ParseInt(got.Raw, 10, 64); err == nil && want.YAML.Tag == "!!int" {
			return text == strconv.FormatInt(whole, 10) // a float would round a large id
		}
		number, err := strconv.ParseFloat(text, 64)
		return err == nil && got.Type == gjson.Number && got.Num == number
	default:
		return got.Type == gjson.String && got.Str == text
	}
}

func encode(v event.Value) string {
	if !v.Present() {
		return "no such field"
	}
	var encoder event.Encoder
	return string(encoder.AppendValue(nil, v))
}

func show(n config.Node, depth int) string {
	var parts []string
	switch {
	case n.IsNull() && depth == 0:
		return "no such field"
	case depth > maxShownDepth:
		return "…"
	case n.YAML.Kind == yaml.SequenceNode:
		for _, item := range n.Items() {
			parts = append(parts, show(item, depth+1))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case n.YAML.Kind == yaml.MappingNode:
		for _, entry := range n.Entries() {
			parts = append(parts, show(entry.Key, depth+1)+":"+show(entry.Value, depth+1))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case n.YAML.Tag == "!!str":
		return encode(event.Text(n.YAML.Value))
	default:
		return n.YAML.Value
	}
}
