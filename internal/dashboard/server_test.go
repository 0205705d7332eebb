package dashboard_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"earshot/event"
	"earshot/internal/agent"
	"earshot/internal/config"
	"earshot/internal/dashboard"
	"earshot/internal/deadletter"
	"earshot/internal/testenv"
	"earshot/pipelines"
	"earshot/reports"
	"earshot/reports/query"
	"earshot/reports/query/onstore"
	"earshot/reports/reporttest"
)

func TestAPIAndPagesOnEitherBackend(t *testing.T) {
	reporttest.Both(t, station(), func(t *testing.T, b *reporttest.Backend) {
		base := serve(t, b.Backend, "")
		for _, format := range []string{"json", "csv"} {
			want := earshot(t, "report", "downloads", "-c", b.Config, "--by", "show", "--from", "2026-10-03", "--zone", "Asia/Tokyo", "--format", format)
			got := get(t, base+"api/reports/downloads?by=show&from=2026-10-03&zone=Asia/Tokyo&format="+format)
			if got.body != want || !strings.HasPrefix(got.header.Get("Earshot-Rule"), "iab: ") {
				t.Errorf("got %+v, want %s", got, want)
			}
		}
		get(t, base+"api/reports/overview?range=2026-10").want(t, http.StatusOK, `{"page":"podcasts","figure":"Downloads","value":35,`, `"figure":"Hours listened","value":3.50`)
		for _, page := range []string{"podcasts", "live", "twitch", "pipeline"} {
			if r := get(t, base+page+"?range=2026-10"); r.status != http.StatusOK || strings.Contains(r.body, `<div class="message failure"`) {
				t.Errorf("%s: %+v", page, r)
			}
		}

		simple, overview := reports.NewRequest(), must(reports.Find("overview"))
		simple.Rule = "simple"
		var page strings.Builder
		if err := must(overview.Answer(t.Context(), b.Backend, simple, time.Now())).Write(&page, "html"); err != nil {
			t.Fatal(err)
		}
		if marked := strings.Contains(page.String(), ">estimate<"); marked != (b.URL != "") {
			t.Errorf("marked as estimates: %t", marked)
		}
		if strings.Contains(page.String(), "not a log line") {
			t.Error("a file shows a raw line")
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRefusals(t *testing.T) {
	b := reporttest.Store(t, station()[0])
	base, out := serve(t, b.Backend, "max_buckets: 10"), filepath.Join(t.TempDir(), "out")
	for path, want := range map[string]reply{
		"api/reports/downlods":                       {status: 404, body: "downloads"},
		"api/reports/downloads?out=" + out:           {status: 400, body: "only in the config"},
		"api/reports/downloads?feed=" + base:         {status: 400, body: "only in the config"},
		"api/reports/downloads?exclude_ip=" + out:    {status: 400, body: "only in the config"},
		"api/reports/downloads?store=" + out:         {status: 400, body: "unknown option"},
		"api/reports/downloads?where=show=a;b":       {status: 400, body: "URL-encoded"},
		"api/reports/downloads?every=hour":           {status: 400, body: "over 10 periods"},
		"api/reports/downloads?by=show":              {status: 400, body: "over 10 rows"},
		"api/reports/top?by=verb%22)--":              {status: 400, body: "unknown field"},
		"api/reports/count?dataset=../requests":      {status: 400, body: "dataset name"},
		"api/reports/listeners":                      {status: 422, body: "has no dataset"},
		"api/reports/count?every=all&where=verb='--": {status: 200, body: `"count":0`},
		"api/reports":               {status: 200, body: `"name":"downloads"`},
		"podcasts?from=soon":        {status: 400, body: "Choose a range above"},
		"podcasts?where=shw=news":   {status: 400, body: "cannot be filtered by"},
		"podcasts?range=2026-01-05": {status: 200, body: "The data runs from 1 Oct 2026"},
		"live":                      {status: 200, body: "earshot import --format icecast"},
		"static/document.tmpl":      {status: 404},
	} {
		t.Run(path, func(t *testing.T) { get(t, base+path).want(t, want.status, want.body) })
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("a request wrote a file")
	}
}

func TestWhoMayAsk(t *testing.T) {
	nothing := onstore.New(filepath.Join(t.TempDir(), "none"))
	open := serve(t, nothing, "")
	get(t, open).want(t, http.StatusOK, "There is nothing to show here yet.", "earshot demo")
	get(t, open, "Host", "rebound.example.org").want(t, http.StatusForbidden, "localhost")
	if policy := get(t, open).header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
	guarded := serve(t, nothing, "token: 0123456789abcdef")
	get(t, guarded+"api/reports").want(t, http.StatusUnauthorized, "token")
	get(t, guarded+"api/reports", "Authorization", "Bearer 0123456789abcdef").want(t, http.StatusOK, "downloads")

	for text, want := range map[string]string{"{listen: '0.0.0.0:9615'}": "needs a password", "{listen: ':9615', token: short}": "at least 16"} {
		var options dashboard.Options
		if err := config.DecodeText(text, &options); err != nil {
			t.Fatal(err)
		}
		if err := options.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// stuck is a backend that answers nothing until it is let go.
type stuck struct {
	query.Backend
	opened atomic.Int32
	letGo  chan struct{}
}

func (s *stuck) Open(ctx context.Context) (*query.Session, error) {
	s.opened.Add(1)
	<-s.letGo
	<-ctx.Done()
	return nil, io.ErrUnexpectedEOF
}

func TestTimeLimitAndTurns(t *testing.T) {
	backend := &stuck{letGo: make(chan struct{})}
	address, first := serve(t, backend, "timeout: 200ms, max_queries: 1")+"api/reports/count", make(chan reply)
	go func() { first <- get(t, address) }()
	testenv.Eventually(t, "the first call", func() bool { return backend.opened.Load() == 1 })
	get(t, address).want(t, http.StatusServiceUnavailable, "too many")
	close(backend.letGo)
	(<-first).want(t, http.StatusGatewayTimeout, "dashboard.timeout")
}

func TestAKeptPageIsNeverPassedOffAsNew(t *testing.T) {
	b := reporttest.Store(t, station()[0])
	page := serve(t, b.Backend, "", func(s *dashboard.Server) { s.KeepPagesOver(0) }) + "podcasts?range=2026-10"
	get(t, page).want(t, http.StatusOK, `"value">35<`)
	more := reporttest.WriteFile(t, `192.0.2.7 - - [02/Oct/2026:10:00:00 +0000] "GET /a.mp3 HTTP/1.1" 200 2000000 "-" "VLC/3"`+"\n")
	earshot(t, "import", "--store", b.Dir, more)
	get(t, page, "Accept", "text/html").want(t, http.StatusOK, `"value">35<`, "Newer ones are on their way")
	get(t, page).want(t, http.StatusOK, `"value">36<`)
	if r := get(t, page, "Accept", "text/html"); strings.Contains(r.body, "on their way") || !strings.Contains(r.body, `"value">36<`) {
		t.Errorf("unchanged data: %s", r.body)
	}
}

func TestPipelinePageInTheAgentAndBesideIt(t *testing.T) {
	dir, inside, beside := t.TempDir(), testenv.FreeAddress(t), testenv.FreeAddress(t)
	flags := agent.BackendFlags{ConfigFlags: agent.ConfigFlags{Path: reporttest.WriteFile(t, fmt.Sprintf(
		"{data_dir: %q, dashboard: %q, status: {listen: %q, token: secret}, pipelines: [{inputs: [file: %q], filters: [preset: nginx], outputs: [store]}]}",
		dir, inside, testenv.FreeAddress(t), reporttest.WriteFile(t, station()[0].Lines)))}}
	letters := deadletter.NewWriter(pipelines.DeadLetterDir(dir), deadletter.Address{Pipeline: "main", Output: "elasticsearch"})
	var id event.ID
	letters.Add(id, true, []byte("{}"), "the mapping refused it")
	if _, _, err := letters.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	background(t, func(ctx context.Context) error { return agent.Serve(ctx, &flags, beside, io.Discard) })
	testenv.WaitForPort(t, beside)
	get(t, "http://"+beside+"/pipeline").want(t, http.StatusOK, "The agent does not answer", "the mapping refused it")

	background(t, must(agent.New(&flags.ConfigFlags, io.Discard, false)).Run)
	testenv.WaitForPort(t, inside)
	for _, address := range []string{inside, beside} {
		var r reply
		testenv.Eventually(t, "the stored lines", func() bool {
			r = get(t, "http://"+address+"/pipeline?from=2026-10-01")
			return strings.Contains(r.body, `id="examples"`) && strings.Contains(r.body, `id="latest-failures"`)
		})
		r.want(t, http.StatusOK, `<td>main</td><td class="n">37</td><td class="n">1</td>`, "not a log line", "Throughput", "main / store")
		if strings.Contains(r.body, "hunter2") {
			t.Error("a failed line shows its token")
		}
	}
}
