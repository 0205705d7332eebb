package kafka

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"earshot/event"
	"earshot/inputs"
	"earshot/inputs/inputtest"
	"earshot/internal/kafka/kafkatest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire/wiretest"
)

func build(tb testing.TB, yaml string, once bool) inputs.Input {
	env := plugin.TestEnv()
	env.Once = once
	input, err := inputtest.Build(yaml, env)
	if err != nil {
		tb.Fatal(err)
	}
	return input
}

func readOnce(t *testing.T, yaml string) []*event.Event {
	t.Helper()
	sink := &inputtest.Sink{}
	if err := build(t, yaml, true).Run(t.Context(), sink); err != nil {
		t.Fatal(err)
	}
	return sink.Events()
}

func sorted(events []*event.Event) []string {
	return slices.Sorted(slices.Values(inputtest.Messages(events)))
}

func TestOnceReadsToTheEndAndResumesThere(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t)
	if got := readOnce(t, cluster.Input("")); len(got) != 0 {
		t.Errorf("an empty topic gave %d events", len(got))
	}
	cluster.Produce("a\n", `{"message":"b"}`, "", "a", "{broken")
	first := readOnce(t, cluster.Input(""))
	cluster.Produce("later")
	if got := slices.Concat(sorted(first), sorted(readOnce(t, cluster.Input("")))); !slices.Equal(got, []string{"a", "a", "b", "{broken", "later"}) {
		t.Errorf("got %q", got)
	}
	times := map[event.ID]int64{}
	for _, e := range readOnce(t, cluster.Input("group: other")) {
		times[e.ID] = e.Time()
	}
	for _, e := range first {
		if len(times) != 5 || times[e.ID] != e.Time() || !e.Dated() {
			t.Errorf("%q has another id or time when it is read again", e.Raw())
		}
	}
	if got := sorted(readOnce(t, cluster.Input("group: third, format: line"))); !slices.Contains(got, `{"message":"b"}`) {
		t.Errorf("as lines: %q", got)
	}
}

func TestOncePassesTransactionMarkersAndAbortedRecords(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t)
	producer := cluster.Client(kgo.TransactionalID("test"), kgo.DefaultProduceTopic(kafkatest.Topic))
	for _, commit := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		_ = producer.BeginTransaction()
		producer.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprint(commit)))
		if err := producer.EndTransaction(t.Context(), commit); err != nil {
			t.Fatal(err)
		}
	}
	if got := sorted(readOnce(t, cluster.Input(""))); !slices.Equal(got, []string{"true"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnceNamesAMissingTopic(t *testing.T) {
	input := build(t, strings.Replace(kafkatest.Start(t).Input(""), kafkatest.Topic, "typo", 1), true)
	if err := input.Run(t.Context(), &inputtest.Sink{}); err == nil || !strings.Contains(err.Error(), "typo") {
		t.Errorf("got %v", err)
	}
}

func TestOffsetsAreCommittedOnlyAfterDelivery(t *testing.T) {
	t.Parallel()
	cluster, sink := kafkatest.Start(t), &inputtest.Sink{}
	cluster.Produce(wiretest.Lines(100)...)
	sink.Hold()
	stop := inputtest.Start(t, build(t, cluster.Input("group: g"), false), sink)
	sink.Await(t, 100)
	time.Sleep(2 * commitEvery)
	_ = stop()
	if committed := cluster.Committed("g"); committed != 0 {
		t.Fatalf("%d were committed, and none delivered", committed)
	}
	inputtest.Start(t, build(t, cluster.Input("group: g"), false), &inputtest.Sink{})
	testenv.Eventually(t, "the commit", func() bool { return cluster.Committed("g") == 100 })
}

func TestARebalanceRepeatsNothing(t *testing.T) {
	t.Parallel()
	cluster, first, second := kafkatest.Start(t), &wiretest.Counter{}, &wiretest.Counter{}
	yaml, produced := cluster.Input("group: g, session_timeout: 3s"), 0
	produceUntil := func(sink *wiretest.Counter) {
		before := sink.Events.Load()
		testenv.Eventually(t, "a share of the records", func() bool {
			cluster.Produce(wiretest.Lines(40)...)
			produced += 40
			return sink.Events.Load() > before
		})
	}
	stopFirst := inputtest.Start(t, build(t, yaml, false), first)
	produceUntil(first)
	inputtest.Start(t, build(t, yaml, false), second)
	produceUntil(second)
	_ = stopFirst()
	produceUntil(second)
	testenv.Eventually(t, "the commit", func() bool { return cluster.Committed("g") == produced })
	if read := int(first.Events.Load() + second.Events.Load()); read != produced {
		t.Errorf("%d were read of %d", read, produced)
	}
}

func TestRecordsFromKcat(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t)
	kcat := exec.CommandContext(t.Context(), testenv.Program(t, "kcat"), "-P", "-b", cluster.Broker, "-t", kafkatest.Topic, "-X", "message.timeout.ms=10000")
	kcat.Stdin = strings.NewReader("one\ntwo\n")
	if output, err := kcat.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if got := sorted(readOnce(t, cluster.Input(""))); !slices.Equal(got, []string{"one", "two"}) {
		t.Errorf("got %q", got)
	}
}
