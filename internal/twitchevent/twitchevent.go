// Package twitchevent defines the events of the Twitch datasets, so that the API
// and every shape of archive give the same ones.
package twitchevent

import (
	"strings"

	"earshot/event"
)

// The datasets.
const (
	Streams  = "twitch_streams"
	Channels = "twitch_channels"
	Games    = "twitch_games"
	Chat     = "twitch_chat"
)

// FailureTag marks a line that is not the kind of Twitch record that was expected.
const FailureTag = "_twitchparsefailure"

// Live is the stream_type of a broadcast that is not a rerun.
const Live = "live"

// The fields.
var (
	CapturedAt = event.NameOf("captured_at")
	UserID     = event.NameOf("user_id")
	Login      = event.NameOf("channel")
	Language   = event.NameOf("language")

	StreamID   = event.NameOf("stream_id")
	StreamType = event.NameOf("stream_type")
	GameID     = event.NameOf("game_id")
	Game       = event.NameOf("game")
	Viewers    = event.NameOf("viewers")
	StartedAt  = event.NameOf("started_at")
	Title      = event.NameOf("title")
	StreamTags = event.NameOf("stream_tags")

	// SweepStarted and SweepScope are on the last event of a sweep that reached its end.
	SweepStarted = event.NameOf("sweep_started")
	SweepScope   = event.NameOf("sweep_scope")

	Followers       = event.NameOf("followers")
	CreatedAt       = event.NameOf("created_at")
	BroadcasterType = event.NameOf("broadcaster_type")
	Partner         = event.NameOf("partner")
	Teams           = event.NameOf("teams")
	// TeamCount tells a channel in no team from one whose teams were not looked up.
	TeamCount = event.NameOf("team_count")

	Rank   = event.NameOf("rank")
	IGDBID = event.NameOf("igdb_id")
)

// Owner says whose record it is.
type Owner struct{ UserID, Login, DisplayName string }

// Known reports whether the record names its channel in any way.
func (o *Owner) Known() bool { return o.UserID != "" || o.Login != "" || o.DisplayName != "" }

func (o *Owner) put(e *event.Event) {
	SetText(e, UserID, o.UserID)
	if o.Login != "" {
		SetText(e, Login, strings.ToLower(o.Login))
	} else {
		SetText(e, Login, strings.ToLower(o.DisplayName))
	}
}

// Sample is one sight of a stream. Its text must live as long as the event.
type Sample struct {
	Owner
	StreamID, Type, GameID, Game, Title, Language string
	Viewers                                       int64
	StartedAt, Tags                               event.Value
}

// Put sets the sample's fields.
func (s *Sample) Put(e *event.Event) {
	SetText(e, StreamID, s.StreamID)
	s.put(e)
	if s.Type == "" {
		e.Set(StreamType, event.Text(Live))
	} else {
		e.Set(StreamType, event.Text(strings.ToLower(s.Type)))
	}
	SetText(e, GameID, s.GameID)
	SetText(e, Game, s.Game)
	e.Set(Viewers, event.Int(s.Viewers))
	e.Set(StartedAt, s.StartedAt)
	SetText(e, Language, s.Language)
	SetText(e, Title, s.Title)
	if s.Tags.Text() != "" {
		e.Set(StreamTags, s.Tags)
	}
}

// Profile is one sight of a channel. What is not known is absent.
type Profile struct {
	Owner
	BroadcasterType                      string
	Followers, CreatedAt, Partner, Teams event.Value
}

// Put sets the profile's fields.
func (p *Profile) Put(e *event.Event) {
	p.put(e)
	e.Set(Followers, p.Followers)
	e.Set(CreatedAt, p.CreatedAt)
	SetText(e, BroadcasterType, p.BroadcasterType)
	e.Set(Partner, p.Partner)
	if !p.Teams.Present() {
		return
	}
	var count int64
	for range p.Teams.Items() {
		count++
	}
	if e.Set(TeamCount, event.Int(count)); count > 0 {
		e.Set(Teams, p.Teams)
	}
}

// SetText sets a field unless the text is empty.
func SetText(e *event.Event, name event.Name, text string) {
	if text != "" {
		e.Set(name, event.Text(text))
	}
}

// List packs items in memory of their own.
func List(items []string) event.Value {
	var packed []byte
	for _, item := range items {
		packed = event.AppendItem(packed, item)
	}
	return event.List(event.View(packed))
}
