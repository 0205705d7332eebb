package condition

import (
	"fmt"
	"strings"
	"testing"

	"earshot/event"
)

func sampleEvent(t testing.TB) *event.Event {
	e := event.NewBatch().Add(event.ID{})
	err := new(event.Decoder).Decode(e, `{"@timestamp":"2026-10-05T10:00:00Z","response":206,"status":"404","verb":"GET","bot":false,
		"count":0,"ratio":0.5,"tags":["a","bc"],"client":{"ip":"192.0.2.1"},"nothing":null,"user-agent":"Curl/8"}`)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestHolds(t *testing.T) {
	e := sampleEvent(t)
	for want, expressions := range map[bool][]string{
		true: {
			`response == 206`, `response == "206"`, `status >= 400`, `verb == "GET" and not bot`, `response in [200, 206]`,
			`response in 200..299`, `verb not in ["HEAD"]`, `"bc" in tags`, `"x" not in missing`, `tags contains "a"`, `"ET" in verb`,
			`missing > 1 or verb == 'GET'`, `missing == nil`, `nothing == nil`, `missing != "x"`, `count`, `!missing`, `bot == false`,
			`client.ip startsWith "192."`, `[client][ip] endsWith ".1"`, `[verb] == "GET"`, `"a" in [tags]`, `200 <= response < 300`,
			`lower(field("user-agent")) matches "^curl/\\d"`, `field("@timestamp") >= "2026-10-05"`, `len(tags) == 2`,
			`ratio * 2 == 1`, `response % 100 > -1`, `(missing ?? "d") == "d"`,
		},
		false: {
			`missing`, `bot`, `nothing`, `missing > 1`, `missing <= 1`, `missing == ""`, `missing contains ""`, `"b" in tags`,
			`verb > 1`, `missing matches ""`, `missing + 1 == 1`, `status == "404.0"`, `field("@timestamp") < "2026-10-05T09:00:00Z"`,
		},
	} {
		for _, expression := range expressions {
			condition, err := Parse(expression)
			if err != nil {
				t.Errorf("%s: %v", expression, err)
			} else if condition.Holds(e) != want {
				t.Errorf("%s is %v", expression, !want)
			}
		}
	}
}

func TestProblemsAreFoundAtLoad(t *testing.T) {
	for expression, want := range map[string]string{
		`response = 200`: "at character 10", `@timestamp > 1`: `field("@timestamp")`, `agent =~ /curl/`: "matches",
		`agent matches "("`: "missing closing )", `agent matches verb`: "in quotes", `all(tags, # == "a")`: "cannot use",
	} {
		if _, err := Parse(expression); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
}

func BenchmarkHolds(b *testing.B) {
	e := sampleEvent(b)
	condition, _ := Parse(`verb == "GET" and response in [200, 206] and "x" not in tags`)
	for b.Loop() {
		condition.Holds(e)
	}
}
