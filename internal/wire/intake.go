package wire

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"earshot/event"
	"earshot/inputs"
)

// TagBadJSON marks an event that should have been a JSON object.
const TagBadJSON = "_jsonparsefailure"

const (
	// maxFailureBytes bounds a sender's failure tag, which names a counter.
	maxFailureBytes = 64
	// maxDrafts spreads the cost of a reset, and keeps a connection small.
	maxDrafts = 16
)

// Fields that several transports set.
var (
	Host     = event.NameOf("host")
	Metadata = event.NameOf("@metadata")
)

// Intake gathers one peer's events into batches, and sends each as it fills.
// It copies all text, so the caller may reuse its buffers. One goroutine uses it at a time.
type Intake struct {
	sink   inputs.Sink
	batch  *event.Batch
	origin string
	err    error

	decoder event.Decoder
	// drafts holds decoded documents, whose id and raw line are known only afterwards.
	drafts *event.Batch
	lastID event.ID
}

// NewIntake returns an Intake whose events come from origin.
func NewIntake(sink inputs.Sink, origin string) *Intake {
	return &Intake{sink: sink, origin: origin, drafts: event.NewBatch()}
}

// From names the origin of the events that follow.
func (in *Intake) From(origin string) {
	if origin != in.origin {
		_ = in.send(nil, false) // kept in in.err
		in.origin = strings.Clone(origin)
	}
}

// Err returns the first error of the sink.
func (in *Intake) Err() error { return in.err }

// Send hands over the events so far. delivered, if not nil, is called once they
// and all before them are durable. Its error is the first since NewIntake.
func (in *Intake) Send(delivered func()) error {
	defer in.returnRun()
	return in.send(delivered, false)
}

// SendAwaited is Send for a peer that is waiting to hear of the delivery.
func (in *Intake) SendAwaited(delivered func()) error {
	defer in.returnRun()
	return in.send(delivered, true)
}

func (in *Intake) send(delivered func(), awaited bool) error {
	if in.batch == nil && delivered == nil {
		return in.err
	}
	b := in.current()
	b.Awaited, in.batch = awaited, nil
	if in.err == nil {
		in.err = in.sink.Send(b, delivered)
	}
	return in.err
}

func (in *Intake) current() *event.Batch {
	if in.batch == nil {
		in.batch = in.sink.NewBatch()
		in.batch.Origin = in.origin
	}
	return in.batch
}

// Shed lets go of a large event at once, instead of holding it until the peer sends the next.
func (in *Intake) Shed() error {
	in.drafts = event.NewBatch()
	return in.Send(nil)
}

func (in *Intake) room() *event.Batch {
	if in.batch != nil && in.batch.Full() {
		_ = in.send(nil, false) // kept in in.err
	}
	return in.current()
}

// AddLine adds an event whose message is line. Like every event from an Intake,
// it may be changed only until the next is added.
func (in *Intake) AddLine(id event.ID, line string) *event.Event {
	b := in.room()
	return b.AddLine(id, b.Copy(line))
}

// SetText sets a field of the latest event to a copy of text, unless that is empty.
func (in *Intake) SetText(e *event.Event, name event.Name, text string) {
	if text != "" {
		e.Set(name, event.Text(in.batch.Copy(text)))
	}
}

// Draft is a JSON object that is not yet an event. It borrows from its text, and lasts until the next Decode.
type Draft struct {
	*event.Event
	text string
}

// Decode reads a JSON object.
func (in *Intake) Decode(text string) (Draft, error) {
	if len(in.drafts.Events) >= maxDrafts {
		in.drafts.Reset()
	}
	draft := Draft{Event: in.drafts.Add(event.ID{}), text: text}
	return draft, in.decoder.Decode(draft.Event, text)
}

// Add adds a draft's fields as an event, without @metadata. Its message, if it
// has one, is its raw line. trustTime says that a resend has the same @timestamp.
func (in *Intake) Add(id event.ID, draft Draft, trustTime bool) *event.Event {
	var e *event.Event
	if message := draft.Get(event.Message); message.Kind() == event.KindText {
		e = in.AddLine(id, message.Text())
		draft.Delete(event.Message)
	} else {
		e = in.room().Add(id)
	}
	for name, value := range draft.Fields() {
		switch {
		case name == Metadata, name == event.Timestamp && !draft.Dated():
		case name == event.Timestamp && trustTime:
			e.SetTime(value.Int())
		default:
			e.Set(name, event.FromParts(value.Kind(), in.batch.Copy(value.Text()), value.Int()))
		}
	}
	return e
}

// DateBy gives a time to an event that brought none. One whose @timestamp is not
// RFC 3339 stays undated for a date filter: another time would be a wrong one.
func DateBy(e *event.Event, micros int64) {
	if !e.Dated() && !e.Get(event.UnparsedTimestamp).Present() {
		e.SetTime(micros)
	}
}

// Restore adds a draft as the event that another Earshot sent.
func (in *Intake) Restore(envelope Envelope, draft Draft) {
	in.From(envelope.Origin)
	e := in.Add(envelope.ID, draft, envelope.Dated)
	e.Line = envelope.Line
	if envelope.Failure != "" {
		e.Fail(in.batch.Copy(envelope.Failure[:min(len(envelope.Failure), maxFailureBytes)]))
	}
	if envelope.Sealed {
		e.Seal()
	}
	gjson.Parse(envelope.times).ForEach(func(_, item gjson.Result) bool {
		if name, ok := event.DataName(item.Str); ok {
			if at, err := time.Parse(time.RFC3339Nano, e.Get(name).Text()); err == nil {
				e.Set(name, event.Time(at.UnixMicro()))
			}
		}
		return true
	})
}
