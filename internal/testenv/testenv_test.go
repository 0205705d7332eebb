package testenv

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNginxServesAndLogs(t *testing.T) {
	nginx := StartNginx(t, "", "")
	must(t, os.WriteFile(filepath.Join(nginx.Root, "a.mp3"), []byte("audio"), 0o644))
	if status, body := Call(t, http.MethodGet, nginx.URL+"/a.mp3", ""); status != http.StatusOK || body != "audio" {
		t.Errorf("got %d %q", status, body)
	}
	nginx.Stop()
	if log, err := os.ReadFile(nginx.AccessLog); !strings.Contains(string(log), `"GET /a.mp3 HTTP/1.1" 200 5`) {
		t.Errorf("the log is %q: %v", log, err)
	}
}
