package preset_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earshot/filters/filtertest"
	"earshot/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// get follows redirects. The caller closes the body.
func get(t *testing.T, url string, headers map[string]string) *http.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	return response
}

func fetch(t *testing.T, url string, headers map[string]string) (finalURL string) {
	t.Helper()
	response := get(t, url, headers)
	defer response.Body.Close()
	_, err := io.Copy(io.Discard, response.Body)
	must(t, err)
	return response.Request.URL.String()
}

func linesOf(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func TestTheExampleOnRealNginx(t *testing.T) {
	example, err := os.ReadFile("../../examples/nginx.conf")
	must(t, err)
	httpBlock, serverBlock, _ := strings.Cut(strings.Replace(string(example), "/var/log/nginx/media.log", "access.log", 1), "# ---- In the server block")
	server := testenv.StartNginx(t, httpBlock+`log_format json escape=json '{"time_local":"$time_local","remote_addr":"$remote_addr",'
		'"request":"$request","status":$status,"body_bytes_sent":$body_bytes_sent,"http_referer":"$http_referer",'
		'"http_user_agent":"$http_user_agent","http_x_forwarded_for":"$http_x_forwarded_for","request_time":$request_time,'
		'"upstream_response_time":"$upstream_response_time","http_range":"$http_range"}';`, "#"+serverBlock+"access_log json.log json;")
	must(t, os.WriteFile(filepath.Join(server.Root, "café 1.MP3"), make([]byte, 5000), 0o644))

	const agent = `Bal"á\dos/1`
	url := fetch(t, server.URL+"/caf%C3%A9%201.MP3?context=airtalk&token=s3cret", map[string]string{"User-Agent": agent, "Range": "bytes=0-1"})
	fetch(t, url, map[string]string{"User-Agent": agent, "Range": "bytes=1000-", "X-Forwarded-For": "203.0.113.9, 198.51.100.7"})
	second := fetch(t, server.URL+"/caf%C3%A9%201.MP3", map[string]string{"User-Agent": ""})
	server.Stop()
	_, uuid, _ := strings.Cut(url, "&uuid=")
	_, secondUUID, _ := strings.Cut(second, "?uuid=")
	if len(uuid) != 32 || uuid == secondUUID {
		t.Fatalf("redirected to %s and %s", url, second)
	}

	want := []object{
		{"response": 302.0, "quuid": nil, "agent": agent, "request_path": "/café 1.MP3", "extension": "mp3", "query": []any{"token=REDACTED"}},
		{"response": 206.0, "quuid": uuid, "qcontext": "airtalk", "bytes": 2.0, "range_start": 0.0, "clientip": "127.0.0.1"},
		{"response": 206.0, "quuid": uuid, "bytes": 4000.0, "range_start": 1000.0, "clientip": "198.51.100.7", "bot": false},
		{"response": 302.0, "agent": nil, "bot": true},
		{"response": 200.0, "quuid": secondUUID, "bytes": 5000.0, "range_request": nil},
	}
	const proxied = "- preset: {name: nginx, trusted_proxies: [127.0.0.1]}"
	text := filtertest.JSON(t, proxied, linesOf(server.AccessLog)...)
	fromJSON := filtertest.JSON(t, proxied, linesOf(filepath.Join(server.Dir, "json.log"))...)
	if len(text) != len(want) || len(fromJSON) != len(want) {
		t.Fatalf("got %q and %q", text, fromJSON)
	}
	for i := range want {
		holds(t, parse(t, text[i]), want[i])
		holds(t, parse(t, fromJSON[i]), parse(t, text[i]))
		if strings.Contains(text[i]+fromJSON[i], "s3cret") {
			t.Errorf("a credential is left in %s or %s", text[i], fromJSON[i])
		}
	}
}

func TestRealIcecast(t *testing.T) {
	server := testenv.StartIcecast(t)
	const agent = "VLC/3.0.20 LibVLC/3.0.20"
	var began time.Time
	testenv.Eventually(t, "a stream", func() bool {
		began = time.Now()
		response := get(t, server.URL+"/live?token=s3cret", map[string]string{"User-Agent": agent})
		defer response.Body.Close()
		_, err := io.CopyN(io.Discard, response.Body, 100_000) // over a second of it
		return err == nil
	})
	var listen object
	testenv.Eventually(t, "the listener's line", func() bool {
		for _, text := range filtertest.JSON(t, "- preset: icecast", linesOf(server.AccessLog)...) {
			if listen = parse(t, text); listen["tags"] != nil || strings.Contains(text, "s3cret") {
				t.Fatalf("got %s", text)
			} else if listen["response"] == 200.0 && listen["verb"] == "GET" {
				return true
			}
		}
		return false
	})
	holds(t, listen, object{"listen_source": "icecast", "stream": "/live", "clientip": "127.0.0.1", "agent": agent, "app": "VLC", "bot": false})
	seconds, _ := listen["duration"].(float64)
	if sent, _ := listen["bytes"].(float64); seconds < 1 || seconds > time.Since(began).Seconds()+1 || sent < 100_000 {
		t.Errorf("got %v", listen)
	}
}
