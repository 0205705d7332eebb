// Package feed reads podcast feeds, and finds the episode that a request path stands for.
package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/mmcdole/gofeed"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// timeout is how long a feed may take to arrive.
const timeout = time.Minute

// maxBytes is the size limit of a feed. Tests lower it.
var maxBytes int64 = 64 << 20

// declaresUTF16 matches a declaration that is no longer true once the text is decoded.
var declaresUTF16 = lazy(`(?i)^<\?xml[^>]*utf-16[^>]*>`)

// Episode is what a feed says of a media file. What it leaves out, or gets plainly wrong, is zero.
type Episode struct {
	Show, Title string
	Published   time.Time
	Size        int64
	Seconds     float64
}

// Catalog holds the episodes of several feeds by the request paths that they may have.
type Catalog map[string]Episode

// Load reads feeds from files and URLs. Where two list the same file, the first wins.
// A publication time without a zone is in zone.
func Load(ctx context.Context, sources []string, zone *time.Location) (Catalog, error) {
	whole, nested := Catalog{}, Catalog{}
	for _, source := range sources {
		parsed, err := read(ctx, source)
		if err != nil {
			return nil, fmt.Errorf("feed %s: %w", shown(source), err)
		}
		for _, item := range parsed.Items {
			for _, enclosure := range item.Enclosures {
				episode := describe(parsed, item, enclosure, zone)
				own, behind := requestPaths(enclosure.URL)
				whole.add(episode, own)
				nested.add(episode, behind...)
			}
		}
	}
	for path, episode := range nested {
		whole.add(episode, path)
	}
	return whole, nil
}

func (c Catalog) add(episode Episode, paths ...string) {
	for _, path := range paths {
		if _, taken := c[path]; !taken && path != "" {
			c[path] = episode
		}
	}
}

// shown names a source without its secret, which a private feed may have anywhere after the host.
func shown(source string) string {
	scheme, _, isURL := strings.Cut(source, "://")
	if !isURL {
		path, _, _ := strings.Cut(source, "?") // a URL that was typed without its scheme
		return path
	}
	if address, err := url.Parse(source); err == nil {
		return scheme + "://" + address.Host + "/…"
	}
	return scheme + "://…"
}

func read(ctx context.Context, source string) (*gofeed.Feed, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := open(ctx, source)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	text, err := io.ReadAll(transform.NewReader(http.MaxBytesReader(nil, body, maxBytes), unicode.BOMOverride(transform.Nop)))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, fmt.Errorf("over the limit of %d MiB; give the RSS feed, not a media file", maxBytes>>20)
	}
	if err != nil {
		return nil, err
	}
	// A date that was pasted from a web page has no-break spaces.
	parsed, err := gofeed.NewParser().ParseString(strings.ReplaceAll(declaresUTF16().ReplaceAllString(string(text), ""), "\u00a0", " "))
	if err != nil {
		return nil, fmt.Errorf("expected an RSS or Atom feed: %w", err)
	}
	return parsed, nil
}

func open(ctx context.Context, source string) (io.ReadCloser, error) {
	if !strings.Contains(source, "://") {
		file, err := os.Open(source)
		return file, errors.Unwrap(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, errors.New("not a valid URL") // err would quote it
	}
	request.Header.Set("User-Agent", "Earshot (feed reader)")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

// withoutURL takes off the layer of a client's error that quotes the URL.
func withoutURL(err error) error {
	if err = errors.Unwrap(err); strings.Contains(err.Error(), "Location header") {
		return errors.New("the server redirected to an invalid URL")
	}
	return err
}
