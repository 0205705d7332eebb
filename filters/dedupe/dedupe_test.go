package dedupe

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

var first, second = event.NameOf("a"), event.NameOf("b")

// build returns the filter, and a function that reports whether it keeps an event.
func build(t *testing.T, maxKeys int, env plugin.Env) (*filter, func(id uint64, seconds int64, a, b event.Value) bool) {
	t.Helper()
	f, err := (&Options{Fields: []event.Name{first, second}, Window: config.Duration{Duration: time.Minute}, MaxKeys: maxKeys}).Build(env)
	if err != nil {
		t.Fatal(err)
	}
	return f.(*filter), func(id uint64, seconds int64, a, b event.Value) bool {
		e := event.NewBatch().Add(event.ID{Position: id})
		e.SetTime(seconds * 1e6)
		e.Set(first, a)
		e.Set(second, b)
		f.Apply(e)
		return !e.Unsettled()
	}
}

func TestAnyOrderWithRedeliveries(t *testing.T) {
	type sight struct {
		id           uint64
		seconds, key int64
	}
	_, keeps := build(t, 10_000, plugin.TestEnv())
	r := rand.New(rand.NewPCG(1, 1))
	var kept []sight
	for id := range uint64(3000) {
		s := sight{id, r.Int64N(4000) - 2000, r.Int64N(20)}
		want := !slices.ContainsFunc(kept, func(k sight) bool { return k.key == s.key && max(k.seconds-s.seconds, s.seconds-k.seconds) < 60 })
		if got := keeps(s.id, s.seconds, event.Int(s.key), event.Value{}); got != want {
			t.Fatalf("%+v: kept is %v", s, got)
		}
		if want {
			kept = append(kept, s)
		}
		if again := kept[r.IntN(len(kept))]; !keeps(again.id, again.seconds, event.Int(again.key), event.Value{}) {
			t.Fatalf("%+v was lost as its own duplicate", again)
		}
	}
}

func TestFieldsDoNotBlur(t *testing.T) {
	_, keeps := build(t, 100, plugin.TestEnv())
	text, absent := event.Text, event.Value{}
	for i, pair := range [][2]event.Value{{text("ab"), text("c")}, {text("a"), text("bc")}, {text("a"), absent}, {absent, text("a")}, {text("a"), text("")}, {absent, absent}, {absent, absent}} {
		if !keeps(uint64(i), 0, pair[0], pair[1]) {
			t.Errorf("%v was dropped", pair)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	var said strings.Builder
	env := plugin.TestEnv()
	env.Log = slog.New(slog.NewTextHandler(&said, nil))
	f, keeps := build(t, 100, env)
	for n := range int64(1000) {
		keeps(uint64(n), 0, event.Int(n), event.Value{})
		if n >= 99 && keeps(5000, 0, event.Int(n-99), event.Value{}) {
			t.Fatalf("after %d events, one of the last 100 is forgotten", n)
		}
	}
	if size := len(f.young) + len(f.old); size > 200 || !strings.Contains(said.String(), "raise max_keys") {
		t.Errorf("%d keys are held, and the log says %q", size, &said)
	}
}
