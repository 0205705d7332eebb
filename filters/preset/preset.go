// Package preset is the filter that stands for a ready-made list of others.
//
// A preset is a YAML file in this folder, with a one-line description, a dataset
// and filters. A value that the user may set carries an anchor with its option's name.
package preset

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"earshot/filters"
	"earshot/filters/group"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "preset",
		Doc:    "Runs the filters for a known format. `earshot preset` lists the presets and their options, and `earshot preset NAME` prints one to edit.",
		Sample: `- preset: {name: nginx, trusted_proxies: [10.0.0.0/8]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the preset filter's options. Each preset takes some of them.
type Options struct {
	Name           string      `yaml:"name" short:"true" required:"true" doc:"The preset."`
	LogFormat      config.Node `yaml:"log_format" doc:"Your nginx log_format, tried before the usual formats."`
	TrustedProxies config.Node `yaml:"trusted_proxies" doc:"Proxies whose X-Forwarded-For is believed: addresses, CIDRs, 'unix:' or files of them."`
	Keep           config.Node `yaml:"keep" doc:"Query parameters that get a field of their own, in place of context, via and uuid."`
	Redact         config.Node `yaml:"redact" doc:"Query parameters to redact besides the usual credentials."`
	Opawg          config.Node `yaml:"opawg" doc:"A copy of opawg/user-agents-v2, to use in place of the built-in table of agents."`
	Segment        config.Node `yaml:"segment" doc:"The length of one HLS segment, such as 6s. The hls preset requires it."`
	SegmentIf      config.Node `yaml:"segment_if" doc:"The condition that tells a request for an HLS segment from others."`
	StreamPattern  config.Node `yaml:"stream_pattern" doc:"A grok pattern that captures stream from an HLS request's path. By default it is the path's folder."`
	TimeField      config.Node `yaml:"time_field" doc:"The field that holds a record's time."`
	TimeFormat     config.Node `yaml:"time_format" doc:"Its formats, as for the date filter."`
	Timezone       config.Node `yaml:"timezone" doc:"The zone of times that are written without one."`
}

// Spec makes a use of a preset in code, as from a command's flags. Empty options are left out.
func Spec(name string, options map[string]string) (filters.Spec, error) {
	settings := map[string]string{"name": name}
	for option, value := range options {
		if value != "" {
			settings[option] = strings.ReplaceAll(value, "${", "$${")
		}
	}
	var item yaml.Node
	if err := item.Encode(map[string]map[string]string{"preset": settings}); err != nil {
		return filters.Spec{}, err
	}
	moveTo(&item, &yaml.Node{})
	var spec filters.Spec
	err := config.Decode(config.Node{YAML: &item, Source: &config.Source{Name: "preset " + name, Dir: "."}}, &spec)
	return spec, err
}

// Dataset implements filters.DatasetNamer.
func (o *Options) Dataset() string {
	found, _ := Lookup(o.Name)
	return found.Dataset
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	found, err := Lookup(o.Name)
	if err != nil {
		return nil, config.At("name", err)
	}
	given, err := o.given(found)
	if err != nil {
		return nil, err
	}
	// Under the user's source, an option's faults have the user's line, and its paths the user's folder.
	list := found.filters
	for _, value := range given {
		list.Source = value.Source
		moveTo(list.YAML, value.YAML)
	}
	substitute(list.YAML, given)
	var specs []filters.Spec
	err = config.Decode(list, &specs)
	return group.List(specs), err
}

// given returns the options that the user set.
func (o *Options) given(p Preset) (map[string]config.Node, error) {
	given := map[string]config.Node{}
	var problems []error
	for name, value := range o.settings() {
		switch {
		case value.IsNull():
		case !slices.Contains(p.Options, name):
			problems = append(problems, value.Errorf("the %s preset has no option %q; it takes: %s", p.Name, name, strings.Join(p.Options, ", ")))
		default:
			given[name] = value
		}
	}
	if slices.Contains(p.Options, "segment") {
		var err error
		given["segment"], err = segmentSeconds(o.Segment)
		problems = append(problems, err)
	}
	return given, errors.Join(problems...)
}

// segmentSeconds has no default to fall back on, since every figure is a multiple of it.
func segmentSeconds(given config.Node) (config.Node, error) {
	var length config.Duration
	if given.IsNull() {
		return given, errors.New("this preset needs the length of one segment, as in {name: hls, segment: 6s}; the playlist has it after #EXTINF")
	}
	if err := config.Decode(given, &length); err != nil {
		return given, err
	}
	if length.Duration == 0 {
		return given, given.Errorf("segment: expected a length above zero, such as 6s")
	}
	seconds := *given.YAML
	seconds.Value = strconv.FormatFloat(length.Seconds(), 'f', -1, 64)
	return config.Node{YAML: &seconds, Source: given.Source}, nil
}

func moveTo(node, place *yaml.Node) {
	walk(node, func(n *yaml.Node) { n.Line, n.Column = place.Line, place.Column })
}

func substitute(node *yaml.Node, given map[string]config.Node) {
	for i, child := range node.Content {
		if value, ok := given[child.Anchor]; ok {
			node.Content[i] = value.YAML
		} else {
			substitute(child, given)
		}
	}
}

func walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		walk(child, visit)
	}
}
