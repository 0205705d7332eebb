package twitchrecord

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/internal/joda"
	"earshot/internal/twitchevent"
)

// record is one JSON object by the meaning of its members. Null and empty text are absent.
type record [slotCount]event.Value

func (r *record) set(s slot, v event.Value) {
	switch {
	case v.Kind() == event.KindText && v.Text() == "" && s != broadcasterType: // where empty means neither partner nor affiliate
	case v.Kind() == event.KindJSON && v.Text() == "null" && s != page:
	default:
		r[s] = v
	}
}

// first returns the first of the slots that has a value.
func (r *record) first(slots ...slot) event.Value {
	for _, s := range slots {
		if r[s].Present() {
			return r[s]
		}
	}
	return event.Value{}
}

func (r *record) isStream() bool { return r[viewers].Present() }

// isPage tells a page from a stream that merely has a member called data.
func (r *record) isPage() bool {
	return (r[page].Kind() == event.KindJSON || r[page] == event.List("")) && !r.first(viewers, id, v5ID).Present()
}

func (r *record) owner(e *event.Event) twitchevent.Owner {
	return twitchevent.Owner{
		UserID: text(e, r.first(ofChannel+id, ofChannel+v5ID)),
		Login:  text(e, r.first(ofChannel+login, channel)), DisplayName: text(e, r[ofChannel+displayName]),
	}
}

// putSample reports false, and sets nothing, if the record is not a stream's.
func (r *record) putSample(e *event.Event) bool {
	sample := twitchevent.Sample{Owner: r.owner(e), StreamID: text(e, r.first(streamID, id, v5ID))}
	count := wholeNumber(r[viewers])
	isSample := sample.StreamID != "" && sample.Known() && count.Present()
	if isSample {
		sample.Viewers, sample.StartedAt = count.Int(), timeOf(r.first(startedAt, createdAt))
		sample.Type, sample.GameID, sample.Game = text(e, r[streamType]), text(e, r[gameID]), text(e, r[game])
		sample.Title, sample.Language = text(e, r.first(title, ofChannel+status)), text(e, r.first(language, ofChannel+language))
		if sample.Tags = list(e, r[tags]); sample.Tags.Text() == "" {
			sample.Tags = list(e, r[tagIDs])
		}
		sample.Put(e)
	}
	if r[sweepScope].Present() {
		e.Set(twitchevent.SweepStarted, timeOf(r[sweepStarted]))
		twitchevent.SetText(e, twitchevent.SweepScope, text(e, r[sweepScope]))
	}
	return isSample || r[sweepScope].Present()
}

// putProfile reports false, and sets nothing, if the record says nothing of a channel.
func (r *record) putProfile(e *event.Event) bool {
	for s := id; s <= lastOwn; s++ {
		if ownedByStream := r.isStream() && s <= language; !ownedByStream {
			r[ofChannel+s] = r.first(ofChannel+s, s)
		}
	}
	profile := twitchevent.Profile{
		Owner: r.owner(e), BroadcasterType: text(e, r[ofChannel+broadcasterType]), Followers: wholeNumber(r[ofChannel+followers]),
		CreatedAt: timeOf(r[ofChannel+createdAt]), Teams: list(e, r[ofChannel+teams]),
	}
	if !profile.Known() || !profile.Followers.Present() && (r[ofChannel+followers].Present() || !profile.CreatedAt.Present() && !profile.Teams.Present()) {
		return false
	}
	if is, err := strconv.ParseBool(text(e, r[ofChannel+partner])); err == nil {
		profile.Partner = event.Bool(is)
	} else if r[ofChannel+broadcasterType].Present() {
		profile.Partner = event.Bool(profile.BroadcasterType == "partner")
	}
	profile.Put(e)
	return true
}

// text writes out a number too, since ids are text in one shape and numbers in another.
func text(e *event.Event, v event.Value) string {
	switch v.Kind() {
	case event.KindText, event.KindAbsent:
		return v.Text()
	case event.KindList:
		return ""
	case event.KindJSON:
		if strings.ContainsAny(v.Text()[:1], "{[") {
			return ""
		}
	default:
	}
	return e.Keep(v.Append(e.Scratch()))
}

func wholeNumber(v event.Value) event.Value {
	if n, ok := v.Number(); ok && n >= 0 && n == float64(int64(n)) {
		return event.Int(int64(n))
	}
	return event.Value{}
}

func timeOf(v event.Value) event.Value {
	if micros, ok := joda.ParseISO(v.Text(), time.UTC); ok {
		return event.Time(micros)
	}
	return event.Value{}
}

// list reads names, or objects that have them.
func list(e *event.Event, v event.Value) event.Value {
	if v.Kind() == event.KindList {
		return v
	}
	if v.Kind() != event.KindJSON || v.Text()[0] != '[' {
		return event.Value{}
	}
	packed := e.Scratch()
	gjson.Parse(v.Text()).ForEach(func(_, item gjson.Result) bool {
		for _, key := range []string{"team_name", "name"} {
			if name := item.Get(key); name.Str != "" {
				packed = event.AppendItem(packed, name.Str)
				break
			}
		}
		return true
	})
	return event.List(e.Keep(packed))
}
