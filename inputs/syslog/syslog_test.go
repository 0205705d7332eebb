package syslog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"

	"earshot/event"
	_ "earshot/filters/all"
	"earshot/inputs/inputtest"
	"earshot/internal/plugin"
	"earshot/internal/testenv"
	"earshot/internal/wire/wiretest"
)

var headers = map[string]message{
	"<190>Oct  5 10:00:01 web1 nginx: ::1 - - x": {facility: "local7", severity: "info", time: "Oct  5 10:00:01", host: "web1", program: "nginx", text: "::1 - - x"},
	"<190>Oct 15 10:00:01 nginx: a: b":           {facility: "local7", severity: "info", time: "Oct 15 10:00:01", program: "nginx", text: "a: b"},
	"<0>2026-10-05T10:00:01Z fe80:: sshd[12]: x": {facility: "kern", severity: "emerg", time: "2026-10-05T10:00:01Z", host: "fe80::", program: "sshd", pid: "12", text: "x"},
	"<13>1 apple a day":                          {facility: "user", severity: "notice", text: "1 apple a day"},
	"<13>1 - - - - - -":                          {facility: "user", severity: "notice"},
	"<13>1 - h app - - - \uFEFF[x]":              {facility: "user", severity: "notice", host: "h", program: "app", text: "[x]"},
	`<13>1 2026-10-05T10:00:01Z h app 7 M [a k="\"] "][b] [x]`: {
		facility: "user", severity: "notice", time: "2026-10-05T10:00:01Z", host: "h", program: "app", pid: "7", msgID: "M", data: `[a k="\"] "][b]`, text: "[x]",
	},
	"<192>too high": {text: "<192>too high"},
	"no header":     {text: "no header"},
}

func TestHeaders(t *testing.T) {
	for raw, want := range headers {
		if got := parse(raw); got != want {
			t.Errorf("%s:\n got %+v\nwant %+v", raw, got, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	for raw := range headers {
		f.Add(fmt.Sprintf("%d %s%s\n", len(raw), raw, raw))
	}
	f.Fuzz(func(t *testing.T, text string) {
		stream := bufio.NewReaderSize(strings.NewReader(text), maxMessage)
		for _, err := stream.Peek(1); err == nil; _, err = stream.Peek(1) {
			frame, _ := readFrame(stream)
			if m := parse(string(frame)); !strings.HasSuffix(string(frame), m.text) {
				t.Fatalf("%q does not end %q", m.text, frame)
			}
		}
	})
}

func TestTCPFraming(t *testing.T) {
	sink, env := &inputtest.Sink{}, plugin.TestEnv()
	address, _ := wiretest.Listen(t, "syslog", "protocol: tcp, read_timeout: 300ms", env, sink)
	long := "<13>" + strings.Repeat("x", maxMessage)
	for _, stream := range []string{
		"POST / HTTP/1.1\r\n\r\n<13>from a web page\n",
		"<13>a\r\n\n7 <13>b\nc" + long + "\n" + fmt.Sprint(len(long), " ", long) + "404 is no count\n<13>last",
		"999999999 <13>cut off",
	} {
		conn := wiretest.Dial(t, "tcp", address)
		_, _ = io.WriteString(conn, stream)
		_ = conn.(*net.TCPConn).CloseWrite()
		wiretest.UntilClosed(t, conn)
	}
	stalled := wiretest.Dial(t, "tcp", address)
	_, _ = io.WriteString(stalled, "<13>never ends")
	wiretest.UntilClosed(t, stalled)
	if got, want := inputtest.Messages(sink.Events()), []string{"a", "b\nc", "404 is no count", "last"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if dropped := env.Counters.Counts().Dropped; dropped[errTooLong.Error()] != 2 || dropped[errCutOff.Error()] != 2 {
		t.Errorf("dropped %v", dropped)
	}
}

func TestNginx(t *testing.T) {
	sink := &inputtest.Sink{}
	address, _ := wiretest.Listen(t, "syslog", "", plugin.TestEnv(), sink)
	nginx := testenv.StartNginx(t, "", fmt.Sprintf("access_log syslog:server=%[1]s; access_log syslog:server=%[1]s,nohostname,tag=media; return 200 ok;", address))
	const requests = 20
	for range requests {
		testenv.Call(t, http.MethodGet, nginx.URL+"/a.mp3?via=test", "")
	}
	received := sink.Await(t, 2*requests)
	ids, programs := map[event.ID]bool{}, map[string]int{}
	for _, e := range received {
		ids[e.ID] = e.Dated()
		programs[e.Get(programField).Text()]++
	}
	if len(ids) != 2*requests || !ids[received[0].ID] || programs["nginx"] != requests || programs["media"] != requests {
		t.Errorf("%d ids, programs %v", len(ids), programs)
	}
	for _, e := range wiretest.Filter(t, "- preset: nginx", received) {
		if e.Failure() != "" || e.GetText(event.NameOf("clientip")) != "127.0.0.1" || e.GetText(event.NameOf("qvia")) != "test" {
			t.Fatalf("got %s", new(event.Encoder).Append(nil, e))
		}
	}
}

// stuckSink blocks until it is let go.
type stuckSink struct {
	wiretest.Counter
	entered, letGo chan struct{}
}

func (s *stuckSink) Send(b *event.Batch, delivered func()) error {
	select {
	case s.entered <- struct{}{}:
	case <-s.letGo:
	}
	<-s.letGo
	return s.Counter.Send(b, delivered)
}

func TestDatagramsThatTheKernelDropsAreCounted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts them")
	}
	sink, env := &stuckSink{entered: make(chan struct{}), letGo: make(chan struct{})}, plugin.TestEnv()
	address, _ := wiretest.Listen(t, "syslog", "", env, sink)
	conn, datagram := wiretest.Dial(t, "udp", address), []byte(strings.Repeat("x", 50_000))
	_, _ = conn.Write(datagram)
	<-sink.entered
	const flood = 1000 // more than the largest buffer holds
	for range flood {
		_, _ = conn.Write(datagram)
	}
	close(sink.letGo)
	testenv.Eventually(t, "every datagram to be read or counted", func() bool {
		return sink.Events.Load()+env.Counters.Counts().Dropped[reasonBufferFull] == 1+flood
	})
}

func TestOffLoopbackNeedsAnOptOut(t *testing.T) {
	_, open := inputtest.Build("syslog: {listen: ':5514'}", plugin.TestEnv())
	_, optedOut := inputtest.Build("syslog: {listen: ':5514', allow_unauthenticated: true}", plugin.TestEnv())
	if open == nil || optedOut != nil {
		t.Error(errors.Join(open, optedOut))
	}
}

func BenchmarkTCP(b *testing.B) {
	const header = "<190>Oct  5 10:00:01 web1 nginx: "
	sink, stream := &wiretest.Counter{}, []byte(header+strings.Join(wiretest.Lines(1000), "\n"+header)+"\n")
	address, _ := wiretest.Listen(b, "syslog", "", plugin.TestEnv(), sink)
	conn, sent := wiretest.Dial(b, "tcp", address), 0
	b.SetBytes(int64(len(stream)))
	b.ReportAllocs()
	for b.Loop() {
		_, _ = conn.Write(stream)
		sent += 1000
	}
	sink.Await(b, sent)
}
