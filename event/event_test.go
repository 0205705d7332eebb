package event

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFieldsActLikeAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var names []Name
	for i := range 400 { // more than there are slots, and more than a slot can number
		names = append(names, NameOf(fmt.Sprint("field", i)))
	}
	e, want := NewBatch().Add(ID{}), map[Name]Value{}
	e.Delete(Timestamp)
	for step := range 20_000 {
		name := names[random.IntN(len(names))]
		if random.IntN(3) == 0 {
			e.Delete(name)
			delete(want, name)
		} else {
			want[name] = Int(int64(step))
			e.Set(name, want[name])
		}
		if probe := names[random.IntN(len(names))]; e.Get(probe) != want[probe] {
			t.Fatalf("step %d: %s is %v, want %v", step, probe, e.Get(probe), want[probe])
		}
	}
	if got := maps.Collect(e.Fields()); !maps.Equal(got, want) {
		t.Errorf("Fields yields %d fields, want %d", len(got), len(want))
	}
}

func TestDottedNamesReachIntoJSON(t *testing.T) {
	e := NewBatch().Add(ID{})
	e.Set(NameOf("client"), JSON(`{"ip":"192.0.2.1","geo":{"n":3},"via":["a","b"]}`))
	for name, want := range map[string]string{"[client][ip]": "192.0.2.1", "client.geo.n": "3", "client.via": "a,b", "client.none": ""} {
		if got := e.Get(NameOf(name)).String(); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestKeptTextOutlivesTheArenaThatItOutgrew(t *testing.T) {
	b := NewBatch()
	var kept, want []string
	for i := range 300 {
		text := strings.Repeat(fmt.Sprint(i, " "), i*7)
		want, kept = append(want, text), append(kept, b.Keep(append(b.Scratch(), text...)))
	}
	if !slices.Equal(kept, want) {
		t.Error("later text overwrote earlier text")
	}
}

func TestSettlePutsChildrenInTheirParentsPlace(t *testing.T) {
	b := NewBatch()
	for i, line := range []string{"a", "b", "c"} {
		b.AddLine(ID{Position: uint64(i)}, line)
	}
	b.Events[0].Drop("unwanted")
	b.Events[1].Spawn()
	b.Events[1].Spawn().Set(Message, Text("b2"))
	var got []string
	for _, e := range Settle(nil, b.Events, func(reason string) { got = append(got, reason) }) {
		got = append(got, fmt.Sprint(e.Get(Message), "/", e.ID.Position, "/", e.ID.Part))
	}
	if want := []string{"unwanted", "b/1/1", "b2/1/2", "c/2/0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
