package agent

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"earshot/internal/cli"
)

const idleAfter = 3 * time.Second

// keepSmall readies the process for a long run.
func keepSmall() {
	cli.CollectEarly(50)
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
