package http

import (
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/event"
)

const blank = " \t\r\n"

// record is a line or a JSON object, and the line of the body where it starts.
type record struct {
	text string
	line int64
}

// parseEvents takes JSON objects or lines of text, as the content type or else the body's start shows.
func parseEvents(s *submission, body string) (reply, error) {
	if strings.HasPrefix(body, "\x1f\x8b") {
		return reply{}, refuse(http.StatusBadRequest, "the body is gzip: say so with Content-Encoding: gzip")
	}
	records := lines(body)
	isJSON := strings.Contains(s.contentType, "json") || !strings.HasPrefix(s.contentType, "text/plain") && beginsAsJSON(body)
	if isJSON {
		records = objects(body)
	}
	for r := range records {
		if err := s.checkSize(r); err != nil {
			return reply{}, err
		}
		if !isJSON {
			continue
		}
		if _, err := s.intake.Decode(r.text); err != nil {
			return reply{}, refuse(http.StatusBadRequest, "line %d: %v; nothing was taken. To send any text, use Content-Type: text/plain", r.line, err)
		}
	}
	for r := range records {
		var e *event.Event
		if isJSON {
			e, _ = s.addDocument(r.text, target{}) // it was decoded above
		} else {
			e = s.addLine(r.text)
		}
		e.Line = r.line
	}
	return reply{http.StatusOK, fmt.Sprintf(`{"accepted":%d}`, s.count)}, nil
}

// beginsAsJSON tells "[{" and "[]" from a log line that begins with "[time]".
func beginsAsJSON(body string) bool {
	rest, isArray := strings.CutPrefix(strings.TrimLeft(body, blank), "[")
	rest = strings.TrimLeft(rest, blank)
	return strings.HasPrefix(rest, "{") || isArray && strings.TrimRight(rest, blank) == "]"
}

// lines yields the lines that are not blank.
func lines(body string) iter.Seq[record] {
	return func(yield func(record) bool) {
		var number int64
		for line := range strings.Lines(body) {
			number++
			if strings.TrimSpace(line) != "" && !yield(record{strings.TrimRight(line, "\r\n"), number}) {
				return
			}
		}
	}
}

// objects yields the objects of NDJSON, of an array or of indented JSON, unchecked.
// Where it meets anything else, it yields that and ends.
func objects(body string) iter.Seq[record] {
	return func(yield func(record) bool) {
		rest, line := strings.TrimRight(body, blank), int64(1)
		skip := func(to string) {
			line += int64(strings.Count(rest[:len(rest)-len(to)], "\n"))
			rest = to
		}
		skip(strings.TrimLeft(rest, blank))
		if strings.HasPrefix(rest, "[") && strings.HasSuffix(rest, "]") {
			rest = rest[1 : len(rest)-1]
		}
		for skip(strings.TrimLeft(rest, blank)); rest != ""; skip(strings.TrimLeft(rest, blank+",")) {
			text := firstObject(rest)
			if !yield(record{text, line}) {
				return
			}
			skip(rest[len(text):])
		}
	}
}

// firstObject returns text up to the brace that closes its first, or all of it if it begins with none.
func firstObject(text string) string {
	if text[0] == '{' {
		gjson.ForEachLine(text, func(object gjson.Result) bool {
			text = object.Raw
			return false
		})
	}
	return text
}
