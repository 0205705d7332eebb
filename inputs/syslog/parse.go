package syslog

import (
	"strconv"
	"strings"
	"time"

	"earshot/event"
	"earshot/internal/wire"
)

var (
	facilities = [...]string{
		"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp", "audit", "alert", "clock",
		"local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
	}
	severities = [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}

	facilityField = event.NameOf("facility")
	severityField = event.NameOf("severity")
	programField  = event.NameOf("program")
	pidField      = event.NameOf("pid")
	msgIDField    = event.NameOf("msgid")
	dataField     = event.NameOf("structured_data")
	timeField     = event.NameOf("syslog_timestamp")
)

// message is a syslog message, in parts that are empty when it lacks them.
type message struct {
	facility, severity, time, host, program, pid, msgID, data, text string
}

// add makes an event of a message, unless it is blank.
func add(intake *wire.Intake, raw string) {
	raw = strings.TrimRight(raw, "\r\n\x00")
	if raw == "" {
		return
	}
	m := parse(raw)
	e := intake.AddLine(intake.NewID(), m.text)
	e.SetTime(e.Time())
	if m.facility == "" {
		return
	}
	e.Set(facilityField, event.Text(m.facility))
	e.Set(severityField, event.Text(m.severity))
	intake.SetText(e, timeField, m.time)
	intake.SetText(e, wire.Host, m.host)
	intake.SetText(e, programField, m.program)
	intake.SetText(e, pidField, m.pid)
	intake.SetText(e, msgIDField, m.msgID)
	intake.SetText(e, dataField, m.data)
}

// parse never fails: what is no header is text.
func parse(raw string) message {
	end := strings.IndexByte(raw[:min(len(raw), len("<191>"))], '>')
	if end < 0 || raw[0] != '<' {
		return message{text: raw}
	}
	priority, err := strconv.ParseUint(raw[1:end], 10, 8)
	if err != nil || int(priority) >= len(facilities)*len(severities) {
		return message{text: raw}
	}
	m, ok := parse5424(raw[end+1:])
	if !ok {
		m = parse3164(raw[end+1:])
	}
	m.facility, m.severity = facilities[priority/8], severities[priority%8]
	return m
}

func parse5424(rest string) (m message, ok bool) {
	if rest, ok = strings.CutPrefix(rest, "1 "); !ok {
		return m, false
	}
	for _, part := range [...]*string{&m.time, &m.host, &m.program, &m.pid, &m.msgID} {
		if *part, rest, ok = strings.Cut(rest, " "); *part == "-" {
			*part = ""
		}
	}
	end := dataEnd(rest)
	if !ok || end == 0 || end < len(rest) && rest[end] != ' ' {
		return m, false
	}
	if rest[0] == '[' {
		m.data = rest[:end]
	}
	// rsyslog forwards an RFC 3164 message with the space that followed its tag.
	m.text = strings.TrimPrefix(strings.TrimPrefix(rest[min(end+1, len(rest)):], "\uFEFF"), " ")
	return m, true
}

// dataEnd returns the length of the structured data that text begins with: "-", or [elements].
func dataEnd(text string) (end int) {
	if strings.HasPrefix(text, "-") {
		return 1
	}
	quoted := false
	for i := 0; i < len(text) && text[end] == '['; i++ {
		switch {
		case quoted && text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && text[i] == ']':
			end = i + 1
		}
	}
	return end
}

// parse3164 reads "TIME HOST TAG[PID]: text", of which senders leave out any part.
func parse3164(rest string) (m message) {
	if m.time, rest = cutTime(rest); m.time != "" {
		if word, after, found := strings.Cut(rest, " "); found && !isTag(word) {
			m.host, rest = word, after
		}
	}
	if word, after, _ := strings.Cut(rest, " "); isTag(word) {
		m.program, m.pid, _ = strings.Cut(strings.TrimSuffix(word[:len(word)-1], "]"), "[")
		rest = after
	}
	m.text = rest
	return m
}

// isTag tells "nginx:" from an IPv6 address that ends in "::".
func isTag(word string) bool { return len(word) > 1 && strings.IndexByte(word, ':') == len(word)-1 }

func cutTime(text string) (stamp, rest string) {
	const size = len(time.Stamp)
	if len(text) > size && text[3] == ' ' && text[6] == ' ' && text[9] == ':' && text[12] == ':' && text[size] == ' ' {
		return text[:size], text[size+1:]
	}
	if word, after, _ := strings.Cut(text, " "); len(word) >= len(time.DateTime) && word[4] == '-' && word[10] == 'T' {
		return word, after
	}
	return "", text
}
