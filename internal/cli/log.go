package cli

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each message of each logger may come logBurst times at once, and then once every logEvery.
const (
	logBurst = 10
	logEvery = 30 * time.Second
)

// LogOptions configure the log.
type LogOptions struct {
	Level  slog.Level `yaml:"level" doc:"The least level that is logged: debug, info (the default), warn or error."`
	Format string     `yaml:"format" default:"text" enum:"text,json" doc:"key=value text, or a JSON object a line."`
}

// Logger returns a structured, rate-limited logger.
func Logger(w io.Writer, options LogOptions) *slog.Logger {
	settings := &slog.HandlerOptions{Level: options.Level}
	var handler slog.Handler = slog.NewTextHandler(w, settings)
	if options.Format == "json" {
		handler = slog.NewJSONHandler(w, settings)
	}
	return slog.New(limited(handler))
}

type allowance struct {
	limiter    *rate.Limiter
	suppressed int
}

type limitedHandler struct {
	slog.Handler
	mu         sync.Mutex
	allowances map[string]*allowance
}

func limited(handler slog.Handler) slog.Handler {
	return &limitedHandler{Handler: handler, allowances: map[string]*allowance{}}
}

func (h *limitedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return limited(h.Handler.WithAttrs(attrs))
}

func (h *limitedHandler) WithGroup(name string) slog.Handler {
	return limited(h.Handler.WithGroup(name))
}

func (h *limitedHandler) Handle(ctx context.Context, record slog.Record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	a := h.allowances[record.Message]
	if a == nil {
		a = &allowance{limiter: rate.NewLimiter(rate.Every(logEvery), logBurst)}
		h.allowances[record.Message] = a
	}
	if !a.limiter.AllowN(record.Time, 1) {
		a.suppressed++
		return nil
	}
	if a.suppressed > 0 {
		record = record.Clone()
		record.AddAttrs(slog.Int("suppressed", a.suppressed))
		a.suppressed = 0
	}
	return h.Handler.Handle(ctx, record)
}
