package http

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/internal/wire"
)

// maxActions bounds a bulk reply, which has an item for each.
const maxActions = 200_000

var (
	indexField = event.NameOf("bulk_index")
	kindField  = event.NameOf("bulk_type")
	typeField  = event.NameOf("type")
)

// target is where the sender believes that a document goes.
type target struct{ index, kind, id string }

func (t target) describe(intake *wire.Intake, e *event.Event) {
	intake.SetText(e, indexField, t.index)
	if t.kind == "" || isAPI(t.kind) {
		return
	}
	intake.SetText(e, kindField, t.kind)
	if !e.Get(typeField).Present() {
		e.Set(typeField, e.Get(kindField))
	}
}

func isAPI(segment string) bool { return strings.HasPrefix(segment, "_") }

// bulkTarget matches [/INDEX[/TYPE]]/_bulk.
func bulkTarget(path []string) (target, bool) {
	if len(path) == 0 || len(path) > 3 || path[len(path)-1] != "_bulk" {
		return target{}, false
	}
	var parts [2]string
	copy(parts[:], path[:len(path)-1])
	return target{index: parts[0], kind: parts[1]}, true
}

// documentTarget matches /INDEX/TYPE[/ID], where TYPE may be _doc or _create.
func documentTarget(path []string) (target, bool) {
	var parts [3]string
	copy(parts[:], path)
	t := target{index: parts[0], kind: parts[1], id: parts[2]}
	if t.kind == "_doc" || t.kind == "_create" {
		t.kind = ""
	}
	return t, len(path) >= 2 && len(path) <= 3 && !isAPI(t.index) && !isAPI(t.kind) && (t.kind == "" || !isAPI(t.id))
}

func (t target) parseDocument(s *submission, body string) (reply, error) {
	if err := s.checkSize(record{body, 1}); err != nil {
		return reply{}, err
	}
	if _, err := s.addDocument(body, t); err != nil {
		return reply{}, refuse(http.StatusBadRequest, "the body is %v", err)
	}
	return reply{http.StatusCreated, `{"result":"created","created":true,"_version":1}`}, nil
}

type action struct {
	target
	verb     string
	document record
}

// actions yields a bulk body's actions, and ends at the first error.
func (t target) actions(body string) iter.Seq2[action, error] {
	return func(yield func(action, error) bool) {
		var (
			current    action
			actionLine record
			open       bool
		)
		for r := range lines(body) {
			if open {
				current.document, open = r, false
			} else {
				if r.text != actionLine.text { // senders mostly repeat it
					current = t.parseAction(r.text)
				}
				if current.verb == "" {
					yield(action{}, refuse(http.StatusBadRequest, `line %d: expected an action such as {"index":{}}; nothing was taken`, r.line))
					return
				}
				actionLine, open = r, current.verb != "delete"
			}
			if !open && !yield(current, nil) {
				return
			}
		}
		if open {
			yield(action{}, refuse(http.StatusBadRequest, "line %d: the body ends before this action's document; nothing was taken", actionLine.line))
		}
	}
}

// parseAction leaves the verb empty if the line is no action.
func (t target) parseAction(line string) action {
	a := action{target: t}
	if !gjson.Valid(line) {
		return a
	}
	gjson.Parse(line).ForEach(func(verb, details gjson.Result) bool {
		if details.IsObject() && slices.Contains([]string{"index", "create", "update", "delete"}, verb.Str) {
			a.verb = verb.Str
			details.ForEach(a.setDetail)
		}
		return false
	})
	return a
}

func (a *action) setDetail(key, value gjson.Result) bool {
	switch key.Str {
	case "_index":
		a.index = value.Str
	case "_type":
		a.kind = value.Str
	case "_id":
		a.id = value.String()
	}
	return true
}

var errNoChanges = errors.New("events cannot be updated or deleted here; use index or create")

func (t target) parseBulk(s *submission, body string) (reply, error) {
	count := 0
	for _, err := range t.actions(body) {
		if count++; err != nil {
			return reply{}, err
		} else if count > maxActions {
			return reply{}, refuse(http.StatusRequestEntityTooLarge, "the body has over %d actions: send it in parts", maxActions)
		}
	}
	var refused int64
	items, separator := make([]byte, 0, 32*count), ""
	for a := range t.actions(body) {
		items = append(append(append(items, separator...), `{"`...), a.verb...)
		if err := s.addAction(a); err == nil {
			items = append(items, `":{"status":201}}`...)
		} else {
			refused++
			items = fmt.Appendf(items, `":{%s}}`, errorMembers(http.StatusBadRequest, err.Error()))
		}
		separator = ","
	}
	if refused > 0 {
		s.env.Counters.Drop("refused bulk item", refused)
	}
	return reply{http.StatusOK, fmt.Sprintf(`{"took":1,"errors":%t,"items":[%s]}`, refused > 0, items)}, nil
}

// addAction keeps a document that is not JSON as a failed line: few senders look at their items.
func (s *submission) addAction(a action) error {
	if a.verb == "update" || a.verb == "delete" {
		return errNoChanges
	}
	if err := s.checkSize(a.document); err != nil {
		return err
	}
	e, err := s.addDocument(a.document.text, a.target)
	if err != nil {
		e = s.addLine(a.document.text)
		a.describe(s.intake, e)
		e.Fail(wire.TagBadJSON)
		e.Seal()
	}
	e.Line = a.document.line
	return nil
}
