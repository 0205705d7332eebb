package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"
)

// tally checks a contender's output: how many documents have a bytes field, and its sum.
type tally struct{ documents, bytes int64 }

func (t *tally) scan(ndjson []byte) {
	for {
		// Searching from the key's rarest letter is several times faster, and the sink shares the cores.
		found := bytes.Index(ndjson, []byte(`bytes":`))
		if found < 0 {
			return
		}
		ndjson = bytes.TrimLeft(ndjson[found+len(`bytes":`):], ` "`)
		t.documents, t.bytes = t.documents+1, t.bytes+leadingNumber(ndjson)
	}
}

func leadingNumber(text []byte) (n int64) {
	for _, c := range text {
		if c < '0' || c > '9' {
			break
		}
		n = 10*n + int64(c-'0')
	}
	return n
}

func (t tally) verify(want tally) error {
	if t != want {
		return fmt.Errorf("the output has %d documents with %d bytes sent, want %d with %d", t.documents, t.bytes, want.documents, want.bytes)
	}
	return nil
}

// eachChunk passes a file to visit in pieces that end at line ends.
func eachChunk(path string, visit func(lines []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer, held := make([]byte, 4<<20), 0
	for {
		n, err := file.Read(buffer[held:])
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		end := bytes.LastIndexByte(buffer[:held+n], '\n') + 1
		visit(buffer[:end])
		held = copy(buffer, buffer[end:held+n])
	}
}

// tallyOfLog reads a combined-format log by its quotes.
func tallyOfLog(path string) (t tally, err error) {
	err = eachChunk(path, func(lines []byte) {
		for line := range bytes.Lines(lines) {
			_, afterRequest, _ := bytes.Cut(line, []byte(`HTTP/1.1" `))
			t.documents, t.bytes = t.documents+1, t.bytes+leadingNumber(afterRequest[len("200 "):])
		}
	})
	return t, err
}

// sink answers _bulk requests as a cluster that takes everything, and keeps only a tally.
type sink struct {
	*httptest.Server
	buffers sync.Pool

	mu    sync.Mutex
	tally tally
	last  time.Time
}

func newSink() *sink {
	s := &sink{buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }}}
	s.Server = httptest.NewServer(s)
	return s
}

func (s *sink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := s.buffers.Get().(*bytes.Buffer)
	defer s.buffers.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Elastic-Product", "Elasticsearch")
	if !strings.HasSuffix(r.URL.Path, "_bulk") {
		fmt.Fprint(w, "{}")
		return
	}
	var got tally
	got.scan(body.Bytes())
	s.mu.Lock()
	s.tally, s.last = tally{s.tally.documents + got.documents, s.tally.bytes + got.bytes}, time.Now()
	s.mu.Unlock()
	fmt.Fprint(w, `{"errors":false,"items":[]}`)
}

// has returns a test for whether count documents have come, and when the last did.
func (s *sink) has(count int64) func() (time.Time, bool) {
	return func() (time.Time, bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.last, s.tally.documents >= count
	}
}

// intoSink runs a contender against a new sink, and verifies what it sent.
func intoSink(want tally, run func(s *sink) (cost, error)) (cost, error) {
	s := newSink()
	c, err := run(s)
	s.Close()
	if err != nil {
		return c, err
	}
	return c, s.tally.verify(want)
}
