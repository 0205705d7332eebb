// Package filtertest runs filters from YAML in tests and benchmarks.
package filtertest

import (
	"errors"
	"testing"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// Build builds a YAML list of filters. Relative paths start from the test's folder.
func Build(yaml string, env plugin.Env) (*filters.Chain, error) {
	node, err := config.Parse(&config.Source{Name: "test.yaml", Dir: "."}, []byte(yaml))
	if err != nil {
		return nil, err
	}
	var specs []filters.Spec
	decodeErr := config.Decode(node, &specs)
	chain, err := filters.NewChain(specs, env)
	return chain, errors.Join(decodeErr, err)
}

func mustBuild(tb testing.TB, yaml string) *filters.Worker {
	tb.Helper()
	chain, err := Build(yaml, plugin.TestEnv())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = chain.Close() })
	return chain.NewWorker()
}

// Run passes lines through a YAML list of filters.
func Run(tb testing.TB, yaml string, lines ...string) []*event.Event {
	tb.Helper()
	batch, ids := event.NewBatch(), event.NewChain("")
	for i, line := range lines {
		batch.AddLine(ids.Next(line), line).Line = int64(i + 1)
	}
	mustBuild(tb, yaml).Run(batch, 0)
	return batch.Events
}

// JSON is Run with each event as a JSON object, without an @timestamp that no filter set.
func JSON(tb testing.TB, yaml string, lines ...string) []string {
	tb.Helper()
	var encoder event.Encoder
	var documents []string
	for _, e := range Run(tb, yaml, lines...) {
		if !e.Dated() {
			e.Delete(event.Timestamp)
		}
		documents = append(documents, string(encoder.Append(nil, e)))
	}
	return documents
}

// Benchmark times the filters per line, cycling through lines in full batches.
func Benchmark(b *testing.B, yaml string, lines []string) {
	b.Helper()
	worker, batch := mustBuild(b, yaml), event.NewBatch()
	size := 0
	for _, line := range lines {
		size += len(line)
	}
	b.SetBytes(int64(size / len(lines)))
	b.ReportAllocs()
	b.ResetTimer()
	var sequence uint64
	for i := range b.N {
		batch.AddLine(event.ID{}, lines[i%len(lines)])
		if batch.Full() || i == b.N-1 {
			worker.Run(batch, sequence)
			batch.Reset()
			sequence++
		}
	}
}
