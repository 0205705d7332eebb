//go:build cgo

package storetool_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/internal/testenv"
)

// earshot runs the program in a folder, and returns its standard output and error.
func earshot(t *testing.T, dir string, args ...string) (rows, messages string) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("earshot %q: %v: %s", args, err, &stderr)
	}
	return string(stdout), stderr.String()
}

func TestAnExportKeepsIDsAndReports(t *testing.T) {
	url, dir := testenv.OpenSearch(t), t.TempDir()
	prefix := testenv.IndexPrefix(t, url)
	log := "not a request\n"
	for n := range 300 {
		at := time.Date(2026, 3, 1, 0, 9*n, 0, 0, time.UTC).Format("02/Jan/2006:15:04:05 -0700")
		log += fmt.Sprintf(`192.0.2.%d - - [%s] "GET /%d.mp3?context=show%d&x=%d HTTP/1.1" 200 %d "-" "AppleCoreMedia/1.0"`+"\n", n%17, at, n%5, n%3, n, n*9000)
	}
	must(t, os.WriteFile(filepath.Join(dir, "access.log"), []byte(log), 0o600))
	onCluster := func(args ...string) []string { return append(args, "--es", url, "--index-prefix", prefix) }
	earshot(t, dir, "import", "access.log")
	earshot(t, dir, "store", "compact")
	earshot(t, dir, onCluster("store", "export")...)
	testenv.Call(t, http.MethodPost, url+"/"+prefix+"*/_refresh", "")

	for _, report := range [][]string{
		{"report", "downloads", "--by", "show", "--format", "csv"},
		{"report", "count", "--by", "app", "--sum", "bytes", "--every", "all", "--format", "csv"},
	} {
		fromStore, _ := earshot(t, dir, report...)
		fromCluster, _ := earshot(t, dir, onCluster(report...)...)
		if diff := cmp.Diff(fromStore, fromCluster); diff != "" || strings.Count(fromStore, "\n") < 2 {
			t.Errorf("%q gave %s(-store +cluster):\n%s", report, fromStore, diff)
		}
	}
	// The line without a time must be found again too.
	if _, messages := earshot(t, dir, onCluster("import", "access.log")...); !strings.Contains(messages, " 0 stored, 301 already present") {
		t.Errorf("importing the log into the cluster as well: %s", messages)
	}
}
