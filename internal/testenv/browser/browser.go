// Package browser starts headless Chromium for tests and benchmarks.
package browser

import (
	"os"

	"github.com/go-rod/rod/lib/launcher"
)

// Launcher starts the given Chromium, which then makes no request of its own.
func Launcher(program string) *launcher.Launcher {
	return launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").
		Set("disable-background-networking").Set("disable-component-update").Set("disable-sync")
}
