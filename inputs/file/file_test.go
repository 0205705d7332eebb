package file

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"earshot/event"
	"earshot/inputs/inputtest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
)

// The slow scan is switched off and there are too many files to poll, so only announcements can bring these lines.
func TestFilesThatAppearLater(t *testing.T) {
	s := newSite(t, "logs/**/*.log")
	s.options += ", scan_every: 1h, exclude: ['debug*']"
	stop := s.follow()
	testenv.Eventually(t, "a warning", func() bool { return s.log.count("no file matches") == 1 })
	for i := range maxPolled + 1 {
		s.write(fmt.Sprintf("logs/%d.log", i), 1)
	}
	s.await()
	s.append("logs/debug.log", "excluded\n")
	s.must(syscall.Mkfifo(s.path("logs/pipe.log"), 0o600))
	s.write("logs/a/b/deep.log", 1)
	s.await()
	s.write("logs/a/b/deep.log", 1)
	s.write("logs/7.log", 1)
	s.finish(stop)
}

func TestSymlinks(t *testing.T) {
	s := newSite(t, "links/*")
	s.write("real/a.log", 2)
	s.must(os.Mkdir(s.path("links"), 0o700))
	for name, target := range map[string]string{"current": "../real/a.log", "twin": "../real/a.log", "dangling": "nothing"} {
		s.must(os.Symlink(target, s.path("links/"+name)))
	}
	s.once()
	s.write("real/a.log", 1)
	s.must(os.Rename(s.path("real/a.log"), s.path("real/a.log.1")))
	s.write("real/a.log", 1)
	stop := s.follow()
	s.await()
	s.write("real/b.log", 1)
	s.run("ln", "-sfn", "../real/b.log", "links/current")
	s.finish(stop)
}

func TestUnreadableFileIsSaidOnceAndRetried(t *testing.T) {
	s := newSite(t, "*")
	s.options += ", scan_every: 200ms"
	s.write("b.log", 1)
	// Root may read anything, but no one can read xz.
	s.append("a.log", "\xfd7zXZ\x00")
	locked := s.lines(1)
	if os.Geteuid() != 0 {
		s.must(os.WriteFile(s.path("a.log"), []byte(locked), 0o600))
		s.must(os.Chmod(s.path("a.log"), 0))
	}
	stop := s.follow()
	s.sink.Await(t, 1)
	time.Sleep(4 * tick)
	if said := s.log.count("cannot read a file"); said != 1 || !strings.Contains(s.table().status().LastError+s.log.text.String(), "a.log") {
		t.Errorf("said %d times: %s", said, s.log.text.String())
	}
	s.must(os.Chmod(s.path("a.log"), 0o600))
	if os.Geteuid() == 0 {
		s.must(os.WriteFile(s.path("a.log"), []byte(locked), 0o600))
	}
	s.finish(stop)
}

func TestFilesThatBeginAlike(t *testing.T) {
	for name, header := range map[string]string{"a line": "time,path\n", "a long header": strings.Repeat("# the same in every file\n", 100)} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "*.csv")
			for i, count := range []int{0, 40, 3, 40, 0} {
				s.append(fmt.Sprintf("%d.csv", i), header+s.lines(count))
				s.once()
			}
			s.write("0.csv", 2)
			s.write("4.csv", 2)
			s.once()
			s.checkAllIDs()
			got := slices.DeleteFunc(inputtest.Messages(s.sink.Events()), func(line string) bool { return strings.Contains(header, line) })
			if !slices.Equal(slices.Sorted(slices.Values(got)), s.written) {
				t.Errorf("got %d lines, want %d", len(got), len(s.written))
			}
		})
	}
}

func TestHalfWrittenLineWaits(t *testing.T) {
	s := newSite(t, "a.log")
	text := s.lines(2)
	s.append("a.log", text[:len(text)-9])
	s.once()
	if len(s.sink.Events()) != 1 || s.log.count("waits for the next run") != 1 || s.log.count("line=2") != 1 {
		t.Fatalf("got %d events, and the log: %s", len(s.sink.Events()), s.log.text.String())
	}
	stop := s.follow()
	s.append("a.log", text[len(text)-9:])
	s.finish(stop)
	s.checkIDs("a.log")
}

func TestLastLineOfAFinishedFile(t *testing.T) {
	for name, c := range map[string]struct {
		lines int
		more  string
	}{"ended later": {3, "\n"}, "the only line": {1, "\r\n"}, "grown": {3, "0\n"}} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "a.log*")
			s.append("a.log", strings.TrimSuffix(s.lines(c.lines), "\n"))
			s.age("a.log", 2*finishedAfter)
			s.once()
			s.check()
			s.run("gzip", "--keep", "a.log")
			s.once()
			s.check()
			s.append("a.log", c.more+s.lines(1))
			s.once()
			s.check()
			if grown := name == "grown"; grown != (len(s.env.Counters.Counts().Dropped) == 1) {
				t.Errorf("dropped: %v", s.env.Counters.Counts().Dropped)
			} else if !grown {
				s.checkIDs("a.log")
			}
		})
	}
}

func TestCutOffArchive(t *testing.T) {
	s := newSite(t, "*.gz")
	s.write("a", 3000)
	s.run("gzip", "a")
	whole, err := os.ReadFile(s.path("a.gz"))
	s.must(err)
	s.must(os.WriteFile(s.path("a.gz"), whole[:len(whole)/2], 0o600))
	s.once()
	got := len(s.sink.Events())
	if got < 1000 || s.env.Counters.Counts().Damaged != 1 || s.log.count(fmt.Sprintf("a.gz line=%d ", got+1)) != 1 {
		t.Fatalf("got %d events, and the log: %s", got, s.log.text.String())
	}
	s.must(os.WriteFile(s.path("a.gz"), whole, 0o600))
	s.once()
	s.check()
}

// nginx's "access_log ... gzip" appends one gzip member at a time.
func TestGrowingArchive(t *testing.T) {
	s := newSite(t, "a.gz")
	stop := s.follow()
	for range 3 {
		s.must(os.WriteFile(s.path("more"), []byte(s.lines(20)), 0o600))
		s.run("sh", "-c", "gzip < more >> a.gz")
		s.await()
	}
	s.finish(stop)
	s.checkIDs("a.gz")
}

func TestMultiline(t *testing.T) {
	s := newSite(t, "a.log")
	s.options += `, multiline: {start: '^\d', wait: 300ms}`
	s.written = []string{"1 failed\n  at a\n  at b", "2 failed\n  at c"}
	s.append("a.log", strings.Join(s.written, "\r\n")+"\r\n")
	s.finish(s.follow())
}

func TestUTF16FileResumes(t *testing.T) {
	s := newSite(t, "a.log")
	s.written = []string{"a", "é"}
	s.append("a.log", "\xff\xfea\x00\r\x00\n\x00")
	s.once()
	s.append("a.log", "\xe9\x00\r\x00\n\x00")
	s.once()
	s.check()
}

func TestSourceNames(t *testing.T) {
	s := newSite(t, "a.log")
	s.write("a.log", 1)
	s.env.StateDir = ""
	s.once()
	s.env.DefaultSource = "web1"
	s.once()
	s.options += ", source: ''"
	s.once()
	if e := s.sink.Events(); e[0].ID == e[1].ID || e[0].ID != e[2].ID || e[0].Origin() != s.path("a.log") || e[0].Line != 1 {
		t.Errorf("got ids %v, %v and %v", e[0].ID, e[1].ID, e[2].ID)
	}
}

func TestThousandsOfFilesUnderADescriptorLimit(t *testing.T) {
	s := newSite(t, "*.log")
	const files = 2000
	for i := range files {
		s.write(fmt.Sprintf("%d.log", i), 1)
	}
	var limit syscall.Rlimit
	s.must(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	s.must(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 48, Max: limit.Max}))
	defer func() { s.must(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	stop := s.follow()
	s.await()
	for i := 0; i < files; i += 10 {
		s.write(fmt.Sprintf("%d.log", i), 1)
	}
	s.finish(stop)
	if s.log.count("ERROR") > 0 || held.Load() != 0 {
		t.Errorf("%d descriptors are still held; the log: %s", held.Load(), s.log.text.String())
	}
}

func TestProbeAndOptions(t *testing.T) {
	s := newSite(t, "*.log")
	if err := s.build(true).(plugin.Prober).Probe(context.Background()); err == nil || !strings.Contains(err.Error(), "no file matches") {
		t.Errorf("got %v", err)
	}
	s.write("a.log", 1)
	s.must(s.build(true).(plugin.Prober).Probe(context.Background()))
	for options, want := range map[string]string{
		"{paths: ['a[.log']}":                   "not a valid glob",
		"{paths: ['-']}":                        "stdin input",
		"{paths: [a], multiline: {}}":           "exactly one",
		"{paths: [a], multiline: {start: '('}}": "missing closing",
		"{paths: [a], scan_every: 0s}":          "at least",
	} {
		if _, err := inputtest.Build("file: "+options, plugin.TestEnv()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}

// recyclingSink delivers at once and keeps nothing.
type recyclingSink struct {
	spare *event.Batch
	count int
}

func (s *recyclingSink) NewBatch() *event.Batch { s.spare.Reset(); return s.spare }

func (s *recyclingSink) Send(b *event.Batch, delivered func()) error {
	s.count += len(b.Events)
	delivered()
	return nil
}

func (*recyclingSink) Wait() error { return nil }

func BenchmarkFiles(b *testing.B) {
	const total = 200_000
	for _, files := range []int{1, 1000} {
		s := newSite(b, "*.log")
		for i := range files {
			s.write(fmt.Sprintf("%d.log", i), total/files)
		}
		b.Run(fmt.Sprintf("read-%d", files), func(b *testing.B) {
			for b.Loop() {
				s.must(os.RemoveAll(s.env.StateDir))
				sink := &recyclingSink{spare: event.NewBatch()}
				if s.must(s.build(true).Run(context.Background(), sink)); sink.count != total {
					b.Fatalf("got %d lines", sink.count)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*total), "ns/line")
		})
		b.Run(fmt.Sprintf("resume-%d", files), func(b *testing.B) {
			for b.Loop() {
				s.once()
			}
		})
	}
}
