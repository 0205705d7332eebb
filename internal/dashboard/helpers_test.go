package dashboard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"earshot/internal/config"
	"earshot/internal/dashboard"
	"earshot/internal/testenv"
	"earshot/reports"
	"earshot/reports/query"
	"earshot/reports/reporttest"
)

// markup stands wherever a client or a streamer chooses the text.
const markup = `</script><img src=x onerror=alert(1)><b>bold</b>`

// station is the first week of October 2026: day n has n downloads of news, and one of a show named with markup.
func station() []reporttest.Log {
	var requests, listens, streams strings.Builder
	for day := 1; day <= 7; day++ {
		get := func(listener int, show string) {
			fmt.Fprintf(&requests, `192.0.2.%d - - [0%d/Oct/2026:00:%02[1]d:00 +0000] "GET /%[3]d/%[2]d.mp3?context=%[4]s HTTP/1.1" 200 2000000 "-" "Overcast/3.0"`+"\n",
				listener, day, len(show), url.QueryEscape(show))
		}
		for listener := range day {
			get(listener, "news")
		}
		get(50, markup)
		fmt.Fprintf(&listens, `{"type":"listen","time":"2026-10-0%dT12:00:00Z","session_id":"s%[1]d","stream":%q,"duration":1800,"client":{"ip":"192.0.2.1","ua":"VLC/3"}}`+"\n", day, markup)
	}
	fmt.Fprintf(&requests, `192.0.2.99 - - [07/Oct/2026:23:59:00 +0000] "GET / HTTP/1.1" 200 5 "-" "%s"`+"\nnot a log line ?token=hunter2 %[1]s\n", markup)
	fmt.Fprintf(&streams, `{"id":"1","user_login":"example","game_name":"Chess","title":%q,"viewer_count":12,"started_at":"2026-10-07T11:55:00Z","captured_at":"2026-10-07T12:00:00Z"}`+"\n", markup)
	return []reporttest.Log{
		{Filters: "[preset: nginx]", Lines: requests.String()},
		{Filters: "[preset: streammachine]", Lines: listens.String()},
		{Filters: "[preset: twitch-streams]", Lines: streams.String()},
	}
}

// serve starts a server on a free port, and returns its URL. Its pages are kept only if adjust says so.
func serve(t *testing.T, backend query.Backend, optionsYAML string, adjust ...func(*dashboard.Server)) string {
	t.Helper()
	var options dashboard.Options
	if err := config.DecodeText("{listen: 0, "+optionsYAML+"}", &options); err != nil {
		t.Fatal(err)
	}
	site := dashboard.Site{Backend: backend, Defaults: reports.NewRequest(), DeadLetterDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}
	server := dashboard.NewServer(site, options)
	server.KeepPagesOver(time.Hour)
	for _, change := range adjust {
		change(server)
	}
	ready := make(chan string, 1)
	background(t, func(ctx context.Context) error {
		defer close(ready)
		return server.Serve(ctx, func(url string) { ready <- url })
	})
	return <-ready
}

// background runs something until the test ends.
func background(t *testing.T, run func(context.Context) error) {
	done := make(chan error, 1)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

type reply struct {
	status int
	header http.Header
	body   string
}

// get takes headers as names and values in turn.
func get(t *testing.T, address string, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(body)}
}

func (r reply) want(t *testing.T, status int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if r.status != status || !strings.Contains(r.body, text) {
			t.Errorf("want %d with %q, got %d: %.3000s", status, text, r.status, r.body)
		}
	}
}

// earshot runs the program, and returns its standard output.
func earshot(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), testenv.Binary(t), args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("earshot %v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// measure returns a whole-number measure of the first row that the command line gives.
func measure(t *testing.T, name string, args ...string) string {
	t.Helper()
	var rows []map[string]json.RawMessage
	if err := json.Unmarshal([]byte(earshot(t, append(args, "--format", "json")...)), &rows); err != nil || len(rows) == 0 {
		t.Fatalf("earshot %v: %v, %v", args, rows, err)
	}
	return string(rows[0][name])
}
