package lines

import (
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// usualLine is how far to look for a line end before taking the records for one long run.
	usualLine = 16 << 10
	// maxDepth also bounds how many records a cut-off one can be scanned into.
	maxDepth = 200
	// seam joins two records, and cannot stand inside a valid one but at the end of a string.
	seam = `}{"`
)

// cutJSON frames one top-level object, or else a line that is none.
func cutJSON(data string, end ending, holes bool) cut {
	data = data[:min(len(data), 2*window)]
	start, sure := skipSeparators(data)
	if start >= window || (start == len(data) && end == ended) {
		return cut{size: start, spans: true}
	}
	if !sure && end != ended {
		return cut{}
	}
	var c cut
	if data[start] == '{' {
		indent := start - 1 - strings.LastIndexByte(data[:start], '\n')
		c = cutObject(data[start:min(len(data), start+window)], indent, end)
	} else {
		c = cutLine(data[start:], end, holes)
	}
	if c.size == 0 || start == 0 {
		return c
	}
	c.start, c.end, c.size, c.spans = start, c.end+start, c.size+start, true
	return c
}

// skipSeparators passes over what stands between records, in a top-level array
// too. It is not sure when the bytes run out.
func skipSeparators(data string) (start int, sure bool) {
	for start < len(data) {
		switch data[start] {
		case ' ', '\t', '\r', '\n', ',', ']', 0, '\x1e':
			start++
		case '[':
			first := strings.TrimLeft(data[start+1:min(len(data), start+usualLine)], " \t\r\n")
			if first == "" {
				return start, len(data) >= start+usualLine
			}
			if first[0] != '{' && first[0] != ']' {
				return start, true
			}
			start++
		default:
			if !strings.HasPrefix(data[start:], byteOrderMark) {
				return start, !strings.HasPrefix(byteOrderMark, data[start:])
			}
			start += len(byteOrderMark)
		}
	}
	return start, false
}

func cutObject(data string, indent int, end ending) cut {
	length := strings.IndexByte(data[:min(len(data), usualLine)], '\n')
	if length < 0 && len(data) < usualLine && end == flowing {
		return cut{}
	}
	if length >= 0 {
		if line := strings.TrimRight(data[:length], "\r"); isOneObject(line) {
			return cut{end: len(line), size: length + 1}
		}
	}
	size, broken := scanObject(data[:min(len(data), MaxLine)])
	switch {
	case size > 0:
		spans := strings.Contains(data[:size], "\n")
		if !spans || gjson.Valid(data[:size]) {
			return cut{end: size, size: size, spans: spans}
		}
	case !broken && len(data) < MaxLine && end != ended:
		return cut{}
	}
	return cutBroken(data, indent, end)
}

// isOneObject is a quick test that spares most lines of NDJSON a scan. It says no when in doubt.
func isOneObject(line string) bool {
	closed := 0
	for rest := line; ; closed++ {
		at := strings.IndexByte(rest, '}')
		if at < 0 {
			return false
		}
		if rest = rest[at+1:]; rest == "" {
			return strings.Count(line, "{") == closed+1
		}
		if next := strings.TrimLeft(rest, " \t\r,[]\x00"); next == "" || next[0] == '{' {
			return false
		}
	}
}

// scanObject returns the size of the object that data begins with, or else
// whether it is broken rather than unfinished.
func scanObject(data string) (size int, broken bool) {
	depth, previous := 0, byte(':')
	for at := 0; at < len(data); at++ {
		switch data[at] {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			if at = endOfString(data, at+1); at >= len(data) || data[at] != '"' {
				return 0, at < len(data)
			}
		case '{':
			if depth++; depth > maxDepth || (previous != ':' && previous != '[' && previous != ',') {
				return 0, true
			}
		case '}':
			if depth--; depth == 0 {
				return at + 1, false
			}
		}
		previous = data[at]
	}
	return 0, false
}

// endOfString returns where the closing quote is, or the line end that came first.
func endOfString(data string, at int) int {
	for ; at < len(data) && data[at] != '"' && data[at] != '\n'; at++ {
		if data[at] == '\\' && at+1 < len(data) && data[at+1] != '\n' {
			at++
		}
	}
	return at
}

// cutBroken frames a damaged object: up to a seam or its line's end, and with
// the further lines of one that was pretty-printed.
func cutBroken(data string, indent int, end ending) cut {
	c := cut{spans: true}
	for {
		rest := data[c.size:]
		if c.size > 0 {
			body := strings.TrimLeft(rest, " \t")
			if body == "" && end == flowing && len(data) < window {
				return cut{}
			}
			if body == "" || (len(rest)-len(body) <= indent && body[0] != '}') {
				return c
			}
		}
		length, whole := endOfBroken(rest)
		c.size += length
		c.end = len(strings.TrimRight(data[:c.size], "\r\n"))
		switch {
		case c.end > MaxLine || (!whole && len(data) == window):
			return cut{end: MaxLine, size: MaxLine, spans: true, tooLong: true}
		case !whole && end != ended:
			return cut{}
		case !whole || data[c.size-1] == '}':
			c.open = !whole
			return c
		}
	}
}

// endOfBroken returns the length up to and including the next line end, or a seam's first byte.
func endOfBroken(data string) (length int, found bool) {
	for at := range len(data) {
		if data[at] == '\n' || (data[at] == '}' && strings.HasPrefix(data[at:], seam)) {
			return at + 1, true
		}
	}
	return len(data), false
}
