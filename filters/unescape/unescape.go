// Package unescape is the filter that undoes a web server's escaping of logged text.
package unescape

import (
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/percent"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "unescape",
		Doc:    `Decodes the backslash escapes that web servers write in access logs: \xNN, and those of nginx's escape=json.`,
		Sample: `- unescape: {fields: [request, referrer, agent]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the unescape filter's options.
type Options struct {
	Fields []event.Name `yaml:"fields" short:"true" required:"true" doc:"The fields to decode."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) { return filter(o.Fields), nil }

type filter []event.Name

// Apply implements filters.Filter.
func (f filter) Apply(e *event.Event) bool {
	for _, name := range f {
		if v := e.Get(name); v.Kind() == event.KindText && strings.IndexByte(v.Text(), '\\') >= 0 {
			e.Replace(name, event.Text(e.Keep(appendUnescaped(e.Scratch(), v.Text()))))
		}
	}
	return true
}

func appendUnescaped(dst []byte, text string) []byte {
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:i]...), text[i:]
		if c, ok := percent.Hex(text[min(2, len(text)):]); ok && text[1] == 'x' {
			dst, text = append(dst, c), text[len(`\x00`):]
		} else {
			dst, text = event.AppendJSONEscape(dst, text)
		}
	}
}
