package importer

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"earshot/event"
	"earshot/internal/lines"
)

// logFile is a log to read from its beginning.
type logFile struct {
	name string
	// size is -1 for a pipe, whose bytes are kept in peeked while it is only being looked at.
	size   int64
	pipe   io.Reader
	peeked bytes.Buffer
	// done counts the bytes imported.
	done atomic.Int64
}

// findLogs expands folders and globs. Each file is listed once.
func findLogs(args []string, stdin io.Reader) (logs []*logFile, problems []error) {
	listed := map[string]bool{}
	for _, arg := range args {
		found, err := expand(arg, stdin)
		if err != nil {
			problems = append(problems, err)
		}
		for _, log := range found {
			if name := filepath.Clean(log.name); !listed[name] {
				logs, listed[name] = append(logs, log), true
			}
		}
	}
	return logs, problems
}

func expand(arg string, stdin io.Reader) (logs []*logFile, err error) {
	if arg == "-" {
		return []*logFile{{name: "stdin", size: -1, pipe: stdin}}, nil
	}
	paths, _ := lines.Glob(arg) // what is no glob is a name that does not exist
	if len(paths) == 0 {
		if _, err = os.Stat(arg); strings.ContainsAny(arg, "*?[{") {
			err = fmt.Errorf("no file matches %s", arg)
		}
		return nil, err
	}
	for _, path := range paths {
		info, fault := os.Stat(path)
		switch {
		case fault != nil:
			err = fault
		case info.IsDir():
			var inside []*logFile
			if inside, fault = walk(path); fault != nil {
				err = fault
			}
			logs = append(logs, inside...)
		case info.Mode().IsRegular():
			logs = append(logs, &logFile{name: path, size: info.Size()})
		default:
			logs = append(logs, &logFile{name: path, size: -1, pipe: &namedPipe{path: path}})
		}
	}
	if len(logs) == 0 && err == nil {
		err = fmt.Errorf("%s holds no files", arg)
	}
	return logs, err
}

// walk lists the files under a folder, but for hidden ones.
func walk(folder string) (logs []*logFile, problem error) {
	// The separator makes it follow a link to a folder.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			problem = err
		case strings.HasPrefix(entry.Name(), ".") && filepath.Clean(path) != filepath.Clean(folder):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		default:
			if info, err := os.Stat(path); err != nil {
				problem = err
			} else if info.Mode().IsRegular() {
				logs = append(logs, &logFile{name: path, size: info.Size()})
			}
		}
		return nil
	})
	return logs, problem
}

// namedPipe is opened when it is first read, since opening waits for its writer.
type namedPipe struct {
	path string
	file *os.File
}

func (p *namedPipe) Read(into []byte) (n int, err error) {
	if p.file == nil {
		if p.file, err = os.Open(p.path); err != nil {
			return 0, err
		}
	}
	return p.file.Read(into)
}

// peek yields the log's first batches and leaves it to be read again. Each batch ends the life of the one before.
func (l *logFile) peek(r recipe) iter.Seq2[*event.Batch, error] {
	b := event.NewBatch()
	stream := lines.Stream{Source: r.source, Framing: r.framing, NewBatch: func() *event.Batch { b.Reset(); return b }}
	return l.batches(stream, true)
}

// batches yields the log's events. Only a look leaves a pipe's bytes to be read again.
func (l *logFile) batches(stream lines.Stream, look bool) iter.Seq2[*event.Batch, error] {
	stream.Origin = l.name
	return func(yield func(*event.Batch, error) bool) {
		source := l.pipe
		if source == nil {
			file, err := os.Open(l.name)
			if err != nil {
				yield(nil, err)
				return
			}
			defer file.Close()
			source = file
		} else if look {
			source = io.MultiReader(bytes.NewReader(l.peeked.Bytes()), io.TeeReader(source, &l.peeked))
		} else {
			source = io.MultiReader(&l.peeked, source)
		}
		if !look {
			source = countingReader{source, &l.done}
		}
		stream.Batches(source)(yield)
	}
}

// isArchive reports whether reading the log is enough work for a core of its own.
func (l *logFile) isArchive() bool {
	if l.pipe != nil {
		return false
	}
	file, err := os.Open(l.name)
	if err != nil {
		return false
	}
	defer file.Close()
	return lines.IsArchive(file)
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}
