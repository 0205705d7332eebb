// Package outputtest stands in for the engine in tests of outputs, and holds the suite that every output passes.
package outputtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/plugin"
	"earshot/outputs"
)

// Letter is a dead letter.
type Letter struct {
	ID               event.ID
	Document, Reason string
}

// Letters collects dead letters.
type Letters struct {
	mu      sync.Mutex
	letters []Letter
}

// Add implements outputs.DeadLetters.
func (l *Letters) Add(id event.ID, _ bool, document []byte, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.letters = append(l.letters, Letter{id, string(document), reason})
}

// All returns the letters so far.
func (l *Letters) All() []Letter {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.letters)
}

// Env returns an Env for a dataset, and its dead letters.
func Env(dataset string) (outputs.Env, *Letters) {
	env := outputs.Env{Env: plugin.TestEnv(), Tally: &outputs.Tally{}}
	letters := &Letters{}
	env.Dataset, env.DeadLetters = dataset, letters
	return env, letters
}

// Open builds and opens an output from YAML such as "file: {path: x}", and closes it when the test ends.
func Open(tb testing.TB, yaml string, env outputs.Env) outputs.Output {
	tb.Helper()
	var spec outputs.Spec
	if err := config.DecodeText(yaml, &spec); err != nil {
		tb.Fatal(err)
	}
	output, err := spec.Options.Build(env)
	if err == nil {
		err = output.Open(tb.Context())
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = output.Close() })
	return output
}

// Retry calls again after an error, as the engine does, for up to a minute.
func Retry(tb testing.TB, call func() error) {
	tb.Helper()
	deadline := time.Now().Add(time.Minute)
	for err := call(); err != nil; err = call() {
		if outputs.IsFatal(err) || time.Now().After(deadline) {
			tb.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Deliver writes and flushes events.
func Deliver(tb testing.TB, output outputs.Output, events []*event.Event) {
	tb.Helper()
	Retry(tb, func() error { return output.Write(tb.Context(), events) })
	Retry(tb, func() error { return output.Flush(tb.Context()) })
}

// Record is what Conformance expects to get back of each event.
type Record struct {
	N     int64    `json:"n"`
	Text  string   `json:"text"`
	Ratio float64  `json:"ratio"`
	Odd   bool     `json:"odd"`
	List  []string `json:"list"`
}

// Conformance checks the contract: all that was flushed is at the destination
// before Close, with its types and awkward text, although the batch's memory
// was reused after each Write; and the tally adds up. Stored returns the
// destination's events as JSON objects, in any order.
func Conformance(t *testing.T, yaml string, env outputs.Env, stored func() []string) {
	t.Helper()
	output := Open(t, yaml, env)
	Retry(t, func() error { return output.Flush(t.Context()) })
	texts := []string{"plain", `"quoted" \ and`, "two\nlines\t\x01", "Baládos 日本語 🎧", strings.Repeat("long ", 4000)}
	var want []Record
	batch, ids := event.NewBatch(), event.NewChain("conformance")
	for range 3 {
		for range 40 {
			n := int64(len(want))
			record := Record{N: n, Text: texts[int(n)%len(texts)], Ratio: float64(n) / 4, Odd: n%2 == 1, List: []string{"a", fmt.Sprint(n)}}
			want = append(want, record)
			record.addTo(batch, ids.Next("line"))
		}
		Retry(t, func() error { return output.Write(t.Context(), batch.Events) })
		batch.Reset()
	}
	Retry(t, func() error { return output.Flush(t.Context()) })

	var got []Record
	for _, document := range stored() {
		var record Record
		if err := json.Unmarshal([]byte(document), &record); err != nil {
			t.Fatalf("%v in %s", err, document)
		}
		got = append(got, record)
	}
	slices.SortFunc(got, func(a, b Record) int { return int(a.N - b.N) })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("stored events (-want +got):\n%s", diff)
	}
	if written := env.Tally.Written.Load(); written != int64(len(want)) {
		t.Errorf("the tally has %d written, want %d", written, len(want))
	}
}

func (r Record) addTo(b *event.Batch, id event.ID) {
	e := b.Add(id)
	e.SetTime(time.Date(2026, 10, 5, int(r.N%48), 0, 0, 0, time.UTC).UnixMicro())
	e.Set(event.NameOf("n"), event.Int(r.N))
	e.Set(event.NameOf("text"), event.Text(b.Copy(r.Text)))
	e.Set(event.NameOf("ratio"), event.Float(r.Ratio))
	e.Set(event.NameOf("odd"), event.Bool(r.Odd))
	e.Set(event.NameOf("list"), event.List(b.Keep(event.AppendItem(event.AppendItem(b.Scratch(), r.List[0]), r.List[1]))))
}
