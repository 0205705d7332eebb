package useragent

import (
	_ "embed" // the built-in table
	"regexp"
	"slices"
	"strings"
	"sync"
)

type kind uint8

const (
	kindApp kind = iota
	kindBot
	kindDevice
)

// rule names a client or a device. Of the rules that hold for an agent, the first wins.
type rule struct {
	kind kind
	name string
	// with and without are needles that must, and must not, be there besides the one that called the rule up.
	with, without []int32
	pattern       *regexp.Regexp
}

// table is a list of rules, indexed by needles: only the rules whose needle is in an agent are tried.
type table struct {
	rules     []rule
	needles   []string
	ids       map[string]int32
	calls     [][]int32 // by needle, its rules
	automaton *automaton
}

// verdict is a rule for the client and one for the device.
type verdict struct{ client, device int32 }

func (t *table) needle(text string) int32 {
	id, ok := t.ids[text]
	if !ok {
		if id = int32(len(t.needles)); t.ids == nil {
			t.ids = map[string]int32{}
		}
		t.ids[text], t.needles, t.calls = id, append(t.needles, text), append(t.calls, nil)
	}
	return id
}

// add appends a rule that is tried when any of the needles is there.
func (t *table) add(r rule, needles ...string) {
	for _, text := range needles {
		id := t.needle(text)
		t.calls[id] = append(t.calls[id], int32(len(t.rules)))
	}
	t.rules = append(t.rules, r)
}

// finish adds the last rule, which holds for every agent.
func (t *table) finish() *table {
	t.add(rule{name: other})
	t.automaton, t.needles, t.ids = newAutomaton(t.needles), nil, nil
	return t
}

// search is one goroutine's use of a table.
type search struct {
	*table
	found, called []int32
}

func (t *table) newSearch() search { return search{table: t} }

func (s *search) classify(agent string) verdict {
	s.found, s.called = s.automaton.find(s.found[:0], agent), s.called[:0]
	slices.Sort(s.found)
	s.found = slices.Compact(s.found)
	for _, needle := range s.found {
		s.called = append(s.called, s.calls[needle]...)
	}
	slices.Sort(s.called)
	last := int32(len(s.rules) - 1)
	v := verdict{last, last}
	for _, index := range slices.Compact(s.called) {
		r, best := &s.rules[index], &v.client
		if r.kind == kindDevice {
			best = &v.device
		}
		if *best == last && s.holds(r, agent) {
			*best = index
		}
	}
	return v
}

func (s *search) holds(r *rule, agent string) bool {
	for _, needle := range r.with {
		if !slices.Contains(s.found, needle) {
			return false
		}
	}
	for _, needle := range r.without {
		if slices.Contains(s.found, needle) {
			return false
		}
	}
	return r.pattern == nil || r.pattern.MatchString(agent)
}

//go:embed agents.txt
var agentsText string

var builtIn = sync.OnceValue(func() *table {
	t := &table{}
	t.addBuiltIn(kindBot, kindApp, kindDevice)
	return t.finish()
})

func (t *table) addBuiltIn(kinds ...kind) {
	var section kind
	for line := range strings.Lines(agentsText) {
		line = strings.TrimSpace(line)
		name, alternatives, isRule := strings.Cut(line, " = ")
		switch {
		case strings.HasPrefix(line, "["):
			section = map[string]kind{"[bots]": kindBot, "[apps]": kindApp, "[devices]": kindDevice}[line]
		case isRule && line[0] != '#' && slices.Contains(kinds, section):
			for alternative := range strings.SplitSeq(alternatives, " | ") {
				t.addWritten(rule{kind: section, name: name}, strings.Split(alternative, " & "))
			}
		}
	}
}

func (t *table) addWritten(r rule, terms []string) {
	for _, term := range terms[1:] {
		if needle, negated := strings.CutPrefix(term, "!"); negated {
			r.without = append(r.without, t.needle(needleOf(needle)))
		} else {
			r.with = append(r.with, t.needle(needleOf(needle)))
		}
	}
	t.add(r, needleOf(terms[0]))
}

var marks = strings.NewReplacer("^", atStart, "$", atEnd, "·", " ")

func needleOf(term string) string { return marks.Replace(term) }
