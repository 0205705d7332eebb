package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"earshot/event"
	"earshot/internal/testenv"
)

type record struct {
	text string
	line int64
	id   event.ID
	tag  string
}

func read(source io.Reader, framing Framing) (records []record, damage error) {
	for b, err := range (Stream{Origin: "log", Framing: framing, NewBatch: event.NewBatch}).Batches(source) {
		if err != nil {
			return records, err
		}
		for _, e := range b.Events {
			records = append(records, record{e.Get(event.Message).Text(), e.Line, e.ID, e.Failure()})
		}
	}
	return records, nil
}

func mustRead(t *testing.T, text string, framing Framing) []record {
	t.Helper()
	records, err := read(strings.NewReader(text), framing)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func placed(records []record) (texts []string) {
	for _, r := range records {
		texts = append(texts, fmt.Sprintf("%d:%s", r.line, r.text))
	}
	return texts
}

func sameEvents(a, b []record) bool {
	return slices.EqualFunc(a, b, func(a, b record) bool { return a.text == b.text && a.id == b.id })
}

func logOf(count int) string {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		fmt.Fprintf(&text, `192.0.2.%d - - [05/Oct/2026:22:%02d:%02d +0000] "GET /épisode/%d.mp3?context=news&uuid=%016x HTTP/1.1" 206 %d "-" `+
			`"AppleCoreMedia/1.0.0.21G93 (iPhone; U; CPU OS 17_6_1 like Mac OS X; en_us)"`+"\n", random.IntN(256), i/60%60, i%60, random.IntN(99), random.Uint64(), random.IntN(1e7))
	}
	return text.String()
}

func pack(tb testing.TB, text string, tool ...string) string {
	tb.Helper()
	command := exec.Command(testenv.Program(tb, tool[0]), tool[1:]...)
	command.Stdin = strings.NewReader(text)
	packed, err := command.Output()
	if err != nil {
		tb.Fatal(err)
	}
	return string(packed)
}

var (
	indented = Framing{Continues: func(line string) bool { return line[0] == ' ' }}
	objects  = Framing{JSON: true}
)

func TestFraming(t *testing.T) {
	for name, c := range map[string]struct {
		framing Framing
		text    string
		want    []string
	}{
		"nothing":              {Framing{}, "", nil},
		"blank lines":          {Framing{}, "\na\n \t\r\n\nb", []string{"2:a", "5:b"}},
		"joined files":         {Framing{}, "\uFEFFa\r\n\uFEFFb\r\r\n", []string{"1:a", "2:b"}},
		"holes":                {Framing{}, "\x00\x00a\x00b\ncut" + hole + "\x00c\n\x00", []string{"1:a\x00b", "2:cut", "2:c"}},
		"like an archive":      {Framing{}, "BZh9 is a line\n", []string{"1:BZh9 is a line"}},
		"stack trace":          {indented, " stray\na\r\n at 1\r\n\r\n at 2\r\n\r\nb\n", []string{"1: stray", "2:a\n at 1\n\n at 2", "7:b"}},
		"unended stack trace":  {indented, "a\n at 1", []string{"1:a\n at 1"}},
		"run together":         {objects, `{"a":1}{"b":"}{"} {"c":[{},{}]}`, []string{`1:{"a":1}`, `1:{"b":"}{"}`, `1:{"c":[{},{}]}`}},
		"array":                {objects, "[{\"a\":1},\n {\"b\":\"\\\"}\"}]\n[]", []string{`1:{"a":1}`, `2:{"b":"\"}"}`}},
		"pretty":               {objects, "[\r\n {\r\n  \"a\": {}\r\n },\r\n {\n\"b\":[\n{}\n]}\n]\n", []string{"2:{\n  \"a\": {}\n }", "5:{\n\"b\":[\n{}\n]}"}},
		"cut in a string":      {objects, "{\"a\":\"x\n{\"b\":1}\n", []string{`1:{"a":"x`, `2:{"b":1}`}},
		"cut before a value":   {objects, "{\"a\":[\n{\"b\":1}\n{\"c\":\n{\"d\":1}\n", []string{`1:{"a":[`, `2:{"b":1}`, `3:{"c":`, `4:{"d":1}`}},
		"cut in a run":         {objects, `{"a":"x{"b":1}{"c":1}`, []string{`1:{"a":"x{"b":1}`, `1:{"c":1}`}},
		"broken pretty object": {objects, "{\n \"a\": \"x\n \"b\": [\n  {}\n ]\n}\n{\"c\":1}", []string{"1:{\n \"a\": \"x\n \"b\": [\n  {}\n ]\n}", `7:{"c":1}`}},
		"not JSON":             {objects, "title\n[1,2]\n{}\n", []string{"1:title", "2:[1,2]", "3:{}"}},
	} {
		if got := placed(mustRead(t, c.text, c.framing)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCopiesHaveTheSameIDs(t *testing.T) {
	clean := logOf(1500)
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		return text
	}
	front, back := clean[:1001], clean[1001:]
	want := mustRead(t, clean, Framing{})
	for name, text := range map[string]string{
		"Windows":       "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"no line end":   strings.TrimSuffix(clean, "\n"),
		"UTF-16LE":      utf16(unicode.LittleEndian),
		"UTF-16BE gzip": pack(t, utf16(unicode.BigEndian), "gzip"),
		"gzip members":  pack(t, front, "gzip") + pack(t, back, "gzip"),
		"gzip twice":    pack(t, pack(t, clean, "gzip"), "gzip"),
		"bzip2 streams": pack(t, "", "bzip2") + pack(t, front, "bzip2") + pack(t, "", "bzip2") + pack(t, back, "bzip2", "-1"),
		"zstd frames":   pack(t, front, "zstd") + pack(t, back, "zstd", "--long=27"),
	} {
		if got := mustRead(t, text, Framing{}); !sameEvents(got, want) {
			t.Errorf("%s: %d events differ from the %d clean ones", name, len(got), len(want))
		}
	}
	if grown := mustRead(t, clean+"more\n", Framing{}); !sameEvents(grown[:len(want)], want) {
		t.Error("a grown log has other ids")
	}
}

func TestIDsDoNotDependOnFraming(t *testing.T) {
	text := "{\"a\":1}\n{\"a\":[{},{\"b\":\"}\"}]}\r\n\n{\"a\":1}\n"
	byLine := mustRead(t, text, Framing{})
	if !slices.Equal(byLine, mustRead(t, text, objects)) || byLine[0].id == byLine[2].id {
		t.Errorf("got %v and %v", byLine, mustRead(t, text, objects))
	}
	if text = "a\n b\n\n c\nd\n"; mustRead(t, text, indented)[1].id != mustRead(t, text, Framing{})[3].id {
		t.Error("joining lines changed a later id")
	}
}

func TestDamagedArchivesGiveEveryWholeLine(t *testing.T) {
	clean := logOf(2500)
	want := mustRead(t, clean, Framing{})
	for _, tool := range [][]string{{"gzip"}, {"bzip2", "-1"}, {"zstd"}} {
		packed := pack(t, clean, tool...)
		for size, least := range map[int]int{len(packed) * 2 / 3: len(want) / 3, len(packed) - 2: len(want) * 3 / 4, 11: 0} {
			got, err := read(strings.NewReader(packed[:size]), Framing{})
			damage, _ := errors.AsType[*Damage](err)
			if damage == nil || damage.Line != int64(len(got)+1) || !strings.Contains(err.Error(), tool[0]+" archive is") {
				t.Fatalf("%s cut at %d: %d lines, then %v", tool[0], size, len(got), err)
			}
			if len(got) < least || !sameEvents(got, want[:len(got)]) {
				t.Errorf("%s cut at %d: got %d lines, want at least %d, all whole", tool[0], size, len(got), least)
			}
		}
		flipped := []byte(packed)
		flipped[len(flipped)*2/3] ^= 0x10
		got, err := read(bytes.NewReader(flipped), Framing{})
		if sound := len(want) / 3; err == nil || len(got) < sound || !sameEvents(got[:sound], want[:sound]) {
			t.Errorf("%s with a flipped bit: %d lines, then %v", tool[0], len(got), err)
		}
	}
	if _, err := read(strings.NewReader("\xfd7zXZ\x00..."), Framing{}); err == nil || !strings.Contains(err.Error(), "xzcat") {
		t.Errorf("xz: got %v", err)
	}
}

func TestBzip2BlockCutAtAFalseMark(t *testing.T) {
	source, _ := unpackBzip2(nil, strings.NewReader(pack(t, logOf(20), "bzip2")))
	r := source.(*bzip2Reader)
	r.split()
	block, end := r.split(), r.split()
	const at = 1003
	front := &piece{data: block.data, skip: block.skip, bits: at, isBlock: true, decoded: make(chan struct{})}
	front.decode()
	close(front.decoded)
	r.ahead = []*piece{front, {data: block.data[at/8:], skip: at % 8, bits: block.bits - at}, end}
	if text, err := io.ReadAll(r); err != nil || string(text) != logOf(20) {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
}

func TestBzip2GivesNoWrongByte(t *testing.T) {
	packed := pack(t, "one\n", "bzip2") + pack(t, "two\n", "bzip2")
	for at := range len(packed) {
		flipped := []byte(packed)
		flipped[at] ^= 1 << (at % 8)
		source, _ := unpackBzip2(nil, bytes.NewReader(flipped))
		if text, err := io.ReadAll(source); !strings.HasPrefix("one\ntwo\n", string(text)) || (err == nil && len(text) < 8) {
			t.Errorf("byte %d: got %q, %v", at, text, err)
		}
	}
}

type repeated byte

func (r repeated) Read(p []byte) (int, error) {
	p[0] = byte(r)
	for n := 1; n < len(p); n *= 2 {
		copy(p[n:], p[:n])
	}
	return len(p), nil
}

func TestLongLinesAndHolesTakeBoundedMemory(t *testing.T) {
	const size = 64 << 20
	for _, framing := range []Framing{{}, objects, indented} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := read(io.MultiReader(io.LimitReader(repeated(0), size/8), strings.NewReader("{}\n{\""),
			io.LimitReader(repeated('x'), size), strings.NewReader("\n{}\n")), framing)
		runtime.ReadMemStats(&after)
		if err != nil || len(got) != 3 || got[1].tag != TooLong || len(got[1].text) != MaxLine || got[2].text != "{}" || got[2].line != 3 {
			t.Fatalf("got %d events, %v", len(got), err)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > size/2 {
			t.Errorf("allocated %d bytes", used)
		}
	}
	if got := mustRead(t, strings.Repeat("x", MaxLine)+"\r\n", Framing{}); got[0].tag != "" {
		t.Error("a line at the limit was cut")
	}
}

func TestLongRunOfRecords(t *testing.T) {
	one := `{"text":"` + strings.Repeat("x", 500) + `"}`
	got := mustRead(t, strings.Repeat(one, 3000)+`{"big":"`+strings.Repeat("y", 2*MaxLine)+`"}`+one, objects)
	if len(got) != 3002 || got[2999].text != one || got[3000].tag != TooLong || got[3001].text != one {
		t.Errorf("got %d events", len(got))
	}
}

func TestShortLinesMakeSmallBatches(t *testing.T) {
	total := 0
	for b := range (Stream{NewBatch: event.NewBatch}).Batches(strings.NewReader(strings.Repeat("a\n", 5000))) {
		if total += len(b.Events); len(b.Events) > maxEvents {
			t.Fatalf("a batch has %d events", len(b.Events))
		}
	}
	if total != 5000 {
		t.Errorf("got %d events", total)
	}
}

// checkChunking holds that events depend on content alone, and that reading can resume after any of them.
func checkChunking(t *testing.T, text string) {
	t.Helper()
	text = "\n" + text // not an archive
	for _, framing := range []Framing{{}, objects, indented} {
		want := mustRead(t, text, framing)
		if got, _ := read(iotest.OneByteReader(strings.NewReader(text)), framing); !slices.Equal(got, want) {
			t.Fatalf("%q byte by byte: got %q, want %q", text, placed(got), placed(want))
		}
		var got []record
		for at, done := Start(""), false; !done; {
			b := event.NewBatch()
			r := NewReader(iotest.OneByteReader(strings.NewReader(text[at.Offset:])), framing, at, nil)
			if done = r.Fill(b) != nil; done {
				r.Finish(b)
			}
			for _, e := range b.Events {
				got = append(got, record{e.Raw(), e.Line, e.ID, e.Failure()})
			}
			at = r.Position()
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q resumed: got %q, want %q", text, placed(got), placed(want))
		}
	}
}

func TestFramingIgnoresChunking(t *testing.T) {
	parts := []string{"{", "}", "[", "]", `"`, `"a":`, ",", "\n", "\n", "\r\n", " ", `\`, "x", `{"a":1}`, "\x00", hole, byteOrderMark}
	random := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		var text strings.Builder
		for range random.IntN(25) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkChunking(t, text.String())
	}
}

func FuzzFraming(f *testing.F) {
	f.Add("a\r\n b\n\x00\x00c")
	f.Add("[{\"a\":\"}\"},\n {\n \"b\":\n{\"c\":1}{\"d\"")
	f.Fuzz(func(t *testing.T, text string) { checkChunking(t, text[:min(len(text), 200)]) })
}

func FuzzBzip2(f *testing.F) {
	f.Add([]byte(pack(f, "a\nb\n", "bzip2"))[10:])
	f.Fuzz(func(t *testing.T, rest []byte) {
		packed := "BZh91AY&SY" + string(rest)
		source, _ := unpackBzip2(nil, strings.NewReader(packed))
		if text, err := io.ReadAll(source); err == nil && len(text) == 0 {
			t.Errorf("%q has a block, yet gave neither text nor an error", packed)
		}
	})
}

func BenchmarkReader(b *testing.B) {
	const count = 50_000
	log := logOf(count)
	one := `{"id":"901","user_login":"ada","title":"` + strings.Repeat("words ", 40) + `","channel":{"id":7},"tags":["a","b"],"viewer_count":200}`
	for _, c := range []struct {
		name, text string
		framing    Framing
	}{
		{"plain", log, Framing{}},
		{"multiline", log, indented},
		{"ndjson", strings.Repeat(one+"\n", count), objects},
		{"json-run", strings.Repeat(one, count), objects},
		{"gzip", pack(b, log, "gzip"), Framing{}},
		{"zstd", pack(b, log, "zstd"), Framing{}},
		{"bzip2", pack(b, log, "bzip2"), Framing{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch := event.NewBatch()
			stream := Stream{Framing: c.framing, NewBatch: func() *event.Batch { batch.Reset(); return batch }}
			b.ReportAllocs()
			for b.Loop() {
				for _, err := range stream.Batches(strings.NewReader(c.text)) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/line")
		})
	}
}
