package helix

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"earshot/event"
	"earshot/internal/twitchevent"
)

var (
	loginPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:https?://)?(?:www\.|m\.)?twitch\.tv/|[@#])?([a-z0-9][a-z0-9_]{0,24})/?$`)
	})
	errNoTotal = errors.New("/channels/followers: the reply has no total")
)

// Login returns the login in a name, an @name or a channel's address. One
// malformed login would make Twitch refuse the whole call that holds it.
func Login(text string) (string, error) {
	match := loginPattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return "", fmt.Errorf("expected a login of letters, digits and _, as in the channel's address, found %q", text)
	}
	return match[1], nil
}

// Details are the look-ups that cost a call for each channel.
type Details struct {
	Followers bool `yaml:"followers" default:"true" doc:"Get each channel's follower total, at one call a channel."`
	Teams     bool `yaml:"teams" default:"true" doc:"Get each channel's teams, at one call a channel."`
}

// User is a record of Get Users.
type User struct {
	ID              string `json:"id"`
	Login           string `json:"login"`
	BroadcasterType string `json:"broadcaster_type"`
	CreatedAt       string `json:"created_at"`
}

// Channel is a user with its details.
type Channel struct {
	twitchevent.Profile
	captured time.Time
}

// Put sets the fields and the time of a twitch_channels event.
func (c *Channel) Put(e *event.Event) {
	Stamp(e, c.captured)
	c.Profile.Put(e)
}

// Channels hands over the channels that have these values of key, which is "id" or
// "login". Closed and unknown accounts are passed over.
func (c *Client) Channels(ctx context.Context, key string, values []string, want Details, log *slog.Logger, take func(*Channel) error) error {
	for some := range slices.Chunk(values, MaxIDs) {
		users, err := get[User](ctx, c, "/users", url.Values{key: some})
		if err != nil {
			return err
		}
		for _, user := range users.Data {
			channel, err := c.channel(ctx, user, &want, log)
			if err != nil {
				return err
			}
			if err := take(channel); err != nil {
				return err
			}
		}
	}
	return nil
}

// channel clears in want what Twitch withholds from this application, so that it is not asked a thousand times.
func (c *Client) channel(ctx context.Context, user User, want *Details, log *slog.Logger) (*Channel, error) {
	profile := twitchevent.Profile{
		Owner:           twitchevent.Owner{UserID: user.ID, Login: user.Login},
		BroadcasterType: user.BroadcasterType, Partner: event.Bool(user.BroadcasterType == "partner"), CreatedAt: timeOf(user.CreatedAt),
	}
	for _, detail := range []struct {
		wanted *bool
		into   *event.Value
		fetch  func(context.Context, string) (event.Value, error)
	}{{&want.Followers, &profile.Followers, c.followers}, {&want.Teams, &profile.Teams, c.teams}} {
		if !*detail.wanted {
			continue
		}
		value, err := detail.fetch(ctx, user.ID)
		switch status := statusOf(err); {
		case err == nil:
			*detail.into = value
		case errors.Is(err, ErrCredentials):
			return nil, err
		case status == http.StatusUnauthorized || status == http.StatusForbidden || errors.Is(err, errNoTotal):
			*detail.wanted = false
			log.Warn("Twitch withholds a detail from this application; channels are kept without it", "error", err)
		case status == http.StatusBadRequest || status == http.StatusNotFound:
			log.Warn("a channel is kept without a detail that Twitch does not have", "channel", user.Login, "error", err)
		default:
			return nil, err
		}
	}
	return &Channel{Profile: profile, captured: time.Now()}, nil
}

func (c *Client) followers(ctx context.Context, userID string) (event.Value, error) {
	reply, err := get[struct{}](ctx, c, "/channels/followers", url.Values{"broadcaster_id": {userID}, "first": {"1"}})
	if err != nil {
		return event.Value{}, err
	}
	if reply.Total == nil {
		return event.Value{}, errNoTotal
	}
	return event.Int(*reply.Total), nil
}

// Team is a record of Get Channel Teams.
type Team struct {
	Name string `json:"team_name"`
}

func (c *Client) teams(ctx context.Context, userID string) (event.Value, error) {
	reply, err := get[Team](ctx, c, "/teams/channel", url.Values{"broadcaster_id": {userID}})
	var names []string
	for _, team := range reply.Data {
		names = append(names, team.Name)
	}
	return twitchevent.List(names), err
}
