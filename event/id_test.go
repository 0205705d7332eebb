package event

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func idsOf(source string, lines ...string) []ID {
	chain := NewChain(source)
	var ids []ID
	for _, line := range lines {
		ids = append(ids, chain.Next(line))
	}
	return ids
}

// Stores and indices hold these ids: if this fails, users' lines would be counted twice after an upgrade.
func TestIDsNeverChange(t *testing.T) {
	third := idsOf("", "one", "two", "three")[2]
	got := fmt.Sprint(third, idsOf("web1", "one")[0], third.Child(0), third.Child(1).Child(2),
		PlaceID(SourceOf("topic", "0"), 70000, "x"), KeyID(SourceOf("index"), "key"))
	const want = "Dp5q6jof4NoBA7dmUqA uVO-9gTi_9YBAQTi_9Y Dp5q6jof4NoBA7dmUqAB Dp5q6jof4NoBA7dmUqDi4PybDA dQM0snnYm3oDARFwgLLNEQ pOp8eUr1kqUIpL305WRWTPigUWXj"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestIDsFollowContentAndPlace(t *testing.T) {
	file := idsOf("", "a", "b", "b", "c", "d", "e")
	if grown := idsOf("", "a", "b", "b", "c", "d", "e", "f"); [6]ID(grown) != [6]ID(file) {
		t.Error("a file that grew changed its ids")
	}
	if file[1] == file[2] {
		t.Error("two equal lines share an id")
	}
	if other := idsOf("", "a", "b", "b", "c", "X", "e"); other[3] != file[3] || other[4] == file[4] || other[5] == file[5] {
		t.Error("files must share ids up to where they diverge, and none after")
	}
	if idsOf("web1", "a")[0] == file[0] {
		t.Error("two hosts share an id")
	}
}

func TestIDTextRoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		id := ID{random.Uint64(), random.Uint64() >> random.IntN(65), random.Uint32(), random.Uint32() >> random.IntN(33)}
		if got, ok := ParseID(id.String()); !ok || got != id {
			t.Fatalf("%s came back as %s, %v", id, got, ok)
		}
	}
}

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"", "not an id", idsOf("", "a")[0].Child(300).String(), "AAAAAAAAAAD_AAAAAAAAAAAAAAAAAAAAAA"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, ok := ParseID(text); ok && id.String() != text {
			t.Errorf("%q was read as %s", text, id)
		}
	})
}
