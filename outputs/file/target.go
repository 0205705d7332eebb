package file

import (
	"errors"
	"os"
	"syscall"

	"earshot/internal/durable"
	"earshot/outputs"
)

// target is one file, with the lines that are yet to be written to it.
type target struct {
	path    string
	file    *os.File
	pending []byte
	events  int64
}

func (t *target) open() (err error) {
	if t.path == stdout {
		t.file = os.Stdout
	} else if t.file == nil {
		t.file, err = durable.OpenLines(t.path)
	}
	return err
}

// drain writes what is pending. After a short write, as on a full disk, the next one goes on mid-line.
func (t *target) drain() error {
	if err := t.open(); err != nil {
		return err
	}
	written, err := t.file.Write(t.pending)
	t.pending = t.pending[:copy(t.pending, t.pending[written:])]
	if errors.Is(err, syscall.EPIPE) {
		return outputs.Fatal(err)
	}
	return err
}

func (t *target) finish() error {
	if err := t.drain(); err != nil {
		return err
	}
	// Pipes and terminals have nothing to sync. After any other failure the kernel has dropped the data, so a retry would lie.
	if err := t.file.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, syscall.ENOTSUP) && !errors.Is(err, syscall.ENOTTY) {
		return outputs.Fatal(err)
	}
	return t.close()
}

func (t *target) close() error {
	file := t.file
	if t.file = nil; file == nil || file == os.Stdout {
		return nil
	}
	return file.Close()
}
