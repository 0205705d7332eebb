package http

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"earshot/event"
	"earshot/internal/listener"
)

// readBody returns a request's text. Call release when done with it, also after an error.
func (h *handler) readBody(w http.ResponseWriter, r *http.Request) (text string, release func(), err error) {
	limit := int64(h.options.MaxBody)
	release = func() {}
	if r.ContentLength > limit {
		return "", release, h.explain(&http.MaxBytesError{})
	}
	in, err := decompress(http.MaxBytesReader(w, r.Body, limit), r.Header.Get("Content-Encoding"))
	if err != nil {
		return "", release, h.explain(err)
	}
	in = http.MaxBytesReader(w, io.NopCloser(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), limit)
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), listener.SmallBytes)) + bytes.MinRead)
	if _, err = body.ReadFrom(io.LimitReader(in, listener.SmallBytes)); err == nil && body.Len() == listener.SmallBytes {
		if err := h.turns.Take(r.Context()); err != nil {
			return "", release, err
		}
		release = h.turns.Release
		// The wait for a turn was not the peer's fault.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(h.options.ReadTimeout.Duration))
		body.Grow(max(int(r.ContentLength)-body.Len(), 0) + bytes.MinRead)
		_, err = body.ReadFrom(in)
	}
	if err != nil {
		return "", release, h.explain(err)
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // nor is the wait for delivery
	return event.View(body.Bytes()), release, nil
}

func decompress(body io.ReadCloser, encoding string) (io.ReadCloser, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(body)
	case "deflate":
		return zlib.NewReader(body)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "expected Content-Encoding gzip, deflate or none, got %q", encoding)
	}
}

func (h *handler) explain(err error) error {
	var tooLarge *http.MaxBytesError
	switch {
	case errors.As(err, &refusal{}):
		return err
	case errors.As(err, &tooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "the body is over max_body (%d bytes): send it in parts", h.options.MaxBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "the body took longer than read_timeout (%s)", h.options.ReadTimeout.Duration)
	default:
		return refuse(http.StatusBadRequest, "the body is cut off or damaged: %v", err)
	}
}
