package grok

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	"earshot/internal/testenv"
)

func TestLogFormatOnRealNginx(t *testing.T) {
	for escape, agent := range map[string]string{"default": `Player \x22beta\x22`, "json": `Player \"beta\"`, "none": `Player "beta"`} {
		directive := `log_format own escape=` + escape + ` '$remote_addr - $remote_user [$time_local] $host$request_uri '
			'"$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"\t$request_time '  # timings
			"$upstream_addr $upstream_response_time \"$http_range\" $msec";`
		nginx := testenv.StartNginx(t, directive+"\naccess_log access.log own;", "")
		if err := os.WriteFile(filepath.Join(nginx.Root, "a.mp3"), make([]byte, 100), 0o644); err != nil {
			t.Fatal(err)
		}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, nginx.URL+"/a.mp3?via=api", nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header = http.Header{"Range": {"bytes=10-19"}, "User-Agent": {`Player "beta"`}}
		request.SetBasicAuth("jo doe", "")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		nginx.Stop()
		log, err := os.ReadFile(nginx.AccessLog)
		if err != nil {
			t.Fatal(err)
		}

		e := filtertest.Run(t, "- grok: {log_format: "+strconv.Quote(directive)+"}", strings.TrimSpace(string(log)))[0]
		for field, want := range map[string]event.Value{
			"clientip": event.Text("127.0.0.1"), "remote_user": event.Text("jo doe"), "host": event.Text("127.0.0.1"),
			"verb": event.Text("GET"), "request": event.Text("/a.mp3?via=api"), "response": event.Int(206), "bytes": event.Int(10),
			"agent": event.Text(agent), "range_request": event.Text("bytes=10-19"), "referrer": {}, "upstream_time": {}, "tags": {},
		} {
			if got := e.Get(event.NameOf(field)); got != want {
				t.Errorf("escape=%s: %s is %q, want %q, in %s", escape, field, got, want, log)
			}
		}
	}
}
