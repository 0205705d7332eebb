package crash

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"earshot/event"
	"earshot/inputs/inputtest"
	_ "earshot/inputs/lumberjack"
	"earshot/internal/kafka/kafkatest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire/wiretest"
)

func TestAShippersLinesAreItsHostsOwn(t *testing.T) {
	binary, dir, sink := testenv.Binary(t), t.TempDir(), &inputtest.Sink{}
	address, _ := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
	must(t, os.WriteFile(filepath.Join(dir, "access.log"), []byte("same\n"), 0o600))
	for run, options := range []string{"", "source: other-host"} {
		config := filepath.Join(dir, "earshot.yaml")
		must(t, os.WriteFile(config, fmt.Appendf(nil,
			"{data_dir: data%d, pipelines: [{name: ship, inputs: [{file: {paths: [access.log], %s}}], outputs: [{lumberjack: '%s'}]}]}", run, options, address), 0o600))
		if output, err := exec.Command(binary, "run", "--once", "-c", config).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	hostname, _ := os.Hostname()
	ours, got := event.NewChain(hostname), sink.Events()
	if len(got) != 2 || got[0].ID != ours.Next("same") || got[0].ID == got[1].ID {
		t.Errorf("got %d events, the first with the id %v", len(got), got[0].ID)
	}
}

func TestAKafkaGroupLosesNothingWhenAnAgentIsKilled(t *testing.T) {
	cluster, lines, produced := kafkatest.Start(t), wiretest.Lines(100_000), 0
	join := func(name string) (*agent, *inputtest.Sink) {
		sink := &inputtest.Sink{}
		address, _ := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
		return startAgent(t, name, testenv.Binary(t), fmt.Sprintf("pipelines: [{name: parse, inputs: [{%s}], outputs: [{lumberjack: '%s'}]}]",
			cluster.Input("group: g, session_timeout: 3s"), address)), sink
	}
	produceUntilMoreIn := func(sink *inputtest.Sink) {
		before := len(sink.Events())
		testenv.Eventually(t, "a share of the records", func() bool {
			cluster.Produce(lines[produced : produced+40]...)
			produced += 40
			time.Sleep(25 * time.Millisecond)
			return len(sink.Events()) > before
		})
	}
	victim, victimSink := join("victim")
	produceUntilMoreIn(victimSink)
	_, survivorSink := join("survivor")
	produceUntilMoreIn(survivorSink)

	// The victim dies with records that it has read, long enough ago to have committed them, and not delivered.
	victimSink.Hold()
	delivered := victimSink.Events()
	produceUntilMoreIn(victimSink)
	time.Sleep(2 * time.Second)
	victim.kill()

	testenv.Eventually(t, "the survivor to commit all", func() bool { return cluster.Committed("g") == produced })
	ids, messages := map[event.ID]bool{}, map[string]bool{}
	for _, e := range append(delivered, survivorSink.Events()...) {
		ids[e.ID], messages[e.Raw()] = true, true
	}
	if len(ids) != produced || len(messages) != produced {
		t.Errorf("%d records became %d lines with %d ids", produced, len(messages), len(ids))
	}
}
