package kv_test

import (
	"strings"
	"testing"

	"earshot/event"
	"earshot/filters/filtertest"
	_ "earshot/filters/kv"
)

func TestKV(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: `- kv: {remove_fields: [message], }`,
			Line:    `note a=1 b="x \" y" c='z' d=(p q) e= f = 6 a=2 g="open h=i=j`,
			Want:    `{"a":["1","2"],"b":"x \\\" y","c":"z","d":"p q","f":"6","g":"\"open","h":"i=j"}`,
		},
		{
			Filters: `- kv: {remove_fields: [message], field_split: '&?', prefix: q, exclude_keys: [x], allow_empty_values: true}`,
			Line:    `/a.mp3?context=air talk&x=1&e=&s=a;b`,
			Want:    `{"qcontext":"air talk","qe":"","qs":"a;b"}`,
		},
		{
			Filters: `- kv: {remove_fields: [message], field_split: ',', value_split: ':', target: t, include_keys: [a, b], trim_value: '!', allow_duplicate_values: false, default_keys: {z: '0'}}`,
			Line:    `a: 1!, b: 2, c: 3, a: 1`,
			Want:    `{"t.a":"1","t.b":"2","z":"0"}`,
		},
		{
			Filters: `- kv: {remove_fields: [message], }`,
			Line:    `no pairs`,
			Want:    `{"message":"no pairs"}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		`- kv: {field_split: ''}`: `field_split: expected`,
	})
}

func FuzzKV(f *testing.F) {
	f.Add(`a="b\" c=( d = e`)
	f.Fuzz(func(t *testing.T, text string) {
		e := filtertest.Run(t, "- kv: {include_keys: [a]}", text)[0]
		for value := range e.Get(event.NameOf("a")).Items() {
			if !strings.Contains(text, value) {
				t.Errorf("%q gave %q", text, value)
			}
		}
	})
}

func BenchmarkKV(b *testing.B) {
	filtertest.Benchmark(b, `- kv`, []string{
		`level=info user=jo action="start stream" mount=/live took=12ms`,
	})
}
