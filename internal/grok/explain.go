package grok

import (
	"slices"
	"strings"

	"earshot/internal/grok/match"
)

// Failure says where a line stops matching a pattern.
type Failure struct {
	// Start and End are the bytes that the pattern matched before it gave up.
	Start, End int
	// Path is the part that gave up, as written, after the references that it lies in.
	Path []string
}

// Explainer finds out why lines do not match. It serves one goroutine.
type Explainer struct {
	parts    []part
	prefixes map[string]*match.Matcher
}

// NewExplainer returns an Explainer for the pattern.
func (p *Pattern) NewExplainer() *Explainer {
	return &Explainer{parts: p.parts, prefixes: map[string]*match.Matcher{}}
}

// Explain matches ever longer beginnings of the pattern against a line that the whole does not match.
func (e *Explainer) Explain(line string) Failure {
	var failure Failure
	var prefix, closing string
	// The search goes into a part only while that takes it further along the line.
	var entered []string
	culprit := sourceOf(e.parts)
	for parts := e.parts; len(parts) > 0; {
		if slices.ContainsFunc(parts, func(p part) bool { return p.expr == "|" }) {
			parts = e.furthest(parts, prefix, closing, line)
		}
		count, start, end := e.progress(parts, prefix, closing, line)
		if count == len(parts) {
			break
		}
		culprit = describe(parts[count:])
		if failure.Path == nil || end > failure.End {
			failure = Failure{start, end, append(slices.Clone(entered), culprit)}
		}
		failed := parts[count]
		if strings.HasPrefix(failed.source, "%{") {
			entered = append(entered, failed.source)
		}
		prefix, closing, parts = prefix+join(parts[:count])+failed.open, closing+")", failed.inner
	}
	if failure.Path == nil {
		failure.Path = []string{culprit}
	}
	return failure
}

// progress returns how many parts match after the prefix, and the text that all of it then covers.
func (e *Explainer) progress(parts []part, prefix, closing, line string) (count, start, end int) {
	for _, p := range parts {
		prefix += p.expr
		m := e.matcher(prefix + closing)
		if m == nil || m.Match(line) != match.Matched {
			break
		}
		count++
		start, end = m.Span(0)
	}
	return count, start, end
}

// furthest returns the alternative that matches most of the line, or none if none makes a start.
func (e *Explainer) furthest(parts []part, prefix, closing, line string) (best []part) {
	_, _, reached := e.progress([]part{{}}, prefix, closing, line)
	for from, i := 0, 0; i <= len(parts); i++ {
		if i < len(parts) && parts[i].expr != "|" {
			continue
		}
		if _, _, end := e.progress(parts[from:i], prefix, closing, line); end > reached {
			best, reached = parts[from:i], end
		}
		from = i + 1
	}
	return best
}

// matcher returns nil for a beginning that is no expression by itself.
func (e *Explainer) matcher(expr string) *match.Matcher {
	m, known := e.prefixes[expr]
	if !known {
		if re, err := match.Compile(expr); err == nil {
			m = re.NewMatcher()
		}
		e.prefixes[expr] = m
	}
	return m
}

// describe returns the first part, or the whole run of literal characters that it starts.
func describe(parts []part) string {
	count := 1
	for count < len(parts) && parts[0].literal && parts[count].literal {
		count++
	}
	return sourceOf(parts[:count])
}

func sourceOf(parts []part) string {
	var source strings.Builder
	for _, p := range parts {
		source.WriteString(p.source)
	}
	return source.String()
}
