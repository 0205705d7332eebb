package filters_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earshot/event"
	"earshot/filters"
	"earshot/filters/filtertest"
	"earshot/internal/plugin"
)

// act does what an event's message says, if that is one of its words.
type act struct {
	Words []string `yaml:"words" short:"true"`
}

func (a *act) Build(plugin.Env) (filters.Filter, error) { return a, nil }

func (a *act) Apply(e *event.Event) bool {
	word := e.Get(event.Message).Text()
	switch {
	case !slices.Contains(a.Words, word):
	case word == "fail":
		e.Fail("_actfailure")
		return false
	case word == "drop":
		e.Drop("asked")
	case word == "twins":
		e.Spawn()
		e.Spawn()
	}
	return true
}

type group struct {
	Of []filters.Spec `yaml:"of"`
}

func (g *group) Build(plugin.Env) (filters.Filter, error) { return g, nil }
func (*group) Apply(*event.Event) bool                    { return false }
func (g *group) Specs() []filters.Spec                    { return g.Of }

func init() {
	filters.Registry.Register(filters.Plugin{Name: "act", New: func() filters.Options { return &act{} }})
	filters.Registry.Register(filters.Plugin{Name: "group", New: func() filters.Options { return &group{} }})
}

func TestCommonOptions(t *testing.T) {
	for name, c := range map[string]struct {
		yaml  string
		lines []string
		want  []string
	}{
		"additions follow success only, and reach children": {
			`- act: {words: [fail, twins], add_fields: {seen: "%{message}!"}, add_tags: ok, remove_fields: message}`,
			[]string{"fail", "twins"},
			[]string{`{"message":"fail","tags":["_actfailure"]}`, `{"seen":"twins!","tags":["ok"]}`, `{"seen":"twins!","tags":["ok"]}`},
		},
		"a failed line gets its message back": {
			"- act: fail\n- act: {remove_fields: message}", []string{"fail", "fine"},
			[]string{`{"message":"fail","tags":["_actfailure"]}`, `{}`},
		},
		"if beside the name": {
			"- act: drop\n  if: message != 'drop'", []string{"drop"}, []string{`{"message":"drop"}`},
		},
		"failure tags can be replaced or left out": {
			"- act: {words: fail, on_failure: ignore}\n- act: {words: fail, tag_on_failure: mine}", []string{"fail"},
			[]string{`{"message":"fail","tags":["mine"]}`},
		},
		"a group's condition is tested once": {
			`[{group: {if: message == "in", add_tags: done, of: [{act: {remove_fields: message}}, {act: {add_tags: inner}}]}}, {act: {add_tags: after}}]`,
			[]string{"in", "out"}, []string{`{"tags":["inner","done","after"]}`, `{"message":"out","tags":["after"]}`},
		},
	} {
		if diff := cmp.Diff(c.want, filtertest.JSON(t, c.yaml, c.lines...)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestDropsAndFailuresAreCounted(t *testing.T) {
	env := plugin.TestEnv()
	chain, err := filtertest.Build("- act: [fail, drop]", env)
	if err != nil {
		t.Fatal(err)
	}
	batch := event.NewBatch()
	batch.Origin = "a.log"
	for i, line := range []string{"drop", "fail", "fine", "fail", "drop"} {
		batch.AddLine(event.ID{}, line).Line = int64(i + 1)
	}
	batch.Events[4].Seal()
	chain.NewWorker().Run(batch, 0)
	want := plugin.Counts{
		Dropped: map[string]int64{"asked": 1}, Failed: map[string]int64{"_actfailure": 2},
		Examples: []plugin.Example{{Tag: "_actfailure", Origin: "a.log", Line: 2, Text: "fail"}},
	}
	if diff := cmp.Diff(want, env.Counters.Counts()); diff != "" || len(batch.Events) != 4 {
		t.Errorf("%d events\n%s", len(batch.Events), diff)
	}
}

func TestListMistakesAreNamed(t *testing.T) {
	for yaml, want := range map[string]string{
		"- acts: {}":             `test.yaml:1:3: unknown filter "acts"; did you mean "act"?`,
		"- act: {add_field: {}}": `test.yaml:1:9: act: unknown option "add_field"; did you mean "add_fields"?`,
		"- act: {}\n  group: {}": `test.yaml:2:3: "group" is a second filter in one list item`,
		"- act:\n    if: a ==":   `test.yaml:2:9: if: unexpected token`,
	} {
		if _, err := filtertest.Build(yaml, plugin.TestEnv()); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", yaml, err, want)
		}
	}
}
