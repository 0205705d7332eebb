package reports

import (
	"strings"

	"earshot/internal/config"
	"earshot/internal/lookup"
)

// Request holds every option of a report. The command line, the config's report section,
// schedules and the HTTP API all come from this one declaration. An option tagged
// local:"true" names files or URLs, and must never be taken from a remote caller.
//
// Start from NewRequest or from a decoded config. What is there is a default, which a report
// that has no use for it ignores; what Set or WrittenIn adds must be an option of the report.
type Request struct {
	From   string      `yaml:"from" arg:"TIME" doc:"Start of the range: a date, a time, today, yesterday, this-week, last-month, -7d or -2h. By default, the first event."`
	To     string      `yaml:"to" arg:"TIME" doc:"End of the range, which is not part of it. By default, the last event."`
	Range  string      `yaml:"range" arg:"PERIOD" doc:"One whole period in place of from and to: yesterday, last-week, last-month, 2026-10 or 2026-10-05."`
	Zone   config.Zone `yaml:"zone" arg:"ZONE" doc:"Time zone of dates and periods, such as America/Los_Angeles. By default, UTC."`
	Every  string      `yaml:"every" arg:"PERIOD" doc:"Length of a period: 10m, hour, day, week, month or all. Each report has its own default."`
	By     []string    `yaml:"by" arg:"DIM,..." split:"true" doc:"Dimensions to group by."`
	Top    int         `yaml:"top" arg:"N" doc:"Keep only the N groups that are largest over the whole range. By default, every row."`
	Where  []string    `yaml:"where" arg:"FIELD=VALUE" doc:"Count only where a field or dimension has a value; also !=, <, <=, > and >=. Several values for one field are alternatives."`
	Format string      `yaml:"format" arg:"FORMAT" default:"table" doc:"table, csv, csv-raw, json or html."`
	Out    config.Path `yaml:"out" arg:"FILE" local:"true" doc:"Write to this file, whole or not at all, in place of standard output."`

	Wide          bool `yaml:"wide" doc:"Turn the last dimension into columns."`
	Change        bool `yaml:"change" doc:"Add the difference and the percent from the previous period."`
	MovingAverage int  `yaml:"moving_average" arg:"N" doc:"Add the mean of each period and the N-1 before it."`
	Estimate      bool `yaml:"estimate" doc:"Let a cluster estimate distinct counts, which is quicker."`
	Explain       bool `yaml:"explain" doc:"Show how many events each step of the rule removed."`

	Dataset  string `yaml:"dataset" arg:"NAME" doc:"Dataset to read in place of the report's own."`
	Distinct string `yaml:"distinct" arg:"FIELD" doc:"Count the different values of a field."`
	Sum      string `yaml:"sum" arg:"FIELD" doc:"Add up a numeric field."`
	Field    string `yaml:"field" arg:"FIELD" doc:"Field whose words are counted."`

	Rule        string       `yaml:"rule" arg:"RULE" default:"iab" enum:"iab,simple" doc:"What a download is: iab (a minute of audio) or simple (a distinct key)."`
	Window      string       `yaml:"window" arg:"WINDOW" default:"day" enum:"day,first-touch,last-touch" doc:"For iab, the time within which a session counts once: day, first-touch or last-touch."`
	Feed        []FeedSource `yaml:"feed" arg:"FILE|URL" local:"true" doc:"RSS feeds that give the episodes' shows, titles, times, sizes and durations."`
	Bitrate     int          `yaml:"bitrate" arg:"KBIT/S" default:"128" doc:"For iab, the bitrate of episodes that no feed describes."`
	HeaderBytes config.Size  `yaml:"header_bytes" arg:"SIZE" doc:"For iab, the size of the tags and artwork that come before the audio in each file."`
	Key         string       `yaml:"key" arg:"FIELD" default:"session_key" enum:"session_key,quuid" doc:"For simple, the field that tells downloads apart: session_key or quuid."`
	MinBytes    config.Size  `yaml:"min_bytes" arg:"SIZE" default:"8192" doc:"For simple, the smallest response that counts."`
	LivePath    []string     `yaml:"live_path" arg:"PREFIX" doc:"Paths of live streams, which are no downloads. Each stands for all paths that begin with it."`
	ExcludeIP   []Exclusion  `yaml:"exclude_ip" arg:"IP|CIDR|FILE" split:"true" local:"true" doc:"Addresses that do not count: addresses, CIDRs or files of them."`
	Days        int          `yaml:"days" arg:"N" default:"7" doc:"How many calendar days of each episode to show."`
	Hours       int          `yaml:"hours" arg:"N" doc:"How many hours of each episode to show, in place of days."`

	ClientTypes ClientTypes `yaml:"client_types" arg:"NAME=PREFIX" doc:"Client types, each with the beginnings of its user agents. The first that matches wins."`

	At string `yaml:"at" arg:"TIME" doc:"The moment to report on. By default, now."`

	// Tables are the config's look-up tables, which may give values their names.
	Tables lookup.Tables

	// given names the options that were asked for, as opposed to defaults.
	given []string
}

// NewRequest returns a request with the built-in defaults.
func NewRequest() Request { return config.Defaults[Request]() }

// FeedSource is a feed's URL, or a path that starts from the config's folder.
type FeedSource string

// UnmarshalConfig implements config.Unmarshaler.
func (s *FeedSource) UnmarshalConfig(n config.Node) error {
	return textOrPath(n, (*string)(s), func(text string) bool { return strings.Contains(text, "://") })
}

// Exclusion is an address, a CIDR, or a path that starts from the config's folder.
type Exclusion string

// UnmarshalConfig implements config.Unmarshaler.
func (e *Exclusion) UnmarshalConfig(n config.Node) error {
	return textOrPath(n, (*string)(e), func(text string) bool {
		return strings.Contains(text, ":") || strings.Trim(text, "0123456789./") == ""
	})
}

func textOrPath(n config.Node, into *string, isText func(string) bool) error {
	if err := config.Decode(n, into); err != nil || isText(*into) {
		return err
	}
	return config.Decode(n, (*config.Path)(into))
}

// ClientTypes names kinds of players by how their user agents begin.
type ClientTypes = config.Pairs[string, []string]
