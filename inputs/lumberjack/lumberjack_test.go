package lumberjack

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	lumber "github.com/elastic/go-lumber/client/v2"

	"earshot/event"
	"earshot/inputs/inputtest"
	"earshot/internal/lumberjack"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire"
	"earshot/internal/wire/wiretest"
)

func window(documents ...string) []byte {
	var b lumberjack.Builder
	for _, document := range documents {
		b.Add([]byte(document))
	}
	return b.Finish().Frames
}

func filebeat(host string, offset int, message string) json.RawMessage {
	return fmt.Appendf(nil, `{"@timestamp":%q,"@metadata":{"beat":"filebeat","type":"_doc","version":"8.15.0"},"log":{"offset":%d,"file":{"path":"/var/log/a.log"}},`+
		`"message":%q,"host":{"name":%q},"agent":{"type":"filebeat"}}`, time.Now().Format(time.RFC3339Nano), offset, message, host)
}

func TestFilebeatThroughGoLumber(t *testing.T) {
	for _, level := range []int{0, 3} {
		sink := &inputtest.Sink{}
		address, _ := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
		client, err := lumber.SyncDial(address, lumber.CompressionLevel(level))
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		for range 2 {
			sent := []any{filebeat("web1", 0, "same"), filebeat("web1", 5, "same"), filebeat("web2", 0, "same"), filebeat("web1", 0, "rotated"), json.RawMessage(`{"n":1}`)}
			if acked, err := client.Send(sent); acked != len(sent) || err != nil {
				t.Fatalf("%d acknowledged, %v", acked, err)
			}
		}
		events, ids := sink.Await(t, 10), map[event.ID]bool{}
		for _, e := range events {
			ids[e.ID] = true
		}
		if len(ids) != 6 {
			t.Errorf("%d identities, want one for each of 4 places and each of 2 events without a place", len(ids))
		}
		e := events[0]
		if e.Raw() != "same" || e.Dated() || e.Get(wire.Host).Text() != "web1" || e.Get(event.NameOf("agent")).Present() || e.Get(wire.Metadata).Present() {
			t.Errorf("got %s, dated %v", new(event.Encoder).Append(nil, e), e.Dated())
		}
	}
}

func TestOnlyKeepAlivesComeBeforeDelivery(t *testing.T) {
	t.Parallel()
	sink := &inputtest.Sink{}
	sink.Hold()
	address, _ := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
	conn := wiretest.Dial(t, "tcp", address)
	_, _ = conn.Write(slices.Concat(window("{}", "{}"), window("{}", "{}", "not JSON")))
	if e := sink.Await(t, 5)[4]; e.Failure() != wire.TagBadJSON || e.Raw() != "not JSON" {
		t.Errorf("got %q with failure %q", e.Raw(), e.Failure())
	}
	acks := bufio.NewReader(conn)
	if sequence, err := lumberjack.ReadAck(acks); sequence != 0 || err != nil {
		t.Fatalf("before delivery: %d, %v", sequence, err)
	}
	sink.Release()
	for _, want := range []uint32{2, 3} {
		sequence, err := lumberjack.ReadAck(acks)
		for sequence == 0 && err == nil {
			sequence, err = lumberjack.ReadAck(acks)
		}
		if sequence != want {
			t.Fatalf("got %d, %v, want %d", sequence, err, want)
		}
	}
}

func TestStoppingAcknowledgesNothingUndelivered(t *testing.T) {
	sink := &inputtest.Sink{}
	sink.Hold()
	address, stop := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
	conn := wiretest.Dial(t, "tcp", address)
	_, _ = conn.Write(window("{}"))
	sink.Await(t, 1)
	if err := stop(); err != nil {
		t.Fatal(err)
	}
	if said := wiretest.UntilClosed(t, conn); bytes.Contains(said, lumberjack.Ack(1)) {
		t.Errorf("got %q", said)
	}
}

func TestBadPeersAreDroppedAndTheListenerLivesOn(t *testing.T) {
	sink := &inputtest.Sink{}
	address, _ := wiretest.Listen(t, "lumberjack", "max_event: 1KiB, read_timeout: 200ms, idle_timeout: 500ms", plugin.TestEnv(), sink)
	for name, stream := range map[string][]byte{
		"silent":    nil,
		"stalled":   window(`{"a":1}`)[:12],
		"oversized": window(strings.Repeat(" ", 2000)),
		"HTTP":      []byte("POST / HTTP/1.1\r\n\r\n"),
		"newer":     window(`{"@metadata":{"earshot":2}}`),
	} {
		conn := wiretest.Dial(t, "tcp", address)
		_, _ = conn.Write(stream)
		if said := wiretest.UntilClosed(t, conn); bytes.Contains(said, lumberjack.Ack(1)) {
			t.Errorf("%s: acknowledged", name)
		}
	}
	_, _ = wiretest.Dial(t, "tcp", address).Write(window(`{"message":"good"}`))
	if got := inputtest.Messages(sink.Await(t, 1)); !slices.Equal(got, []string{"good"}) {
		t.Errorf("got %q", got)
	}
}

// What a shipper of the first release sends must be understood by every later receiver.
func TestEnvelopeVersion1(t *testing.T) {
	sink := &inputtest.Sink{}
	address, _ := wiretest.Listen(t, "lumberjack", "", plugin.TestEnv(), sink)
	_, _ = wiretest.Dial(t, "tcp", address).Write(window(`{"@timestamp":"2026-10-05T00:00:00Z","message":"m",` +
		`"@metadata":{"earshot":1,"id":"AAAAAAAAAAEBAgAAAAM","origin":"web1:/a.log","line":7,"dated":true,"sealed":true,"failure":"_f","later":0}}`))
	e := sink.Await(t, 1)[0]
	if got, want := fmt.Sprintln(e.ID == event.ID{Source: 1, Position: 2, Check: 3}, e.Origin(), e.Line, e.Dated(), e.Sealed(), e.Failure()), "true web1:/a.log 7 true true _f\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConfigErrors(t *testing.T) {
	server := testenv.NewCertificates(t).Server
	pair := fmt.Sprintf("cert: %s, key: %s", server.Cert, server.Key)
	for options, want := range map[string]string{
		"listen: ':5044'": "allow_unauthenticated",
		"listen: '0.0.0.0:5044', tls: {" + pair + "}":                                      "client_ca",
		"listen: ':5044', allow_unauthenticated: true":                                     "",
		"listen: ':5044', tls: {" + pair + ", client_ca: " + string(server.ClientCA) + "}": "",
		"listen: 5044":       "",
		"max_connections: 0": "more than 0",
	} {
		_, err := inputtest.Build("lumberjack: {"+options+"}", plugin.TestEnv())
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
	env := plugin.TestEnv()
	env.Once = true
	if _, err := inputtest.Build("lumberjack: {}", env); err == nil || !strings.Contains(err.Error(), "--once") {
		t.Errorf("under --once: %v", err)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(string(filebeat("web1", 0, "line")))
	f.Add(`{"t":"2026-10-05T00:00:00Z","@metadata":{"earshot":1,"id":"AAAAAAAAAAEBAgAAAAM","times":["t"],"failure":"_f"}}`)
	f.Fuzz(func(t *testing.T, document string) {
		sink := &inputtest.Sink{}
		intake := wire.NewIntake(sink, "peer")
		if add(intake, "peer", document) != nil {
			return
		}
		_ = intake.Send(nil)
		if events := sink.Events(); len(events) != 1 || !json.Valid(new(event.Encoder).Append(nil, events[0])) {
			t.Fatalf("got %d events, or one that is not JSON", len(events))
		}
	})
}

func BenchmarkReceive(b *testing.B) {
	batch, size := wiretest.Batch("web1", wiretest.Lines(1000))
	builder := lumberjack.Builder{Level: 1}
	sender, _ := wire.HostOption{AddHost: true}.NewSender()
	for _, e := range batch.Events {
		builder.Add(sender.AppendEnveloped(nil, e))
	}
	frames := builder.Finish().Frames
	address, _ := wiretest.Listen(b, "lumberjack", "", plugin.TestEnv(), &wiretest.Counter{})
	conn := wiretest.Dial(b, "tcp", address)
	acks := bufio.NewReader(conn)
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = conn.Write(frames)
		if _, err := lumberjack.ReadAck(acks); err != nil {
			b.Fatal(err)
		}
	}
}
