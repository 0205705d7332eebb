// Package query is the filter that splits a request into its path and parameters.
package query

import (
	"slices"
	"strings"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/credentials"
	"earshot/internal/percent"
	"earshot/internal/plugin"
)

// maxExtension keeps the end of a dotted name, such as a host's, from passing for an extension.
const maxExtension = 8

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "query",
		Doc:    "Splits a request or URL into its decoded path, a field for each parameter that you name, and a list of the others. It redacts credentials.",
		Sample: `- query: {field: request, prefix: q, keep: [context, via, uuid]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the query filter's options.
type Options struct {
	Field           event.Name   `yaml:"field" default:"request" doc:"The field that holds the request's target, or a whole URL."`
	Keep            []string     `yaml:"keep" doc:"Parameters that get a field each, holding their first value as it came, even a credential's."`
	Prefix          string       `yaml:"prefix" default:"q" doc:"What the names of those fields begin with."`
	Target          event.Name   `yaml:"target" default:"query" doc:"The list of all other pairs, as key=value. '' for none."`
	PathTarget      event.Name   `yaml:"path_target" default:"request_path" doc:"The field for the path. '' for none."`
	ExtensionTarget event.Name   `yaml:"extension_target" default:"extension" doc:"The field for the path's extension, in lower case. '' for none."`
	Redact          []string     `yaml:"redact" doc:"Parameters to redact besides token, key, auth, password, signature, email and the like."`
	RedactIn        []event.Name `yaml:"redact_in" default:"[referrer, rawrequest]" doc:"Other fields that may hold URLs with credentials."`
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	f := &filter{Options: *o, secrets: o.Redact}
	for _, key := range o.Keep {
		f.kept = append(f.kept, event.NameOf(o.Prefix+key))
	}
	return f, nil
}

type filter struct {
	Options
	secrets credentials.Names
	kept    []event.Name // beside Keep

	taken        []bool // beside Keep
	others, pair []byte
	redacted     bool
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	return &filter{Options: f.Options, secrets: f.secrets, kept: f.kept, taken: make([]bool, len(f.kept))}
}

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	f.redacted = false
	for _, name := range f.RedactIn {
		f.redactField(e, name)
	}
	request := e.GetText(f.Field)
	if request != "" {
		f.split(e, request)
	}
	if f.redacted { // the copies that a pipeline may keep
		f.redactField(e, f.Field)
		f.redactField(e, event.Message)
	}
	return request != ""
}

func (f *filter) redactField(e *event.Event, name event.Name) {
	if v := e.Get(name); v.Kind() == event.KindText {
		if clean := f.secrets.Redact(v.Text()); clean != v.Text() {
			e.Replace(name, event.Text(clean))
			f.redacted = true
		}
	}
}

func (f *filter) split(e *event.Event, request string) {
	path, _ := cut(request, '#')
	path, parameters := cut(path, '?')
	if !strings.HasPrefix(path, "/") {
		path, f.redacted = withoutHost(path), f.redacted || strings.Contains(path, "@")
	}
	path = percent.Path.Decode(e, path)
	if f.PathTarget != 0 && path != "" {
		e.Set(f.PathTarget, event.Text(path))
	}
	if f.ExtensionTarget != 0 {
		if extension := extensionOf(e, path); extension != "" {
			e.Set(f.ExtensionTarget, event.Text(extension))
		}
	}
	if parameters != "" {
		f.splitPairs(e, parameters)
	}
}

func cut(text string, separator byte) (before, after string) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, ""
}

func withoutHost(url string) string {
	_, rest, absolute := strings.Cut(url, "://")
	if !absolute {
		return url
	}
	if slash := strings.IndexByte(rest, '/'); slash >= 0 {
		return rest[slash:]
	}
	return "/"
}

func extensionOf(e *event.Event, path string) string {
	capitals := false
	for i := len(path) - 1; i >= 0 && i >= len(path)-1-maxExtension; i-- {
		switch c := path[i]; {
		case c == '.' && capitals:
			lower := append(e.Scratch(), path[i+1:]...)
			for i := range lower {
				lower[i] |= 0x20
			}
			return e.Keep(lower)
		case c == '.':
			return path[i+1:]
		case c-'A' < 26:
			capitals = true
		case c-'a' >= 26 && c-'0' >= 10:
			return ""
		}
	}
	return ""
}

// What a byte in a query means. Most mean nothing.
const (
	endsPair = 1 << iota // & and any further ?, which redirectors append
	endsKey
	escapes
	// nests is what a URL with credentials of its own would have.
	nests
)

var meanings = [256]uint8{'&': endsPair, '?': endsPair, '=': endsKey, '%': escapes | nests, '+': escapes, '@': nests}

func (f *filter) splitPairs(e *event.Event, parameters string) {
	clear(f.taken)
	f.others = f.others[:0]
	for parameters != "" {
		end, keyEnd, seen := 0, len(parameters), uint8(0)
		for ; end < len(parameters); end++ {
			meaning := meanings[parameters[end]]
			if meaning == 0 {
				continue
			}
			if meaning == endsPair {
				break
			}
			if meaning == endsKey && keyEnd < end {
				meaning = nests
			} else if meaning == endsKey {
				keyEnd = end
			}
			seen |= meaning
		}
		if end > 0 {
			f.addPair(e, parameters[:end], min(keyEnd, end), seen)
		}
		parameters = parameters[min(end+1, len(parameters)):]
	}
	if len(f.others) > 0 {
		e.Set(f.Target, event.List(e.Keep(append(e.Scratch(), f.others...))))
	}
}

func (f *filter) addPair(e *event.Event, pair string, keyEnd int, seen uint8) {
	if seen&escapes != 0 {
		rest := pair[keyEnd:]
		f.pair = percent.Query.Append(f.pair[:0], pair[:keyEnd])
		keyEnd = len(f.pair)
		f.pair = percent.Query.Append(f.pair, rest)
		pair = event.View(f.pair)
	}
	key, value := pair[:keyEnd], pair[min(keyEnd+1, len(pair)):]
	kept := slices.Index(f.Keep, key)
	keep := kept >= 0 && !f.taken[kept] && value != ""
	clean := value
	if !keep && value != "" && f.secrets.Has(key) {
		clean = credentials.Redacted
	} else if seen&nests != 0 {
		clean = f.secrets.Redact(value)
	}
	redacted := clean != value
	f.redacted = f.redacted || redacted
	switch {
	case keep:
		if f.taken[kept] = true; seen&escapes != 0 {
			clean = e.Keep(append(e.Scratch(), clean...))
		}
		e.Set(f.kept[kept], event.Text(clean))
	case f.Target != 0:
		if redacted {
			f.pair = append(append(append(f.pair[:0], key...), '='), clean...)
			pair = event.View(f.pair)
		}
		f.others = event.AppendItem(f.others, pair)
	}
}
