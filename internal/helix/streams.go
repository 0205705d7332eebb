package helix

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"earshot/event"
	"earshot/internal/twitchevent"
)

// Stream is a record of Get Streams.
type Stream struct {
	ID        string   `json:"id"`
	UserID    string   `json:"user_id"`
	UserLogin string   `json:"user_login"`
	UserName  string   `json:"user_name"`
	GameID    string   `json:"game_id"`
	GameName  string   `json:"game_name"`
	Type      string   `json:"type"`
	Title     string   `json:"title"`
	Tags      []string `json:"tags"`
	Viewers   int64    `json:"viewer_count"`
	StartedAt string   `json:"started_at"`
	Language  string   `json:"language"`
}

func (s Stream) key() string { return s.ID }

// Put sets the fields of a twitch_streams event.
func (s Stream) Put(e *event.Event) {
	sample := twitchevent.Sample{
		Owner:    twitchevent.Owner{UserID: s.UserID, Login: s.UserLogin, DisplayName: s.UserName},
		StreamID: s.ID, Type: s.Type, GameID: s.GameID, Game: s.GameName, Title: s.Title, Language: s.Language,
		Viewers: s.Viewers, StartedAt: timeOf(s.StartedAt), Tags: twitchevent.List(s.Tags),
	}
	sample.Put(e)
}

func timeOf(text string) event.Value {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return event.Value{}
	}
	return event.Time(at.UnixMicro())
}

// Stamp dates an event by when Twitch answered.
func Stamp(e *event.Event, at time.Time) {
	micros := at.UnixMilli() * 1000 // as exact as a search cluster keeps it
	e.SetTime(micros)
	e.Set(twitchevent.CapturedAt, event.Time(micros))
}

// Streams hands over each live stream in scope once, a page at a time. Each of the scope's lists holds at most MaxIDs.
func (c *Client) Streams(ctx context.Context, scope twitchevent.Scope, take func([]Stream) error) error {
	small := func(s Stream) bool { return s.Viewers < scope.MinViewers }
	return walk(ctx, c, "/streams", scope.Query(), func(all, fresh []Stream) (bool, error) {
		// The order is only roughly by viewers, so one small stream does not end the sweep.
		size, big := len(all), len(slices.DeleteFunc(all, small))
		return big*2 >= size, take(slices.DeleteFunc(fresh, small))
	})
}

// Game is a category.
type Game struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	IGDBID string `json:"igdb_id"`
}

func (g Game) key() string { return g.ID }

// Put sets the fields of a twitch_games event.
func (g Game) Put(e *event.Event) {
	twitchevent.SetText(e, twitchevent.GameID, g.ID)
	twitchevent.SetText(e, twitchevent.Game, g.Name)
	twitchevent.SetText(e, twitchevent.IGDBID, g.IGDBID)
}

// TopGames hands over the most watched categories in order, up to limit of them.
func (c *Client) TopGames(ctx context.Context, limit int, take func([]Game) error) error {
	return walk(ctx, c, "/games/top", url.Values{}, func(_, fresh []Game) (bool, error) {
		fresh = fresh[:min(len(fresh), limit)]
		limit -= len(fresh)
		return limit > 0, take(fresh)
	})
}

// GameIDs returns the ids of categories by their names, and fails if one is unknown.
func (c *Client) GameIDs(ctx context.Context, names []string) ([]string, error) {
	var ids []string
	for some := range slices.Chunk(names, MaxIDs) {
		reply, err := get[Game](ctx, c, "/games", url.Values{"name": some})
		if err != nil {
			return nil, err
		}
		for _, name := range some {
			i := slices.IndexFunc(reply.Data, func(g Game) bool { return strings.EqualFold(g.Name, name) })
			if i < 0 {
				return nil, fmt.Errorf("no category is called %q; spell it as Twitch does, or use game_ids", name)
			}
			ids = append(ids, reply.Data[i].ID)
		}
	}
	return ids, nil
}
