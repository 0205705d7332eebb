package mutate

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/grok/match"
	"earshot/internal/template"
)

// gsubTimeout bounds a pattern that backtracks. The event fails, with its value unchanged.
const gsubTimeout = time.Second

// Substitution is one entry of gsub.
type Substitution struct {
	Field       event.Name `yaml:"field" required:"true" doc:"The field to change."`
	Pattern     string     `yaml:"pattern" required:"true" doc:"A regular expression."`
	Replacement string     `yaml:"replacement" doc:"What each match becomes. It may hold groups, as \\1 or \\k<name>, and %{field}."`
}

func compileSubstitutions(substitutions []Substitution) ([]step, error) {
	var steps []step
	var problems []error
	for i, s := range substitutions {
		run, err := s.compile()
		steps, problems = append(steps, run), append(problems, config.At("gsub."+strconv.Itoa(i), err))
	}
	return steps, errors.Join(problems...)
}

func (s Substitution) compile() (step, error) {
	pattern, err := regexp2.Compile(s.Pattern, regexp2.RE2|regexp2.Multiline)
	if err != nil {
		return nil, fmt.Errorf("%q is not a valid regular expression: %s", s.Pattern, match.Cause(err))
	}
	pattern.MatchTimeout = gsubTimeout
	replacement, err := template.Parse(dollarGroups(s.Replacement))
	return func(e *event.Event) bool {
		with, ok := replacement.String(), true
		if !replacement.IsConstant() {
			with = string(replacement.AppendSafe(nil, e, quoteDollars))
		}
		e.EditText(s.Field, func(text string) string {
			changed, err := pattern.Replace(text, with, -1, -1)
			if ok = ok && err == nil; err != nil {
				return text
			}
			return changed
		})
		return ok
	}, err
}

// quoteDollars keeps a field's text from being read as a reference to a group.
func quoteDollars(text []byte) []byte { return bytes.ReplaceAll(text, []byte("$"), []byte("$$")) }

// dollarGroups turns Ruby's references to groups into regexp2's.
func dollarGroups(replacement string) string {
	return regexp.MustCompile(`\\\d|\\k<\w+>|\\\\|\$`).ReplaceAllStringFunc(replacement, func(found string) string {
		switch found {
		case `$`:
			return `$$`
		case `\\`:
			return `\`
		default:
			return "${" + strings.Trim(strings.TrimPrefix(found[1:], "k<"), ">") + "}"
		}
	})
}
