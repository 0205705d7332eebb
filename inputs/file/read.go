package file

import (
	"context"
	"errors"
	"io"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/lines"
)

const (
	// A file counts as finished, and its last line as whole without a line end, after
	// this much quiet. One that was seen growing and is not yet rotated gets longer,
	// since programs that buffer their output pause in mid-line.
	finishedAfter        = time.Minute
	finishedAfterGrowing = time.Hour
	// damagedAfter is the quiet after which a cut-off archive is no longer being written.
	damagedAfter = 5 * time.Second

	// A growing archive is unpacked from its beginning each time, and then rests this many times as long.
	unpackRest = 10

	// While it works off a backlog, the reader turns this often to files with at most liveLag new bytes.
	liveEvery = 100 * time.Millisecond
	liveLag   = 4 << 20
)

// reader sends what is new in each file. There is one, so no content is ever read by two at once.
type reader struct {
	*input
	sink inputs.Sink
	// spare is a batch that was not sent.
	spare *event.Batch
	// current is the backlog's file; servedLive is when the live files last had their turn.
	current    *visit
	servedLive time.Time
}

func (r *reader) follow(ctx context.Context) error {
	for {
		if err := r.pass(ctx); err != nil {
			return err
		}
		r.dropStaleLines()
		select {
		case <-ctx.Done():
			return nil
		case <-r.table.work:
		}
	}
}

// pass reads every file that has changed. Its error is the sink's.
func (r *reader) pass(ctx context.Context) error {
	r.servedLive = time.Now()
	for _, s := range r.table.pending() {
		r.current = &visit{reader: r, source: s}
		err := r.current.run(ctx)
		if r.current = nil; err != nil || ctx.Err() != nil {
			return err
		}
		if err := r.serveLive(ctx); err != nil {
			return err
		}
	}
	return nil
}

// serveLive keeps a backlog from delaying new lines in other files.
func (r *reader) serveLive(ctx context.Context) error {
	if r.env.Once || time.Since(r.servedLive) < liveEvery {
		return nil
	}
	defer func() { r.servedLive = time.Now() }()
	for _, s := range r.table.pending() {
		r.table.Lock()
		unread := s.stamp.Size
		if s.cursor != nil {
			unread = s.beyond(s.cursor.sent)
		}
		live := !s.packed && unread <= liveLag && s.quiet() < keepRecentFor
		r.table.Unlock()
		if live {
			if err := (&visit{reader: r, source: s}).run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) dropStaleLines() {
	r.table.Lock()
	defer r.table.Unlock()
	for c := range r.table.cursors {
		if c.recent.checks != nil && time.Since(c.recent.added) > keepRecentFor {
			c.recent = recentLines{}
		}
	}
}

func (r *reader) emptyBatch() *event.Batch {
	if r.spare == nil {
		r.spare = r.sink.NewBatch()
	} else {
		r.spare.Reset()
	}
	return r.spare
}

// visit is one turn of the reader at one file.
type visit struct {
	*reader
	source  *source
	content *content
	cursor  *cursor
	// at is how far the content has been sent.
	at mark
	// These are the source's at the visit's beginning.
	path    string
	stamp   stamp
	quiet   time.Duration
	rotated bool
	// again is when to come back, even if the file does not change.
	again time.Duration
	// refused is the sink's error.
	refused error
}

// errChanged ends a visit to a file that must be looked at anew.
var errChanged = errors.New("the file changed while it was read")

// run returns only the sink's error. A fault of the file is said once, and the file tried again.
func (v *visit) run(ctx context.Context) error {
	taken, err := v.begin()
	if !taken {
		return nil
	}
	if err == nil && (v.at.Whole != v.stamp || !v.source.packed) {
		err = v.read(ctx)
	}
	v.end(err)
	return v.refused
}

func (v *visit) begin() (taken bool, err error) {
	v.table.Lock()
	defer v.table.Unlock()
	s := v.source
	if !s.dirty || v.table.sources[s.inode] != s {
		return false, nil
	}
	if time.Now().Before(s.rest) && !v.env.Once {
		s.dirty, s.due = false, s.rest
		return false, nil
	}
	if err = s.hold(); err == nil {
		s.look()
	}
	s.dirty, s.busy, s.due = false, true, time.Time{}
	v.path, v.stamp, v.quiet, v.rotated, v.cursor = s.path, s.stamp, s.quiet(), s.rotated, s.cursor
	if v.cursor != nil {
		v.at = v.cursor.sent
	}
	return true, err
}

func (v *visit) end(err error) {
	v.table.Lock()
	defer v.table.Unlock()
	s := v.source
	s.busy = false
	if v.again > 0 {
		s.due = time.Now().Add(v.again)
	}
	if !s.detached && (v.env.Once || held.Load() > descriptorBudget()) {
		s.release()
	}
	switch {
	case v.refused != nil:
	case err == nil:
		s.problem = ""
	case errors.Is(err, errMoved), errors.Is(err, errChanged):
		s.dirty = true
		v.table.rescan.Store(true)
	default:
		v.report(err)
	}
}

func (v *visit) report(err error) {
	var damage *lines.Damage
	if !errors.As(err, &damage) {
		v.source.due = time.Now().Add(min(v.options.ScanEvery.Duration, damagedAfter))
	}
	if v.source.problem == err.Error() {
		return
	}
	v.source.problem = err.Error()
	v.env.Counters.Damage()
	if damage != nil {
		v.env.Log.Error("cannot read a file to its end; the lines before this one were read", "path", v.path, "line", damage.Line, "error", damage.Err)
	} else {
		v.env.Log.Error("cannot read a file; it will be tried again", "path", v.path, "error", err)
	}
}

func (v *visit) read(ctx context.Context) (err error) {
	if v.content, err = openContent(v.source.file); err != nil {
		return err
	}
	defer v.content.close()
	v.table.Lock()
	v.source.packed = !v.content.text.Verbatim
	v.table.Unlock()
	if outer := v.current; outer != nil && outer != v && outer.content.first == v.content.first {
		v.again = tick // it may be the backlog's own content
		return nil
	}
	began := time.Now()
	if located, err := v.locate(); !located || err != nil {
		return err
	}
	if !v.content.text.Verbatim {
		v.table.Lock()
		v.source.rest = time.Now().Add(min(unpackRest*time.Since(began), finishedAfter))
		v.table.Unlock()
	}
	return v.sendRest(ctx)
}

func (v *visit) sendRest(ctx context.Context) error {
	text, err := v.content.readFrom(v.at, v.framing)
	if err != nil {
		return err
	}
	resumed := v.at.Offset > 0
	for ctx.Err() == nil {
		b := v.emptyBatch()
		if ending := text.Fill(b); ending != nil {
			return v.sendEnd(b, text, ending)
		}
		next := v.content.advance(v.at, text)
		next.Grew = next.Grew || resumed
		if err := v.commit(b, v.withoutEarly(b, next), nil); err != nil {
			return err
		}
		// What the file gained meanwhile waits for its next turn, so that no file starves the others.
		if v.content.text.Verbatim && v.at.Offset > v.stamp.Size+liveLag {
			v.again = time.Nanosecond
			return nil
		}
		if v.current == v {
			if v.refused = v.serveLive(ctx); v.refused != nil {
				return v.refused
			}
		}
	}
	return nil
}

// sendEnd deals with what is left at the text's end: an event that may have more lines, a line with no end, or damage.
func (v *visit) sendEnd(b *event.Batch, text *lines.Reader, ending error) error {
	whole := errors.Is(ending, io.EOF)
	if !whole && v.content.text.Verbatim {
		return ending
	}
	if v.content.text.Verbatim && v.content.offset != v.stamp.Size {
		v.quiet = 0 // it has changed since the visit began
	}
	var open *event.Event
	finished := whole && v.quiet >= v.finishedAfter()
	switch {
	case finished:
		open = text.Finish(b)
	case v.env.Once || v.quiet >= v.options.Pause():
		text.Flush(b)
	default:
		v.again = v.options.Pause() - v.quiet
	}
	next := v.withoutEarly(b, v.content.advance(v.at, text))
	if open != nil {
		next.Early = earlyLineOf(open.Raw())
	}
	if whole && (open != nil || !text.Pending()) && (open != nil || !v.content.text.Verbatim) {
		next.Whole = v.stamp
	}
	if len(b.Events) > 0 || (next != v.at && (next.Offset > 0 || open != nil)) {
		if err := v.commit(b, next, nil); err != nil {
			return err
		}
	}
	if !whole {
		return v.damaged(ending)
	}
	if !finished && text.Pending() && v.again == 0 {
		v.awaitLineEnd()
	}
	return nil
}

func (v *visit) finishedAfter() time.Duration {
	switch {
	case v.content.text.Archive != "":
		return 0
	case v.at.Grew && !v.rotated:
		return finishedAfterGrowing
	}
	return finishedAfter
}

func (v *visit) awaitLineEnd() {
	v.again = min(v.finishedAfter()-v.quiet, finishedAfter)
	if v.env.Once {
		v.env.Log.Warn("the last line has no line end and the file changed lately, so the line waits for the next run",
			"path", v.path, "line", v.at.Line+1)
	}
}

func (v *visit) damaged(cause error) error {
	if !v.env.Once && v.quiet < damagedAfter {
		v.again = damagedAfter - v.quiet
		return nil
	}
	return &lines.Damage{Origin: v.path, Line: v.at.Line + 1, Err: cause}
}

// withoutEarly takes a line out of the batch if it was already sent before it had an end.
func (v *visit) withoutEarly(b *event.Batch, next mark) mark {
	if len(b.Events) == 0 || v.at.Early.Length == 0 {
		return next
	}
	if line := b.Events[0]; v.at.Early.begins(line.Raw()) {
		if len(line.Raw()) > v.at.Early.Length {
			v.env.Counters.Drop("rest of a line that was read as a finished file's last", 1)
			v.env.Log.Warn("a line grew after it was read as the last of a finished file; it is not sent again", "path", v.path, "line", line.Line)
		}
		b.Events = append(b.Events[:0], b.Events[1:]...)
	}
	next.Early = earlyLine{}
	return next
}

// commit sends a batch that takes the content to next. Once that is delivered,
// an orphan that the content took over from is no longer needed.
func (v *visit) commit(b *event.Batch, next mark, takenOver *cursor) error {
	if !v.content.intact(v.at, next) {
		return errChanged
	}
	table, c := v.table, v.cursor
	if v.quiet < keepRecentFor {
		c.recent.add(b.Events)
	}
	table.Lock()
	table.move(c, next)
	table.Unlock()
	b.Origin, v.at, v.spare = v.path, next, nil
	v.refused = v.sink.Send(b, func() {
		table.Lock()
		defer table.Unlock()
		c.delivered, table.unsaved = next, true
		if takenOver != nil && !takenOver.lost.IsZero() {
			table.forget(takenOver)
		}
	})
	return v.refused
}
