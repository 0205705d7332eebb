package delivery_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	_ "earshot/filters/all"
	_ "earshot/inputs/file"
	"earshot/internal/agent"
	"earshot/internal/testenv"
	_ "earshot/outputs/store"
)

// site is a folder with a config, and a log that has a download on each of the last 40 days.
type site struct {
	t   *testing.T
	dir string
	log recorder
}

// recorder collects texts from any goroutine.
type recorder struct {
	mu    sync.Mutex
	texts []string
}

func (r *recorder) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.texts = append(r.texts, string(text))
	return len(text), nil
}

func (r *recorder) all() (text string, count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.texts, ""), len(r.texts)
}

// newSite takes more of the config. Its schedule "daily" last ran long ago, as the first format of the state says.
func newSite(t *testing.T, config string) *site {
	s := &site{t: t, dir: t.TempDir()}
	var log bytes.Buffer
	for back := 40; back >= 0; back-- {
		fmt.Fprintf(&log, `192.0.2.1 - - [%s] "GET /a.mp3?context=news HTTP/1.1" 200 2000000 "-" "VLC/3"`+"\n",
			time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -back).Format("02/Jan/2006:15:04:05 -0700"))
	}
	state, err := os.ReadFile("testdata/state-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	s.write("media.log", log.String())
	s.write("data/schedules/daily.json", string(state))
	s.write("earshot.yaml", "data_dir: data\ngive_up_after: 1ms\npipelines: [{inputs: [file: media.log], filters: [preset: nginx], outputs: [store]}]\n"+config)
	return s
}

func (s *site) write(name, text string) {
	path := filepath.Join(s.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // the write says if it failed
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) flags() *agent.ConfigFlags {
	return &agent.ConfigFlags{Path: filepath.Join(s.dir, "earshot.yaml")}
}

func (s *site) once() error { return agent.RunOnce(s.t.Context(), s.flags(), &s.log) }

func (s *site) files() []string {
	paths, _ := filepath.Glob(filepath.Join(s.dir, "out", "*"))
	return paths
}

func TestAMissedRunHappensOnceAsOfItsTime(t *testing.T) {
	s := newSite(t, `reports:
  - {name: daily, report: downloads, schedule: "0 6 1 * *", zone: Asia/Tokyo, from: -2d, out: out/downloads.csv}
  - {name: new, report: overview, schedule: "@daily", out: "out/%{+yyyy}/new.html"}`)
	if err := s.once(); err != nil {
		t.Fatal(err)
	}
	wall := time.Now().UTC().Add(3 * time.Hour) // six hours before the time in Tokyo
	due := time.Date(wall.Year(), wall.Month(), 1, 0, 0, 0, 0, time.UTC)
	day := func(back int) string { return due.AddDate(0, 0, -back).Format(time.DateOnly) }
	path := filepath.Join(s.dir, "out", "downloads-"+day(2)+".csv")
	got, err := os.ReadFile(path)
	if want := fmt.Sprintf("period,downloads\n%s,1\n%s,1\n%s,0\n", day(2), day(1), day(0)); string(got) != want || len(s.files()) != 1 {
		t.Fatalf("got %q, %v and %v; want %q", got, err, s.files(), want)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if err := s.once(); err != nil || s.files() != nil {
		t.Errorf("a second run: %v, %v", err, s.files())
	}
}

func TestReportsNeedNoPipelines(t *testing.T) {
	s := newSite(t, "")
	err := s.once()
	s.write("earshot.yaml", `{data_dir: data, reports: [{name: daily, report: overview, schedule: "@daily", out: out/all.html}]}`)
	if err = errors.Join(err, s.once()); err != nil || len(s.files()) != 1 {
		t.Errorf("%v, %v", err, s.files())
	}
}

// hook is a webhook that fails until it has been called so many times.
func hook(t *testing.T, failures int) (url string, bodies *recorder) {
	bodies = &recorder{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(bodies, "%s %s", r.Header.Get("Authorization"), body)
		if _, calls := bodies.all(); calls <= failures {
			http.Error(w, "no such hook: "+r.URL.Path, http.StatusBadGateway)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hunter2", bodies
}

// mailbox is an SMTP session that wants a password.
type mailbox struct {
	mails    *recorder
	loggedIn bool
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		m.loggedIn = user == "station" && password == "hunter2"
		return nil
	}), nil
}

func (m *mailbox) Mail(string, *smtp.MailOptions) error {
	if !m.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	text, err := io.ReadAll(r)
	_, _ = m.mails.Write(text)
	return err
}

func (*mailbox) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (*mailbox) Reset()                               {}
func (*mailbox) Logout() error                        { return nil }

// mailServer returns the options that reach a new server, which offers STARTTLS if secure is set.
func mailServer(t *testing.T, secure bool) (options string, mails *recorder) {
	mails = &recorder{}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{mails: mails}, nil }))
	certificates := testenv.NewCertificates(t)
	certificates.Server.ClientCA = ""
	if server.AllowInsecureAuth = !secure; secure {
		server.TLSConfig, _ = certificates.Server.Config()
	}
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(port) }()
	t.Cleanup(func() { _ = server.Close() })
	return fmt.Sprintf("server: %q, security: starttls, tls: {ca: %q}, username: station, password: hunter2, from: earshot@example.org, to: desk@example.org",
		port.Addr(), certificates.Client.CA), mails
}

func TestARetryRepeatsOnlyWhatFailed(t *testing.T) {
	url, posts := hook(t, 1)
	mail, mails := mailServer(t, true)
	s := newSite(t, fmt.Sprintf(`reports: [{name: daily, report: downloads, by: show, range: yesterday, format: csv, schedule: "@monthly",
  webhook: {url: %q, headers: {Authorization: key}}, mail: {%s}}]`, url, mail))
	err := s.once()
	if log, _ := s.log.all(); err == nil || !strings.Contains(log, "webhook: it answered 502") || strings.Contains(log+err.Error(), "hunter2") {
		t.Fatalf("%v\n%s", err, log)
	}
	for range 2 {
		if err := s.once(); err != nil {
			t.Fatal(err)
		}
	}
	now := time.Now().UTC()
	date := time.Date(now.Year(), now.Month(), 0, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	if text, count := posts.all(); count != 2 || !strings.HasSuffix(text, "key period,show,downloads\n"+date+",news,1\n") {
		t.Errorf("%d posts: %s", count, text)
	}
	text, count := mails.all()
	for _, want := range []string{"Subject: daily, " + date, "To: <desk@example.org>", `filename="daily-` + date + `.csv"`, "Rule: iab"} {
		if count != 1 || !strings.Contains(text, want) {
			t.Errorf("%d mails, without %q: %s", count, want, text)
		}
	}
}

func TestNoSecretTravelsInTheClearOrReachesTheLog(t *testing.T) {
	mail, mails := mailServer(t, false)
	s := newSite(t, fmt.Sprintf(`reports: [{name: daily, report: count, schedule: "@daily", webhook: "http://%s/hunter2", mail: {%s}}]`, testenv.FreeAddress(t), mail))
	err := s.once()
	log, _ := s.log.all()
	if _, count := mails.all(); count > 0 || err == nil || !strings.Contains(log, "STARTTLS") || !strings.Contains(log, "refused") || strings.Contains(log+err.Error(), "hunter2") {
		t.Errorf("%d mails; %v\n%s", count, err, log)
	}
}

func TestTheAgentCatchesUpRetriesAndCounts(t *testing.T) {
	url, posts := hook(t, 1)
	status := testenv.FreeAddress(t)
	s := newSite(t, fmt.Sprintf("status: %q\n"+`reports: [{name: daily, report: downloads, from: -3d, to: today, every: all, schedule: "@monthly", webhook: {url: %q, body: text}}]`, status, url))
	a, err := agent.New(s.flags(), &s.log, false)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = a.Run(ctx) })
	testenv.WaitForPort(t, status)
	var metrics string
	testenv.Eventually(t, "the delivery", func() bool {
		time.Sleep(100 * time.Millisecond)
		_, metrics = testenv.Call(t, http.MethodGet, "http://"+status+"/metrics", "")
		return strings.Contains(metrics, `earshot_reports_delivered_total{schedule="daily"} 1`)
	})
	_, page := testenv.Call(t, http.MethodGet, "http://"+status+"/status", "")
	if !strings.Contains(metrics, `earshot_report_failures_total{schedule="daily"} 1`) || !strings.Contains(page, `"failures": 1`) {
		t.Errorf("%s\n%s", metrics, page)
	}
	if text, _ := posts.all(); strings.Count(text, `{"text":"daily, `) != 2 || strings.Count(text, `  3\n`) != 2 {
		t.Errorf("posts: %s", text)
	}
}

func TestBadSchedulesAreRefusedAtLoad(t *testing.T) {
	const good = `name: a, schedule: "@daily", report: downloads`
	for entry, want := range map[string]string{
		good:                            "goes nowhere",
		good + ", out: a.csv, by: shw":  "show",
		good + ", out: a.csv, field: x": "does not use --field",
		good + ", out: '%{show}.csv'":   "only dates",
		good + ", webhook: hunter2":     "https://",
		good + ", mail: {server: smtp.example.org, from: a@example.org, to: b@example.org}":                                               "HOST:PORT",
		good + ", mail: {server: 'smtp.example.org:25', security: none, username: a, password: hunter2, from: a@example.org, to: nobody}": "in the clear",
		`name: ../a, schedule: "@daily", report: downloads, out: a.csv`:                                                                   "letters, digits",
		`name: a, schedule: often, report: downloads, out: a.csv`:                                                                         "cron expression",
		`name: a, schedule: "@daily", report: downlods, out: a.csv`:                                                                       "downloads",
		good + ", out: a.csv}, {" + good + ", out: b.csv":                                                                                 "used twice",
	} {
		_, err := agent.New(newSite(t, "reports: [{"+entry+"}]").flags(), io.Discard, false)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "earshot.yaml:4") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestANewerStateIsRefused(t *testing.T) {
	s := newSite(t, `reports: [{name: daily, report: count, schedule: "@daily", out: count.csv}]`)
	s.write("data/schedules/daily.json", `{"version":2}`)
	if err := s.once(); err == nil || !strings.Contains(err.Error(), "newer Earshot") {
		t.Errorf("got %v", err)
	}
}
