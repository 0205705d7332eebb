package cli

import (
	"fmt"
	"io"
	"os"
	"runtime/pprof"
)

// profile records a CPU profile, until stop is called, if EARSHOT_CPU_PROFILE names a file for it.
func profile(stderr io.Writer) (stop func()) {
	path := os.Getenv("EARSHOT_CPU_PROFILE")
	if path == "" {
		return func() {}
	}
	file, err := os.Create(path)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		fmt.Fprintln(stderr, "earshot: no CPU profile:", err)
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // a profile is never worth a failure
	}
}
