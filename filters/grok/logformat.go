package grok

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"earshot/internal/grok"
)

// variable says how one of nginx's variables is read. What is left empty takes the default.
type variable struct {
	field, kind, pattern string
}

const (
	digits  = `\d*|-`
	decimal = `[\d.]*|-`
	// listGap is between the values of an $upstream_ variable when several servers were tried.
	listGap = `(?:, | : )`
)

var variables = map[string]variable{
	"remote_addr":            {field: "clientip", pattern: `unix:|[\h.:]+`},
	"time_local":             {field: "timestamp", pattern: `\d\d/\w{3}/\d{4}:[\d:]{8} [+-]\d{4}`},
	"time_iso8601":           {field: "timestamp", pattern: `[\d-]{10}T[\d:]{8}[+-]\d\d:\d\d`},
	"msec":                   {field: "timestamp", pattern: `\d+\.\d{3}`},
	"request_method":         {field: "verb"},
	"request_uri":            {field: "request"},
	"status":                 {field: "response", kind: "int", pattern: `\d{3}`},
	"body_bytes_sent":        {field: "bytes", kind: "int", pattern: digits},
	"http_referer":           {field: "referrer"},
	"http_user_agent":        {field: "agent"},
	"http_range":             {field: "range_request"},
	"http_x_forwarded_for":   {field: "forwarded_for"},
	"request_time":           {kind: "float", pattern: decimal},
	"upstream_response_time": {field: "upstream_time", kind: "float", pattern: decimal},
	"upstream_connect_time":  {kind: "float", pattern: decimal},
	"upstream_header_time":   {kind: "float", pattern: decimal},
	"bytes_sent":             {kind: "int", pattern: digits},
	"request_length":         {kind: "int", pattern: digits},
	"connection":             {kind: "int", pattern: digits},
	"connection_requests":    {kind: "int", pattern: digits},
	"is_args":                {pattern: `\??`},
}

var (
	variableSyntax = regexp.MustCompile(`\$(?:\{(\w+)\}|(\w+))`)
	// directiveHead is what stands before the strings in nginx.conf. Without
	// the word log_format, only quotes tell a pasted directive from a bare format.
	directiveHead = regexp.MustCompile(`^(?:#.*\s*)*(log_format\s+)?(?:[\w-]+\s+)??(?:escape=(\w+)\s+)?(['"$])`)
	directiveWord = regexp.MustCompile(`^(?s:\s+|#[^\n]*|'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s'";][^\s;]*))`)
	lineBreak     = regexp.MustCompile(`\s*\n\s*`)
)

// readDirective returns the format and its escape= setting from a log_format directive, part of one, or a bare format.
func readDirective(text string) (format, escape string, err error) {
	unescape := strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n").Replace
	text = strings.TrimSpace(text)
	head := directiveHead.FindStringSubmatch(text)
	if head == nil || head[1] == "" && head[3] != "'" && (head[3] == "$" || !strings.HasSuffix(text, ";")) {
		return unescape(lineBreak.ReplaceAllString(text, " ")), "", nil
	}
	for rest := text[len(head[0])-1:]; rest != ""; {
		if rest[0] == ';' {
			if strings.Contains(rest, "log_format") {
				return "", "", errors.New("this holds several log_format directives: give the one that the log is written with")
			}
			break
		}
		word := directiveWord.FindStringSubmatch(rest)
		if word == nil {
			return "", "", fmt.Errorf("a quote is never closed in %.40q: paste the whole directive", rest)
		}
		format, rest = format+unescape(word[1]+word[2]+word[3]), rest[len(word[0]):]
	}
	return format, head[2], nil
}

// compileLogFormat compiles an nginx log_format to a pattern that matches whole lines.
func compileLogFormat(text string) (*grok.Pattern, error) {
	format, escape, err := readDirective(text)
	if err != nil {
		return nil, err
	}
	w := formatWriter{escape: escape, taken: map[string]bool{}}
	names, literals := variableSyntax.FindAllStringSubmatch(format, -1), variableSyntax.Split(format, -1)
	if names == nil {
		return nil, fmt.Errorf("%.40q has no $variable: give the format itself, not its name", format)
	}
	pattern := "^" + grok.Quote(literals[0])
	for i, name := range names {
		joined := literals[i+1] == "" && i+1 < len(names)
		pattern += w.variable(strings.ToLower(name[1]+name[2]), literals[i+1], joined) + grok.Quote(literals[i+1])
	}
	return new(grok.Library).Compile(pattern + "$")
}

type formatWriter struct {
	escape string
	taken  map[string]bool
}

// variable returns the pattern of a variable that is followed by a literal, or joined to the next variable.
func (w *formatWriter) variable(name, literal string, joined bool) string {
	v := variables[name]
	text := w.anyText(name, literal, joined)
	if name == "request" {
		return w.request(literal, text)
	}
	if v.field == "" || w.taken[v.field] {
		v.field = name
	}
	if v.pattern == "" {
		v.pattern = text
	}
	if v.pattern == decimal && strings.HasPrefix(name, "upstream_") { // the last server is the one that answered
		return `(?:[\d.-]+` + listGap + `)*` + w.capture(v)
	}
	return w.capture(v)
}

// anyText returns the pattern of a value about which only its surroundings are known.
func (w *formatWriter) anyText(name, literal string, joined bool) string {
	quoted := strings.HasPrefix(literal, `"`)
	switch {
	case joined && strings.HasSuffix(name, "uri"):
		return `[^\s"?]*`
	case joined:
		return `[^\s"?/]*`
	case quoted && w.escape == "json":
		return `[^"\\]*(?:\\.[^"\\]*)*`
	case quoted && w.escape != "none":
		return `[^"]*`
	case strings.HasPrefix(literal, " ") && (strings.HasPrefix(name, "upstream_") || strings.HasSuffix(name, "_x_forwarded_for")):
		return `[^ ]*(?:(?:(?<=,)| :) [^ ]*)*`
	default:
		return `.*?`
	}
}

func (w *formatWriter) request(literal, text string) string {
	target := `[^ ]+?`
	if strings.HasPrefix(literal, `"`) && w.escape != "json" && w.escape != "none" {
		target = `[^ "]+`
	}
	return `(?:` + w.capture(variable{field: "verb", pattern: `[A-Z][A-Z_-]*`}) +
		` ` + w.capture(variable{field: "request", pattern: target}) +
		`(?: HTTP/` + w.capture(variable{field: "httpversion", pattern: `[\d.]+`}) + `)?` +
		`|` + w.capture(variable{field: "rawrequest", pattern: text}) + `)`
}

// capture fills a field from the first variable that stands for it.
func (w *formatWriter) capture(v variable) string {
	if w.taken[v.field] {
		return "(?:" + v.pattern + ")"
	}
	w.taken[v.field] = true
	return "(?<" + v.field + ":" + v.kind + ">" + v.pattern + ")"
}
