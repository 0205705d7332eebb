package dashboard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"earshot/internal/config"
	"earshot/internal/listener"
	"earshot/pipelines"
	"earshot/reports"
	"earshot/reports/html"
	"earshot/reports/query"
)

// Site is what a server shows.
type Site struct {
	Backend query.Backend
	// Defaults are the config's options for reports.
	Defaults reports.Request
	// Status asks the agent. It is nil if none is known.
	Status        func(context.Context) ([]pipelines.Status, error)
	DeadLetterDir string
	Log           *slog.Logger
}

// Server serves the pages and the API.
type Server struct {
	site    Site
	options Options
	monitor *monitor
	// turns holds a token for each request that is being counted.
	turns chan struct{}

	// Pages that took slowPage or longer are kept.
	slowPage time.Duration
	mu       sync.Mutex
	kept     *simplelru.LRU[string, *keptPage]
}

// NewServer takes options that have passed their Check.
func NewServer(site Site, options Options) *Server {
	kept, _ := simplelru.NewLRU[string, *keptPage](keptPages, nil) // it fails only for no size
	return &Server{
		slowPage: slowPage, kept: kept,
		site: site, options: options, turns: make(chan struct{}, options.MaxQueries),
		monitor: &monitor{status: site.Status, deadLetterDir: site.DeadLetterDir},
	}
}

// Serve listens, tells ready its URL, and answers until ctx ends.
func (s *Server) Serve(ctx context.Context, ready func(url string)) error {
	secure, err := s.options.TLS.Config()
	if err != nil {
		return err
	}
	server, err := listener.Listen(s.options.Listen, secure, config.Defaults[listener.Limits](), s.site.Log)
	if err != nil {
		return fmt.Errorf("dashboard: %w", err)
	}
	scheme := "http"
	if secure != nil {
		scheme = "https"
	}
	ready(scheme + "://" + server.Addr().String() + "/")
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watching.Go(func() { s.monitor.watch(ctx) })
	watching.Go(func() { s.warm(ctx) })
	return server.ServeHTTP(ctx, s.handler(), nil)
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.serveFirstPage)
	for _, p := range pages() {
		mux.HandleFunc("GET /"+p.id, func(w http.ResponseWriter, r *http.Request) { s.servePage(w, r, p) })
	}
	mux.Handle("GET /static/", http.StripPrefix("/static/", html.Assets()))
	mux.HandleFunc("GET /api/reports", listReports)
	mux.HandleFunc("GET /api/reports/{name}", s.serveReport)
	guarded := listener.Guard(s.options.Listen, s.options.Token, mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", html.Policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, r)
	})
}

var errBusy = errors.New("too many reports are being counted at once")

// limited runs work in its turn, within the limits on time and buckets.
func (s *Server) limited(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(reports.WithMaxBuckets(ctx, s.options.MaxBuckets), s.options.Timeout.Duration)
	defer cancel()
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return errBusy
	}
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // each backend has its own words for it
	}
	return err
}
