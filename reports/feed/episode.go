package feed

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mmcdole/gofeed"
)

const (
	// Feeds that do not know a size often write 0, 1 or 1024, and some give kilobytes.
	minSize = 8 << 10
	// minBytesPerSecond is 8 kbit/s, the lowest rate of MP3.
	minBytesPerSecond = 1000
)

var (
	hostLike   = lazy(`^(?:(?:[\w-]+\.)+[a-zA-Z]{2,}|\d+(?:\.\d+){3}|localhost)(?::\d+)?$`)
	hasZone    = lazy(`\d:\d\d.*?(?:[+-]\d|Z$|\b(?:UTC?|[A-Z]{2,3}T)\b)`)
	spelledOut = lazy(`([hms])[a-z]*`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func describe(feed *gofeed.Feed, item *gofeed.Item, enclosure *gofeed.Enclosure, zone *time.Location) Episode {
	episode := Episode{Show: oneLine(feed.Title), Title: oneLine(item.Title)}
	if t := item.PublishedParsed; t != nil && t.Year() > 1970 && t.Year() <= 2200 {
		episode.Published = *t
		if !hasZone().MatchString(cmp.Or(item.Published, item.Updated)) {
			episode.Published = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
		}
	}
	if item.ITunesExt != nil {
		episode.Seconds = seconds(item.ITunesExt.Duration)
	}
	size, err := humanize.ParseBytes(strings.Join(strings.Fields(enclosure.Length), ""))
	if err == nil && size >= minSize && size < 1<<50 && float64(size) >= episode.Seconds*minBytesPerSecond {
		episode.Size = int64(size)
	}
	return episode
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// seconds reads 3725, 62:05, 1:02:05, 1:02:05.5, 1h 2m 5s, 62 min and PT1H2M5S. Anything else is 0.
func seconds(text string) float64 {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	if d, err := time.ParseDuration(spelledOut().ReplaceAllString(strings.TrimPrefix(text, "pt"), "$1")); err == nil {
		return max(0, d.Seconds())
	}
	parts, total := strings.Split(text, ":"), 0.0
	for _, part := range parts {
		n, err := strconv.ParseFloat(part, 64)
		if err != nil || !(n >= 0 && n < 1e9) || len(parts) > 3 {
			return 0
		}
		total = total*60 + n
	}
	return total
}

// requestPaths returns an enclosure's own path, and the paths of the URLs nested in it:
// a tracking prefix is a redirector with the real URL in its path or its query.
func requestPaths(enclosure string) (own string, nested []string) {
	enclosure, _, _ = strings.Cut(strings.TrimSpace(enclosure), "#")
	address, parameters, _ := strings.Cut(enclosure, "?")
	if _, rest, absolute := strings.Cut(address, "//"); absolute {
		_, address, _ = strings.Cut(rest, "/")
	}
	own = "/" + decode(strings.TrimPrefix(address, "/"))
	for _, outer := range append([]string{own}, strings.Split(decode(parameters), "&")...) {
		outer, _, _ = strings.Cut(outer, "?")
		for found := true; found && len(nested) < maxNested; {
			var segment string
			if segment, outer, found = strings.Cut(outer, "/"); found && hostLike().MatchString(segment) {
				// A URL that was escaped as a whole still has its own escapes.
				nested = append(nested, "/"+outer, "/"+decode(outer))
			}
		}
	}
	return own, nested
}

// maxNested is several times the longest chains of prefixes in use.
const maxNested = 64

func decode(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
