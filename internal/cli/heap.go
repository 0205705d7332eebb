package cli

import (
	"os"
	"runtime/debug"
)

// CollectEarly lets garbage grow to only so many percent of the live heap, unless GOGC
// says otherwise. Pipelines make little of it, so this saves memory and costs little time.
func CollectEarly(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
