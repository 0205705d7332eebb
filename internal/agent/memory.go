package agent

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const idleAfter = 3 * time.Second

// keepSmall readies the process for a long run. Pipelines make little garbage,
// so collecting it early saves memory and costs next to no time.
func keepSmall() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	unmapProgram()
}

// shrinkWhenIdle gives back the memory of a burst of events once it is over.
func (a *Agent) shrinkWhenIdle(ctx context.Context) error {
	var before, shrunkAt int64
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(idleAfter):
		}
		read := a.Engine.Read()
		if read == before && read != shrunkAt {
			runtime.GC() // pooled batches go at the second collection
			debug.FreeOSMemory()
			unmapProgram()
			shrunkAt = read
		}
		before = read
	}
}
