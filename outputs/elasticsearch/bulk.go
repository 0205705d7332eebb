package elasticsearch

import (
	"bytes"
	"strings"

	"earshot/event"
	"earshot/internal/cluster"
)

// bulk is the body of one _bulk request.
type bulk struct {
	body  []byte
	items []item
	reply bytes.Buffer
	// err is why items are left after an attempt.
	err error
}

// item is an event in a bulk: an action line and a document line.
type item struct {
	id                   event.ID
	start, document, end int32
	dated                bool
	// original is the document as it was before its first repair, or nil.
	original []byte
}

func (b *bulk) document(it item) []byte { return b.body[it.document : it.end-1] }

// encoded returns the event as a dead letter must keep it.
func (b *bulk) encoded(it item) []byte {
	document := it.original
	if document == nil {
		document = b.document(it)
	}
	if it.id.Part != 0 {
		return append(bytes.Clone(document[:bytes.LastIndex(document, []byte(parentMember))]), '}')
	}
	return document
}

// copyItem appends an item of another bulk.
func (b *bulk) copyItem(from *bulk, it item) {
	shift := int32(len(b.body)) - it.start
	b.body = append(b.body, from.body[it.start:it.end]...)
	it.start, it.document, it.end = it.start+shift, it.document+shift, it.end+shift
	b.items = append(b.items, it)
}

// rewriteLast gives the last item another document.
func (b *bulk) rewriteLast(document []byte) {
	it := &b.items[len(b.items)-1]
	if it.original == nil {
		it.original = bytes.Clone(b.document(*it))
	}
	b.body = append(append(b.body[:it.document], document...), '\n')
	it.end = int32(len(b.body))
}

// encoder adds events to bulks.
type encoder struct {
	router   *router
	json     event.Encoder
	integers []event.Name
}

func newEncoder(r *router) encoder {
	enc := encoder{router: r}
	for _, field := range cluster.IntegerFields {
		enc.integers = append(enc.integers, event.NameOf(field))
	}
	return enc
}

func (enc *encoder) add(b *bulk, e *event.Event) {
	start := len(b.body)
	body := enc.router.appendQuoted(append(b.body, `{"create":{"_index":`...), e)
	body = append(e.ID.Append(append(body, `,"_id":"`...)), "\"}}\n"...)
	document := len(body)
	body = enc.json.Append(body, e)
	if !e.Get(event.Timestamp).Present() { // a filter removed it, and no report would find the event
		if body = body[:len(body)-1]; len(body) > document+1 {
			body = append(body, ',')
		}
		body = append(enc.json.AppendValue(append(body, `"@timestamp":`...), event.Time(e.Time())), '}')
	}
	if e.ID.Part != 0 {
		body = append(e.ID.Parent().Append(append(body[:len(body)-1], parentMember...)), `"}`...)
	}
	b.body = append(body, '\n')
	b.items = append(b.items, item{id: e.ID, start: int32(start), document: int32(document), end: int32(len(b.body)), dated: e.Dated()})

	// The cluster would take a fraction in an integer field, and cut it, so that cannot wait for a refusal.
	var misfits []string
	for _, name := range enc.integers {
		if value := e.Get(name); value.Kind() != event.KindInt && value.Present() && !isInteger(value) {
			misfits = append(misfits, name.String())
		}
	}
	if misfits != nil || len(body)-document > maxKeywordBytes {
		if repaired, changed := repair(body[document:], misfits); changed {
			b.rewriteLast(repaired)
		}
	}
}

const parentMember = `,"` + cluster.ParentField + `":"`

// isInteger is true of digits, as a grok without :int gives them.
func isInteger(value event.Value) bool {
	return value.Kind() == event.KindText && value.Text() != "" && strings.Trim(value.Text(), "0123456789") == ""
}
