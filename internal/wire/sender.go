package wire

import (
	"os"
	"strconv"
	"strings"

	"earshot/event"
)

// HostOption is an option of every output that ships to another machine.
type HostOption struct {
	AddHost bool `yaml:"add_host" default:"true" doc:"Set the field host to this machine's name on events that have none."`
}

// Sender writes events and their envelopes. One goroutine uses it at a time.
type Sender struct {
	// host goes before each origin, since a path alone does not say whose it is.
	host       string
	hostMember []byte
	encoder    event.Encoder

	origin, quotedOrigin string
}

// NewSender returns a Sender for this machine.
func (o HostOption) NewSender() (*Sender, error) {
	host, err := os.Hostname()
	s := &Sender{host: host}
	if o.AddHost {
		s.hostMember = event.AppendJSONString([]byte(`"host":`), host)
	}
	return s, err
}

// AppendDocument writes an event as JSON, with the host's name if that is wanted.
func (s *Sender) AppendDocument(dst []byte, e *event.Event) []byte {
	dst = s.encoder.Append(dst, e)
	if s.hostMember == nil || e.Get(Host).Present() {
		return dst
	}
	return append(append(reopen(dst), s.hostMember...), '}')
}

// AppendEnveloped is AppendDocument with the envelope inside, as @metadata.
func (s *Sender) AppendEnveloped(dst []byte, e *event.Event) []byte {
	dst = append(reopen(s.AppendDocument(dst, e)), `"@metadata":`...)
	return append(s.AppendEnvelope(dst, e), '}')
}

// reopen readies the object at the end of dst for one more member.
func reopen(dst []byte) []byte {
	dst = dst[:len(dst)-1]
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return dst
}

// AppendEnvelope writes an event's envelope as a JSON object.
func (s *Sender) AppendEnvelope(dst []byte, e *event.Event) []byte {
	dst = strconv.AppendInt(append(dst, `{"earshot":`...), version, 10)
	dst = append(e.ID.Append(append(dst, `,"id":"`...)), '"')
	if e.Origin() != s.origin || s.quotedOrigin == "" {
		s.origin = strings.Clone(e.Origin())
		s.quotedOrigin = string(event.AppendJSONString(nil, s.host+":"+s.origin))
	}
	dst = append(append(dst, `,"origin":`...), s.quotedOrigin...)
	if e.Line != 0 {
		dst = strconv.AppendInt(append(dst, `,"line":`...), e.Line, 10)
	}
	if e.Dated() {
		dst = append(dst, `,"dated":true`...)
	}
	if e.Sealed() {
		dst = append(dst, `,"sealed":true`...)
	}
	if e.Failure() != "" {
		dst = event.AppendJSONString(append(dst, `,"failure":`...), e.Failure())
	}
	return append(appendTimes(dst, e), '}')
}

func appendTimes(dst []byte, e *event.Event) []byte {
	before := `,"times":[`
	for name, value := range e.Fields() {
		if value.Kind() == event.KindTime && name != event.Timestamp {
			dst, before = event.AppendJSONString(append(dst, before...), name.String()), ","
		}
	}
	if before == "," {
		dst = append(dst, ']')
	}
	return dst
}
