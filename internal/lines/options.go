package lines

import (
	"errors"
	"regexp"
	"time"

	"earshot/internal/config"
	"earshot/internal/plugin"
)

// Options are shared by the inputs that read lines.
type Options struct {
	Source    *string    `yaml:"source" doc:"A name that goes into every id, so that identical lines from two hosts both count. Empty by default, or the host's name when the pipeline ships over lumberjack or kafka."`
	Records   string     `yaml:"records" default:"lines" enum:"lines,json" doc:"What makes an event: a line, or a top-level JSON object however it is laid out (run together, in an array or pretty-printed)."`
	Multiline *Multiline `yaml:"multiline" doc:"Joins lines into one event, as for stack traces."`
}

// Multiline says which lines belong together.
type Multiline struct {
	Start     string          `yaml:"start" doc:"A regular expression for the first line of an event. Other lines join the event before them."`
	Continues string          `yaml:"continues" doc:"In place of start, a regular expression for the lines that join the event before them."`
	Wait      config.Duration `yaml:"wait" default:"2s" doc:"How long a followed file must be quiet before its last event is taken to be whole."`
}

// Lines returns the options, out of the struct that embeds them.
func (o *Options) Lines() *Options { return o }

// SourceName returns the source name for the ids.
func (o *Options) SourceName(env plugin.Env) string {
	if o.Source != nil {
		return *o.Source
	}
	return env.DefaultSource
}

// Pause returns how long a text must be quiet before Reader.Flush is due.
func (o *Options) Pause() time.Duration {
	if o.Multiline != nil {
		return o.Multiline.Wait.Duration
	}
	return 0
}

// Framing checks the options.
func (o *Options) Framing() (Framing, error) {
	framing := Framing{JSON: o.Records == "json"}
	if o.Multiline == nil {
		return framing, nil
	}
	if framing.JSON {
		return framing, config.At("multiline", errors.New("records: json already joins an object's lines; remove one of the two"))
	}
	key, pattern, joins := "multiline.start", o.Multiline.Start, false
	if (pattern == "") == (o.Multiline.Continues == "") {
		return framing, config.At("multiline", errors.New("expected exactly one of start and continues"))
	} else if pattern == "" {
		key, pattern, joins = "multiline.continues", o.Multiline.Continues, true
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return framing, config.At(key, err)
	}
	framing.Continues = func(line string) bool { return compiled.MatchString(line) == joins }
	return framing, nil
}
