package lines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"earshot/event"
)

// Damage is why a log could not be read to its end.
type Damage struct {
	Origin string
	// Line is the first line that could not be read whole.
	Line int64
	Err  error
}

func (d *Damage) Error() string { return fmt.Sprintf("%s:%d: %v", d.Origin, d.Line, d.Err) }

func (d *Damage) Unwrap() error { return d.Err }

// Stream says how to read a log once, from its beginning to its end.
type Stream struct {
	// Origin names the log in messages.
	Origin string
	// Source is the source name in the ids.
	Source  string
	Framing Framing
	// NewBatch supplies empty batches.
	NewBatch func() *event.Batch
	// KeepOpen, if set, is asked whether to keep a last record that has no end. It also gets the text just before it.
	KeepOpen func(open *event.Event, before string) bool
}

// Batches yields the log's events, and at last a *Damage if it could not be read
// to its end. The line that the damage cut is left out: a whole copy would give it another id.
func (s Stream) Batches(source io.Reader) iter.Seq2[*event.Batch, error] {
	return func(yield func(*event.Batch, error) bool) {
		text, err := Open(source)
		if err != nil {
			yield(nil, &Damage{Origin: s.Origin, Line: 1, Err: err})
			return
		}
		defer text.Close()
		reader := NewReader(text, s.Framing, Start(s.Source), nil)
		for err == nil {
			b := s.NewBatch()
			b.Origin = s.Origin
			if err = reader.Fill(b); err != nil {
				s.end(reader, b, err)
			}
			if len(b.Events) > 0 && !yield(b, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, &Damage{Origin: s.Origin, Line: reader.Position().Line + 1, Err: err})
		}
	}
}

func (s Stream) end(reader *Reader, b *event.Batch, cause error) {
	if !errors.Is(cause, io.EOF) {
		reader.Flush(b)
	} else if open := reader.Finish(b); open != nil && s.KeepOpen != nil && !s.KeepOpen(open, event.View(reader.Before())) {
		b.Events = b.Events[:len(b.Events)-1]
	}
}

// Until ends batches when ctx does, even while a read waits on a pipe. Such a
// read cannot be interrupted, so it happens on a goroutine that can be left behind.
func Until(ctx context.Context, batches iter.Seq2[*event.Batch, error]) iter.Seq2[*event.Batch, error] {
	type result struct {
		batch *event.Batch
		err   error
	}
	return func(yield func(*event.Batch, error) bool) {
		if ctx.Err() != nil {
			return
		}
		results, goOn := make(chan result, 1), make(chan bool, 1)
		go func() {
			defer close(results)
			for b, err := range batches {
				if results <- (result{b, err}); !<-goOn {
					return
				}
			}
		}()
		defer close(goOn)
		for {
			select {
			case <-ctx.Done():
				return
			case r, more := <-results:
				if !more {
					return
				}
				goOn <- yield(r.batch, r.err)
			}
		}
	}
}
