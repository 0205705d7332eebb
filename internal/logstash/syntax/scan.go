package syntax

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// scanner keeps its first error and then reports the end of the text, so that the parser need not pass errors on.
type scanner struct {
	rest  string
	at    Place
	depth int
	err   error
}

func (s *scanner) fail(at Place, format string, args ...any) {
	if s.err == nil {
		s.err = at.Problem(fmt.Errorf(format, args...))
	}
	s.rest = ""
}

func (s *scanner) expected(what string) {
	at, found := s.place(), "the end of the file"
	if s.rest != "" {
		line, _, _ := strings.Cut(s.rest, "\n")
		found = fmt.Sprintf("%.30q", line)
	}
	if strings.IndexAny(s.rest, "“”‘’") == 0 {
		found += "; replace the curly quotes with straight ones"
	}
	s.fail(at, "expected %s, found %s", what, found)
}

func (s *scanner) advance(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	if last := strings.LastIndexByte(taken, '\n'); last >= 0 {
		s.at.Line, s.at.Column = s.at.Line+strings.Count(taken, "\n"), 1+utf8.RuneCountInString(taken[last+1:])
	} else {
		s.at.Column += utf8.RuneCountInString(taken)
	}
	return taken
}

// place skips white space and comments, and returns where the next token stands.
func (s *scanner) place() Place {
	for {
		s.advance(len(s.rest) - len(strings.TrimLeftFunc(s.rest, unicode.IsSpace)))
		if !strings.HasPrefix(s.rest, "#") {
			return s.at
		}
		comment, _, _ := strings.Cut(s.rest, "\n")
		s.advance(len(comment))
	}
}

func (s *scanner) sees(token string) bool {
	s.place()
	return strings.HasPrefix(s.rest, token)
}

func (s *scanner) take(token string) bool {
	if !s.sees(token) {
		return false
	}
	s.advance(len(token))
	return true
}

func (s *scanner) need(token string) {
	if !s.take(token) {
		s.expected(token)
	}
}

// until reports whether there is more before the closing token, and takes that token if not.
func (s *scanner) until(closer string, opened Place) bool {
	if s.take(closer) {
		return false
	}
	if s.rest == "" {
		s.fail(opened, "no %s closes what is opened here", closer)
	}
	return s.err == nil
}

func token(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) })
}

var (
	word     = token(`[A-Za-z0-9_][A-Za-z0-9_-]*`)
	number   = token(`-?[0-9]+(?:\.[0-9]+)?\b`)
	selector = token(`(?:\[[^\[\],"'\n]+\])+`)
)

func (s *scanner) match(pattern func() *regexp.Regexp) string {
	s.place()
	return s.advance(len(pattern().FindString(s.rest)))
}

func (s *scanner) keyword(name string) bool {
	return s.sees(name) && word().FindString(s.rest) == name && s.take(name)
}

// delimited reads text between one of the delimiters. As in Logstash by default, backslashes stay.
func (s *scanner) delimited(delimiters string) (text string, ok bool) {
	at := s.place()
	if s.rest == "" || strings.IndexByte(delimiters, s.rest[0]) < 0 {
		return "", false
	}
	for i := 1; i < len(s.rest); i++ {
		if s.rest[i] == '\\' && i+1 < len(s.rest) && s.rest[i+1] == s.rest[0] {
			i++
		} else if s.rest[i] == s.rest[0] {
			return s.advance(i + 1)[1:i], true
		}
	}
	s.fail(at, "no %c closes the text that begins here", s.rest[0])
	return "", true
}

// nest counts one level of nesting, and returns the function that leaves it.
func (s *scanner) nest() func() {
	if s.depth++; s.depth > MaxDepth {
		s.fail(s.at, "nested over %d deep", MaxDepth)
	}
	return func() { s.depth-- }
}
