package pipelines_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"earshot/filters"
	"earshot/internal/condition"
	"earshot/internal/config"
	"earshot/outputs/pipeline"
	"earshot/pipelines"
)

func TestFlakyOutputsGetEveryEventOnceAndInOrder(t *testing.T) {
	t.Parallel()
	input := &counter{until: 20_000, perBatch: 37}
	a, b := &destination{flaky: rand.New(rand.NewPCG(1, 2))}, &destination{flaky: rand.New(rand.NewPCG(3, 4))}
	spec := specOf(input, a, b)
	spec.Filters = []filters.Spec{{Use: config.Use[filters.Options, filters.Common]{Options: &inOrder{}}}}
	engine, wait := start(t, pipelines.Settings{Once: true, DataDir: t.TempDir()}, spec)
	if err := wait(false); err != nil {
		t.Fatal(err)
	}
	wantExactly(t, a, input.until)
	wantExactly(t, b, input.until)
	if status := engine.Status()[0]; len(status.Failed) > 0 || status.Outputs[0].Retries == 0 || input.delivered.Load() != input.until {
		t.Errorf("delivered %d with %+v", input.delivered.Load(), status)
	}
}

func TestAnOnlyOutputThatIsDownPushesBackAndAcknowledgesNothing(t *testing.T) {
	t.Parallel()
	input, output := &counter{until: 50_000, perBatch: 100, follow: true}, downDestination()
	engine, _ := start(t, pipelines.Settings{DataDir: t.TempDir()}, specOf(input, output))
	eventually(t, "the output has failed often", func() bool { return engine.Status()[0].Outputs[0].Retries >= 8 })
	if status := engine.Status()[0].Outputs[0]; input.delivered.Load() != 0 || input.sent.Load() == input.until || status.SpoolBytes != 0 || status.Error == "" {
		t.Errorf("sent %d, delivered %d, %+v", input.sent.Load(), input.delivered.Load(), status)
	}
	output.down.Store(false)
	eventually(t, "all is delivered", func() bool { return input.delivered.Load() == input.until })
	wantExactly(t, output, input.until)
}

func TestAStalledOutputLagsOnTheSpoolAcrossARestart(t *testing.T) {
	t.Parallel()
	settings := pipelines.Settings{DataDir: t.TempDir()}
	input, healthy, stalled := &counter{until: 30_000, perBatch: 100, padding: 1000, follow: true}, &destination{}, downDestination()
	engine, wait := start(t, settings, specOf(input, healthy, stalled))
	eventually(t, "the input is acknowledged", func() bool { return input.delivered.Load() == input.until })
	wantExactly(t, healthy, input.until)
	if spooled := engine.Status()[0].Outputs[1].SpoolBytes; spooled < input.until*input.padding {
		t.Errorf("the spool has %d bytes", spooled)
	}
	if err := wait(true); err != nil {
		t.Fatal(err)
	}

	stalled.down.Store(false)
	input.until, input.follow, settings.Once = 31_000, false, true
	engine, wait = start(t, settings, specOf(input, healthy, stalled))
	if err := wait(false); err != nil {
		t.Fatal(err)
	}
	wantExactly(t, healthy, input.until)
	wantExactly(t, stalled, input.until)
	if spooled := engine.Status()[0].Outputs[1].SpoolBytes; spooled != 0 {
		t.Errorf("%d bytes are left in the spool", spooled)
	}
}

func TestAFullSpoolPushesBackAndDiscardsNothing(t *testing.T) {
	t.Parallel()
	input, output := &counter{until: 40_000, perBatch: 100, padding: 1000, follow: true}, downDestination()
	const limit = 1 << 20
	engine, _ := start(t, pipelines.Settings{DataDir: t.TempDir(), SpoolLimit: limit}, specOf(volatileCounter{input}, output))
	eventually(t, "the spool is full", func() bool { return engine.Status()[0].Outputs[0].SpoolError != "" })
	if spooled := engine.Status()[0].Outputs[0].SpoolBytes; spooled > 2*limit || input.delivered.Load() == 0 || input.sent.Load() == input.until {
		t.Errorf("sent %d, delivered %d, spooled %d bytes", input.sent.Load(), input.delivered.Load(), spooled)
	}
	output.down.Store(false)
	eventually(t, "all has arrived", func() bool { return int64(len(output.got())) >= input.until })
	wantExactly(t, output, input.until)
}

func TestOnceGivesUp(t *testing.T) {
	t.Parallel()
	input := &counter{until: 5000, perBatch: 100}
	_, wait := start(t, pipelines.Settings{Once: true, GiveUpAfter: 200 * time.Millisecond}, specOf(input, downDestination()))
	if err := wait(false); !errors.Is(err, errDown) || !strings.Contains(err.Error(), "gave up after 200ms") || input.delivered.Load() != 0 {
		t.Errorf("delivered %d, %v", input.delivered.Load(), err)
	}
}

func TestStopDeliversWhatWasRead(t *testing.T) {
	input, output := &counter{until: 1 << 40, perBatch: 10}, &destination{}
	_, wait := start(t, pipelines.Settings{}, specOf(input, output))
	eventually(t, "some is read", func() bool { return input.sent.Load() > 1000 })
	if err := wait(true); err != nil || input.delivered.Load() != input.sent.Load() {
		t.Fatalf("sent %d, delivered %d, %v", input.sent.Load(), input.delivered.Load(), err)
	}
	wantExactly(t, output, input.sent.Load())
}

func TestStopDuringAnOutageSaysSo(t *testing.T) {
	t.Parallel()
	input := &counter{until: 50, perBatch: 10, follow: true}
	engine, wait := start(t, pipelines.Settings{}, specOf(input, downDestination()))
	eventually(t, "the output has failed", func() bool { return engine.Status()[0].Outputs[0].Retries > 0 })
	if err := wait(true); !errors.Is(err, pipelines.ErrUndelivered) || input.delivered.Load() != 0 {
		t.Errorf("delivered %d, %v", input.delivered.Load(), err)
	}
}

func TestAnOutageIsLoggedOnce(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	output := downDestination()
	engine, wait := start(t, pipelines.Settings{Log: slog.New(slog.NewTextHandler(&log, nil))}, specOf(&counter{until: 10, perBatch: 10}, output))
	eventually(t, "the output has failed thrice", func() bool { return engine.Status()[0].Outputs[0].Retries >= 3 })
	output.down.Store(false)
	if err := wait(false); err != nil || strings.Count(log.String(), "the output failed") != 1 {
		t.Errorf("%v, with the log\n%s", err, &log)
	}
}

func TestASecondAgentIsRefused(t *testing.T) {
	t.Parallel()
	settings := pipelines.Settings{DataDir: t.TempDir()}
	first, _ := start(t, settings, specOf(&counter{follow: true}, &destination{}))
	<-first.Started()
	_, wait := start(t, settings, specOf(&counter{}, &destination{}))
	if err := wait(false); !strings.Contains(fmt.Sprint(err), "another Earshot is running") {
		t.Errorf("got %v", err)
	}
}

func TestAFedPipelineHoldsBackItsFeedersAcknowledgement(t *testing.T) {
	t.Parallel()
	input, output := &counter{until: 90, perBatch: 30}, downDestination()
	feeder, fed := specOf(input, &pipeline.Options{To: "fed"}), specOf(nil, output)
	fed.Name = "fed"
	feeder.Outputs[0].Common.If, _ = condition.Parse("message < 60")
	engine, wait := start(t, pipelines.Settings{Once: true}, fed, feeder)
	eventually(t, "the output has failed", func() bool { return engine.Status()[0].Outputs[0].Retries > 1 })
	if input.delivered.Load() != 0 {
		t.Error("events were acknowledged before the fed pipeline delivered them")
	}
	output.down.Store(false)
	if err := wait(false); err != nil || input.delivered.Load() != 90 || engine.Status()[1].Dropped["matched no output"] != 30 {
		t.Errorf("delivered %d, %v, %+v", input.delivered.Load(), err, engine.Status()[1])
	}
	wantExactly(t, output, 60)
}

func TestWiringIsCheckedAtLoad(t *testing.T) {
	var specs []pipelines.Spec
	err := config.DecodeText(`
- {name: a, outputs: [pipeline: b]}
- {name: b, outputs: [pipeline: a, pipeline: archiv]}
- {name: archive, dataset: Big Data, outputs: [pipeline: a]}
- {name: a, outputs: [pipeline: {to: b, id: ../x}]}
`, &specs)
	if err != nil {
		t.Fatal(err)
	}
	_, err = pipelines.Build(specs, pipelines.Settings{})
	for _, want := range []string{
		"config:2:33: pipelines feed each other in a cycle: a → b → a", `unknown pipeline "archiv"; did you mean "archive"?`,
		"config:4:28: dataset: expected a lower-case letter", `pipeline "archive" has no inputs`, `config:5:10: name: "a" is used twice`, `found "../x"`,
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("missing %s in:\n%v", want, err)
		}
	}
}
