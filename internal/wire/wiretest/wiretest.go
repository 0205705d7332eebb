// Package wiretest holds what the transports' tests and benchmarks share.
package wiretest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/event"
	"earshot/filters/filtertest"
	"earshot/inputs"
	"earshot/inputs/inputtest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
)

// Lines returns n different lines in nginx's combined format, the same each time.
func Lines(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(`203.0.%d.%d - - [05/Oct/2026:10:%02d:%02d +0000] "GET /audio/show%d/episode-%d.mp3?context=podcast&uuid=%016x HTTP/1.1" 206 %d "-" "AppleCoreMedia/1.0.0.%d (iPhone; U; CPU OS 17_5 like Mac OS X; en_us)"`,
			random.IntN(256), random.IntN(256), i/60%60, i%60, random.IntN(20), i, random.Uint64(), random.IntN(1<<25), random.IntN(50))
	}
	return lines
}

// Batch returns lines as the file input would read them on a host, and their size in bytes.
func Batch(host string, lines []string) (*event.Batch, int64) {
	b, ids, size := event.NewBatch(), event.NewChain(host), 0
	b.Origin = "/var/log/nginx/media.log"
	for i, line := range lines {
		b.AddLine(ids.Next(line), line).Line = int64(i + 1)
		size += len(line) + 1
	}
	return b, int64(size)
}

// Varied returns events in every state that a transport has to carry.
func Varied() []*event.Event {
	b, _ := Batch("web1", []string{`a "quoted" line`, "dated", "cut short", "parsed"})
	b.Events[1].SetTime(1_790_000_000_123_456)
	b.Events[2].Fail("_linetoolong")
	b.Events[2].Seal()
	parsed := b.Events[3]
	parsed.ID = parsed.ID.Child(2)
	parsed.Set(event.NameOf("duration"), event.Float(30))
	parsed.Set(event.NameOf("started_at"), event.Time(1_780_000_000_000_000))
	parsed.Set(event.NameOf("client"), event.JSON(`{"ip":"192.0.2.1"}`))
	return b.Events
}

// CheckCarried fails the test unless got are the events of want, from this machine.
func CheckCarried(t *testing.T, want, got []*event.Event) {
	t.Helper()
	describe := func(events []*event.Event, originPrefix string) (all []map[string]string) {
		for _, e := range events {
			parts := map[string]string{"(state)": fmt.Sprint(e.ID, e.Dated(), e.Sealed(), e.Failure(), e.Raw(), originPrefix+e.Origin(), e.Line)}
			for name, value := range e.Fields() {
				parts[name.String()] = fmt.Sprint(value.Kind(), " ", value.String())
			}
			all = append(all, parts)
		}
		return all
	}
	hostname, _ := os.Hostname()
	if diff := cmp.Diff(describe(want, hostname+":"), describe(got, "")); diff != "" {
		t.Errorf("events (-sent +received):\n%s", diff)
	}
}

// Filter passes copies of received events through a YAML list of filters.
func Filter(tb testing.TB, yaml string, events []*event.Event) []*event.Event {
	tb.Helper()
	chain, err := filtertest.Build(yaml, plugin.TestEnv())
	if err != nil {
		tb.Fatal(err)
	}
	batch := event.NewBatch()
	for _, e := range events {
		batch.AddCopy(e)
	}
	chain.NewWorker().Run(batch, 0)
	return batch.Events
}

// Listen starts the input of that name on a free port, with more options as
// YAML ("max_event: 1KiB"). It returns the address, and stop as inputtest.Start does.
func Listen(tb testing.TB, name, options string, env plugin.Env, sink inputs.Sink) (string, func() error) {
	tb.Helper()
	address := testenv.FreeAddress(tb)
	input, err := inputtest.Build(fmt.Sprintf("%s: {listen: '%s', %s}", name, address, options), env)
	if err != nil {
		tb.Fatal(err)
	}
	stop := inputtest.Start(tb, input, sink)
	testenv.WaitForPort(tb, address)
	return address, stop
}

// Dial connects for the length of the test, with half a minute for all reads and writes.
func Dial(tb testing.TB, network, address string) net.Conn {
	tb.Helper()
	conn, err := net.Dial(network, address)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	return conn
}

// UntilClosed returns what the peer says before it closes the connection, as it must.
func UntilClosed(tb testing.TB, conn net.Conn) []byte {
	tb.Helper()
	said, err := io.ReadAll(conn)
	if os.IsTimeout(err) {
		tb.Fatal("the connection stayed open")
	}
	return said
}

// Counter is a sink that counts events, and reuses batches as the engine does.
type Counter struct {
	Events  atomic.Int64
	batches sync.Pool
}

// NewBatch implements inputs.Sink.
func (c *Counter) NewBatch() *event.Batch {
	if b, ok := c.batches.Get().(*event.Batch); ok {
		b.Reset()
		return b
	}
	return event.NewBatch()
}

// Send implements inputs.Sink.
func (c *Counter) Send(b *event.Batch, delivered func()) error {
	c.Events.Add(int64(len(b.Events)))
	c.batches.Put(b)
	if delivered != nil {
		delivered()
	}
	return nil
}

// Wait implements inputs.Sink.
func (*Counter) Wait() error { return nil }

// Await returns once count events have come.
func (c *Counter) Await(tb testing.TB, count int) {
	tb.Helper()
	testenv.Eventually(tb, "all events", func() bool { return c.Events.Load() >= int64(count) })
}
