package demo

import (
	"fmt"
	"io"
	"math"
	"time"
)

// twitchHistory is how far back the largest channels are sampled, so that there are months to compare.
const twitchHistory = 100 * day

// game is an invented category.
type game struct{ name, tags, title string }

var games = []game{
	{"Just Chatting", `"English","Cozy","AMA"`, "Coffee and your questions"},
	{"Starlane Freight", `"English","Simulation","Chill"`, "Hauling ore to the outer rim"},
	{"Moss & Mortar", `"Cozy","Building","FirstPlaythrough"`, "The village gets a bakery"},
	{"Chess", `"English","Educational","Ranked"`, "Blitz until we reach 2000"},
	{"Neon Circuit", `"Ranked","Speedrun","Español"`, "World record attempts"},
	{"Music", `"English","Chill","Requests"`, "Live loops and requests"},
	{"Hollow Depths", `"FirstPlaythrough","Horror","English"`, "No map, no torch"},
	{"Art", `"Cozy","Educational","Deutsch"`, "Inking the cover"},
}

// channel is an invented streamer, who is live every day for some hours.
type channel struct {
	id    int
	login string
	// viewers is its usual audience today, and trend how that changes in a day.
	viewers, trend float64
	// starts is its time of day.
	starts, lasts time.Duration
}

// lineUp spreads the channels around the clock, so that some are live, and some just beginning, at any time.
func (s scene) lineUp() []channel {
	first, second := []string{"quiet", "copper", "tidal", "paper", "lunar", "velvet", "rusty", "amber"}, []string{"otter", "lantern", "comet", "fern", "anvil", "heron", "kettle"}
	r, channels := seeded(7, 7), make([]channel, len(first)*len(second))
	for i := range channels {
		channels[i] = channel{
			id: 1000 + i, login: first[i%len(first)] + "_" + second[i%len(second)] + "_demo",
			viewers: 4200 / math.Pow(float64(i+1), 0.85), trend: r.NormFloat64()*0.003 + 0.001,
			starts: time.Duration(i*23%len(channels)) * day / time.Duration(len(channels)), lasts: time.Duration(240+r.IntN(240)) * time.Minute,
		}
		if i%14 == 9 {
			channels[i].starts = s.now.Add(-time.Duration(3+i/7) * time.Minute).Sub(s.now.Truncate(day))
		}
	}
	return channels
}

// live returns when the channel's stream began, if it is live at a time.
func (c channel) live(t time.Time) (began time.Time, live bool) {
	began = t.Add(-c.starts).Truncate(day).Add(c.starts).Truncate(time.Second)
	return began, t.Sub(began) < c.lasts
}

func (s scene) size(c channel, t time.Time) float64 {
	return c.viewers * math.Exp(c.trend*t.Sub(s.now).Hours()/24)
}

// streams writes a sample of Helix Get Streams every 20 minutes.
func (s scene) streams(w io.Writer) {
	channels := s.lineUp()
	for t := s.now.Add(-twitchHistory); !t.After(s.now); t = t.Add(20 * time.Minute) {
		for i, c := range channels {
			began, live := c.live(t)
			if !live || i >= 8 && t.Before(s.start) {
				continue
			}
			g := (i + began.YearDay()%3/2*3) % len(games)
			warmth := 0.45 + 0.7*math.Sin(math.Pi*0.85*float64(t.Sub(began))/float64(c.lasts))
			fmt.Fprintf(w, `{"id":"%d%d","user_id":"%[1]d","user_login":%[3]q,"game_id":"%d","game_name":%q,"type":"live","title":%q,`+
				`"viewer_count":%d,"started_at":%q,"tags":[%s],"captured_at":%q}`+"\n",
				c.id, began.Unix(), c.login, g+1, games[g].name, games[g].title,
				1+int(s.size(c, t)*warmth*(0.92+0.16*s.Float64())), began.Format(time.RFC3339), games[g].tags, t.Format(time.RFC3339))
		}
	}
}

// channels writes the followers of the largest channels once a day.
func (s scene) channels(w io.Writer) {
	channels := s.lineUp()[:12]
	for t := s.now.Add(-twitchHistory); !t.After(s.now); t = t.Add(day) {
		for i, c := range channels {
			kind := "affiliate"
			if i < 5 || i == 6 && s.now.Sub(t) < 3*day {
				kind = "partner"
			}
			fmt.Fprintf(w, `{"id":"%d","login":%q,"followers":%d,"broadcaster_type":%q,"created_at":%q,"teams":[{"team_name":%q}],"captured_at":%q}`+"\n",
				c.id, c.login, int(s.size(c, t)*61), kind, s.start.AddDate(-1-i%6, -i, 0).Format(time.RFC3339),
				[]string{"night_owls", "slow_club", "makers"}[i%3], t.Format(time.RFC3339))
		}
	}
}

// chat writes the largest channels' chat, as justlog exports it.
func (s scene) chat(w io.Writer) {
	says := []choice{
		{5, "hello chat"}, {4, "nice move"}, {3, "that was close"}, {3, "good game"}, {2, "what song is this"}, {2, "first time here, love the stream"},
		{2, "clip that"}, {1, "greetings from the night shift"}, {1, "one more run"},
	}
	channels := s.lineUp()[:4]
	for minute := s.start; minute.Before(s.now); minute = minute.Add(time.Minute) {
		for _, c := range channels {
			if _, live := c.live(minute); !live {
				continue
			}
			mood := 1 + 0.25*math.Sin(float64(minute.YearDay()*c.id))
			for range s.times(s.size(c, minute) / 2000 * mood) {
				fmt.Fprintf(w, "[%s] #%s viewer_%d: %s\n", minute.Format(time.DateTime), c.login, int(s.Float64()*s.Float64()*c.viewers/4), pick(s.Rand, says))
			}
		}
	}
}
