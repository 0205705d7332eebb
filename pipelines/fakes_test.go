package pipelines_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"earshot/event"
	"earshot/filters"
	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/outputs"
	_ "earshot/outputs/pipeline"
	"earshot/pipelines"
)

// counter sends numbered lines from where delivery last reached, as a file input does.
type counter struct {
	until, perBatch, padding int64
	follow                   bool
	sent, delivered          atomic.Int64
}

func (c *counter) Build(plugin.Env) (inputs.Input, error) { return c, nil }

func (c *counter) Run(ctx context.Context, sink inputs.Sink) error {
	padding := strings.Repeat(" ", int(c.padding))
	for next := c.delivered.Load(); next < c.until && ctx.Err() == nil; {
		b, end := sink.NewBatch(), min(next+c.perBatch, c.until)
		for ; next < end; next++ {
			b.AddLine(event.ID{Position: uint64(next)}, b.Copy(strconv.FormatInt(next, 10)+padding))
		}
		if err := sink.Send(b, func() { c.delivered.Store(end) }); err != nil {
			return err
		}
		c.sent.Store(end)
	}
	if c.follow {
		<-ctx.Done()
	}
	return sink.Wait()
}

type volatileCounter struct{ *counter }

func (v volatileCounter) Build(plugin.Env) (inputs.Input, error) { return v, nil }
func (volatileCounter) Volatile()                                {}

// destination keeps what is flushed, and forgets the rest when it is closed.
type destination struct {
	down    atomic.Bool
	flaky   *rand.Rand
	env     outputs.Env
	mu      sync.Mutex
	pending []int64
	flushed []int64
}

var errDown = errors.New("connection refused")

func (d *destination) Build(env outputs.Env) (outputs.Output, error) {
	d.env = env
	return d, nil
}

func (*destination) Open(context.Context) error { return nil }

func (d *destination) fails() bool { return d.down.Load() || d.flaky != nil && d.flaky.IntN(40) == 0 }

func (d *destination) Write(_ context.Context, events []*event.Event) error {
	if len(d.pending) > 100 && d.fails() {
		return errDown
	}
	for _, e := range events {
		n, err := strconv.ParseInt(strings.TrimSpace(e.Get(event.Message).Text()), 10, 64)
		if err != nil || uint64(n) != e.ID.Position {
			return outputs.Fatal(errors.New("an event's text does not match its id"))
		}
		d.pending = append(d.pending, n)
	}
	return nil
}

func (d *destination) Flush(context.Context) error {
	if d.fails() {
		return errDown
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.env.Tally.Written.Add(int64(len(d.pending)))
	d.flushed, d.pending = append(d.flushed, d.pending...), nil
	return nil
}

func (d *destination) Close() error {
	d.pending = nil
	return nil
}

func (d *destination) got() []int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.flushed)
}

func downDestination() *destination {
	d := &destination{}
	d.down.Store(true)
	return d
}

// inOrder fails events that reach it out of order.
type inOrder struct{ next uint64 }

func (o *inOrder) Build(plugin.Env) (filters.Filter, error) { return o, nil }
func (*inOrder) Ordered()                                   {}

func (o *inOrder) Apply(e *event.Event) bool {
	if e.ID.Position != o.next {
		e.Fail("out of order")
	}
	o.next++
	return true
}

func specOf(input inputs.Options, destinations ...outputs.Options) pipelines.Spec {
	spec := pipelines.Spec{Name: "main"}
	if input != nil {
		spec.Inputs = []inputs.Spec{{Use: config.Use[inputs.Options, inputs.Common]{Name: "counter", Options: input}}}
	}
	for _, d := range destinations {
		spec.Outputs = append(spec.Outputs, outputs.Spec{Use: config.Use[outputs.Options, outputs.Common]{Name: "fake", Options: d}})
	}
	return spec
}

// start runs an engine. Calling wait(true) stops it, and wait(false) lets it end by itself.
func start(t *testing.T, settings pipelines.Settings, specs ...pipelines.Spec) (engine *pipelines.Engine, wait func(stop bool) error) {
	t.Helper()
	engine, err := pipelines.Build(specs, settings)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- engine.Run(ctx) }()
	result := sync.OnceValue(func() error { return <-done })
	wait = func(stop bool) error {
		if stop {
			cancel()
		}
		return result()
	}
	t.Cleanup(func() { _ = wait(true) })
	return engine, wait
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantExactly(t *testing.T, d *destination, count int64) {
	t.Helper()
	got := d.got()
	for i, n := range got {
		if n != int64(i) {
			t.Fatalf("event %d is number %d", i, n)
		}
	}
	if int64(len(got)) != count {
		t.Fatalf("got %d events, want %d", len(got), count)
	}
}
