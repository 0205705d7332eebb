package json_test

import (
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/json"
)

func TestJSON(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- json`,
			Line:    `{"a":1,"message":"inner"}`,
			Want:    `{"message":"inner","a":1}`,
		},
		{
			Filters: `- json: {keep_source: true}`,
			Line:    `{"a":1}`,
			Want:    `{"message":"{\"a\":1}","a":1}`,
		},
		{
			Filters: `- json: {target: all}`,
			Line:    ` [1,{"b":2}] `,
			Want:    `{"all":[1,{"b":2}]}`,
		},
		{
			Filters: "- json\n- json: inner",
			Line:    `{"inner":"{\"b\":2}"}`,
			Want:    `{"b":2}`,
		},
		{
			Filters: `- json`,
			Line:    `[{"a":1}, {"a":2}]`,
			Want: `{"a":1}` + "\n" +
				`{"a":2}`,
		},
		{
			Filters: `- json`,
			Line:    `{"a":1}{"b":2} {"c":"cu`,
			Want: `{"a":1}` + "\n" +
				`{"b":2}` + "\n" +
				`{"message":"{\"c\":\"cu","tags":["_jsonparsefailure"]}`,
		},
		{
			Filters: `- json`,
			Line:    `{"a":1,"b"`,
			Want:    `{"message":"{\"a\":1,\"b\"","tags":["_jsonparsefailure"]}`,
		},
		{
			Filters: `- json`,
			Line:    `[1,2]`,
			Want:    `{"message":"[1,2]","tags":["_jsonparsefailure"]}`,
		},
	})
}

func TestIDs(t *testing.T) {
	for line, parts := range map[string][]uint32{`{"a":1}`: {0}, `{"a":1},`: {0}, `{"a":1}{"a":1}{`: {1, 2, 3}} {
		events, chain := filtertest.Run(t, "- json", line), event.NewChain("")
		id := chain.Next(line)
		if len(events) != len(parts) {
			t.Fatalf("%s: got %d events", line, len(events))
		}
		for i, e := range events {
			if e.ID.Parent() != id || e.ID.Part != parts[i] {
				t.Errorf("%s: event %d has the id %+v", line, i, e.ID)
			}
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	filtertest.Benchmark(b, `- json`, []string{
		`{"type":"listen","time":"2026-10-05T17:00:00.000Z","session_id":"1f0c","stream":"live","duration":30,"kbytes":240.5,"client":{"ip":"192.0.2.1","ua":"VLC/3.0.20"}}`,
	})
}
