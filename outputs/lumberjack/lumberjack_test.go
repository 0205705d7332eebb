package lumberjack

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	lumberlog "github.com/elastic/go-lumber/log"
	lumber "github.com/elastic/go-lumber/server/v2"

	"earshot/event"
	"earshot/inputs/inputtest"
	_ "earshot/inputs/lumberjack"
	"earshot/internal/lumberjack"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire"
	"earshot/internal/wire/wiretest"
	"earshot/outputs"
	"earshot/outputs/outputtest"
)

type quiet struct{}

func (quiet) Printf(string, ...any) {}
func (quiet) Println(...any)        {}
func (quiet) Print(...any)          {}

func init() { lumberlog.Logger = quiet{} }

func open(tb testing.TB, hosts, options string) (outputs.Output, outputs.Env) {
	env, _ := outputtest.Env("requests")
	return outputtest.Open(tb, fmt.Sprintf("lumberjack: {hosts: [%s], %s}", hosts, options), env), env
}

func receiver(t *testing.T, options string) (string, *inputtest.Sink, func() error) {
	sink := &inputtest.Sink{}
	address, stop := wiretest.Listen(t, "lumberjack", options, plugin.TestEnv(), sink)
	return address, sink, stop
}

// fake serves each connection on a loopback port with handle.
func fake(tb testing.TB, handle func(net.Conn)) string {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { ln.Close() })
	go func() {
		for conn, err := ln.Accept(); err == nil; conn, err = ln.Accept() {
			handle(conn)
			conn.Close()
		}
	}()
	return ln.Addr().String()
}

func TestConformanceOnGoLumber(t *testing.T) {
	for _, level := range []int{0, 1, 9} {
		address := testenv.FreeAddress(t)
		server, err := lumber.ListenAndServe(address)
		if err != nil {
			t.Fatal(err)
		}
		var mu sync.Mutex
		var documents []string
		go func() {
			for batch := range server.ReceiveChan() {
				mu.Lock()
				for _, e := range batch.Events {
					document, _ := json.Marshal(e)
					documents = append(documents, string(document))
				}
				mu.Unlock()
				batch.ACK()
			}
		}()
		env, _ := outputtest.Env("requests")
		outputtest.Conformance(t, fmt.Sprintf("lumberjack: {hosts: ['%s'], compression: %d}", address, level), env, func() []string {
			mu.Lock()
			defer mu.Unlock()
			return documents
		})
		server.Close()
	}
}

func TestEventsArriveAsTheyLeft(t *testing.T) {
	address, sink, _ := receiver(t, "")
	out, _ := open(t, address, "add_host: false")
	sent := wiretest.Varied()
	outputtest.Deliver(t, out, sent)
	wiretest.CheckCarried(t, sent, sink.Events())
}

func TestIdenticalLinesFromTwoHostsDiffer(t *testing.T) {
	address, sink, _ := receiver(t, "")
	for _, host := range []string{"web1", "web2", "web1"} {
		out, _ := open(t, address, "")
		batch, _ := wiretest.Batch(host, []string{"same"})
		outputtest.Deliver(t, out, batch.Events)
	}
	got := sink.Events()
	if got[0].ID == got[1].ID || got[0].ID != got[2].ID {
		t.Errorf("ids %v, %v and %v", got[0].ID, got[1].ID, got[2].ID)
	}
	if hostname, _ := os.Hostname(); got[0].Get(wire.Host).Text() != hostname {
		t.Errorf("host is %q", got[0].Get(wire.Host).Text())
	}
}

func TestFailOverResendsWhatWasNotAcknowledged(t *testing.T) {
	first, firstSink, stopFirst := receiver(t, "")
	second, secondSink, _ := receiver(t, "")
	silent := fake(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	liar := fake(t, func(conn net.Conn) { _, _ = conn.Write(lumberjack.Ack(1 << 30)) })
	out, env := open(t, strings.Join([]string{testenv.FreeAddress(t), first, silent, liar, second}, ","), "timeout: 500ms")
	firstSink.Hold()
	batch, _ := wiretest.Batch("web1", wiretest.Lines(3000))
	if err := out.Write(t.Context(), batch.Events); err != nil {
		t.Fatal(err)
	}
	firstSink.Await(t, 1000) // several windows are out, with none acknowledged
	_ = stopFirst()
	outputtest.Retry(t, func() error { return out.Flush(t.Context()) })
	ids := map[event.ID]bool{}
	for _, e := range secondSink.Events() {
		ids[e.ID] = true
	}
	if len(ids) != 3000 || env.Tally.Written.Load() != 3000 {
		t.Errorf("%d arrived and %d were counted", len(ids), env.Tally.Written.Load())
	}
}

func TestASlowReceiverGetsNothingTwice(t *testing.T) {
	t.Parallel()
	address, sink, _ := receiver(t, "")
	out, env := open(t, address, "timeout: 2500ms")
	sink.Hold()
	sent := wiretest.Varied()
	if err := errors.Join(out.Write(t.Context(), sent), out.Flush(t.Context())); !errors.Is(err, errUnconfirmed) || env.Tally.Written.Load() != 0 {
		t.Fatalf("got %v with %d written", err, env.Tally.Written.Load())
	}
	sink.Release()
	if err := out.Flush(t.Context()); err != nil || len(sink.Events()) != len(sent) {
		t.Fatalf("got %v with %d events", err, len(sink.Events()))
	}
}

func TestWritePushesBackInBoundedMemory(t *testing.T) {
	out, _ := open(t, fake(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }), "timeout: 100ms, compression: 0")
	batch, size := wiretest.Batch("web1", wiretest.Lines(500))
	for taken := int64(0); out.Write(t.Context(), batch.Events) == nil; taken += size {
		if taken > maxUnackedBytes {
			t.Fatalf("took %d bytes with none acknowledged", taken)
		}
	}
}

func TestClientCertificates(t *testing.T) {
	ours, strangers := testenv.NewCertificates(t), testenv.NewCertificates(t)
	address, sink, _ := receiver(t, fmt.Sprintf("tls: {cert: %s, key: %s, client_ca: %s}", ours.Server.Cert, ours.Server.Key, ours.Server.ClientCA))
	const withPair = "tls: {ca: %s, cert: %s, key: %s}"
	for _, refused := range []string{
		"",
		fmt.Sprintf("tls: {ca: %s}", ours.Client.CA),
		fmt.Sprintf(withPair, ours.Client.CA, strangers.Client.Cert, strangers.Client.Key),
		fmt.Sprintf(withPair, strangers.Client.CA, ours.Client.Cert, ours.Client.Key),
	} {
		out, _ := open(t, address, refused)
		if errors.Join(out.Write(t.Context(), wiretest.Varied()), out.Flush(t.Context())) == nil || len(sink.Events()) > 0 {
			t.Fatalf("%q was let in", refused)
		}
	}
	out, _ := open(t, address, fmt.Sprintf(withPair, ours.Client.CA, ours.Client.Cert, ours.Client.Key))
	if err := out.(plugin.Prober).Probe(t.Context()); err != nil {
		t.Error(err)
	}
	outputtest.Deliver(t, out, wiretest.Varied())
	sink.Await(t, 4)
}

func TestProbeNamesAHostThatIsDown(t *testing.T) {
	down := testenv.FreeAddress(t)
	out, _ := open(t, down, "")
	if err := out.(plugin.Prober).Probe(t.Context()); err == nil || !strings.Contains(err.Error(), down) {
		t.Errorf("got %v", err)
	}
}

func TestAnOversizedEventIsADeadLetter(t *testing.T) {
	address, sink, _ := receiver(t, "max_event: 1KiB")
	env, letters := outputtest.Env("requests")
	out := outputtest.Open(t, fmt.Sprintf("lumberjack: {hosts: ['%s'], max_event: 1KiB}", address), env)
	batch, _ := wiretest.Batch("web1", []string{strings.Repeat("x", 1024), "small"})
	outputtest.Deliver(t, out, batch.Events)
	if dead := letters.All(); len(sink.Events()) != 1 || len(dead) != 1 || dead[0].ID != batch.Events[0].ID || !json.Valid([]byte(dead[0].Document)) {
		t.Errorf("%d arrived; dead letters: %v", len(sink.Events()), dead)
	}
}

// BenchmarkShip times both ends; inputs/lumberjack times the receiver alone.
func BenchmarkShip(b *testing.B) {
	address, _ := wiretest.Listen(b, "lumberjack", "", plugin.TestEnv(), &wiretest.Counter{})
	out, _ := open(b, address, "")
	batch, size := wiretest.Batch("web1", wiretest.Lines(1000))
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		outputtest.Deliver(b, out, batch.Events)
	}
}
