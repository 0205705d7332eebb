package file

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/internal/testenv"
)

// eachRotation runs a test under the real logrotate's modes, with the rotated files inside and outside the glob.
func eachRotation(t *testing.T, test func(s *site, mode string)) {
	t.Parallel()
	for _, mode := range []string{
		"create", "create,compress", "create,compress,delaycompress", "create,dateext", "create,compress,extension .log",
		"copytruncate", "copytruncate,compress", "copytruncate,compress,delaycompress,dateext",
	} {
		for name, glob := range map[string]string{"inside": "access*", "outside": "access.log"} {
			t.Run(mode+"/"+name, func(t *testing.T) { test(newSite(t, glob), mode) })
		}
	}
}

func (s *site) checkAllIDs() {
	s.Helper()
	entries, err := os.ReadDir(s.dir)
	s.must(err)
	for _, entry := range entries {
		s.checkIDs(entry.Name())
	}
}

func TestRotationWhileFollowing(t *testing.T) {
	eachRotation(t, func(s *site, mode string) {
		s.write("access.log", 3)
		stop := s.follow()
		s.await()
		for _, count := range []int{40, 2} {
			s.write("access.log", count)
			s.rotate(mode)
			s.write("access.log", 1)
		}
		s.finish(stop)
		s.checkAllIDs()
	})
}

func TestRotationsWhileStopped(t *testing.T) {
	eachRotation(t, func(s *site, mode string) {
		s.write("access.log", 30)
		s.once()
		for range 2 {
			s.write("access.log", 20)
			s.rotate(mode)
		}
		s.write("access.log", 50)
		s.once()
		s.check()
		s.rotate(mode)
		s.once()
		s.check()
		s.checkAllIDs()
	})
}

// The reader is held up in mid-file, and the file has grown past that place again when it goes on.
func TestRotationsWhileStalled(t *testing.T) {
	eachRotation(t, func(s *site, mode string) {
		s.write("access.log", 20)
		stop := s.follow()
		s.await()
		resume := s.stall(func() { s.write("access.log", 2000) })
		s.rotate(mode)
		s.write("access.log", 20)
		s.rotate(mode)
		s.write("access.log", 2100)
		resume()
		s.finish(stop)
		s.checkAllIDs()
	})
}

func TestRotationUnderLoad(t *testing.T) {
	s := newSite(t, "access.log*")
	writer := s.open("access.log")
	stop := s.follow()
	for range 6 {
		for range 20 {
			s.put(writer, s.lines(50))
			time.Sleep(time.Millisecond)
		}
		s.rotate("create,compress,delaycompress")
		s.put(writer, s.lines(5)) // nginx has not been told yet
		s.must(writer.Close())
		writer = s.open("access.log")
	}
	s.must(writer.Close())
	s.finish(stop)
}

func TestFilesDeletedWhileStalled(t *testing.T) {
	s := newSite(t, "access.log")
	s.write("access.log", 1)
	stop := s.follow()
	s.await()
	resume := s.stall(func() { s.write("access.log", 1) })
	for range 2 {
		s.write("access.log", 5)
		s.awaitSeen("access.log")
		s.must(os.Remove(s.path("access.log")))
	}
	resume()
	s.finish(stop)
}

func TestWritesAfterRename(t *testing.T) {
	for _, name := range []string{"access.log.1", "old.log", "elsewhere/access.log"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "access.log")
			writer := s.open("access.log")
			defer writer.Close()
			s.put(writer, s.lines(2))
			stop := s.follow()
			s.await()
			s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
			s.must(os.Rename(s.path("access.log"), s.path(name)))
			s.write("access.log", 1)
			s.await()
			s.put(writer, s.lines(2))
			s.finish(stop)
		})
	}
}

func TestMovedToAnyNameWhileStopped(t *testing.T) {
	for _, command := range [][]string{{"mv", "access.log", "yesterday"}, {"cp", "access.log", "access.log.bak"}} {
		t.Run(command[0], func(t *testing.T) {
			s := newSite(t, "access.log")
			s.write("access.log", 20)
			s.append("access.other", "not ours\n")
			s.once()
			s.write("access.log", 3)
			s.run(command[0], command[1:]...)
			s.must(os.WriteFile(s.path("access.log"), []byte(s.lines(2)), 0o600))
			s.once()
			s.write(command[2], 1)
			s.once()
			s.check()
		})
	}
}

func TestEarlierRotationsAndOtherLogsAreLeftAlone(t *testing.T) {
	s := newSite(t, "web.log")
	s.append("web.log.1", "from before\n")
	s.write("web.log", 1)
	s.once()
	s.append("web-2.log", "another log\n")
	s.run("sh", "-c", "gzip < web.log.1 > web.log.1.gz")
	s.once()
	s.run("gzip", "--force", "web.log.1")
	s.once()
	s.check()
}

func TestNewFileOnAnOldInode(t *testing.T) {
	s := newSite(t, "access.log")
	for _, count := range []int{30, 30, 50, 1} {
		s.must(os.WriteFile(s.path("access.log"), []byte(s.lines(count)), 0o600))
		s.must(os.Chtimes(s.path("access.log"), time.Time{}, time.Unix(1e9, 0)))
		s.once()
		s.check()
	}
}

// Lines written between copytruncate's copy and its truncation are in no file afterwards.
func TestReaderAheadOfTheCopy(t *testing.T) {
	for name, count := range map[string]int{"small": 2, "large": 200} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "access.log*")
			copied := s.lines(count)
			s.append("access.log", copied+s.lines(3))
			stop := s.follow()
			s.await()
			s.append("access.log.1", copied)
			s.must(os.Truncate(s.path("access.log"), 0))
			s.write("access.log", 1)
			testenv.Eventually(t, "the copy in the checkpoint", func() bool {
				saved, _ := os.ReadFile(s.checkpoint())
				return strings.Contains(string(saved), fmt.Sprintf(`"offset":%d,`, len(copied)))
			})
			s.run("gzip", "access.log.1")
			s.finish(stop)
		})
	}
}

// A writer without O_APPEND goes on at its old offset.
func TestHoleAfterTruncation(t *testing.T) {
	s := newSite(t, "access.log")
	writer, err := os.Create(s.path("access.log"))
	s.must(err)
	defer writer.Close()
	s.put(writer, s.lines(30))
	stop := s.follow()
	for range 2 {
		s.await()
		s.rotate("copytruncate")
		_, err = writer.Seek(3<<20, 1)
		s.must(err)
		s.put(writer, s.lines(30))
	}
	s.finish(stop)
}

func TestArchiveOfAFileThatWasPartlyRead(t *testing.T) {
	for _, tool := range [][]string{{"gzip"}, {"bzip2"}, {"zstd", "-q", "--rm"}} {
		t.Run(tool[0], func(t *testing.T) {
			s := newSite(t, "*")
			s.write("a.log", 100)
			s.once()
			s.append("a.log", strings.TrimSuffix(s.lines(10), "\n"))
			s.run(tool[0], append(tool[1:], "a.log")...)
			s.once()
			s.once()
			s.check()
			s.checkAllIDs()
			if lag := s.table().status().LagBytes; lag != 0 {
				t.Errorf("lag is %d", lag)
			}
		})
	}
}

func TestRotatedFrom(t *testing.T) {
	logs := map[string]*log{"/l/web.log": {}, "/l/messages": {}}
	for name, want := range map[string]string{
		"web.log.12.zst": "/l/web.log", "web.log-2027-01-02_03": "/l/web.log", "web-20270102.log.gz": "/l/web.log", "web.3.log": "/l/web.log",
		"web.log.gz": "/l/web.log", "messages.1": "/l/messages", "web-2.log": "", "web.log.pos": "", "web.log.1.tmp": "", "web.1": "",
	} {
		if got := rotatedFrom("/l/"+name, logs); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
