package http

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/listener"
	"earshot/internal/plugin"
	"earshot/internal/wire"
)

type handler struct {
	options *Options
	env     plugin.Env
	sink    inputs.Sink
	turns   listener.Turns
}

// refusal is an error with its HTTP status.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

// parser adds a body's events and returns the reply. It checks the whole body
// first, so that a sender who is refused can mend it and send it all again.
type parser func(s *submission, body string) (reply, error)

type reply struct {
	status int
	json   string
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := h.route(w, r)
	if err != nil {
		refused := refusal{http.StatusServiceUnavailable, "the agent is stopping; send this again"}
		if errors.As(err, &refused) {
			h.env.Log.Warn("refused an HTTP request", "peer", r.RemoteAddr, "path", r.URL.Path, "status", refused.status, "error", err)
		}
		answer = reply{refused.status, "{" + errorMembers(refused.status, refused.reason) + "}"}
		w.Header().Set("Connection", "close")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Elastic-Product", "Elasticsearch") // Elastic's clients talk to nothing else
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(h.options.ReadTimeout.Duration))
	w.WriteHeader(answer.status)
	_, _ = w.Write([]byte(answer.json))
}

// errorMembers spells an error as Elasticsearch does, so that its clients show the reason.
func errorMembers(status int, reason string) string {
	return fmt.Sprintf(`"status":%d,"error":{"type":"illegal_argument_exception","reason":%s}`, status, event.AppendJSONString(nil, reason))
}

func (h *handler) route(w http.ResponseWriter, r *http.Request) (reply, error) {
	path := strings.FieldsFunc(r.URL.Path, func(c rune) bool { return c == '/' })
	writes := r.Method == http.MethodPost || r.Method == http.MethodPut
	if answer, ok := handshake(r.Method, path); ok {
		return answer, nil
	}
	if target, ok := bulkTarget(path); ok && writes {
		return h.ingest(w, r, target.parseBulk)
	}
	if target, ok := documentTarget(path); ok && writes {
		return h.ingest(w, r, target.parseDocument)
	}
	if r.Method == http.MethodPost && (len(path) == 0 || len(path) == 1 && !isAPI(path[0])) {
		return h.ingest(w, r, parseEvents)
	}
	return reply{}, refuse(http.StatusBadRequest, "this is Earshot's http input, which only takes events: POST them to / or to /_bulk")
}

func (h *handler) ingest(w http.ResponseWriter, r *http.Request, parse parser) (reply, error) {
	delivered := make(chan struct{})
	answer, err := h.submit(w, r, parse, func() { close(delivered) })
	if err != nil {
		return reply{}, err
	}
	select {
	case <-delivered:
		return answer, nil
	case <-r.Context().Done():
		return reply{}, r.Context().Err()
	}
}

func (h *handler) submit(w http.ResponseWriter, r *http.Request, parse parser, delivered func()) (reply, error) {
	body, release, err := h.readBody(w, r)
	defer release()
	if err != nil {
		return reply{}, err
	}
	s := &submission{
		handler:     h,
		intake:      wire.NewIntake(h.sink, r.RemoteAddr),
		contentType: strings.ToLower(r.Header.Get("Content-Type")),
		key:         r.Header.Get("Idempotency-Key"),
	}
	answer, err := parse(s, body)
	if err != nil {
		return reply{}, err
	}
	return answer, s.intake.SendAwaited(delivered)
}

// submission is one request's events on their way in.
type submission struct {
	*handler
	intake      *wire.Intake
	contentType string
	// key is the request's Idempotency-Key.
	key   string
	keyed []byte
	count uint64
}

var (
	fieldSource = event.SourceOf("http", "id_field")
	keySource   = event.SourceOf("http", "Idempotency-Key")
)

// identify returns the id of the next record, and whether a resend would have it too.
func (s *submission) identify(text string) (id event.ID, repeats bool) {
	if s.key == "" {
		return s.intake.NewID(), false
	}
	s.keyed = append(binary.BigEndian.AppendUint64(append(s.keyed[:0], s.key...), s.count), text...)
	return event.KeyID(keySource, event.View(s.keyed)), true
}

func (s *submission) addLine(text string) *event.Event {
	id, repeats := s.identify(text)
	return s.added(s.intake.AddLine(id, text), repeats)
}

func (s *submission) addDocument(text string, t target) (*event.Event, error) {
	draft, err := s.intake.Decode(text)
	if err != nil {
		return nil, err
	}
	draft.UnwrapBeat()
	id, repeats := s.identify(text)
	if t.id != "" {
		id, repeats = event.KeyID(event.SourceOf("bulk", t.index, t.kind), t.id), true
	} else if key := draft.GetText(s.options.IDField); key != "" && key != "null" {
		id, repeats = event.KeyID(fieldSource, key), true
	}
	e := s.added(s.intake.Add(id, draft, true), repeats)
	t.describe(s.intake, e)
	return e, nil
}

func (s *submission) added(e *event.Event, repeats bool) *event.Event {
	s.count++
	if !repeats {
		wire.DateBy(e, e.Time()) // its id never comes again, so neither does another time
	}
	return e
}

func (s *submission) checkSize(r record) error {
	if len(r.text) > int(s.options.MaxEvent) {
		return refuse(http.StatusRequestEntityTooLarge, "line %d: %d bytes are over max_event (%d)", r.line, len(r.text), s.options.MaxEvent)
	}
	return nil
}
