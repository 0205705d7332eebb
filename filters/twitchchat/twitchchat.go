// Package twitchchat is the filter that reads Twitch chat logs.
package twitchchat

import (
	"strings"
	"time"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/internal/twitchevent"
)

// The values of chat_type. Only the first two are what a chatter said.
const (
	typeMessage    = "message"
	typeAction     = "action"
	typeNotice     = "notice"
	typeModeration = "moderation"
)

var (
	chatType  = event.NameOf("chat_type")
	chatter   = event.NameOf("chatter")
	chatterID = event.NameOf("chatter_id")
	messageID = event.NameOf("message_id")
	textField = event.NameOf("text")
	notice    = event.NameOf("notice")
	bits      = event.NameOf("bits")
)

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "twitch_chat",
		Doc:    "Reads a line of Twitch chat: raw IRC with tags, a justlog or rustlog export, or a Chatterino log, whose file name gives the channel and the date.",
		Sample: `- twitch_chat: {timezone: Europe/Berlin}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the twitch_chat filter's options.
type Options struct {
	Timezone config.Zone `yaml:"timezone" default:"UTC" doc:"The zone of the computer that wrote Chatterino's logs. The other formats are in UTC."`
}

// Dataset implements filters.DatasetNamer.
func (*Options) Dataset() string { return twitchevent.Chat }

// Build implements filters.Options.
func (o *Options) Build(env plugin.Env) (filters.Filter, error) {
	return &filter{zone: o.Timezone.Location(), env: env}, nil
}

type filter struct {
	zone *time.Location
	env  plugin.Env
	file logFile
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter { return &filter{zone: f.zone, env: f.env} }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	line := strings.TrimLeft(e.Get(event.Message).Text(), " \uFEFF")
	var ok bool
	switch {
	case line == "":
		return false
	case strings.Contains(strings.TrimRight(line, "\r"), "\r"):
		// IRC allows none in a message, so these are many lines that would pass for one.
	case line[0] == '#':
		f.checkZone(e, line)
		e.Drop("a comment in a chat log")
		return true
	case line[0] == '[':
		ok = f.readText(e, line)
	default:
		ok = readIRC(e, line)
	}
	if ok {
		e.Delete(event.Message)
	} else {
		e.Fail(twitchevent.FailureTag)
	}
	return ok
}

// checkZone reads Chatterino's "# Start logging at 2024-03-05 12:00:00 PST". An abbreviation may stand for several zones, so it cannot be used.
func (f *filter) checkZone(e *event.Event, comment string) {
	rest, ok := strings.CutPrefix(comment, "# Start logging at ")
	if !ok || f.zone != time.UTC || len(rest) <= len(time.DateTime) {
		return
	}
	if zone := strings.TrimSpace(rest[len(time.DateTime):]); zone != "UTC" && zone != "GMT" {
		f.env.Log.Warn("a Chatterino log in local time is being read as UTC; give its zone with --zone or timezone", "file", e.Origin(), "zone", zone)
	}
}

// said is what every format has of a line.
type said struct {
	micros                       int64
	kind, channel, chatter, text string
}

func (s said) put(e *event.Event) {
	e.SetTime(s.micros)
	if action, ok := strings.CutPrefix(s.text, "\x01ACTION "); ok {
		s.kind, s.text = typeAction, strings.TrimSuffix(action, "\x01")
	}
	e.Set(twitchevent.Login, event.Text(strings.ToLower(s.channel)))
	e.Set(chatType, event.Text(s.kind))
	twitchevent.SetText(e, chatter, strings.ToLower(s.chatter))
	twitchevent.SetText(e, textField, s.text)
}
