package kafka

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"earshot/event"
	"earshot/inputs"
	"earshot/inputs/inputtest"
	_ "earshot/inputs/kafka"
	"earshot/internal/kafka/kafkatest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire/wiretest"
	"earshot/outputs/outputtest"
)

func consume(tb testing.TB, yaml string, sink inputs.Sink) {
	tb.Helper()
	env := plugin.TestEnv()
	env.Once = true
	input, err := inputtest.Build(yaml, env)
	if err == nil {
		err = input.Run(tb.Context(), sink)
	}
	if err != nil {
		tb.Fatal(err)
	}
}

func TestConformanceAsKcatReadsIt(t *testing.T) {
	t.Parallel()
	cluster, kcat := kafkatest.Start(t), testenv.Program(t, "kcat")
	env, _ := outputtest.Env("requests")
	outputtest.Conformance(t, cluster.Output(""), env, func() []string {
		output, err := exec.CommandContext(t.Context(), kcat, "-C", "-b", cluster.Broker, "-t", kafkatest.Topic, "-e", "-q").Output()
		if err != nil {
			t.Fatal(err)
		}
		return slices.Collect(strings.Lines(string(output)))
	})
}

func TestEventsArriveAsTheyLeftOverTLSAndSASL(t *testing.T) {
	certificates := testenv.NewCertificates(t)
	serverTLS, err := certificates.Server.Config()
	if err != nil {
		t.Fatal(err)
	}
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			cluster := kafkatest.Start(t, kfake.TLS(serverTLS), kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "user", "right"))
			c := certificates.Client
			login := fmt.Sprintf("tls: {ca: %s, cert: %s, key: %s}, sasl: {mechanism: %s, username: user, password: right}", c.CA, c.Cert, c.Key, mechanism)
			env, _ := outputtest.Env("requests")
			if err := outputtest.Open(t, cluster.Output(strings.Replace(login, "right", "wrong", 1)), env).(plugin.Prober).Probe(t.Context()); err == nil {
				t.Error("a wrong password passed the probe")
			}
			sent, sink := wiretest.Varied(), &inputtest.Sink{}
			outputtest.Deliver(t, outputtest.Open(t, cluster.Output(login+", add_host: false, key: one"), env), sent)
			consume(t, cluster.Input(login), sink)
			wiretest.CheckCarried(t, sent, sink.Events())
		})
	}
}

func TestOnlyTheRecordThatIsTooLargeIsADeadLetter(t *testing.T) {
	for name, c := range map[string]struct{ topicLimit, options string }{
		"refused here":          {"1000000", "max_record: 8KiB"},
		"refused by the broker": {"8192", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := kafkatest.Start(t, kfake.BrokerConfigs(map[string]string{"message.max.bytes": c.topicLimit}))
			lines := wiretest.Lines(100)
			for len(lines[37]) < 20_000 {
				lines[37] += rand.Text()
			}
			batch, _ := wiretest.Batch("web1", lines)
			env, letters := outputtest.Env("requests")
			outputtest.Deliver(t, outputtest.Open(t, cluster.Output(c.options), env), batch.Events)
			sink := &inputtest.Sink{}
			consume(t, cluster.Input(""), sink)
			if dead := letters.All(); len(dead) != 1 || dead[0].ID != batch.Events[37].ID || len(sink.Events()) != 99 || env.Tally.Written.Load() != 99 {
				t.Errorf("%d dead letters, %d in the topic, %d counted", len(dead), len(sink.Events()), env.Tally.Written.Load())
			}
		})
	}
}

func TestNothingIsLostWhileTheTopicIsMissing(t *testing.T) {
	t.Parallel()
	cluster, sent := kafkatest.Start(t), wiretest.Varied()
	_ = cluster.DeleteTopic(kafkatest.Topic)
	env, letters := outputtest.Env("requests")
	out := outputtest.Open(t, cluster.Output("timeout: 5s"), env)
	if err := errors.Join(out.Write(t.Context(), sent), out.Flush(t.Context())); err == nil || env.Tally.Written.Load() != 0 {
		t.Fatalf("got %v", err)
	}
	_ = cluster.CreateTopic(kafkatest.Topic, 1, nil)
	outputtest.Retry(t, func() error { return out.Flush(t.Context()) })
	sink := &inputtest.Sink{}
	consume(t, cluster.Input(""), sink)
	if !slices.Equal(inputtest.Messages(sink.Events()), inputtest.Messages(sent)) || len(letters.All()) > 0 {
		t.Errorf("got %q", inputtest.Messages(sink.Events()))
	}
}

func TestWritePushesBackWhileTheBrokersAreDown(t *testing.T) {
	env, _ := outputtest.Env("requests")
	out := outputtest.Open(t, fmt.Sprintf("kafka: {brokers: ['%s'], topic: logs, timeout: 100ms}", testenv.FreeAddress(t)), env)
	batch, size := wiretest.Batch("web1", wiretest.Lines(500))
	for taken := int64(0); out.Write(t.Context(), batch.Events) == nil; taken += size {
		if taken > maxUnflushedBytes {
			t.Fatalf("took %d bytes with none confirmed", taken)
		}
	}
}

func BenchmarkProduce(b *testing.B) {
	env, _ := outputtest.Env("requests")
	out := outputtest.Open(b, kafkatest.Start(b, kfake.BlackholeProduce()).Output(""), env)
	batch, size := wiretest.Batch("web1", wiretest.Lines(1000))
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		outputtest.Deliver(b, out, batch.Events)
	}
}

func BenchmarkConsume(b *testing.B) {
	const batches = 400
	cluster := kafkatest.Start(b)
	env, _ := outputtest.Env("requests")
	out := outputtest.Open(b, cluster.Output(""), env)
	batch, size := wiretest.Batch("web1", wiretest.Lines(event.BatchEvents))
	for range batches {
		outputtest.Deliver(b, out, batch.Events)
	}
	b.SetBytes(batches * size)
	b.ReportAllocs()
	for b.Loop() {
		sink := &wiretest.Counter{}
		input, _ := inputtest.Build(cluster.Input("group: "+rand.Text()), plugin.TestEnv())
		stop := inputtest.Start(b, input, sink)
		sink.Await(b, batches*event.BatchEvents)
		_ = stop()
	}
}
