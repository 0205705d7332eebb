package grok

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"earshot/event"
	"earshot/internal/grok"
	"earshot/internal/lines"
)

const (
	// maxExplained keeps a wrong pattern from burying the terminal.
	maxExplained = 10
	// excerptBytes is how much of a line is shown on each side of where it stopped matching.
	excerptBytes = 50
)

// Trial runs lines through the filter and shows what comes of each. It is meant for options with one pattern.
type Trial struct {
	filter        *filter
	explainer     *grok.Explainer
	encoder       event.Encoder
	out           *bufio.Writer
	notes         io.Writer
	tried, failed int
}

// trialField keeps the line apart from the captures, which may include message.
var trialField = event.NameOf("_line")

// NewTrial returns a Trial that writes each match's fields to out as JSON, and explains failures to notes.
func (o Options) NewTrial(out, notes io.Writer) (*Trial, error) {
	o.Field = trialField
	f, err := o.build()
	if err != nil {
		return nil, firstCause(err)
	}
	return &Trial{filter: f, explainer: f.rules[0].pattern.NewExplainer(), out: bufio.NewWriter(out), notes: notes}, nil
}

// firstCause returns the first problem without its place in a config, which a command line does not have.
func firstCause(err error) error {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		return errors.Unwrap(joined.Unwrap()[0])
	}
	return err
}

// Run tries every line of a log. It returns an error unless there were lines and all of them matched.
func (t *Trial) Run(log io.Reader, origin string) error {
	batch := event.NewBatch()
	stream := lines.Stream{Origin: origin, NewBatch: func() *event.Batch { batch.Reset(); return batch }}
	for filled, err := range stream.Batches(log) {
		if err != nil {
			return err
		}
		for _, e := range filled.Events {
			t.try(e)
		}
		if err := t.out.Flush(); err != nil {
			return err
		}
	}
	switch {
	case t.tried == 0:
		return fmt.Errorf("%s has no lines to match", origin)
	case t.failed > maxExplained:
		return fmt.Errorf("%d of %d lines did not match; the first %d are shown", t.failed, t.tried, maxExplained)
	case t.failed > 0:
		return fmt.Errorf("%d of %d lines did not match", t.failed, t.tried)
	}
	return nil
}

func (t *Trial) try(e *event.Event) {
	t.tried++
	e.Delete(event.Timestamp)
	e.Delete(event.Message)
	if e.Set(trialField, event.Text(e.Raw())); !e.Sealed() && t.filter.Apply(e) {
		e.Delete(trialField)
		_, _ = t.out.Write(append(t.encoder.Append(t.out.AvailableBuffer(), e), '\n')) // Run's Flush reports the error
		return
	}
	if t.failed++; t.failed > maxExplained {
		return
	}
	_ = t.out.Flush() // so that a terminal shows both streams in order
	switch e.Failure() {
	case FailureTag:
		t.explain(e.Line, e.Raw())
	case TimeoutTag:
		fmt.Fprintf(t.notes, "line %d: the pattern backtracks too much (%s); look for a repeat inside a repeat\n", e.Line, TimeoutTag)
	default:
		fmt.Fprintf(t.notes, "line %d: over %d MiB, so no pipeline would parse it\n", e.Line, lines.MaxLine>>20)
	}
}

func (t *Trial) explain(number int64, line string) {
	failure := t.explainer.Explain(line)
	before, after := line[:failure.End], line[failure.End:]
	column := utf8.RuneCountInString(before) + 1
	if len(before) > excerptBytes {
		before = "..." + strings.ToValidUTF8(before[len(before)-excerptBytes:], "")
	}
	if len(after) > excerptBytes {
		after = strings.ToValidUTF8(after[:excerptBytes], "") + "..."
	}
	before = printable(before)
	last := len(failure.Path) - 1
	fmt.Fprintf(t.notes, "line %d: no match from column %d\n  %s%s\n  %*s^ expected `%s`\n",
		number, column, before, printable(after), uniseg.StringWidth(before), "", failure.Path[last])
	if last > 0 {
		fmt.Fprintf(t.notes, "  in %s\n", strings.Join(failure.Path[:last], " > "))
	}
	if failure.Start > 0 {
		fmt.Fprintf(t.notes, "  this try began at column %d; start the pattern with ^ to see why it fails at the start\n",
			utf8.RuneCountInString(line[:failure.Start])+1)
	}
}

// printable escapes what a terminal would hide or obey, and nothing else.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(quoted[1 : len(quoted)-1])
}
