package event

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"
	"unicode/utf8"
)

func TestEncodeWritesEveryKind(t *testing.T) {
	e := NewBatch().Add(ID{})
	e.SetTime(time.Date(2026, 10, 5, 7, 8, 9, 20e6, time.UTC).UnixMicro())
	for i, v := range []Value{Text("é\"\n\xff"), Int(-5), Float(2), Float(0.25), Float(math.NaN()), Bool(true), JSON(`{"x": [1]}`)} {
		e.Set(NameOf(string(rune('a'+i))), v)
	}
	e.AddTag("one")
	e.AddTag("two")
	e.AddTag("one")
	const want = `{"@timestamp":"2026-10-05T07:08:09.020Z","a":"é\"\n�","b":-5,"c":2.0,"d":0.25,"e":null,"f":true,"g":{"x": [1]},"tags":["one","two"]}`
	if got := string(new(Encoder).Append(nil, e)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEncodedTimesReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var encoder Encoder
	for range 5000 {
		unit := []int64{1, 1e3, 1e6}[random.IntN(3)]
		micros := (random.Int64N(8e15) - 4e15) / unit * unit
		var got time.Time
		text := encoder.AppendValue(nil, Time(micros))
		if err := json.Unmarshal(text, &got); err != nil || got.UnixMicro() != micros {
			t.Fatalf("%d was written as %s (%v)", micros, text, err)
		}
	}
}

func checkString(t *testing.T, text string) {
	t.Helper()
	var got string
	quoted := AppendJSONString(nil, text)
	if err := json.Unmarshal(quoted, &got); err != nil || !utf8.Valid(quoted) || got != string([]rune(text)) {
		t.Fatalf("%q was written as %s (%v)", text, quoted, err)
	}
}

func TestEncodedStringsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := []string{"a", "abcdefg", " ", "!", "#", "[", "]", "\x7f", `"`, `\`, "\x00", "\x1f", "é", "日", "🎧", "\xff", "\xe6\x97"}
	for range 20_000 {
		text := ""
		for range random.IntN(12) {
			text += pieces[random.IntN(1+random.IntN(len(pieces)))]
		}
		checkString(t, text)
	}
}

func FuzzAppendJSONString(f *testing.F) {
	f.Add("plain text, then \"quotes\" and \xc3")
	f.Fuzz(checkString)
}
