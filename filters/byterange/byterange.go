// Package byterange is the filter that reads where a Range request starts.
package byterange

import (
	"strconv"
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "byte_range",
		Doc:    "Reads the first byte that a Range header asks for. A range that counts from the end, or is malformed, sets nothing.",
		Sample: `- byte_range: {field: range_request}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the byte_range filter's options.
type Options struct {
	Field  event.Name `yaml:"field" default:"range_request" doc:"The field that holds the Range header."`
	Target event.Name `yaml:"target" default:"range_start" doc:"The field for the start of its first range."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return &filter{*o}, nil }

type filter struct{ Options }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	const unit = "bytes="
	header := e.GetText(f.Field)
	if len(header) <= len(unit) || !strings.EqualFold(header[:len(unit)], unit) {
		return false
	}
	first, _, found := strings.Cut(header[len(unit):], "-")
	if first = strings.TrimSpace(first); !found || first == "" {
		return false
	}
	start, err := strconv.Atoi(first)
	if err == nil {
		e.Set(f.Target, event.Int(int64(start)))
	}
	return err == nil
}
