package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"earshot/internal/cli"
	"earshot/internal/store"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/html"
)

// link returns a page's relative address, with some parameters replaced. A nil value removes one.
func link(page string, address, changes url.Values) string {
	merged := url.Values{}
	maps.Copy(merged, address)
	maps.Copy(merged, changes)
	return strings.TrimSuffix(page+"?"+merged.Encode(), "?")
}

// datasets lists what the backend has. A store that nothing has written to yet has nothing.
func (s *Server) datasets(ctx context.Context) ([]string, error) {
	names, err := s.site.Backend.Datasets(ctx)
	if errors.Is(err, store.ErrNoStore) {
		return nil, nil
	}
	return names, err
}

func (s *Server) serveFirstPage(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), s.options.Timeout.Duration)
	defer cancel()
	datasets, _ := s.datasets(ctx) // the page will say what is wrong
	first := max(0, slices.IndexFunc(pages(), func(p page) bool { return len(p.among(datasets)) > 0 }))
	// The address stays relative, so that a proxy may serve the dashboard under a path.
	w.Header().Set("Location", link(pages()[first].id, r.URL.Query(), nil))
	w.WriteHeader(http.StatusFound)
}

// build counts a page. It returns the view, and the backend's datasets, also with an error.
func (s *Server) build(ctx context.Context, p page, address url.Values, mayBeOld bool) (v *view, datasets []string, err error) {
	v = &view{page: p, backend: s.site.Backend, now: time.Now(), address: address, monitor: s.monitor}
	err = s.limited(ctx, func(ctx context.Context) (err error) {
		defer v.close()
		if datasets, err = s.datasets(ctx); err != nil {
			return err
		}
		if err := v.readAddress(s.site.Defaults); err != nil {
			return err
		}
		if err := v.open(ctx, datasets); err != nil {
			return err
		}
		if i := slices.IndexFunc(v.filters(), v.ignores); i >= 0 {
			return cli.Usage(fmt.Errorf("this page cannot be filtered by %q", v.filters()[i]))
		}
		return s.fillKept(ctx, v, mayBeOld)
	})
	return v, datasets, err
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request, p page) {
	// Only a browser that opens the page will ask again at once, and so may be given an earlier count.
	opening := strings.HasPrefix(r.Header.Get("Accept"), "text/html") && r.Header.Get("Cache-Control") != "no-cache"
	v, datasets, err := s.build(r.Context(), p, r.URL.Query(), opening)
	if problem := errors.Join(err, v.failure); problem != nil && !cli.IsUsage(problem) && r.Context().Err() == nil {
		s.site.Log.Warn("a dashboard page failed", "page", p.id, "error", problem)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err != nil {
		v.section = html.Section{ID: p.id, Title: p.title, Message: explain(err)}
		if p.datasets == nil && !cli.IsUsage(err) {
			v.agentPanels(r.Context()) // most wanted when the backend is down
		}
		w.WriteHeader(statusOf(err))
	}
	document := html.Document{
		Title: v.section.Title, Sections: []html.Section{v.section}, Nav: v.nav(datasets), Controls: v.controls(),
		Footer: "Counted at " + cmp.Or(v.countedAt, v.now).Format("15:04:05 MST") + ".",
	}
	document.Controls.RefreshSeconds = int((s.options.Refresh.Duration + time.Second - 1) / time.Second)
	if v.old {
		document.Controls.Old = "These figures were counted at " + v.countedAt.Format("15:04 MST on 2 Jan") + ". Newer ones are on their way."
	}
	_ = document.Write(w) // the reader has gone
}

// readAddress takes the range, zone and filters from the URL. They are spelled as on the command
// line, and "through" is the last day of the range, as people give it in a form.
func (v *view) readAddress(defaults reports.Request) error {
	v.request = defaults.Only(append([]string{"zone"}, ruleOptions...))
	for _, name := range []string{"zone", "range", "from", "to", "where"} {
		for _, value := range v.address[name] {
			if value == "" {
				continue
			}
			if err := v.request.SetRemote(name, value); err != nil {
				return err
			}
		}
	}
	through := v.address.Get("through")
	if through == "" {
		return nil
	}
	zone := v.request.Zone.Location()
	last, err := reports.ParseTime(through, v.now.In(zone))
	if err != nil {
		return cli.Usage(fmt.Errorf("the last day: %w", err))
	}
	return v.request.Set("to", spell(reports.Days(zone).Next(last)))
}

// nav leads to the pages that have data. The range and zone carry over; filters belong to one page.
func (v *view) nav(datasets []string) (links []html.Link) {
	for _, p := range pages() {
		if current := p.id == v.page.id; current || p.datasets == nil || len(p.among(datasets)) > 0 {
			links = append(links, html.Link{Text: p.title, URL: link(p.id, v.address, url.Values{"where": nil}), Current: current})
		}
	}
	return links
}

func (v *view) controls() *html.Controls {
	controls := &html.Controls{Zone: v.request.Zone.Location().String(), Where: v.address["where"]}
	if !v.span.start.IsZero() {
		controls.From, controls.Through = v.span.start.Format(time.DateOnly), v.span.lastMoment().Format(time.DateOnly)
	}
	for _, preset := range []struct{ text, option, value string }{
		{"24 hours", "from", "-24h"}, {"7 days", "from", "-6d"}, {"30 days", "from", "-29d"}, {"90 days", "from", "-89d"},
		{"Last month", "range", "last-month"},
	} {
		changes := url.Values{"from": nil, "to": nil, "through": nil, "range": nil}
		changes.Set(preset.option, preset.value)
		other := *v
		other.request = v.request.Only([]string{"zone"})
		current := other.request.Set(preset.option, preset.value) == nil && other.chooseSpan() == nil &&
			other.span.start.Equal(v.span.start) && other.span.end.Equal(v.span.end)
		controls.Ranges = append(controls.Ranges, html.Link{Text: preset.text, URL: link(v.page.id, v.address, changes), Current: current})
	}
	for i, filter := range controls.Where {
		others := url.Values{"where": slices.Delete(slices.Clone(controls.Where), i, i+1)}
		controls.Filters = append(controls.Filters, html.Link{Text: format.Harmless(filter), URL: link(v.page.id, v.address, others)})
	}
	return controls
}
