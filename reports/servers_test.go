package reports_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"earshot/internal/testenv"
	"earshot/reports/reporttest"
)

// fetch reads a response for as long as ctx lasts, and returns its status.
func fetch(ctx context.Context, url, agent, byteRange string) int {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	request.Header.Set("User-Agent", agent)
	if byteRange != "" {
		request.Header.Set("Range", "bytes="+byteRange)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

func TestRangeRequestsToNginx(t *testing.T) {
	server := testenv.StartNginx(t, `log_format media '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent `+
		`"$http_referer" "$http_user_agent" $request_time $upstream_response_time $pipe "$http_range"';`, "access_log access.log media;")
	if err := os.WriteFile(filepath.Join(server.Root, "a.mp3"), make([]byte, 2_000_000), 0o644); err != nil {
		t.Fatal(err)
	}
	for show, ranges := range map[string][]string{
		"whole": {"0-1", ""}, "parts": {"500000-959999", "0-499999"}, "tail": {"0-499999", "-500000"},
		"overlap": {"0-599999", "300000-899999"}, "probe": {"0-1"}, "beyond": {"3000000-"},
	} {
		for _, byteRange := range ranges {
			fetch(t.Context(), server.URL+"/a.mp3?context="+show, "Player-"+show[:2], byteRange)
		}
	}
	server.Stop()
	log, err := os.ReadFile(server.AccessLog)
	if err != nil {
		t.Fatal(err)
	}
	var shows []string
	for _, row := range reporttest.Store(t, nginx(string(log))).Run(t, "downloads --by show --every all --window first-touch").Rows {
		shows = append(shows, row[1].String()+"="+row[2].String())
	}
	if got := strings.Join(shows, " "); got != "parts=1 tail=1 whole=1" {
		t.Errorf("got %s from\n%s", got, log)
	}
}

func TestListenersOfIcecast(t *testing.T) {
	server := testenv.StartIcecast(t)
	url := server.URL
	testenv.Eventually(t, "the mount is up", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return fetch(ctx, url+"/live", "Googlebot/2.1", "") == http.StatusOK
	})
	agents, stayed := []string{"Radio-A", "Radio-B"}, make([]float64, 2)
	var listening sync.WaitGroup
	for i, agent := range agents {
		listening.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(2+2*i)*time.Second)
			defer cancel()
			began := time.Now()
			fetch(ctx, url+"/live", agent, "")
			stayed[i] = time.Since(began).Seconds()
		})
	}
	for _, page := range []string{"/status-json.xsl", "/admin/stats", "/nothing"} {
		fetch(t.Context(), url+page, "Radio-A", "")
	}
	listening.Wait()
	server.EndSource()
	var log []byte
	testenv.Eventually(t, "the source and the listeners are logged", func() bool {
		log, _ = os.ReadFile(server.AccessLog)
		return bytes.Contains(log, []byte("Radio-B")) && bytes.Contains(log, []byte("PUT /live"))
	})
	b := reporttest.Store(t, reporttest.Log{Filters: "[preset: icecast]", Lines: string(log)})
	result, seconds := b.Run(t, "listeners --by client --client-types 0=Radio-A --client-types 1=Radio-B"), map[string]float64{}
	for _, row := range result.Rows {
		if seconds[row[1].String()] += row[2].Float() * 600; row[3].String() != "true" {
			t.Errorf("a period that has just ended is not provisional: %v", row)
		}
	}
	for i, want := range stayed {
		// Icecast logs whole seconds, and notices late that a listener has left.
		if got := seconds[fmt.Sprint(i)]; len(seconds) != 2 || got < want-1.5 || got > want+3 {
			t.Errorf("listener %d stayed %.1f s, but the report has %v from\n%s", i, want, seconds, log)
		}
	}
	wantNotes(t, result, "Provisional")
}
