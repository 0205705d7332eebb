package plugin

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"earshot/event"
)

const (
	maxExamples     = 5
	maxExampleBytes = 300
)

// Example is an event that could not be parsed.
type Example struct {
	Tag    string `json:"tag"`
	Origin string `json:"origin"`
	Line   int64  `json:"line"`
	Text   string `json:"text"`
}

// Counts says what became of a pipeline's events before its outputs.
type Counts struct {
	// Dropped counts events by the reason that they went no further.
	Dropped map[string]int64 `json:"dropped"`
	// Failed counts events that were kept unparsed, by tag.
	Failed map[string]int64 `json:"failed"`
	// Damaged counts inputs that could not be read to their end, such as cut-off archives.
	Damaged int64 `json:"damaged"`
	// Examples are the first failure and the latest ones.
	Examples []Example `json:"examples"`
}

// Counters collects Counts from many goroutines.
type Counters struct {
	mu     sync.Mutex
	counts Counts
}

// Drop counts events that go no further. The reason is a constant or comes from the config.
func (c *Counters) Drop(reason string, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.Dropped = add(c.counts.Dropped, reason, n)
}

// Damage counts an input that could not be read to its end. The caller logs which.
func (c *Counters) Damage() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.Damaged++
}

// Fail counts n events that failed as example did.
func (c *Counters) Fail(example *event.Event, n int64) {
	text := example.Raw()
	text = Redact(strings.ToValidUTF8(text[:min(len(text), maxExampleBytes)], "\uFFFD"))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts.Failed = add(c.counts.Failed, example.Failure(), n)
	if len(c.counts.Examples) == maxExamples {
		c.counts.Examples = slices.Delete(c.counts.Examples, 1, 2)
	}
	c.counts.Examples = append(c.counts.Examples, Example{
		Tag: strings.Clone(example.Failure()), Origin: example.Origin(), Line: example.Line, Text: strings.Clone(text),
	})
}

func add(counts map[string]int64, key string, n int64) map[string]int64 {
	if counts == nil {
		counts = map[string]int64{}
	}
	counts[strings.Clone(key)] += n
	return counts
}

// Counts returns a copy of the counts so far.
func (c *Counters) Counts() Counts {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.counts
	counts.Dropped, counts.Failed, counts.Examples = maps.Clone(counts.Dropped), maps.Clone(counts.Failed), slices.Clone(counts.Examples)
	return counts
}
