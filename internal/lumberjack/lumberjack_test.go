package lumberjack

import (
	"bytes"
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"

	"earshot/internal/listener"
)

var testLimits = Limits{WindowEvents: 100, WindowBytes: 2 << 20, EventBytes: 1 << 20}

func window(level int, documents ...string) []byte {
	b := Builder{Level: level}
	for _, document := range documents {
		b.Add([]byte(document))
	}
	return b.Finish().Frames
}

func readAll(stream []byte) (documents []string, err error) {
	r := NewReader(bytes.NewReader(stream), testLimits, listener.NewTurns())
	for err == nil && r.Await() == nil {
		_, err = r.ReadWindow(context.Background(), func(document []byte) error {
			documents = append(documents, string(document))
			return nil
		})
	}
	return documents, err
}

func TestEverySizeOfEventComesBack(t *testing.T) {
	var want []string
	for _, size := range []int{0, 1, bufferBytes, bufferBytes + 1, listener.SmallBytes, listener.SmallBytes + 1} {
		want = append(want, strings.Repeat("x", size))
	}
	got, err := readAll(slices.Concat(window(1, want...), window(0, want...), window(0), window(9, want...)))
	if err != nil || !slices.Equal(got, slices.Concat(want, want, want)) {
		t.Fatalf("got %d events and %v", len(got), err)
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for level := range 2 {
		whole := window(level, `{"a":1}`, `{"b":2}`)
		for size := 1; size < len(whole); size++ {
			if _, err := readAll(whole[:size]); err == nil {
				t.Errorf("level %d: %d of %d bytes passed for a window", level, size, len(whole))
			}
		}
	}
}

func TestRefusalsNameTheCauseAndTakeLittleMemory(t *testing.T) {
	const one = "2W\x00\x00\x00\x01"
	damaged := window(1, `{"a":1}`)
	damaged[len(damaged)-1]++
	megabyte := strings.Repeat(" ", 1<<20)
	for want, stream := range map[string]string{
		"max_window_events":  "2W\xff\xff\xff\xff",
		"over max_event":     one + "2J\x00\x00\x00\x01\xff\xff\xff\xff",
		"a compressed frame": one + "2C\xff\xff\xff\xff",
		"2097152 bytes is":   string(window(9, megabyte+megabyte)),
		"a window is over":   string(window(9, megabyte, megabyte, megabyte)),
		"more events than":   one + string(window(1, "{}", "{}")[headBytes:]),
		"checksum":           string(damaged),
		"got TLS":            "\x16\x03\x01",
		"version 2":          "GET / HTTP/1.1\r\n",
		"expected a window":  "2J\x00\x00\x00\x01",
		"expected a JSON":    one + one,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll([]byte(stream))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 3*uint64(testLimits.WindowBytes) {
			t.Errorf("%s: allocated %d bytes", want, used)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(window(0, `{"a":1}`, `{}`))
	f.Add(slices.Concat(window(1, `{"a":1}`), window(1, `{"b":2}`)))
	f.Fuzz(func(t *testing.T, stream []byte) {
		documents, err := readAll(stream)
		if err != nil {
			return
		}
		for _, document := range documents {
			if again, err := readAll(window(0, document)); err != nil || !slices.Equal(again, []string{document}) {
				t.Fatalf("%q came back as %q, %v", document, again, err)
			}
		}
	})
}
