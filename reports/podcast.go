package reports

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"earshot/internal/duck"
	"earshot/reports/feed"
	"earshot/reports/query"
)

const reimport = "import the logs with the nginx preset"

var requestDimensions = []Dimension{
	{Name: "show", Field: "qcontext", Absent: "(untagged)", Optional: true},
	{Name: "episode", Field: "request_path", Hint: reimport},
	{Name: "app", Field: "app", Hint: "add the useragent filter"},
	{Name: "device", Field: "device", Hint: "add the useragent filter"},
	{Name: "country", Field: "country", Hint: "add the geoip filter"},
	{Name: "via", Field: "qvia", Optional: true},
	{Name: "host", Field: "nginx_host", Hint: "give each input add_fields: {nginx_host: NAME}"},
}

// mediaExtensions are those of the files that can be downloads.
var mediaExtensions = []string{"mp3", "m4a", "ogg", "opus", "flac", "wav", "mp4", "m4v"}

func mediaPattern() string { return `(?i)\.(` + strings.Join(mediaExtensions, "|") + `)$` }

const pathField = "request_path"

// podcast is a job on the downloads of dataset requests.
type podcast struct {
	*Job
	feeds feed.Catalog
	// episodes is the table of the feeds: path, show, title, published.
	episodes string
	excluded query.Filter
	// withListeners makes the iab rule carry each download's listener.
	withListeners bool
}

func newPodcast(ctx context.Context, j *Job) (p *podcast, err error) {
	p, j.audience = &podcast{Job: j}, true
	j.Allow("extension", "range_start", "range_request", "qcontext")
	for _, field := range []string{"verb", "response", "bytes", pathField, "bot", p.key()} {
		advice := reimport
		if field == "quuid" {
			advice = "its URLs carry no uuid parameter, so use --key session_key"
		}
		if err := j.Need(field, advice); err != nil {
			return nil, err
		}
	}
	if p.excluded, err = j.excludedAddresses(); err != nil {
		return nil, err
	}
	return p, p.loadFeeds(ctx)
}

func (p *podcast) simple() bool { return p.Rule == "simple" }

func (p *podcast) key() string {
	if p.simple() {
		return p.Key
	}
	return "session_key"
}

// catalog is the feeds' episodes, also as a table, and the paths of each show.
type catalog struct {
	feeds   feed.Catalog
	table   string
	pathsOf map[string][]string
}

func (p *podcast) readFeeds(ctx context.Context) (c catalog, err error) {
	if c.feeds, err = feed.Load(ctx, texts(p.Feed), p.Zone.Location()); err != nil {
		return c, err
	}
	var rows [][]driver.Value
	c.pathsOf = map[string][]string{}
	for path, episode := range c.feeds {
		row := []driver.Value{path, episode.Show, episode.Title, nil}
		if !episode.Published.IsZero() {
			row[3] = episode.Published.UTC()
		}
		rows, c.pathsOf[episode.Show] = append(rows, row), append(c.pathsOf[episode.Show], path)
	}
	delete(c.pathsOf, "")
	c.table, err = p.load(ctx, "path VARCHAR, feed_show VARCHAR, title VARCHAR, published TIMESTAMP", rows)
	return c, err
}

func (p *podcast) loadFeeds(ctx context.Context) error {
	c, err := once(p.sitting, p.Only([]string{"feed", "zone"}), func() (catalog, error) { return p.readFeeds(ctx) })
	if p.feeds, p.episodes = c.feeds, c.table; err != nil || len(c.feeds) == 0 {
		return err
	}
	pathsOf := c.pathsOf
	untagged := p.Dimension("show").absent()
	p.derived["show"] = &derivation{
		field: pathField,
		label: func(own, path string) string {
			return fmt.Sprintf("coalesce(nullif(%s, %s), (SELECT nullif(feed_show, '') FROM %s WHERE path = %s), %[2]s)",
				own, duck.Literal(untagged), p.episodes, path)
		},
		fallback: func(path string) string { return c.feeds[path].Show },
		match: func(own query.Filter, show string) query.Filter {
			if show == untagged {
				return query.And(own, query.Not(query.In(pathField, slices.Concat(slices.Collect(maps.Values(pathsOf))...)...)))
			}
			return query.Or(own, query.And(blank("qcontext"), query.In(pathField, pathsOf[show]...)))
		},
	}
	return nil
}

// served matches the requests that were answered with a file's content.
func served() query.Filter {
	return query.And(query.Equal("verb", "GET"), query.In("response", "200", "206"))
}

// sieve returns the tests that make a request eligible, for the requests between two times.
func (p *podcast) sieve(ctx context.Context, from, to time.Time) (sieve, error) {
	media := query.In("extension", mediaExtensions...)
	// A pipeline other than the preset may not have set the extension.
	unmarked, err := p.values(ctx, p.Between(from, to, query.Not(query.Exists("extension")), served()), pathField, mediaPattern())
	if len(unmarked) > 0 {
		media = query.Or(media, query.In(pathField, unmarked...))
	}
	return sieve{
		{"not a GET", query.Equal("verb", "GET")},
		{"status other than 200 or 206", query.In("response", "200", "206")},
		{"not a media file", media},
		{"on a live stream's path", query.Not(query.Prefix(pathField, p.LivePath...))},
		{"bots", query.Not(query.IsTrue("bot"))},
		{"excluded addresses", query.Not(p.excluded)},
		{"without a " + p.key(), query.Exists(p.key())},
	}, err
}

// simpleSieve returns the tests for a request of the range to count under the simple rule.
func (p *podcast) simpleSieve(ctx context.Context) (sieve, error) {
	tests, err := p.sieve(ctx, p.Start, p.End)
	large := query.AtLeast("bytes", float64(p.MinBytes))
	if p.MinBytes == 0 {
		large = query.Filter{}
	}
	p.Result.Rule = fmt.Sprintf("simple: a download is a distinct %s in its period, among %s of at least %s bytes.",
		p.Key, eligibleRule, humanize.Comma(int64(p.MinBytes)))
	return append(tests, test{"under " + humanize.Comma(int64(p.MinBytes)) + " bytes", large}, p.chosenTest()), err
}

const eligibleRule = "successful GETs of media files, not by bots or from excluded addresses,"

// checkRule refuses options of the rule that was not chosen.
func checkRule(request *Request) error {
	others := map[string][]string{"iab": {"key", "min-bytes"}, "simple": {"window", "bitrate", "header-bytes"}}
	for _, flag := range others[request.Rule] {
		if request.Given(flag) {
			return fmt.Errorf("--rule %s does not use --%s; choose the other rule, or leave it out", request.Rule, flag)
		}
	}
	if request.Bitrate < 8 || request.Bitrate > 50_000 {
		return fmt.Errorf("--bitrate: expected 8 to 50000 kbit/s, such as 128, found %d", request.Bitrate)
	}
	if request.HeaderBytes > 100<<20 {
		return fmt.Errorf("--header-bytes: expected at most 100MiB, found %d bytes", request.HeaderBytes)
	}
	return nil
}

var podcastOptions = []string{
	"rule", "window", "feed", "bitrate", "header-bytes", "key", "min-bytes", "live-path", "exclude-ip", "explain",
}
