package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"earshot/event"
	_ "earshot/filters/drop"
	_ "earshot/filters/grok"
	"earshot/inputs"
	_ "earshot/inputs/file"
	"earshot/internal/cli"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/outputs"
	_ "earshot/outputs/elasticsearch"
	_ "earshot/outputs/file"
	_ "earshot/outputs/store"
	"earshot/pipelines"
)

// site is a folder with a config, and the log of the agent that runs it.
type site struct {
	*testing.T
	dir   string
	flags ConfigFlags

	mu  sync.Mutex
	log strings.Builder
}

func newSite(t *testing.T, config string) *site {
	s := &site{T: t, dir: t.TempDir()}
	s.flags.Path = filepath.Join(s.dir, "earshot.yaml")
	s.write("earshot.yaml", config)
	return s
}

func (s *site) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *site) logged(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(s.log.String(), text)
}

func (s *site) write(name, content string) {
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.Fatal(err)
	}
}

func (s *site) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(content)
}

func (s *site) supervise() (reload chan os.Signal) {
	reload = make(chan os.Signal)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- Supervise(ctx, &s.flags, s, reload) }()
	s.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			s.Error(err)
		}
	})
	return reload
}

func TestReloadKeepsTheOldConfigWhenTheNewIsBad(t *testing.T) {
	pipeline := func(output string) string {
		return "pipelines: [{inputs: [file: {paths: ['*.log']}], outputs: [file: " + output + "]}]\n"
	}
	s := newSite(t, pipeline("old.json"))
	reload := s.supervise()
	lines := 0
	arrives := func(output string) {
		t.Helper()
		lines++
		s.write(fmt.Sprint(lines, ".log"), fmt.Sprint("line ", lines, "\n"))
		testenv.Eventually(t, "the line is in "+output, func() bool { return strings.Contains(s.read(output), fmt.Sprint("line ", lines)) })
	}
	reloadWith := func(config, logged string) {
		t.Helper()
		s.write("earshot.yaml", config)
		reload <- syscall.SIGHUP
		testenv.Eventually(t, logged, func() bool { return s.logged(logged) })
	}
	arrives("old.json")
	reloadWith(pipeline("{pth: x}"), "the old one stays in force")
	arrives("old.json")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	reloadWith(pipeline("never.json")+"status: "+taken.Addr().String(), "going back to the old one")
	arrives("old.json")

	reloadWith(pipeline("new.json")+"log: {format: json}", `"msg":"running"`)
	arrives("new.json")
	if all := s.read("old.json") + s.read("never.json") + s.read("new.json"); strings.Count(all, "\n") != lines {
		t.Errorf("want each of %d lines once, got:\n%s", lines, all)
	}
}

type poller struct{}

func (p *poller) Build(plugin.Env) (inputs.Input, error) { return p, nil }
func (*poller) Trigger() bool                            { return true }

func (*poller) Run(ctx context.Context, _ inputs.Sink) error {
	<-ctx.Done()
	return nil
}

// picky refuses the events that hold a word.
type picky struct {
	Word string `yaml:"word" short:"true"`
	env  outputs.Env
}

func (p *picky) Build(env outputs.Env) (outputs.Output, error) {
	return &picky{Word: p.Word, env: env}, nil
}

func (*picky) Open(context.Context) error  { return nil }
func (*picky) Flush(context.Context) error { return nil }
func (*picky) Close() error                { return nil }

func (p *picky) Write(_ context.Context, events []*event.Event) error {
	for _, e := range events {
		if document := new(event.Encoder).Append(nil, e); strings.Contains(string(document), p.Word) {
			p.env.DeadLetters.Add(e.ID, e.Dated(), document, "holds "+p.Word)
		} else {
			p.env.Tally.Written.Add(1)
		}
	}
	return nil
}

func init() {
	inputs.Registry.Register(inputs.Plugin{Name: "poller", New: func() inputs.Options { return &poller{} }})
	outputs.Registry.Register(outputs.Plugin{Name: "picky", New: func() outputs.Options { return &picky{} }})
}

func TestStatusEndpoint(t *testing.T) {
	address := testenv.FreeAddress(t)
	s := newSite(t, `
status: {listen: "`+address+`", token: sesame}
pipelines:
  - inputs: [file: {paths: [a.log]}, poller]
    filters: [drop: {if: message == "noise"}, grok: {patterns: ['^\d+$']}]
    outputs: [file: out.json]
`)
	s.write("a.log", "1\nnoise\nGET /?token=s3cret\n")
	s.supervise()
	testenv.WaitForPort(t, address)
	base := "http://user:sesame@" + address
	testenv.Eventually(t, "the metrics count the output", func() bool {
		_, metrics := testenv.Call(t, http.MethodGet, base+"/metrics", "")
		return strings.Contains(metrics, `earshot_events_out_total{pipeline="main",output="file"} 2`)
	})
	_, metrics := testenv.Call(t, http.MethodGet, base+"/metrics", "")
	for _, want := range []string{
		`earshot_events_in_total{pipeline="main"} 3`, `earshot_events_dropped_total{pipeline="main",reason=`, "# TYPE earshot_spool_bytes gauge",
		`earshot_events_failed_total{pipeline="main",tag="_grokparsefailure"} 1`, "earshot_lag_bytes{", "earshot_retries_total{",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %s in:\n%s", want, metrics)
		}
	}
	var page StatusPage
	_, body := testenv.Call(t, http.MethodGet, base+"/status", "")
	if err := json.Unmarshal([]byte(body), &page); err != nil || page.Pipelines[0].Examples[0].Line != 3 || strings.Contains(body, "s3cret") {
		t.Errorf("%v in %s", err, body)
	}
	for request, want := range map[string]int{
		"GET http://" + address + "/healthz": 200, "GET http://" + address + "/status": 401, "POST http://" + address + "/pipelines/main/run": 401,
		"POST " + base + "/pipelines/main/run": 202, "POST " + base + "/pipelines/other/run": 404,
	} {
		method, url, _ := strings.Cut(request, " ")
		if got, _ := testenv.Call(t, method, url, ""); got != want {
			t.Errorf("%s: %d, want %d", request, got, want)
		}
	}
}

func TestHealthOutlastsAPassingFault(t *testing.T) {
	now := time.Now()
	for lasted, want := range map[time.Duration]bool{time.Second: true, time.Minute: false} {
		status := pipelines.Status{Outputs: []pipelines.OutputStatus{{Error: "refused", FailingSince: now.Add(-lasted)}}}
		if healthy([]pipelines.Status{status}, now) != want {
			t.Errorf("after %s, healthy is %v", lasted, !want)
		}
	}
}

func TestEveryProblemIsReportedInOrder(t *testing.T) {
	s := newSite(t, `status: 0.0.0.0:9614
pipelines:
  - inputs: [fiel: {}]
    filters:
      - grok:
          patterns: ['%{WORD}', '%{COMBINEDAPACHLOG}']
    outputs: [file: {path: [a, b]}]
datadir: x
`)
	_, err := New(&s.flags, io.Discard, false)
	got := strings.Split(fmt.Sprint(err), "\n")
	want := [][2]string{{":1:", "allow_unauthenticated"}, {":3:", `"file"?`}, {":6:", `"COMBINEDAPACHELOG"?`}, {":7:", "a list"}, {":8:", `"data_dir"?`}}
	if !cli.IsUsage(err) || len(got) != len(want) {
		t.Fatalf("got %v", err)
	}
	for i, parts := range want {
		if !strings.Contains(got[i], "earshot.yaml"+parts[0]) || !strings.Contains(got[i], parts[1]) {
			t.Errorf("got %s, want %q", got[i], parts)
		}
	}
}

func TestReplaySendsMendedLettersAndKeepsTheRest(t *testing.T) {
	s := newSite(t, "pipelines: [{inputs: [file: {paths: [a.log]}], outputs: [picky: bad]}]")
	s.write("a.log", "good\nbad one\nbad two\n")
	const letters = "earshot-data/dead-letters/main.picky.ndjson"
	if err := RunOnce(t.Context(), &s.flags, s); err == nil || !s.logged("1 written, 2 refused") || !strings.Contains(s.read(letters), `"reason":"holds bad"`) {
		t.Fatalf("%v\n%s%s", err, &s.log, s.read(letters))
	}
	saved := "\ufeff" + strings.ReplaceAll(strings.Replace(s.read(letters), "bad one", "mended", 1), "\n", "\r\n")
	s.write(letters, saved+"{oops\n")
	if err := Replay(t.Context(), &s.flags, s); !strings.Contains(fmt.Sprint(err), "main.picky.ndjson:3: not a dead letter") {
		t.Fatalf("got %v", err)
	}
	s.write(letters, saved)
	err := Replay(t.Context(), &s.flags, s)
	left, _ := filepath.Glob(filepath.Join(s.dir, letters+"*"))
	if rest := s.read(letters); err == nil || !s.logged("1 written, 1 refused") || len(left) != 1 || strings.Count(rest, "\n") != 1 ||
		!strings.Contains(rest, "bad two") || !strings.Contains(rest, `"dated":false`) {
		t.Errorf("%v, files %q\n%s%s", err, left, &s.log, rest)
	}
}

func TestFormatOneLettersStillReplay(t *testing.T) {
	s := newSite(t, "pipelines: [{inputs: [file: {paths: [a.log]}], outputs: [file: {path: out.json, id_field: id}]}]")
	if err := os.CopyFS(filepath.Join(s.dir, "earshot-data/dead-letters"), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	err := Replay(t.Context(), &s.flags, s)
	if got := s.read("out.json"); err != nil || got != `{"@timestamp":"2026-10-05T17:00:00Z","bytes":5,"id":"Dp5q6jof4NoBA7dmUqA"}`+"\n" {
		t.Errorf("%v: %s", err, got)
	}
}

func TestBackendComesFromFlagsThenTheConfig(t *testing.T) {
	const es, store = "elasticsearch: {urls: ['http://127.0.0.1:1'], username: u, password: p}", "store: {dir: kept}"
	with := func(outputs ...string) string {
		return "pipelines: [{inputs: [poller], outputs: [" + strings.Join(outputs, ", ") + "]}]\n"
	}
	for _, c := range []struct{ config, args, want string }{
		{"", "", "earshot-data/store"},
		{with(es, store), "", "kept"},
		{with(es), "", "http://127.0.0.1:1 as u"},
		{with(es), "--store other", "other"},
		{with(es, store), "--es http://127.0.0.1:2", "http://127.0.0.1:2 as "},
		{with(store) + "report: {es: 'http://127.0.0.1:3'}", "", "http://127.0.0.1:3 as "},
	} {
		var flags BackendFlags
		set := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.Register(set)
		err := set.Parse(append(strings.Fields(c.args), "-c", newSite(t, c.config).flags.Path))
		_, backend, resolveErr := flags.Resolve()
		got := string(backend.Store)
		if backend.ES != nil {
			got += backend.ES.URLs[0].Reveal() + " as " + backend.ES.Username
		}
		if err = errors.Join(err, resolveErr); err != nil || !strings.HasSuffix(got, c.want) {
			t.Errorf("%q %s: got %s, %v", c.config, c.args, got, err)
		}
	}
}
