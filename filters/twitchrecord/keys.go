package twitchrecord

import (
	"strings"
	"sync"

	"earshot/event"
)

// slot is a meaning that a record's member may have, under any of several keys.
type slot uint8

const (
	unused slot = iota
	// These describe a channel in a channel's record. In a stream's, id, v5ID, createdAt and language describe the stream.
	id
	v5ID
	login
	displayName
	createdAt
	language
	status
	followers
	partner
	broadcasterType
	teams
	lastOwn = teams
)

// ofChannel + a slot above is a member of a nested or flattened channel.
const ofChannel = lastOwn

const (
	streamID slot = 2*lastOwn + 1 + iota
	viewers
	startedAt
	streamType
	gameID
	game
	title
	tags
	tagIDs
	channel
	capturedAt
	timestamp
	sweepStarted
	sweepScope
	page
	slotCount
)

var spellings = map[slot]string{
	id: "id", v5ID: "_id", login: "login name", displayName: "display_name", createdAt: "created_at", language: "language", status: "status",
	followers: "followers follower_count followers_count total", partner: "partner", broadcasterType: "broadcaster_type", teams: "teams",

	ofChannel + id: "user_id broadcaster_id", ofChannel + login: "user_login broadcaster_login", ofChannel + displayName: "user_name broadcaster_name",

	streamID: "stream_id", viewers: "viewer_count viewers", startedAt: "started_at", streamType: "type stream_type",
	gameID: "game_id", game: "game_name game", title: "title", tags: "tags stream_tags", tagIDs: "tag_ids", channel: "channel",
	capturedAt: "captured_at", timestamp: "@timestamp", sweepStarted: "sweep_started", sweepScope: "sweep_scope",
	page: "data streams stream channels users",
}

// keys holds the slot of each name.
type keys []slot

var knownKeys = sync.OnceValue(func() (known keys) {
	add := func(key string, s slot) {
		name := int(event.NameOf(key))
		known = append(known, make(keys, max(0, name+1-len(known)))...)
		known[name] = s
	}
	for s, list := range spellings {
		for key := range strings.FieldsSeq(list) {
			if add(key, s); s <= lastOwn {
				add("channel_"+key, ofChannel+s)
				add("channel."+key, ofChannel+s)
			}
		}
	}
	return known
})

func (k keys) slot(name event.Name) slot {
	if int(name) < len(k) {
		return k[name]
	}
	return unused
}
