package event

import (
	"encoding/json"
	"errors"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func decodeAndEncode(d *Decoder, text string) (string, error) {
	e := NewBatch().Add(ID{})
	e.Delete(Timestamp)
	err := d.Decode(e, text)
	return string(new(Encoder).Append(nil, e)), err
}

func TestDecodeLosesNothing(t *testing.T) {
	var d Decoder
	for _, c := range []struct{ in, want string }{
		{in: `{}`},
		{in: `{"a":1,"b":-2.5,"c":"x","d":true,"e":null,"f":["p","q"],"g":[1,"q"],"h":{"i":[{}]},"j":[]}`},
		{in: `{"big":12345678901234567890,"pi":3.14159265358979323846,"huge":1e999,"tiny":1e-999,"odd":9007199254740993.0}`},
		{`{"a":0.10000000000000001,"b":1e3,"c":0.0}`, `{"a":0.1,"b":1000.0,"c":0.0}`},
		{`{"a":1,"b":2,"a":"x","a":3}`, `{"a":3,"b":2,"_overflow":{"a#1":1,"a#3":"x"}}`},
		{`{"":1,"_overflow":{"k":2}}`, `{"_overflow":{"":1,"_overflow":{"k":2}}}`},
		{`{"\u0061":"\ud83d\ude00\/\ud83d!","l":["\n"]}`, `{"a":"😀/�!","l":["\n"]}`},
		{" {\n\"a\" : { \"b\" :\n1 } }\r\n", `{"a":{"b":1}}`},
		{`{"@timestamp":"2026-10-05T10:00:00.5+02:00"}`, `{"@timestamp":"2026-10-05T08:00:00.500Z"}`},
		{`{"@timestamp":1759658400}`, `{"_@timestamp":1759658400}`},
	} {
		if c.want == "" {
			c.want = c.in
		}
		if got, err := decodeAndEncode(&d, c.in); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v", c.in, got, err)
		}
	}
}

func TestDecodeLimitsNesting(t *testing.T) {
	nested := func(depth int) string {
		return `{"a":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	if _, err := decodeAndEncode(&Decoder{}, nested(MaxDepth)); err != nil {
		t.Error(err)
	}
	if got, err := decodeAndEncode(&Decoder{}, nested(MaxDepth+1)); !errors.Is(err, ErrTooDeep) || got != "{}" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestNestedFields(t *testing.T) {
	const object = `{"x":{}, "ip":"a\"b" ,"geo":{"at":[1,{"k":2}]},"d.e":3}`
	for path, want := range map[string][2]string{
		"c.ip":         {`a"b`, `{"x":{},"geo":{"at":[1,{"k":2}]},"d.e":3}`},
		"c.geo.at.1.k": {"2", `{"x":{}, "ip":"a\"b" ,"geo":{"at":[1,{}]},"d.e":3}`},
		"c.d.e":        {"3", `{"x":{}, "ip":"a\"b" ,"geo":{"at":[1,{"k":2}]}}`},
		"c.geo.at.0":   {"1", `{"x":{}, "ip":"a\"b" ,"geo":{"at":[{"k":2}]},"d.e":3}`},
		"c.i":          {"", object},
		"c.x.y":        {"", object},
		"c.geo.at.2":   {"", object},
	} {
		e := NewBatch().Add(ID{})
		e.Set(NameOf("c"), JSON(object))
		value := e.Get(NameOf(path)).String()
		e.Delete(NameOf(path))
		if got := [2]string{value, e.Get(NameOf("c")).Text()}; got != want {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

// FuzzDecodeAgreesWithEncodingJSON compares what is accepted, and every value.
func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"b":[true,null,{"c":"\u00e9\n"}],"d":-0.5e+3,"l":["x","y\t"]}`, `{"a":01}`, `{"a":1,}`, `{"a":["x",]}`, `{"a":"\x"}`,
		"{\"long enough for words\":\"caf\xe9 ! # \x1f\"}", "{\"k\xff\xff\":{\"\xfe\xfe\":1}}", `{"a":1}{}`, `[]`, `{"a":1.}`, `{"a":-}`, `{"a":tru}`, `{"a":{"b"`,
	} {
		f.Add(seed)
	}
	var d Decoder
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := decodeAndEncode(&d, text)
		valid := json.Valid([]byte(text)) && strings.HasPrefix(strings.TrimSpace(text), "{")
		if errors.Is(err, ErrTooDeep) {
			return
		}
		if valid != (err == nil) {
			t.Fatalf("encoding/json says valid=%v; got %v", valid, err)
		}
		if !valid || strings.Contains(encoded, `"_overflow"`) || strings.Contains(encoded, `@timestamp"`) {
			return
		}
		if diff := cmp.Diff(generic(t, text), generic(t, encoded), cmp.Comparer(sameNumber)); diff != "" {
			t.Errorf("%s became %s:\n%s", text, encoded, diff)
		}
	})
}

func generic(t *testing.T, text string) (object map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return object
}

func sameNumber(a, b json.Number) bool {
	if !strings.ContainsAny(string(a+b), ".eE") {
		x, _ := new(big.Int).SetString(string(a), 10)
		y, _ := new(big.Int).SetString(string(b), 10)
		return x.Cmp(y) == 0
	}
	x, xErr := a.Float64()
	y, yErr := b.Float64()
	return a == b || xErr == nil && yErr == nil && x == y
}

func BenchmarkDecode(b *testing.B) {
	const record = `{"author":"someone_42","body":"That is the one I meant.\n\nIt was on the radio last week, and they said \"more soon\".",` +
		`"controversiality":0,"created_utc":"1420070400","distinguished":null,"edited":false,"gilded":0,"id":"cnas8zv",` +
		`"link_id":"t3_2qyr1a","parent_id":"t1_cnas2b6","retrieved_on":1425124282,"score":14,"ratio":0.87,"subreddit":"podcasts",` +
		`"awards":[{"name":"silver","count":1}],"flair":["host","verified"]}`
	var d Decoder
	batch := NewBatch()
	b.SetBytes(int64(len(record)))
	b.ReportAllocs()
	for b.Loop() {
		if err := d.Decode(batch.Add(ID{}), record); err != nil {
			b.Fatal(err)
		}
		if batch.Full() {
			batch.Reset()
		}
	}
}
