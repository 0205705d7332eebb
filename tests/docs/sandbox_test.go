package docs

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"earshot/internal/testenv"
)

// sandbox is a folder in which the manual's commands run, with the test's own paths and addresses in place of theirs.
type sandbox struct {
	t   *testing.T
	dir string
	// web answers for every URL with a feed. It is also the proxy, for any address that a program knows by itself.
	web *httptest.Server
	// whileRunning is called once an agent or a server is up, before it is stopped.
	whileRunning func(args []string)
	printed      lockedBuffer
	indexPrefix  func() string
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

const feed = `<rss version="2.0"><channel><title>News</title><item><title>One</title><pubDate>Mon, 05 Oct 2026 10:00:00 GMT</pubDate>
<enclosure url="https://example.org/podcasts/news/1.mp3" length="5000000" type="audio/mpeg"/></item></channel></rss>`

func newSandbox(t *testing.T) *sandbox {
	s := &sandbox{t: t, dir: t.TempDir(), whileRunning: func([]string) {}}
	s.web = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host != "" {
			t.Errorf("a command tried to reach %s", r.URL.Host)
			http.Error(w, "not the test's own", http.StatusForbidden)
			return
		}
		fmt.Fprint(w, feed)
	}))
	t.Cleanup(s.web.Close)
	s.indexPrefix = sync.OnceValue(func() string {
		cluster := testenv.OpenSearch(t)
		prefix := testenv.IndexPrefix(t, cluster)
		s.write("yesterday.log", requests(0, 1))
		if output, err := s.command("import", "--es", cluster, "--index-prefix", prefix, "yesterday.log").CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return prefix
	})
	s.write("feed.xml", feed)
	for _, name := range []string{"var/log/nginx/media.log", "var/log/nginx/access.log", "media.log"} {
		s.write(name, requests(0, 1))
		s.write(name+".1", requests(1, 2))
	}
	return s
}

func (s *sandbox) write(name, text string) { writeFile(s.t, filepath.Join(s.dir, name), text) }

// requests has, for each of some days ago, three downloads of the news and two of the talk show, a repeat and a bot.
func requests(fromDaysAgo, toDaysAgo int) string {
	var log strings.Builder
	for ago := toDaysAgo; ago > fromDaysAgo; ago-- {
		noon := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -ago).Add(12 * time.Hour)
		for _, r := range [][3]string{
			{"1", "news", "Overcast/3.0"}, {"2", "news", "Overcast/3.0"}, {"3", "news", "Spotify/8.9"}, {"1", "talk", "Overcast/3.0"},
			{"4", "talk", "Spotify/8.9"}, {"1", "news", "Overcast/3.0"}, {"5", "news", "Googlebot/2.1"},
		} {
			fmt.Fprintf(&log, "192.0.2.%s - - [%s] \"GET /podcasts/%[3]s/1.mp3?context=%[3]s&x=1 HTTP/1.1\" 200 5000000 \"-\" %[4]q\n", r[0], noon.Format("02/Jan/2006:15:04:05 -0700"), r[1], r[2])
		}
	}
	return log.String()
}

var (
	systemPath  = regexp.MustCompile(`(^|[\s'"=\[])(/(?:var|etc|srv|tmp|mnt|usr|home|backups?)\b)`)
	usesOutputs = regexp.MustCompile(`^(run|replay|(import|serve) .*(-c|--config)|check .*--connect)\b`)
	webAddress  = regexp.MustCompile(`https?://[^/\s'"]+`)
)

// localPaths moves the system's folders into the sandbox.
func (s *sandbox) localPaths(text string) string {
	return systemPath.ReplaceAllString(text, "${1}"+s.dir+"${2}")
}

func (s *sandbox) run(script string) {
	shell := Shell{Dir: s.dir, Earshot: s.earshot, Open: func(path string, flag int) (io.ReadWriteCloser, error) {
		if !strings.HasPrefix(path, s.dir) {
			path = filepath.Join(s.dir, strings.ReplaceAll(path, "/", "_"))
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		return os.OpenFile(path, flag, 0o600)
	}}
	if err := shell.Run(s.t.Context(), s.localPaths(script)); err != nil {
		s.t.Errorf("%v\n%s", err, script)
	}
}

// localAddresses gives a command the test's cluster, web server and ports.
func (s *sandbox) localAddresses(args []string) []string {
	args = slices.Clone(args)
	for i := range args {
		args[i] = webAddress.ReplaceAllString(args[i], s.web.URL)
	}
	if i := slices.Index(args, "--es"); i >= 0 {
		args[i+1] = testenv.OpenSearch(s.t)
		args = append(args, "--index-prefix", s.indexPrefix())
	}
	if args[0] == "serve" {
		args = append(args, "--listen", testenv.FreeAddress(s.t))
	}
	return args
}

func (s *sandbox) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), testenv.Binary(s.t), args...)
	cmd.Dir, cmd.Env = s.dir, []string{"HTTP_PROXY=" + s.web.URL, "HTTPS_PROXY=" + s.web.URL, "HOME=" + s.dir}
	return cmd
}

func (s *sandbox) earshot(shown Command) {
	line := strings.ReplaceAll(strings.Join(shown.Args, " "), s.dir, "")
	for pattern, why := range onlyParsed {
		if regexp.MustCompile(pattern).MatchString(line) {
			s.t.Logf("not run, since it %s: earshot %s", why, line)
			return
		}
	}
	if usesOutputs.MatchString(line) && !strings.Contains(line, "earshot.yaml") {
		s.t.Errorf("earshot %s would use the addresses in a config that is not the test's; add it to onlyParsed", line)
		return
	}
	var messages lockedBuffer
	args := s.localAddresses(shown.Args)
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = shown.Stdin, io.MultiWriter(shown.Stdout, &s.printed), &messages
	cmd.Env = append(shown.Environment, cmd.Env...)
	err := cmd.Start()
	if err == nil {
		err = s.await(cmd, args, &messages)
	}
	if (err != nil) != regexp.MustCompile(shownFailing).MatchString(line) {
		s.t.Errorf("earshot %s: %v\n%s", line, err, messages.String())
	}
}

// await stops a command that would run for ever, once it has said that it is up.
func (s *sandbox) await(cmd *exec.Cmd, args []string, messages *lockedBuffer) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	if !slices.Contains([]string{"run", "serve", "tap"}, args[0]) || slices.Contains(args, "--once") {
		return <-ended
	}
	for messages.String() == "" {
		select {
		case err := <-ended:
			return fmt.Errorf("ended by itself: %w", err)
		case <-time.After(10 * time.Millisecond):
		}
	}
	s.whileRunning(args)
	_ = cmd.Process.Signal(syscall.SIGTERM) // if it has failed, Wait says so
	return <-ended
}
