package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"earshot/filters"
	"earshot/filters/preset"
	"earshot/inputs"
	"earshot/internal/agent"
	"earshot/internal/config"
	"earshot/internal/lines"
	"earshot/pipelines"
)

const (
	defaultFormat = "nginx"
	anyJSON       = "ndjson"
	// noFormat leaves the parsing to --filters.
	noFormat = "none"
)

// holdsJSON lists the formats whose records are JSON objects.
var holdsJSON = []string{anyJSON, "streammachine", "twitch-streams", "twitch-channels"}

// FormatFlags name a preset and set its options.
type FormatFlags struct {
	Format, TimeField, TimeFormat, LogFormat, Zone, Segment string
}

// Register adds the flags to a command; byDefault says what happens without --format.
func (f *FormatFlags) Register(flags *pflag.FlagSet, byDefault string) {
	flags.StringVar(&f.Format, "format", "", fmt.Sprintf("the logs' format: %s or %s (default %s)", strings.Join(preset.Names(), ", "), noFormat, byDefault))
	flags.StringVar(&f.TimeField, "time-field", "", "for ndjson, the `field` that holds a record's time (default @timestamp)")
	flags.StringVar(&f.TimeFormat, "time-format", "", "for ndjson, that field's `format`, such as 'dd.MM.yyyy HH:mm' (default: ISO 8601 or Unix time)")
	flags.StringVar(&f.LogFormat, "log-format", "", "your nginx log_format, if it is none of the usual ones")
	flags.StringVar(&f.Zone, "zone", "", "the time `zone` of times that are written without one (default UTC)")
	flags.StringVar(&f.Segment, "segment", "", "for hls, the `length` of one segment, such as 6s")
}

// setting is a preset's option, and the flag that sets it.
type setting struct{ flag, option, value string }

func (f *FormatFlags) settings() []setting {
	return slices.DeleteFunc([]setting{
		{"time-field", "time_field", f.TimeField}, {"time-format", "time_format", f.TimeFormat},
		{"log-format", "log_format", f.LogFormat}, {"zone", "timezone", f.Zone}, {"segment", "segment", f.Segment},
	}, func(s setting) bool { return s.value == "" })
}

// filters returns the format's preset, or nothing for none.
func (f FormatFlags) filters() ([]filters.Spec, error) {
	var takes []string
	if f.Format != noFormat {
		found, err := preset.Lookup(f.Format)
		if err != nil {
			return nil, config.Unknown("format", f.Format, append(preset.Names(), noFormat))
		}
		takes = found.Options
	}
	options := map[string]string{}
	for _, s := range f.settings() {
		if !slices.Contains(takes, s.option) {
			return nil, fmt.Errorf("--%s does not apply to --format %s", s.flag, f.Format)
		}
		options[s.option] = s.value
	}
	if slices.Contains(takes, "segment") && f.Segment == "" {
		return nil, fmt.Errorf("--format %s needs the length of one segment, as in --segment 6s; the playlist has it after #EXTINF", f.Format)
	}
	if f.Format == noFormat {
		return nil, nil
	}
	spec, err := preset.Spec(f.Format, options)
	return []filters.Spec{spec}, err
}

func framingOf(format string) lines.Framing {
	return lines.Framing{JSON: slices.Contains(holdsJSON, format)}
}

// recipe is how a log becomes events.
type recipe struct {
	// spec has the dataset and the filters.
	spec   pipelines.Spec
	format FormatFlags
	// pipeline names the config's pipeline that it was taken from, if any.
	pipeline string
	framing  lines.Framing
	source   string
	common   inputs.Common
}

func formatRecipe(format FormatFlags) (recipe, error) {
	list, err := format.filters()
	return recipe{spec: pipelines.Spec{Name: "import", Filters: list}, format: format, framing: framingOf(format.Format)}, err
}

// lineReader is the options of the file and stdin inputs.
type lineReader interface{ Lines() *lines.Options }

// pipelineRecipe reads a log as the pipeline would. Of several inputs it follows the one that path belongs to.
func pipelineRecipe(spec pipelines.Spec, path string) (r recipe, err error) {
	r = recipe{spec: pipelines.Spec{Name: spec.Name, Dataset: spec.DatasetName(), Filters: spec.Filters}, pipeline: spec.Name}
	r.format.Format = presetOf(spec)
	r.framing = framingOf(r.format.Format)
	readers := slices.DeleteFunc(slices.Clone(spec.Inputs), func(in inputs.Spec) bool { _, ok := in.Options.(lineReader); return !ok })
	own := slices.IndexFunc(readers, func(in inputs.Spec) bool { return follows(in, path) })
	if own >= 0 {
		readers = readers[own : own+1]
	}
	if len(readers) == 1 {
		options := readers[0].Options.(lineReader).Lines()
		r.common, r.source = readers[0].Common, options.SourceName(pipelines.Settings{Log: discard}.Env(spec))
		if own >= 0 || !r.framing.JSON {
			r.framing, err = options.Framing()
		}
	}
	return r, err
}

func follows(in inputs.Spec, path string) bool {
	follower, ok := in.Options.(interface{ Follows(path string) bool })
	return ok && follower.Follows(path)
}

func presetOf(spec pipelines.Spec) string {
	for _, filter := range spec.Filters {
		if options, ok := filter.Options.(*preset.Options); ok {
			return options.Name
		}
	}
	return ""
}

// choosePipeline returns the named pipeline, or else the only one that the first
// test to pass any of them passes. It returns nil if none does.
func choosePipeline(conf *agent.Config, name string, tests ...func(pipelines.Spec) bool) (*pipelines.Spec, error) {
	names := func(specs []pipelines.Spec) (names []string) {
		for _, spec := range specs {
			names = append(names, spec.Name)
		}
		return names
	}
	if name != "" {
		index := slices.Index(names(conf.Pipelines), name)
		if index < 0 {
			return nil, config.Unknown("pipeline", name, names(conf.Pipelines))
		}
		return &conf.Pipelines[index], nil
	}
	for _, test := range tests {
		switch passed := slices.DeleteFunc(slices.Clone(conf.Pipelines), func(s pipelines.Spec) bool { return !test(s) }); len(passed) {
		case 0:
		case 1:
			return &passed[0], nil
		default:
			return nil, fmt.Errorf("several pipelines fit: %s; choose one with --pipeline", strings.Join(names(passed), ", "))
		}
	}
	return nil, nil
}

func following(path string) func(pipelines.Spec) bool {
	return func(spec pipelines.Spec) bool {
		return slices.ContainsFunc(spec.Inputs, func(in inputs.Spec) bool { return follows(in, path) })
	}
}

// filterFile is what --filters takes: a list of filters, or what `earshot preset NAME` prints.
type filterFile struct {
	Dataset string         `yaml:"dataset"`
	Filters []filters.Spec `yaml:"filters" required:"true"`
}

func loadFilters(path string) (file filterFile, err error) {
	if path == "" {
		return file, nil
	}
	node, err := config.Load(path, nil)
	switch {
	case err != nil:
		return file, err
	case slices.ContainsFunc(node.Entries(), func(e config.Entry) bool { return e.Key.YAML.Value == "filters" }):
		return file, config.Decode(node, &file)
	default:
		return file, config.Decode(node, &file.Filters)
	}
}

// recipe prefers a pipeline of the config to a bare preset, so that a backfill
// is parsed, and anonymized, like the lines that the agent reads.
func (f *Flags) recipe(conf *agent.Config, firstLog string) (r recipe, err error) {
	extra, err := loadFilters(f.Filters)
	if err != nil {
		return r, err
	}
	format := f.FormatFlags
	if format.Format == "" && extra.Dataset != "" {
		format.Format = noFormat // the file is a whole preset
	}
	spec, err := f.pipeline(conf, format, firstLog)
	switch {
	case err != nil:
		return r, err
	case spec != nil:
		r, err = pipelineRecipe(*spec, firstLog)
	default:
		format.Format = cmp.Or(format.Format, defaultFormat)
		r, err = formatRecipe(format)
	}
	r.spec.Filters = slices.Concat(r.spec.Filters, extra.Filters)
	r.spec.Dataset, r.source = cmp.Or(f.Dataset, extra.Dataset, r.spec.Dataset), cmp.Or(f.Source, r.source)
	if err == nil && r.format.Format == anyJSON && r.spec.Dataset == "" {
		err = errors.New("--format ndjson needs a name for the records, as in --dataset comments")
	}
	return r, err
}

func (f *Flags) pipeline(conf *agent.Config, format FormatFlags, firstLog string) (*pipelines.Spec, error) {
	if f.Pipeline != "" && (format.Format != "" || len(format.settings()) > 0) {
		return nil, errors.New("--pipeline brings its own filters; leave out --format and its options")
	}
	if len(format.settings()) > 0 || format.Format == noFormat {
		return nil, nil
	}
	fits := func(s pipelines.Spec) bool {
		return presetOf(s) == cmp.Or(format.Format, defaultFormat) && (f.Dataset == "" || f.Dataset == s.DatasetName())
	}
	return choosePipeline(conf, f.Pipeline,
		func(s pipelines.Spec) bool { return following(firstLog)(s) && (format.Format == "" || fits(s)) },
		fits,
		func(s pipelines.Spec) bool {
			return format.Format == "" && len(conf.Pipelines) == 1 && len(s.Filters) > 0
		})
}
