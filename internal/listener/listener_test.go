package listener

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"earshot/internal/config"
)

func TestOnlyLoopbackNeedsNoAuthentication(t *testing.T) {
	for text, loopback := range map[string]bool{
		"5044": true, "127.0.0.1:5044": true, "[::1]:5044": true, "LocalHost:5044": true,
		":5044": false, "0.0.0.0:5044": false, "[::]:5044": false, "192.0.2.1:5044": false, "localhost.example.org:5044": false,
	} {
		a, err := ParseAddress(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := (Exposure{}).Check(a, false, "set token"); (err == nil) != loopback {
			t.Errorf("%s: %v", text, err)
		}
		if err := errors.Join(Exposure{}.Check(a, true, ""), Exposure{AllowUnauthenticated: true}.Check(a, false, "")); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if err := CheckToken(a, "short"); (err == nil) != loopback {
			t.Errorf("%s with a short token: %v", text, err)
		}
	}
	for _, text := range []string{"", "host", "70000", "tcp://host:1", "::1", "host:-1"} {
		if _, err := ParseAddress(text); err == nil {
			t.Errorf("%q was taken for an address", text)
		}
	}
}

func TestGuard(t *testing.T) {
	pair := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	address, _ := ParseAddress("80")
	for _, c := range []struct {
		token        config.Secret
		host, header string
		want         int
	}{
		{"s3", "logs", "Authorization: Bearer s3", 200},
		{"s3", "logs", "Authorization: ApiKey s3", 200},
		{"s3", "logs", "Authorization: apikey " + pair("id:s3"), 200},
		{"s3", "logs", "Authorization: Basic " + pair("anyone:s3"), 200},
		{"s3", "logs", "Authorization: Basic " + pair("s3:"), 401},
		{"s3", "logs", "Authorization: Bearer s", 401},
		{"s3", "localhost", "Accept: */*", 401},
		{"", "localhost:80", "Accept: */*", 200},
		{"", "[::1]:80", "Origin: http://[::1]:80", 200},
		{"", "127.0.0.1", "Origin: https://example.org", 403},
		{"", "127.0.0.1", "Origin: null", 403},
		{"", "127.0.0.1", "Sec-Fetch-Site: cross-site", 403},
		{"", "rebound.example.org", "Sec-Fetch-Site: same-origin", 403},
	} {
		r := httptest.NewRequest(http.MethodPost, "/", nil)
		name, value, _ := strings.Cut(c.header, ": ")
		r.Host = c.host
		r.Header.Set(name, value)
		w := httptest.NewRecorder()
		Guard(address, c.token, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%s, %s: status %d, want %d", c.host, c.header, w.Code, c.want)
		}
	}
}

func TestConnectionsBeyondTheLimitAreClosed(t *testing.T) {
	address, _ := ParseAddress("0")
	limits := config.Defaults[Limits]()
	limits.MaxConnections = 1
	server, err := Listen(address, nil, limits, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	go server.Serve(t.Context(), func(_ context.Context, conn net.Conn) error {
		_, _ = conn.Write([]byte("!"))
		_, err := io.Copy(io.Discard, conn)
		return err
	})
	dial := func() (*net.TCPConn, bool) {
		conn, err := net.Dial("tcp", server.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		n, _ := conn.Read(make([]byte, 1))
		return conn.(*net.TCPConn), n == 1
	}
	first, firstServed := dial()
	if _, secondServed := dial(); !firstServed || secondServed {
		t.Fatalf("served: first %v, second %v", firstServed, secondServed)
	}
	_ = first.CloseWrite()
	_, _ = io.Copy(io.Discard, first)
	if _, served := dial(); !served {
		t.Fatal("a closed connection kept its place")
	}
}

func TestATricklingPeerSpendsItsAllowance(t *testing.T) {
	ours, theirs := net.Pipe()
	defer ours.Close()
	go func() {
		for err := error(nil); err == nil; _, err = theirs.Write([]byte("x")) {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	r, stop := NewReader(t.Context(), ours)
	defer stop()
	r.Allow(50 * time.Millisecond)
	if _, err := io.CopyN(io.Discard, r, 1000); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}
