package importer

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"earshot/event"
	_ "earshot/filters/all"
	_ "earshot/inputs/file"
	"earshot/internal/cli"
	"earshot/internal/lines"
	"earshot/internal/store/storetest"
	"earshot/internal/testenv"
	_ "earshot/outputs/file"
)

// user runs commands in a folder, against one backend.
type user struct {
	*testing.T
	dir     string
	backend []string
	stdin   string
	// count returns how many requests the backend has.
	count func() int
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{T: t, dir: t.TempDir()}
	u.backend = []string{"--store", u.path("store")}
	u.count = func() int { return len(u.stored("requests")) }
	return u
}

func onBothBackends(t *testing.T, test func(*user)) {
	t.Parallel()
	t.Run("store", func(t *testing.T) { test(newUser(t)) })
	t.Run("cluster", func(t *testing.T) {
		url := testenv.OpenSearch(t)
		u, prefix := newUser(t), testenv.IndexPrefix(t, url)
		u.backend = []string{"--es", url, "--index-prefix", prefix}
		u.count = func() (count int) {
			testenv.Call(t, "POST", url+"/"+prefix+"-*/_refresh", "")
			_, body := testenv.Call(t, "GET", url+"/"+prefix+"-*/_count", "")
			_, err := fmt.Sscanf(body, `{"count":%d`, &count)
			storetest.Must(t, err)
			return count
		}
		test(u)
	})
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) save(name, text string) string {
	u.Helper()
	storetest.Must(u, os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	storetest.Must(u, os.WriteFile(u.path(name), []byte(text), 0o600))
	return u.path(name)
}

func (u *user) pack(tool, text string) string {
	u.Helper()
	command := exec.Command(testenv.Program(u, tool))
	command.Stdin = strings.NewReader(text)
	packed, err := command.Output()
	storetest.Must(u, err)
	return string(packed)
}

func (u *user) stored(dataset string) []*event.Event {
	return storetest.Read(u, storetest.Dataset(u, u.path("store"), dataset))
}

func (u *user) parse(register func(*pflag.FlagSet), args []string) []string {
	u.Helper()
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	register(set)
	storetest.Must(u, set.Parse(args))
	return set.Args()
}

func (u *user) try(args ...string) (summary string, err error) {
	var flags Flags
	var stderr bytes.Buffer
	err = Import(context.Background(), &flags, u.parse(flags.Register, append(args, u.backend...)), strings.NewReader(u.stdin), &stderr)
	return stderr.String(), err
}

// imports holds that the import succeeds, and says want.
func (u *user) imports(want string, args ...string) {
	u.Helper()
	if summary, err := u.try(args...); err != nil || !strings.Contains(summary, want) {
		u.Fatalf("%q: got %v and\n%swant %q", args, err, summary, want)
	}
}

func (u *user) fails(want string, args ...string) error {
	u.Helper()
	summary, err := u.try(args...)
	if err == nil || !strings.Contains(err.Error(), want) {
		u.Fatalf("%q: got %v and\n%swant %q", args, err, summary, want)
	}
	return err
}

func (u *user) has(want int) {
	u.Helper()
	if got := u.count(); got != want {
		u.Fatalf("%d events are stored, want %d", got, want)
	}
}

func encoded(e *event.Event) string { return string(new(event.Encoder).Append(nil, e)) }

// requests returns the lines from one number up to another of an nginx log.
func requests(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, `192.0.2.%d - - [05/Oct/2026:22:%02d:%02d +0000] "GET /%d.mp3?context=news HTTP/1.1" 200 5000000 "-" "Overcast/3.0"`+"\n", i%200, i/60%60, i%60, i)
	}
	return text.String()
}

func TestNoLineCountsTwice(t *testing.T) {
	onBothBackends(t, func(u *user) {
		text := requests(0, 100) + requests(99, 100)
		log := u.save("a.log", text)
		u.imports("101 lines read, 101 stored, 0 already present, 0 dropped, 0 failed", log)
		u.imports("0 stored, 303 already present", log, u.save("a.gz", u.pack("gzip", text)), u.save("crlf.log", strings.ReplaceAll(text, "\n", "\r\n")))
		text += requests(99, 300)
		u.imports("a.log:303: the last line is cut off", u.save("a.log", text+requests(300, 301)[:60]))
		u.stdin = u.pack("zstd", text+requests(300, 301))
		u.imports("1 stored, 302 already present", "-")
		u.has(303)
	})
}

func TestALineCutWhereItStillParsesCountsOnce(t *testing.T) {
	u := newUser(t)
	const tail = ` 0.250 - . "bytes=0-99"`
	text := strings.TrimSuffix(strings.ReplaceAll(requests(0, 9), "\n", tail+"\n"), "\n")
	for _, missing := range []int{len(tail), len(tail) - 4, 1} {
		u.imports("a.log:9: the last line is cut off", u.save("a.log", text[:len(text)-missing]))
	}
	u.imports("1 stored, 8 already present", u.save("a.log", text))
	u.imports("0 stored, 9 already present", u.save("a.log", text+"\n"))
}

func TestAShortLogThatGrowsByRepeatsIsNoAlarm(t *testing.T) {
	u := newUser(t)
	for count := 1; count < 40; count *= 3 {
		u.imports("stored", u.save("a.log", strings.Repeat(requests(0, 1), count)))
		u.has(count)
	}
}

func TestLinesUnderAnotherIdentity(t *testing.T) {
	onBothBackends(t, func(u *user) {
		shipped := u.save("shipped.log", requests(100, 400))
		u.imports("300 stored", "--source", "web1", shipped)
		u.has(300)
		_ = u.fails("--source NAME", u.save("new.log", requests(500, 510)), shipped)
		_ = u.fails("under another identity", u.save("joined.gz", u.pack("gzip", requests(0, 400))))
		u.has(300)
		u.imports("0 stored, 300 already present", "--source", "web1", shipped)
		u.imports("300 stored", "--source", "web2", shipped)
		u.imports("300 stored", "--force", shipped)
		u.has(900)
	})
}

func TestReplaceLeavesOnlyTheCorrectedEvents(t *testing.T) {
	onBothBackends(t, func(u *user) {
		log := u.save("a.log", requests(0, 5)+"192.0.2.9 [04/Oct/2026:10:00:00 +0000] GET /x.mp3 HTTP/1.1|200\n")
		u.imports("a.log:6 (_grokparsefailure)", log, u.save("b.log", requests(10, 12)))
		u.has(8)
		u.imports("5 stored, 0 already present, 1 dropped", "--replace", "--log-format", "$remote_addr [$time_local] $request|$status",
			"--filters", u.save("f.yaml", `- drop: {if: 'request_path == "/0.mp3"'}`), log)
		u.has(7)
		if u.backend[0] == "--store" {
			for _, e := range u.stored("requests") {
				if e.Get(event.Tags).Present() {
					u.Errorf("still stored: %s", e.Get(event.Message))
				}
			}
		}
	})
}

func TestDamageCostsNoOtherLine(t *testing.T) {
	u := newUser(t)
	whole := u.pack("gzip", requests(1000, 2500))
	u.save("logs/cut.gz", whole[:len(whole)*2/3])
	u.save("logs/2026/a.log", "\x16\x03\x01 rubbish\n"+requests(0, 2)+strings.Repeat("x", lines.MaxLine+1)+"\n"+requests(2, 4))
	u.save("logs/b.bz2", u.pack("bzip2", requests(4, 10)))
	u.save("logs/empty.log", "")
	u.save("logs/.hidden/c.log", "not a log\n")
	summary, err := u.try(u.path("logs"), u.path("logs/*.bz2"), u.path("missing.log"))
	saved := u.count() - 12
	if err == nil || cli.IsUsage(err) || saved < 700 || !strings.Contains(err.Error(), fmt.Sprintf("cut.gz:%d: the gzip archive is cut off", saved+1)) ||
		!strings.Contains(err.Error(), "missing.log") || !strings.Contains(summary, "2 failed (_grokparsefailure 1, _linetoolong 1)") {
		t.Fatalf("%d saved; got %v and\n%s", saved, err, summary)
	}
	u.imports("0 failed", u.save("logs/cut.gz", whole))
	u.has(12 + 1500)
}

const (
	icecastLine = `192.0.2.1 - - [05/Oct/2026:22:00:00 +0000] "GET /live HTTP/1.1" 200 960000 "-" "VLC/3.0" 60` + "\n"
	listenLine  = `{"type":"listen","time":"2026-10-05T22:00:00Z","session_id":"s","stream":"live","duration":30,"client":{"ip":"192.0.2.1","ua":"VLC"}}` + "\n"
	commentLine = `{"author":"[deleted]","time_spent":12,"edited":false,"created_utc":"1420070400"}` + "\n"
)

func TestWrongFormatIsSaidBeforeAnythingIsStored(t *testing.T) {
	u := newUser(t)
	good := u.save("good.log", requests(0, 3))
	_ = u.fails("use --format icecast", good, u.save("icecast.log", icecastLine))
	_ = u.fails("use --format nginx", "--format", "streammachine", good)
	_ = u.fails("use --format streammachine", u.save("listens.json", listenLine))
	_ = u.fails("use --format ndjson --dataset NAME --time-field created_utc", u.save("c.json", commentLine))
	_ = u.fails("use --time-field created_utc", "--format", "ndjson", "--dataset", "c", u.path("c.json"))
	_ = u.fails("--time-field created_utc", "--format", "ndjson", "--dataset", "c", "--time-field", "created", u.path("c.json"))
	_ = u.fails("No built-in format fits", u.save("error.log", strings.Repeat("2026/10/05 [error] 1#1: oops\n", 5)))
	_ = u.fails("carriage return", u.save("mac.log", strings.ReplaceAll(requests(0, 3), "\n", "\r")))
	_ = u.fails("carriage return", "--format", "icecast", u.save("mac.log", strings.Repeat(strings.TrimSpace(icecastLine)+"\r", 3)))
	_ = u.fails("carriage return", "--format", "twitch-chat", u.save("mac.log", strings.Repeat("[2024-03-05 12:00:01] #ada bob: "+strings.Repeat("a", 400)+"\r", 3)))
	_ = u.fails("on_failure: ignore", "--filters", u.save("more.yaml", "- grok: {field: verb, patterns: [PUT]}"), good)
	u.stdin = icecastLine
	_ = u.fails("use --format icecast", "-")
	if _, err := os.Stat(u.path("store")); err == nil {
		t.Error("a store was made")
	}
	u.imports("5 stored", "--force", u.path("error.log"))
	u.imports("3 lines read", u.save("short.log", "rubbish\n"), u.save("other.log", requests(5, 7)))
	u.imports("100 failed", u.save("late.log", strings.Repeat("rubbish\n", 100)+requests(10, 300)))
}

func TestBadUsage(t *testing.T) {
	u := newUser(t)
	log := u.save("a.log", requests(0, 1))
	for want, args := range map[string][]string{
		`did you mean "nginx"`:     {"--format", "ngnix", log},
		"--dataset comments":       {"--format", "ndjson", log},
		"--segment 6s":             {"--format", "hls", log},
		"--time-field does not":    {"--time-field", "at", log},
		"unknown time zone":        {"--format", "ndjson", "--dataset", "d", "--zone", "Mars", log},
		"f.yaml:1":                 {"--filters", u.save("f.yaml", "- mutat: {}"), log},
		"save it to a file first":  {"--replace", "-"},
		"expected a lower-case le": {"--dataset", "../x", log},
	} {
		if err := u.fails(want, args...); !cli.IsUsage(err) {
			t.Errorf("%q: %v is no usage error", args, err)
		}
	}
}

func TestJSONHoweverItIsLaidOut(t *testing.T) {
	u := newUser(t)
	a, b := strings.TrimSpace(commentLine), `{"author":"ada","created_utc":1420070401}`
	args := []string{"--format", "ndjson", "--dataset", "comments", "--time-field", "created_utc",
		"--filters", u.save("clean.yaml", "- mutate: {remove: [edited], null_values: ['[deleted]']}")}
	u.imports("2 stored", append(args, u.save("lines.json", a+"\n"+b+"\n"))...)
	u.imports("0 stored, 4 already present", append(args, u.save("run.json", a+b), u.save("array.json", "[\n  "+a+",\n  "+b+"\n]\n"))...)
	u.imports("1 stored", append(args, u.save("pretty.json", "{\n  \"author\": \"bo\",\n  \"created_utc\": 1420070402\n}"))...)
	var authors []string
	for _, e := range u.stored("comments") {
		authors = append(authors, fmt.Sprint(e.Time()/1e6%10, e.Get(event.NameOf("author")).Text(), e.Get(event.NameOf("edited")).Present()))
	}
	if got := strings.Join(authors, " "); len(authors) != 3 || !strings.Contains(got, "0false") || !strings.Contains(got, "1adafalse") || !strings.Contains(got, "2bofalse") {
		t.Errorf("got %q", got)
	}
}

const twoPipelines = `
pipelines:
  - name: podcasts
    inputs: [file: {paths: [media.log], add_fields: {nginx_host: web1}}]
    filters: [preset: nginx, mutate: {remove: [clientip]}, drop: {if: 'request_path == "/1.mp3"'}]
    outputs: [file: {path: out.ndjson}]
  - name: other
    inputs: [file: other.log]
    filters: [preset: nginx]
    outputs: [file: {path: out.ndjson}]
`

func TestAConfigsPipelineParsesItsBackfill(t *testing.T) {
	u := newUser(t)
	conf := u.save("earshot.yaml", twoPipelines)
	_ = u.fails("choose one with --pipeline", "-c", conf, u.save("unknown.log", requests(2, 3)))
	u.imports("pipeline podcasts", "-c", conf, u.save("media.log.3.gz", u.pack("gzip", requests(0, 2))))
	u.imports("1 stored", "-c", conf, "--pipeline", "podcasts", u.path("unknown.log"))
	u.has(2)
	for _, e := range u.stored("requests") {
		if e.Get(event.NameOf("clientip")).Present() || e.Get(event.NameOf("nginx_host")).Text() != "web1" {
			t.Errorf("got %s", encoded(e))
		}
	}
}

func TestUnreachableCluster(t *testing.T) {
	u := newUser(t)
	u.backend = []string{"--es", "http://" + testenv.FreeAddress(t), "--give-up-after", "200ms"}
	log := u.save("a.log", requests(0, 3))
	for _, args := range [][]string{{log}, {"--force", log}} {
		if err := u.fails("gave up after 200ms", args...); cli.IsUsage(err) {
			t.Errorf("%v is a usage error", err)
		}
	}
}

func TestInterruptWhileStdinIsOpen(t *testing.T) {
	u := newUser(t)
	reader, writer := io.Pipe()
	defer writer.Close()
	ctx, interrupt := context.WithCancel(context.Background())
	go func() {
		for _, part := range []string{requests(0, 2), requests(2, 3), "half"} {
			_, _ = io.WriteString(writer, part)
		}
		interrupt()
	}()
	var flags Flags
	err := Import(ctx, &flags, u.parse(flags.Register, append(u.backend, "-")), reader, io.Discard)
	if err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Errorf("got %v", err)
	}
	u.has(3)
}
