package grok

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"earshot/event"
)

// Limits on one pattern with its definitions expanded.
const (
	maxParts   = 50_000
	maxDepth   = 200
	maxStacked = 4 // quantifiers on one element
)

var errTooLarge = fmt.Errorf("the pattern expands to more than %d elements: split it into several patterns", maxParts)

// part is one element of a pattern: a character, a class, a group, a reference or a |.
type part struct {
	source  string // as the user wrote it
	expr    string // in regexp2's syntax
	literal bool
	// A plain group or reference is open + inner + ")", so that Explain can cut it short.
	open  string
	inner []part
}

func join(parts []part) string {
	var expr strings.Builder
	for _, p := range parts {
		expr.WriteString(p.expr)
	}
	return expr.String()
}

// modes are the inline options that the translation itself depends on.
type modes struct{ extended, ignoreCase bool }

// translator holds what the readers of a pattern and of its definitions share.
type translator struct {
	library   *Library
	captures  []Capture
	expanding []string
	parts     int
	depth     int
}

// reader reads one pattern or definition.
type reader struct {
	*translator
	rest string
}

func (t *translator) source(text string, m modes) ([]part, error) {
	r := reader{t, text}
	parts, err := r.sequence(m)
	if err == nil && r.rest != "" {
		err = errors.New(`a ) closes nothing: write \) to match the character`)
	}
	return parts, err
}

func (r *reader) take(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// takeMatch consumes what an anchored expression matches, and returns its groups or nil.
func (r *reader) takeMatch(re *regexp.Regexp) []string {
	groups := re.FindStringSubmatch(r.rest)
	if groups != nil {
		r.rest = r.rest[len(groups[0]):]
	}
	return groups
}

func (r *reader) takeRune() rune {
	ch, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
	return ch
}

// sequence reads up to a ) or the end.
func (r *reader) sequence(m modes) ([]part, error) {
	if r.depth++; r.depth > maxDepth {
		return nil, fmt.Errorf("groups and definitions nest more than %d deep", maxDepth)
	}
	var parts []part
	for r.skipComments(m); r.rest != "" && r.rest[0] != ')'; r.skipComments(m) {
		if r.parts++; r.parts > maxParts {
			return nil, errTooLarge
		}
		start := r.rest
		p, err := r.atom(m)
		if err != nil {
			return nil, err
		}
		if p.expr != "|" {
			p = r.quantified(p, m)
		}
		p.source = start[:len(start)-len(r.rest)]
		parts = append(parts, p)
	}
	r.depth--
	return parts, nil
}

func (r *reader) skipComments(m modes) {
	for {
		switch {
		case strings.HasPrefix(r.rest, "(?#") && strings.Contains(r.rest, ")"):
			_, r.rest, _ = strings.Cut(r.rest, ")")
		case m.extended && r.take("#"):
			_, r.rest, _ = strings.Cut(r.rest, "\n")
		case m.extended && r.rest != "" && strings.IndexByte(" \t\r\n\f", r.rest[0]) >= 0:
			r.rest = r.rest[1:]
		default:
			return
		}
	}
}

// nameChars is a pattern's name. Digits alone are a count, as in %{2}.
const nameChars = `\d*[A-Za-z_][\w.-]*`

var (
	countSyntax     = regexp.MustCompile(`^\{(?:\d+(,\d*)?|(,\d+))\}`)
	referenceSyntax = regexp.MustCompile(`^%\{(` + nameChars + `)(?::([^{}]*))?(\})?`)
	nameSyntax      = regexp.MustCompile(`^\?(?:P?<([^=!>][^>]*)>|'([^']+)')`)
	optionSyntax    = regexp.MustCompile(`^\?([imsx]*)(?:-([imsx]*))?([:)])`)
)

func (r *reader) atom(m modes) (part, error) {
	if strings.HasPrefix(r.rest, "%{") {
		if groups := r.takeMatch(referenceSyntax); groups != nil {
			return r.reference(groups, m)
		}
	}
	switch ch := r.takeRune(); ch {
	case '(':
		return r.group(m)
	case '[':
		expr, err := r.class(m)
		return part{expr: expr}, err
	case '\\':
		return r.escape()
	case '.', '^', '$', '|':
		return part{expr: string(ch)}, nil
	case '*', '+', '?':
		return part{}, fmt.Errorf(`%c has nothing to repeat: write \%c to match the character`, ch, ch)
	default:
		return part{expr: quote(ch), literal: true}, nil
	}
}

// quantified applies the quantifiers that follow. In Joni they stack, {n,m}+
// is not possessive and {n}? is not lazy.
func (r *reader) quantified(p part, m modes) part {
	for range maxStacked {
		if r.skipComments(m); r.rest == "" {
			break
		}
		var quantifier, suffixes string
		switch r.rest[0] {
		case '*', '+', '?':
			quantifier, suffixes = string(r.takeRune()), "?+"
		case '{':
			groups := r.takeMatch(countSyntax)
			if groups == nil {
				return p
			}
			if quantifier = strings.Replace(groups[0], "{,", "{0,", 1); groups[1]+groups[2] != "" {
				suffixes = "?"
			}
		default:
			return p
		}
		if r.rest != "" && strings.IndexByte(suffixes, r.rest[0]) >= 0 {
			quantifier += string(r.takeRune())
		}
		p = part{expr: "(?:" + p.expr + ")" + quantifier}
	}
	return p
}

func enclose(open string, inner []part) part {
	return part{expr: open + join(inner) + ")", open: open, inner: inner}
}

// capture numbers a named group. Only these capture, so the numbers are regexp2's too.
func (t *translator) capture(spec string) error {
	capture, err := parseCapture(spec)
	capture.Group = len(t.captures) + 1
	t.captures = append(t.captures, capture)
	return err
}

func (r *reader) reference(groups []string, m modes) (part, error) {
	name, spec, open := groups[1], groups[2], "(?:"
	if groups[3] == "" {
		return part{}, fmt.Errorf("%s lacks its }: write %%{NAME}, %%{NAME:field} or %%{NAME:field:type}", groups[0])
	}
	if slices.Contains(r.expanding, name) {
		return part{}, fmt.Errorf("pattern %s refers to itself: %s > %s", name, strings.Join(r.expanding, " > "), name)
	}
	def, err := r.library.lookup(name)
	if err == nil && spec != "" {
		open, err = "(", r.capture(spec)
	}
	if err != nil {
		return part{}, err
	}
	r.expanding = append(r.expanding, name)
	inner, err := r.source(def.text, m)
	r.expanding = r.expanding[:len(r.expanding)-1]
	if located := (definitionError{}); err != nil && !errors.As(err, &located) {
		err = definitionError{name, def.origin, err}
	}
	return enclose(open, inner), err
}

// definitionError names the innermost definition in which an error lies.
type definitionError struct {
	name, origin string
	cause        error
}

func (e definitionError) Error() string {
	if e.origin == "" {
		return fmt.Sprintf("in the definition of %s: %v", e.name, e.cause)
	}
	return fmt.Sprintf("in the definition of %s (%s): %v", e.name, e.origin, e.cause)
}

func (r *reader) group(m modes) (part, error) {
	for _, kind := range []string{"?=", "?!", "?<=", "?<!", "?>"} {
		if r.take(kind) {
			p, err := r.groupBody("("+kind, m)
			if kind != "?>" {
				p.inner = nil
			}
			return p, err
		}
	}
	if !strings.HasPrefix(r.rest, "?") || r.take("?:") {
		return r.groupBody("(?:", m)
	}
	if groups := r.takeMatch(nameSyntax); groups != nil {
		if err := r.capture(groups[1] + groups[2]); err != nil {
			return part{}, err
		}
		return r.groupBody("(", m)
	}
	groups := r.takeMatch(optionSyntax)
	if groups == nil {
		return part{}, fmt.Errorf("(%.3s starts a kind of group that is not supported", r.rest)
	}
	open := m.apply(groups[1], groups[2])
	if groups[3] == ":" {
		return r.groupBody(open, m)
	}
	// In Joni a bare (?i) takes the rest of its group, alternatives and all.
	inner, err := r.sequence(m)
	return enclose(open, inner), err
}

func (r *reader) groupBody(open string, m modes) (part, error) {
	inner, err := r.sequence(m)
	if err == nil && !r.take(")") {
		err = errors.New(`a ( is never closed: write \( to match the character`)
	}
	return enclose(open, inner), err
}

// apply switches options on and off, and returns the opening of a group that does so in regexp2.
func (m *modes) apply(on, off string) string {
	m.extended = (m.extended || strings.Contains(on, "x")) && !strings.Contains(off, "x")
	m.ignoreCase = (m.ignoreCase || strings.Contains(on, "i")) && !strings.Contains(off, "i")
	letters := strings.NewReplacer("x", "", "m", "s") // Ruby's m lets . match a newline
	if on, off = letters.Replace(on), letters.Replace(off); off != "" {
		off = "-" + off
	}
	return "(?" + on + off + ":"
}

// backReference refers to the latest group of a name.
func (t *translator) backReference(name string) (part, error) {
	for _, capture := range slices.Backward(t.captures) {
		if capture.Field == event.NameOf(name) {
			return part{expr: `\k<` + strconv.Itoa(capture.Group) + ">"}, nil
		}
	}
	return part{}, fmt.Errorf(`\k<%s> refers to no earlier named group`, name)
}
