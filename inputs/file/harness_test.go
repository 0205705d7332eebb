package file

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/inputs/inputtest"
	"earshot/internal/lines"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
)

// stallingSink blocks, as a full pipeline does, while its gate is locked.
type stallingSink struct {
	inputtest.Sink
	gate    sync.Mutex
	blocked chan struct{}
}

func (s *stallingSink) Send(b *event.Batch, delivered func()) error {
	if !s.gate.TryLock() {
		s.blocked <- struct{}{}
		s.gate.Lock()
	}
	defer s.gate.Unlock()
	return s.Sink.Send(b, delivered)
}

type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) count(text string) int {
	b.Lock()
	defer b.Unlock()
	return strings.Count(b.text.String(), text)
}

// site is a folder of logs with an agent's state, and every line that was written there.
type site struct {
	testing.TB
	dir, options string
	env          plugin.Env
	sink         *stallingSink
	log          lockedBuffer
	written      []string
	input        inputs.Input
}

func newSite(tb testing.TB, glob string) *site {
	if t, ok := tb.(*testing.T); ok && !strings.Contains(t.Name(), "Descriptor") {
		t.Parallel()
	}
	s := &site{TB: tb, dir: tb.TempDir(), env: plugin.TestEnv(), sink: &stallingSink{blocked: make(chan struct{}, 1)}}
	s.env.StateDir, s.env.Log = tb.TempDir(), slog.New(slog.NewTextHandler(&s.log, nil))
	s.options = fmt.Sprintf("paths: [%q]", s.path(glob))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) build(once bool) inputs.Input {
	s.Helper()
	env := s.env
	env.Once = once
	var err error
	s.input, err = inputtest.Build("file: {"+s.options+"}", env)
	s.must(err)
	return s.input
}

func (s *site) follow() (stop func() error) { return inputtest.Start(s, s.build(false), s.sink) }

func (s *site) once() {
	s.Helper()
	s.must(s.build(true).Run(context.Background(), s.sink))
}

// lines makes new lines that are expected to arrive.
func (s *site) lines(count int) string {
	var text strings.Builder
	for range count {
		s.written = append(s.written, fmt.Sprintf(`192.0.2.1 - - [05/Oct/2026:22:00:00 +0000] "GET /%06d.mp3 HTTP/1.1" 200 5000000`, len(s.written)))
		text.WriteString(s.written[len(s.written)-1] + "\n")
	}
	return text.String()
}

func (s *site) open(name string) *os.File {
	s.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	file, err := os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	s.must(err)
	return file
}

func (s *site) put(file *os.File, text string) {
	s.Helper()
	_, err := file.WriteString(text)
	s.must(err)
}

func (s *site) append(name, text string) {
	s.Helper()
	file := s.open(name)
	defer file.Close()
	s.put(file, text)
}

func (s *site) write(name string, count int) { s.append(name, s.lines(count)) }

func (s *site) age(name string, by time.Duration) {
	s.Helper()
	s.must(os.Chtimes(s.path(name), time.Time{}, time.Now().Add(-by)))
}

func (s *site) run(program string, args ...string) {
	s.Helper()
	command := exec.Command(testenv.Program(s, program), args...)
	command.Dir = s.dir
	if output, err := command.CombinedOutput(); err != nil {
		s.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// rotate runs logrotate on access.log.
func (s *site) rotate(directives string) {
	s.Helper()
	conf := filepath.Join(s.env.StateDir, "logrotate.conf")
	// dateext needs a new name each time.
	directives = strings.ReplaceAll(directives, "dateext", fmt.Sprintf("dateext,dateformat -%%Y%%m%%d%04d", len(s.written)))
	s.must(os.WriteFile(conf, fmt.Appendf(nil, "%s {\nrotate 9\n%s\n}\n", s.path("access.log"), strings.ReplaceAll(directives, ",", "\n")), 0o600))
	s.run("logrotate", "--force", "--state", conf+".state", conf)
}

// stall returns once the reader is blocked on the lines that write adds.
func (s *site) stall(write func()) (resume func()) {
	s.sink.gate.Lock()
	resume = sync.OnceFunc(s.sink.gate.Unlock)
	s.Cleanup(resume)
	write()
	<-s.sink.blocked
	return resume
}

func (s *site) table() *table { return s.input.(*input).table }

// awaitSeen returns once the scanner holds the file that is now at a name.
func (s *site) awaitSeen(name string) {
	s.Helper()
	info, err := os.Stat(s.path(name))
	s.must(err)
	at, _ := describe(info)
	testenv.Eventually(s, name+" to be held", func() bool {
		s.table().Lock()
		defer s.table().Unlock()
		return s.table().sources[at] != nil && s.table().sources[at].file != nil
	})
}

func (s *site) await() { s.Helper(); s.sink.Await(s, len(s.written)) }

// check holds that every line arrived exactly once.
func (s *site) check() {
	s.Helper()
	got, want := slices.Sorted(slices.Values(inputtest.Messages(s.sink.Events()))), slices.Sorted(slices.Values(s.written))
	if !slices.Equal(got, want) {
		s.Fatalf("got %d lines (%d distinct), want %d\n%s", len(got), len(slices.Compact(got)), len(want), s.log.text.String())
	}
}

// finish waits for every line, and checks that neither the agent nor a later run repeats one.
func (s *site) finish(stop func() error) {
	s.Helper()
	s.await()
	s.must(stop())
	s.once()
	s.check()
}

// checkIDs holds that a file's lines were sent with the ids that an import would give them.
func (s *site) checkIDs(name string) {
	s.Helper()
	sent := map[event.ID]string{}
	for _, e := range s.sink.Events() {
		sent[e.ID] = e.Raw()
	}
	file, err := os.Open(s.path(name))
	s.must(err)
	defer file.Close()
	for b, err := range (lines.Stream{NewBatch: event.NewBatch}).Batches(file) {
		s.must(err)
		for _, e := range b.Events {
			if sent[e.ID] != e.Raw() {
				s.Fatalf("%s:%d was not sent under its id", name, e.Line)
			}
		}
	}
}

func (s *site) checkpoint() string { return newCheckpoints(s.input.(*input)).path }
