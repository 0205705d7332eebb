package crash

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"earshot/internal/testenv"
)

// siteLog is one of nginx's logs: a way to rotate it, and a way to name it to the shipper.
type siteLog struct {
	name, glob   string
	copytruncate bool
}

var siteLogs = []siteLog{
	{"renamed", "renamed.log", false},
	{"renamed-glob", "renamed-glob.log*", false},
	{"copied", "copied.log", true},
	{"copied-glob", "copied-glob.log*", true},
}

// The combined format, with the request's id where the preset makes it the field quuid.
const logFormats = `log_format ids '$request_id';
log_format main '$remote_addr - $remote_user [$time_local] "$request_method $uri?uuid=$request_id $server_protocol" $status $body_bytes_sent "$http_referer" "$http_user_agent"';`

var wholeLine = regexp.MustCompile(`^127\.0\.0\.1 .*\?uuid=([0-9a-f]{32}) HTTP/1\.1" 200 2 "-" "[^"]+"\n?$`)

// site is nginx with its logs and their rotation. Each request also goes to a log that nothing rotates.
type site struct {
	*testenv.Nginx
	t *testing.T
}

func startSite(t *testing.T) site {
	var locations strings.Builder
	for _, log := range siteLogs {
		fmt.Fprintf(&locations, "location /%[1]s/ { access_log %[1]s.log main; access_log truth-%[1]s ids; return 200 ok; }\n", log.name)
	}
	s := site{testenv.StartNginx(t, logFormats, locations.String()), t}
	for _, log := range siteLogs {
		mode := fmt.Sprintf("create 0644\npostrotate\nkill -USR1 %d\nendscript", s.Process.Pid)
		if log.copytruncate {
			mode = "copytruncate"
		}
		// su lets logrotate work in a folder that all may write to.
		rules := fmt.Sprintf("%s/%s.log {\nsu %d %d\nrotate 2000\ncompress\ndelaycompress\n%s\n}\n", s.Dir, log.name, os.Geteuid(), os.Getegid(), mode)
		must(t, os.WriteFile(filepath.Join(s.Dir, "rotate-"+log.name), []byte(rules), 0o644))
	}
	return s
}

func (s site) globs() string {
	var globs []string
	for _, log := range siteLogs {
		globs = append(globs, "'"+filepath.Join(s.Dir, log.glob)+"'")
	}
	return strings.Join(globs, ", ")
}

// load makes up to 2,000 requests a second until ctx ends.
func (s site) load(ctx context.Context, random *rand.Rand) {
	client := &http.Client{Transport: &http.Transport{}}
	defer client.CloseIdleConnections()
	for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
		for range 20 {
			url := fmt.Sprintf("%s/%s/%d.mp3", s.URL, siteLogs[random.IntN(len(siteLogs))].name, random.IntN(1000))
			if response, err := client.Get(url); err == nil {
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		}
	}
}

// rotate runs logrotate on one log after another, at random, until ctx ends.
func (s site) rotate(ctx context.Context, random *rand.Rand, logrotate string) (rotations int) {
	for ; ctx.Err() == nil; rotations++ {
		rules := filepath.Join(s.Dir, "rotate-"+siteLogs[random.IntN(len(siteLogs))].name)
		if output, err := exec.Command(logrotate, "--force", "--state", "/dev/null", rules).CombinedOutput(); err != nil {
			s.t.Errorf("logrotate: %v\n%s", err, output)
			break
		}
		time.Sleep(between(random, 200*time.Millisecond, 1200*time.Millisecond))
	}
	return rotations
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

// truth is what nginx logged, read without any of Earshot's code.
type truth struct {
	// survived has the file that holds each line. Every one of them must be stored.
	survived map[string]string
	// destroyed were written between copytruncate's copy and its truncation. A shipper may have read them in time.
	destroyed map[string]bool
	// fragments counts the lines that a copy ends in the middle of.
	fragments int
}

func (s site) truth() truth {
	found := truth{survived: map[string]string{}, destroyed: map[string]bool{}}
	for _, log := range siteLogs {
		paths, _ := filepath.Glob(filepath.Join(s.Dir, log.name+".log*"))
		for _, path := range paths {
			for line := range strings.Lines(s.read(path)) {
				if match := wholeLine.FindStringSubmatch(line); match != nil {
					found.survived[match[1]] = filepath.Base(path)
				} else if found.fragments++; !log.copytruncate || strings.HasSuffix(line, "\n") {
					s.t.Fatalf("%s has the line %q", path, line)
				}
			}
		}
		logged, destroyed := strings.Fields(s.read(filepath.Join(s.Dir, "truth-"+log.name))), 0
		for _, id := range logged {
			if found.survived[id] == "" {
				found.destroyed[id] = true
				destroyed++
			}
		}
		s.t.Logf("%s.log: %d requests in %d files; rotation destroyed %d", log.name, len(logged), len(paths), destroyed)
		if len(paths) < 3 || destroyed > 0 && !log.copytruncate || destroyed >= len(logged)/10 {
			s.t.Fatalf("%s.log was not rotated as this test needs", log.name)
		}
	}
	return found
}

func (s site) read(path string) string {
	content, err := os.ReadFile(path)
	must(s.t, err)
	if strings.HasSuffix(path, ".gz") {
		unzipped, err := gzip.NewReader(bytes.NewReader(content))
		must(s.t, err)
		content, err = io.ReadAll(unzipped)
		must(s.t, err)
	}
	return string(content)
}

// faults compares stored request ids, "" for an unparsed line, with the truth.
func (want truth) faults(stored []string) (faults []string) {
	times, missing := map[string]int{}, map[string]int{}
	for _, id := range stored {
		times[id]++
	}
	if times[""] > want.fragments {
		faults = append(faults, fmt.Sprintf("%d unparsed lines, and the logs have %d fragments", times[""], want.fragments))
	}
	delete(times, "")
	for id, file := range want.survived {
		if times[id] == 0 {
			missing[file]++
		}
	}
	repeated := map[string]int{}
	for id, count := range times {
		if count > 1 {
			repeated[want.survived[id]]++
		}
		if want.survived[id] == "" && !want.destroyed[id] {
			faults = append(faults, "never logged: "+id)
		}
	}
	if len(missing) > 0 {
		faults = append(faults, fmt.Sprint("lines missing, by file: ", missing))
	}
	if len(repeated) > 0 {
		faults = append(faults, fmt.Sprint("lines stored more than once, by file: ", repeated))
	}
	return faults
}

func TestTheComparisonNoticesEachFault(t *testing.T) {
	want := truth{survived: map[string]string{"a": "log"}, destroyed: map[string]bool{"b": true}}
	for stored, faults := range map[string]int{"a": 0, "a,b": 0, "b": 1, "a,a": 1, "a,b,b": 1, "a,c": 1, "a,": 1} {
		if got := want.faults(strings.Split(stored, ",")); len(got) != faults {
			t.Errorf("%s: %q", stored, got)
		}
	}
}
