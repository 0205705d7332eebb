// Package file is the output that writes NDJSON to files or to stdout.
package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/template"
	"earshot/outputs"
)

const (
	stdout = "-"
	// maxOpenFiles bounds what a path with a field in it can open between flushes.
	maxOpenFiles = 128
	bufferBytes  = 256 << 10
)

func init() {
	outputs.Registry.Register(outputs.Plugin{
		Name:   "file",
		Doc:    "Appends each event to a file as one line of JSON.",
		Sample: "- file: {path: 'events-%{+yyyy.MM.dd}.ndjson'}",
		New:    func() outputs.Options { return &Options{} },
	})
}

// Options configure the output.
type Options struct {
	Path    config.Path `yaml:"path" required:"true" short:"true" doc:"The file, or - for stdout. It may hold %{field} and %{+yyyy.MM.dd}."`
	IDField string      `yaml:"id_field" doc:"Also write each event's id under this name, so that a reader can drop the repeats that follow a crash."`
}

// Build implements outputs.Options.
func (o *Options) Build(env outputs.Env) (outputs.Output, error) {
	path, err := template.Parse(string(o.Path))
	if err != nil {
		return nil, config.At("path", err)
	}
	w := &writer{path: path, env: env, targets: map[string]*target{}}
	if o.IDField != "" {
		w.idKey = append(event.AppendJSONString([]byte{','}, o.IDField), ':', '"')
	}
	return w, nil
}

type writer struct {
	path    template.Template
	idKey   []byte
	env     outputs.Env
	encoder event.Encoder

	targets  map[string]*target
	name     []byte
	buffered int
	// spare is a closed target's buffer, kept for the next.
	spare []byte
}

func (w *writer) Open(context.Context) error {
	if !w.path.IsConstant() {
		return nil
	}
	return w.target([]byte(w.path.String())).open()
}

// Probe checks that the path's nearest existing part can be written.
func (w *writer) Probe(context.Context) error {
	path, _, _ := strings.Cut(w.path.String(), "%{")
	for ; path != stdout; path = filepath.Dir(path) {
		if err := unix.Access(path, unix.W_OK); err == nil {
			break
		} else if !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("cannot write to %s: %w", path, err)
		}
	}
	return nil
}

func (w *writer) target(path []byte) *target {
	t := w.targets[string(path)]
	if t == nil {
		t = &target{path: string(path), pending: w.spare}
		w.targets[t.path], w.spare = t, nil
	}
	return t
}

func (w *writer) Write(ctx context.Context, events []*event.Event) error {
	if err := w.makeRoom(ctx); err != nil {
		return err
	}
	var t *target
	for _, e := range events {
		if t == nil || !w.path.IsConstant() {
			w.name = w.path.AppendSafe(w.name[:0], e, keepInFolder)
			t = w.target(w.name)
		}
		before := len(t.pending)
		t.pending = w.appendLine(t.pending, e)
		t.events++
		w.buffered += len(t.pending) - before
	}
	return nil
}

func (w *writer) makeRoom(ctx context.Context) error {
	if len(w.targets) >= maxOpenFiles {
		return w.Flush(ctx)
	}
	if w.buffered < bufferBytes {
		return nil
	}
	for _, t := range w.targets {
		if err := t.drain(); err != nil {
			return err
		}
	}
	w.buffered = 0
	return nil
}

func (w *writer) appendLine(dst []byte, e *event.Event) []byte {
	start := len(dst)
	dst = w.encoder.Append(dst, e)
	if w.idKey != nil {
		key := w.idKey
		if dst = dst[:len(dst)-1]; len(dst) == start+1 {
			key = key[1:] // the object was empty
		}
		dst = append(e.ID.Append(append(dst, key...)), '"', '}')
	}
	return append(dst, '\n')
}

// maxFieldInPath keeps a file's name within what file systems allow.
const maxFieldInPath = 100

// keepInFolder stops a field's text from naming another folder, a hidden file or an impossible one.
func keepInFolder(text []byte) []byte {
	text = text[:min(len(text), maxFieldInPath)]
	for i, c := range text {
		if c == '/' || c == '\\' || c < ' ' || c == '.' && i == 0 {
			text[i] = '_'
		}
	}
	return text
}

// Flush also closes the files, so that one that was rotated away is created anew.
func (w *writer) Flush(context.Context) error {
	for path, t := range w.targets {
		if err := t.finish(); err != nil {
			return err
		}
		w.env.Tally.Written.Add(t.events)
		w.spare = t.pending
		delete(w.targets, path)
	}
	w.buffered = 0
	return nil
}

func (w *writer) Close() error {
	var problems []error
	for _, t := range w.targets {
		problems = append(problems, t.close())
	}
	return errors.Join(problems...)
}
