// Package event holds what moves through a pipeline: batches of events, their
// fields, their identity and their JSON form.
//
// Text in an event borrows from its batch and is overwritten when the batch is
// reused. Whoever keeps a string past the call that handed them the batch must
// clone it.
package event

import (
	"strings"
	"sync"
	"sync/atomic"
)

// MaxDataNames bounds the field names that data, rather than a config, can create in one process.
const MaxDataNames = 50_000

// maxDataNameBytes keeps the name table small whatever the keys in the data are.
const maxDataNameBytes = 256

// Name is a field name, resolved once so that events compare numbers.
// Names are small and dense, so they can index a slice. The zero Name is no field.
type Name uint32

type nameInfo struct {
	text    string
	jsonKey string // `,"text":`
	dotted  bool
}

type nameTable struct {
	mu     sync.RWMutex
	byText map[string]Name
	infos  atomic.Pointer[[]nameInfo]
}

var names = newNameTable()

// Fields that the engine itself knows.
var (
	Timestamp = NameOf("@timestamp")
	Message   = NameOf("message")
	Tags      = NameOf("tags")
	// Overflow is a JSON object of the fields that could not have a name or column of their own.
	Overflow = NameOf("_overflow")
)

func newNameTable() *nameTable {
	table := &nameTable{byText: map[string]Name{"": 0}}
	table.infos.Store(&[]nameInfo{{}})
	return table
}

func (t *nameTable) lookup(text string) (Name, bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	name, ok := t.byText[text]
	return name, ok
}

func (t *nameTable) add(text string) Name {
	t.mu.Lock()
	defer t.mu.Unlock()
	if name, ok := t.byText[text]; ok {
		return name
	}
	text = strings.Clone(text)
	key := append(AppendJSONString([]byte{','}, text), ':')
	infos := append(*t.infos.Load(), nameInfo{text: text, jsonKey: string(key), dotted: strings.Contains(text, ".")})
	t.infos.Store(&infos)
	name := Name(len(infos) - 1)
	t.byText[text] = name
	return name
}

// NameOf resolves a name from a config. Logstash's [a][b] is the name a.b.
func NameOf(text string) Name {
	if len(text) > 2 && text[0] == '[' && text[len(text)-1] == ']' {
		text = strings.ReplaceAll(text[1:len(text)-1], "][", ".")
	}
	return ExactName(text)
}

// ExactName resolves a name that Earshot itself wrote down.
func ExactName(text string) Name { return names.add(text) }

// DataName resolves a name that came in data, exactly as it is spelled. It
// reports false for an empty or over-long name, and once MaxDataNames exist.
func DataName(text string) (Name, bool) {
	if name, ok := names.lookup(text); ok {
		return name, name != 0
	}
	if len(text) > maxDataNameBytes || len(*names.infos.Load()) >= MaxDataNames {
		return 0, false
	}
	return names.add(text), true
}

func (n Name) info() *nameInfo { return &(*names.infos.Load())[n] }

// String returns the name as it is written in outputs.
func (n Name) String() string { return n.info().text }

// UnmarshalText lets an option be a Name.
func (n *Name) UnmarshalText(text []byte) error {
	*n = NameOf(string(text))
	return nil
}
