package mutate_test

import (
	"testing"

	"earshot/filters/filtertest"
	_ "earshot/filters/json"
	_ "earshot/filters/mutate"
)

func TestMutate(t *testing.T) {
	filtertest.Expect(t, []filtertest.Case{
		{
			Filters: "- json\n- mutate: {remove: [c], copy: {b: c2}, uppercase: [b], rename: {a: b}, strip: [b]}",
			Line:    `{"a":" x ","c":1}`,
			Want:    `{"b":"X","c2":"X"}`,
		},
		{
			Filters: "- json\n- mutate: {update: {a: 'new %{b}', z: no}, replace: {y: yes}, coerce: {n: none, b: none}}",
			Line:    `{"a":1,"b":2,"n":null}`,
			Want:    `{"a":"new 2","b":2,"n":"none","y":"yes"}`,
		},
		{
			Filters: "- json\n- mutate: {convert: {a: integer, b: float, c: string, d: boolean, e: float_eu, f: integer, g: integer, h: integer}}",
			Line:    `{"a":"1,000","b":2,"c":3.5,"d":"Yes","e":"1.234,5","f":-2.9,"g":["1","2"],"h":""}`,
			Want:    `{"a":1000,"b":2.0,"c":"3.5","d":true,"e":1234.5,"f":-2,"g":[1,2]}`,
		},
		{
			Filters: `- mutate: {convert: {message: float}}`,
			Line:    `1,5`,
			Want:    `{"message":"1,5","tags":["_mutate_error"]}`,
		},
		{
			Filters: `- mutate: {convert: {message: integer}}`,
			Line:    `99999999999999999999`,
			Want:    `{"message":"99999999999999999999","tags":["_mutate_error"]}`,
		},
		{
			Filters: "- json\n- mutate: {multiply: {kb: 1024, absent: 2}}",
			Line:    `{"kb":"1.5"}`,
			Want:    `{"kb":1536.0}`,
		},
		{
			Filters: "- json\n- mutate: {gsub: [{field: a, pattern: '(?<=/)(\\d+)', replacement: '<\\1$%{b}>'}, {field: l, pattern: '[_-]'}]}",
			Line:    `{"a":"1/22/3","b":"$1","l":["x_y","z-"]}`,
			Want:    `{"a":"1/<22$$1>/<3$$1>","b":"$1","l":["xy","z"]}`,
		},
		{
			Filters: "- json\n- mutate: {lowercase: [a], capitalize: [b], split: {c: ',', d: ' '}, join: {e: +}, merge: {f: a}}",
			Line:    `{"a":"É","b":"éTÉ","c":"x,,y,,","d":" p  q","e":["1","2"],"f":"g"}`,
			Want:    `{"a":"é","b":"Été","c":["x","","y"],"d":["p","q"],"e":"1+2","f":["g","é"]}`,
		},
		{
			Filters: "- json\n- mutate: {null_values: ['[deleted]', '-']}",
			Line:    `{"a":"[deleted]","b":"-","c":"--"}`,
			Want:    `{"c":"--"}`,
		},
		{
			Filters: "- json\n- mutate: {null_values: ['-'], null_fields: [a]}",
			Line:    `{"a":"-","b":"-"}`,
			Want:    `{"b":"-"}`,
		},
		{
			Filters: "- json\n- mutate: {remove_tags: [a], add_tags: [c]}",
			Line:    `{"tags":["a","b"]}`,
			Want:    `{"tags":["b","c"]}`,
		},
		{
			Filters: "- json\n- mutate: {rename: {user.name: name}, remove: [user.email]}",
			Line:    `{"user":{"email":"x","id":1,"name":"jo"}}`,
			Want:    `{"user":{"id":1},"name":"jo"}`,
		},
		{
			Filters: "- json\n- mutate: {rename: {t: '@timestamp'}}",
			Line:    `{"t":"soon"}`,
			Want:    `{"_@timestamp":"soon"}`,
		},
	})
}

func TestBadOptions(t *testing.T) {
	filtertest.Refuses(t, map[string]string{
		`- mutate: {convert: {a: int}}`:                `did you mean "integer"`,
		`- mutate: {gsub: [{field: a, pattern: '('}]}`: `not a valid regular expression`,
	})
}

func BenchmarkMutate(b *testing.B) {
	filtertest.Benchmark(b, `- mutate: {copy: {message: a}, rename: {b: c}, convert: {message: integer}, null_values: ['-'], remove: [a]}`, []string{
		`1234`,
	})
}
