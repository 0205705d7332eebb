package dashboard

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"earshot/reports/html"
	"earshot/reports/query"
)

const (
	// slowPage is how long a page must have taken to be worth keeping.
	slowPage  = 500 * time.Millisecond
	keptPages = 16
	// keptFresh bounds how long a page of unchanged data passes for new: feeds and the clock change too.
	keptFresh = 10 * time.Minute
	warmEvery = time.Hour
)

// keptPage is the latest count of one page, range and set of filters.
type keptPage struct {
	// counting is held while the page is counted, so that readers who come together count it once.
	counting chan struct{}
	latest   *counted
}

type counted struct {
	section html.Section
	at      time.Time
	// version is that of the data, or empty if the backend cannot tell.
	version string
}

// fillKept fills a view, from an earlier count if its data is the same. If it is not, and mayBeOld is
// set, the view gets the earlier count all the same and is marked as old, so that the page can ask again.
func (s *Server) fillKept(ctx context.Context, v *view, mayBeOld bool) error {
	if v.page.datasets == nil {
		v.fill(ctx) // it shows the agent as it is now
		return nil
	}
	version := s.version(ctx, v)
	kept, earlier := s.keptFor(v)
	if earlier != nil && mayBeOld {
		v.take(earlier, !earlier.holdsFor(version))
		return nil
	}
	select {
	case kept.counting <- struct{}{}:
		defer func() { <-kept.counting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, earlier = s.keptFor(v); earlier != nil && earlier.holdsFor(version) {
		v.take(earlier, false)
		return nil
	}
	began := time.Now()
	if v.fill(ctx); v.failure == nil && (earlier != nil || time.Since(began) >= s.slowPage) {
		s.mu.Lock()
		defer s.mu.Unlock()
		kept.latest = &counted{section: v.section, at: v.now, version: version}
	}
	return nil
}

func (c *counted) holdsFor(version string) bool {
	return version != "" && version == c.version && time.Since(c.at) < keptFresh
}

func (v *view) take(c *counted, old bool) { v.section, v.countedAt, v.old = c.section, c.at, old }

func (s *Server) keptFor(v *view) (*keptPage, *counted) {
	key := fmt.Sprintf("%s %s %q %q", v.page.id, v.now.Location(), v.span.options(), v.filters())
	s.mu.Lock()
	defer s.mu.Unlock()
	kept, found := s.kept.Get(key)
	if !found {
		kept = &keptPage{counting: make(chan struct{}, 1)}
		s.kept.Add(key, kept)
	}
	return kept, kept.latest
}

func (s *Server) version(ctx context.Context, v *view) (version string) {
	backend, ok := s.site.Backend.(query.Versioned)
	if !ok {
		return ""
	}
	for _, name := range v.page.datasets {
		if _, exists := v.data[name]; exists {
			one, err := backend.Version(ctx, name)
			if err != nil {
				return "" // the reports will say what is wrong
			}
			version += one + " "
		}
	}
	return version
}

// warm counts the usual podcast page before anyone asks for it. A cluster is left alone until someone does.
func (s *Server) warm(ctx context.Context) {
	_, isStore := s.site.Backend.(query.Versioned)
	for isStore && ctx.Err() == nil {
		_, _, _ = s.build(ctx, pages()[0], url.Values{}, false) // a reader's own request shows any error
		select {
		case <-ctx.Done():
		case <-time.After(warmEvery):
		}
	}
}
