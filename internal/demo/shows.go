package demo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"earshot/internal/durable"
)

type show struct {
	name string
	// It comes out on these days at this hour, lasts so many minutes, and reaches about so many listeners.
	days                 []time.Weekday
	hour, minutes, reach int
	titles               []string
}

var shows = []show{
	{"Morning Ledger", []time.Weekday{0, 1, 2, 3, 4, 5, 6}, 5, 14, 1150, []string{
		"The budget, line by line", "Who owns the reservoir?", "A vote on night buses", "Rents cool, at last", "The bridge report",
		"School lunch gets a rewrite", "After the storm", "The port's new cranes", "Counting the ballots", "A library stays open",
		"Heat pumps by the thousand", "The stadium deal", "Clinics on wheels", "What the audit found", "Trees for Fifth Street",
	}},
	{"Harbor Stories", []time.Weekday{2, 5}, 7, 38, 1900, []string{
		"The last ferry", "Keeper of the light", "Salt and rope", "The cannery strike", "A ship in the fog",
	}},
	{"Field Notes", []time.Weekday{3}, 9, 27, 2300, []string{"Why owls are silent", "The tide pool census", "A year of one oak"}},
	{"Second Helpings", []time.Weekday{6}, 8, 44, 1700, []string{"Dumplings, three ways", "The bread line", "Soup for forty"}},
	{"Liner Notes", []time.Weekday{1, 4}, 16, 52, 750, []string{
		"One-take wonders", "The B-side", "Basement tapes", "Brass on the corner", "Songs for the night shift",
	}},
}

type episode struct {
	show      show
	title     string
	published time.Time
	seconds   int
	reach     float64
}

func (e episode) path() string {
	return "/audio/" + strings.ToLower(strings.ReplaceAll(e.show.name, " ", "-")) + "/" + e.published.Format(time.DateOnly) + ".mp3"
}

// size is that of the file at 128 kbit/s.
func (e episode) size() int { return e.seconds * 16_000 }

// schedule lists the episodes, with a back catalogue from before the logs begin.
func schedule(start, now time.Time) (episodes []episode) {
	for i, s := range shows {
		r, number := seeded(i, 1), 100+37*i
		for date := start.Add(-21 * day); date.Before(now); date = date.Add(day) {
			if published := date.Add(time.Duration(s.hour) * time.Hour); slices.Contains(s.days, date.Weekday()) && published.Before(now) {
				number++
				episodes = append(episodes, episode{
					show: s, title: fmt.Sprintf("%d. %s", number, s.titles[number%len(s.titles)]), published: published,
					seconds: s.minutes*54 + r.IntN(s.minutes*12), reach: float64(s.reach) * (0.7 + 0.6*r.Float64()),
				})
			}
		}
	}
	return episodes
}

// writeFeed writes the station's feed of all its shows. No title holds a character that XML would need escaped.
func writeFeed(dir string, episodes []episode) error {
	feed := []byte(`<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel>
<title>Example Public Radio</title>
`)
	for _, e := range episodes {
		feed = fmt.Appendf(feed, `<item><title>%s</title><pubDate>%s</pubDate><itunes:duration>%d</itunes:duration>`+
			`<enclosure url="https://media.example.org%s" length="%d" type="audio/mpeg"/></item>`+"\n",
			e.title, e.published.Format(time.RFC1123Z), e.seconds, e.path(), e.size())
	}
	return durable.WriteFile(filepath.Join(dir, "feed.xml"), append(feed, "</channel></rss>\n"...))
}
