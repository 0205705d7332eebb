// Package dashboard puts reports together into pages, and serves them beside the JSON API.
// Every figure is a report's answer: nothing is counted here. Importing it adds the report "overview".
package dashboard

import (
	"context"
	"slices"

	"earshot/internal/twitchevent"
)

// page declares one page of the dashboard.
type page struct {
	id, title string
	// datasets are what it shows, and any of them makes it appear. None stands for all.
	datasets []string
	// report, if set, is the one whose dimensions the page can be filtered by.
	report string
	// usual is how many days it shows unless a range is chosen.
	usual int
	// source says how to get its data.
	source string
	fill   func(ctx context.Context, v *view)
}

func pages() []page {
	return []page{
		{
			id: "podcasts", title: "Podcasts", datasets: []string{"requests"}, report: "downloads", usual: 30, fill: fillPodcasts,
			source: "earshot import /var/log/nginx/media.log*",
		},
		{
			id: "live", title: "Live", datasets: []string{"listens"}, report: "listeners", usual: 1, fill: fillLive,
			source: "earshot import --format icecast /var/log/icecast2/access.log*",
		},
		{
			id: "twitch", title: "Twitch", datasets: []string{twitchevent.Streams, twitchevent.Channels, twitchevent.Chat}, report: "twitch-games", usual: 7, fill: fillTwitch,
			source: "earshot import --format twitch-streams FILE, or run a config with the twitch input",
		},
		{id: "pipeline", title: "Pipeline", usual: 7, fill: fillPipeline, source: "earshot import FILE"},
	}
}

// among returns those of the datasets that the page shows.
func (p page) among(datasets []string) []string {
	return slices.DeleteFunc(slices.Clone(datasets), func(name string) bool { return p.datasets != nil && !slices.Contains(p.datasets, name) })
}
