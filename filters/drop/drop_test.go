package drop_test

import (
	"testing"

	"earshot/event"
	_ "earshot/filters/drop"
	"earshot/filters/filtertest"
	"earshot/internal/plugin"
)

func TestDropsAreCounted(t *testing.T) {
	env := plugin.TestEnv()
	chain, err := filtertest.Build(`- drop: {if: 'message == "ping"', reason: health check}`, env)
	if err != nil {
		t.Fatal(err)
	}
	batch := event.NewBatch()
	for _, line := range []string{"ping", "play", "ping"} {
		batch.AddLine(event.ID{}, line)
	}
	chain.NewWorker().Run(batch, 0)
	if dropped := env.Counters.Counts().Dropped; len(batch.Events) != 1 || dropped["health check"] != 2 {
		t.Errorf("%d events are left, and the drops are %v", len(batch.Events), dropped)
	}
}

func BenchmarkDrop(b *testing.B) {
	filtertest.Benchmark(b, `- drop: {if: 'message == "a"'}`, []string{
		`a`,
		`b`,
	})
}
