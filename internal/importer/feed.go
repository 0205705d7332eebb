package importer

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/lines"
	"earshot/internal/plugin"
)

// feed is the import's input.
type feed struct {
	*job
	judge    *trial
	counters *plugin.Counters

	mu sync.Mutex
	// cutOff has the places of last lines that had no end and were not whole.
	cutOff []string
}

func (f *feed) spec() (spec inputs.Spec) {
	spec.Name, spec.Options, spec.Common = "import", f, f.recipe.common
	return spec
}

// Build implements inputs.Options.
func (f *feed) Build(env plugin.Env) (inputs.Input, error) {
	f.counters = env.Counters
	return f, nil
}

// Run unpacks archives side by side. Plain files, which one core reads faster than all can parse, go in order.
func (f *feed) Run(ctx context.Context, sink inputs.Sink) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var err error
	for _, log := range f.logs {
		if ctx.Err() != nil || err != nil {
			break
		}
		if log.isArchive() {
			group.Go(func() error { return f.send(ctx, log, sink) })
		} else {
			err = f.send(ctx, log, sink)
		}
	}
	if unpacking := group.Wait(); unpacking != nil {
		return unpacking
	}
	return err
}

func (f *feed) send(ctx context.Context, log *logFile, sink inputs.Sink) error {
	stream := lines.Stream{Source: f.recipe.source, Framing: f.recipe.framing, NewBatch: sink.NewBatch, KeepOpen: f.keepOpen}
	batches := log.batches(stream, false)
	if log.pipe != nil {
		batches = lines.Until(ctx, batches)
	}
	for b, err := range batches {
		if err != nil {
			f.counters.Damage()
			f.mu.Lock()
			f.unread = append(f.unread, err)
			f.mu.Unlock()
			return nil
		}
		if err := sink.Send(b, nil); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

// keepOpen takes a last line without an end for whole if it parses and has all its fields.
// If not, the file was cut there, and the fragment would stand beside the whole line once that is imported.
func (f *feed) keepOpen(e *event.Event, before string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.judge.tally([]*event.Event{e}).failed == 0 && (f.recipe.framing.JSON || !lacksFields(e.Raw(), before)) {
		return true
	}
	f.counters.Drop("cut-off last line", 1)
	f.cutOff = append(f.cutOff, fmt.Sprintf("%s:%d", e.Origin(), e.Line))
	return false
}

// combinedQuotes is how many quotes the shortest access-log format has.
const combinedQuotes = 6

// lacksFields notices an access log's line that was cut after its combined part, where it
// still parses: servers escape quotes, so all whole lines of one format have as many.
func lacksFields(line, before string) bool {
	usual, whole := 0, 0
	for earlier := range strings.Lines(before) {
		if quotes := strings.Count(earlier, `"`); quotes >= combinedQuotes {
			if whole++; quotes != usual {
				usual, whole = quotes, 1
			}
		}
	}
	return whole >= 2 && strings.Count(line, `"`) < usual
}

const progressEvery = 150 * time.Millisecond

// showProgress draws a bar, if stderr is a terminal, until stop is called.
func showProgress(stderr io.Writer, logs []*logFile) (stop func()) {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	var total int64
	for _, log := range logs {
		if total += log.size; log.size < 0 {
			total = -1
			break
		}
	}
	if total == 0 {
		return func() {}
	}
	bar := progressbar.NewOptions64(total, progressbar.OptionSetWriter(stderr), progressbar.OptionSetDescription("importing"),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0))
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				_ = bar.Clear() // a bar that cannot be drawn harms nothing
				return
			case <-time.After(progressEvery):
				var done int64
				for _, log := range logs {
					done += log.done.Load()
				}
				if total > 0 {
					done = min(done, total-1) // it is not over until the output says so
				}
				_ = bar.Set64(done)
			}
		}
	})
	return func() { cancel(); drawing.Wait() }
}
