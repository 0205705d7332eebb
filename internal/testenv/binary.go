package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"earshot/event"
)

var builtBinary = sync.OnceValues(buildBinary)

// Binary returns the path of the earshot program: EARSHOT_TEST_BINARY, or else one built from the source as it is now.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("EARSHOT_TEST_BINARY"); path != "" {
		return path
	}
	path, err := builtBinary()
	if err != nil {
		t.Fatalf("cannot build earshot: %v", err)
	}
	return path
}

// buildBinary gives each checkout one path, since `go build` leaves a program alone that is up to date.
func buildBinary() (string, error) {
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", err
	}
	root := strings.TrimSpace(string(listed))
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "earshot-test", fmt.Sprintf("%016x", event.SourceOf(root)))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "earshot")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/earshot")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
}
