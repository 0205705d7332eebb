package opensearch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
)

const (
	version = "3.5.0"
	// HomeVariable names a conda prefix in which OpenSearch is installed already.
	HomeVariable = "EARSHOT_TEST_OPENSEARCH_HOME"
	// URLVariable names a running cluster for the tests to use.
	URLVariable = "EARSHOT_TEST_ES"
)

// ErrUnavailable means that this machine has no way to run OpenSearch.
var ErrUnavailable = errors.New("no OpenSearch to test on: set " + URLVariable + " to a cluster's URL, or install micromamba or Docker")

func homeIn(prefix string) string { return filepath.Join(prefix, "libexec", "opensearch") }

// condaPrefix returns where OpenSearch is installed, and installs it if need be.
func condaPrefix(ctx context.Context) (string, error) {
	if prefix := os.Getenv(HomeVariable); prefix != "" {
		return prefix, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if os.Geteuid() == 0 {
		cache = "/var/cache" // the node runs as nobody, who may not enter root's home
	}
	prefix := filepath.Join(cache, "earshot-test", "opensearch-"+version)
	if err := os.MkdirAll(filepath.Dir(prefix), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	marker := filepath.Join(prefix, "installed")
	if _, err := os.Stat(marker); err == nil {
		return prefix, nil
	}
	if err := install(ctx, prefix); err != nil {
		return "", err
	}
	return prefix, os.WriteFile(marker, nil, 0o644)
}

func install(ctx context.Context, prefix string) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return ErrUnavailable
	}
	fmt.Fprintf(os.Stderr, "Installing OpenSearch %s from conda-forge into %s\n", version, prefix)
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	create := exec.CommandContext(ctx, micromamba, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "opensearch="+version)
	if output, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot install OpenSearch: %w\n%s", err, output)
	}
	// The package lacks this folder, and a node does not start without it.
	return os.MkdirAll(filepath.Join(homeIn(prefix), "plugins"), 0o755)
}
