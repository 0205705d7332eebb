// Package deadletter keeps the events that an output refused, as NDJSON that a
// person can read and mend, and reads them back.
package deadletter

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"earshot/event"
	"earshot/internal/durable"
)

const (
	formatVersion = 1
	extension     = ".ndjson"
	lockRetry     = 20 * time.Millisecond
)

// Address says which output refused an event.
type Address struct {
	Pipeline string `json:"pipeline"`
	Dataset  string `json:"dataset"`
	// Output is the output's id, and Type its plugin.
	Output string `json:"output"`
	Type   string `json:"type"`
}

// Writer collects one output's dead letters.
type Writer struct {
	path    string
	address Address

	mu      sync.Mutex
	pending []byte
	count   int64
	reason  string
}

// NewWriter returns a writer that creates its file when it first has a letter.
func NewWriter(dir string, address Address) *Writer {
	return &Writer{path: filepath.Join(dir, address.Pipeline+"."+address.Output+extension), address: address}
}

// Path is the writer's file.
func (w *Writer) Path() string { return w.path }

// Add implements outputs.DeadLetters.
func (w *Writer) Add(id event.ID, dated bool, document []byte, reason string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	line := fmt.Appendf(w.pending, `{"version":%d,"dated":%t`, formatVersion, dated)
	for _, member := range [][2]string{
		{"time", time.Now().UTC().Format(time.RFC3339)}, {"pipeline", w.address.Pipeline}, {"dataset", w.address.Dataset},
		{"output", w.address.Output}, {"type", w.address.Type}, {"id", id.String()}, {"reason", reason},
	} {
		line = event.AppendJSONString(fmt.Appendf(line, `,%q:`, member[0]), member[1])
	}
	w.pending = append(append(append(line, `,"event":`...), document...), "}\n"...)
	w.count, w.reason = w.count+1, reason
}

// Sync makes the letters durable, and returns how many are new and the last one's reason.
func (w *Writer) Sync(ctx context.Context) (count int64, reason string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.count == 0 {
		return 0, "", nil
	}
	if err := appendLines(ctx, w.path, w.pending); err != nil {
		return 0, "", fmt.Errorf("saving dead letters: %w", err)
	}
	count, w.count, w.pending = w.count, 0, nil
	return count, w.reason, nil
}

// appendLines opens the file anew each time, since a replay may have taken it away.
func appendLines(ctx context.Context, path string, lines []byte) error {
	return locked(ctx, filepath.Dir(path), func() error {
		file, err := durable.OpenLines(path)
		if err != nil {
			return err
		}
		before, err := file.Stat()
		if err == nil {
			if _, err = file.Write(lines); err != nil {
				err = errors.Join(err, file.Truncate(before.Size()))
			}
		}
		return errors.Join(err, file.Sync(), file.Close())
	})
}

func locked(ctx context.Context, dir string, work func() error) error {
	if err := durable.MkdirAll(dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	return errors.Join(work(), lock.Close())
}
