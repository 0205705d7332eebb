package listener

import (
	"context"
	"net"
	"sync"
	"time"
)

// SmallBytes is the size of a frame or body that any connection may hold at any time.
const SmallBytes = 256 << 10

const largeAtOnce = 4

// Turns lets only a few of a listener's connections hold more than SmallBytes at
// once, so that its memory is not the largest frame times the connections.
type Turns chan struct{}

// NewTurns returns one listener's turns.
func NewTurns() Turns { return make(Turns, largeAtOnce) }

// Take waits for a turn.
func (t Turns) Take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release ends a turn.
func (t Turns) Release() { <-t }

// Reader reads a connection within an allowance of time. Only time spent
// waiting for the peer counts, so a full pipeline never makes a peer look slow.
type Reader struct {
	ctx  context.Context
	conn net.Conn
	left time.Duration
}

// NewReader returns a reader that also fails once ctx ends. Call stop when done.
func NewReader(ctx context.Context, conn net.Conn) (r *Reader, stop func() bool) {
	return &Reader{ctx: ctx, conn: conn}, context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
}

// Allow starts a new allowance, for all reads until the next.
func (r *Reader) Allow(d time.Duration) { r.left = d }

// Read fails with os.ErrDeadlineExceeded when the allowance is spent.
func (r *Reader) Read(p []byte) (int, error) {
	start := time.Now()
	_ = r.conn.SetReadDeadline(start.Add(r.left)) // a closed connection fails the read too
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.conn.Read(p)
	r.left -= time.Since(start)
	return n, err
}

// Work tracks what a library's goroutines do on our behalf, so that none of it
// touches a pipeline that has stopped. The zero Work is ready.
type Work struct {
	mu       sync.RWMutex
	finished bool
}

// Do calls f, or reports false once Finish has been called.
func (w *Work) Do(f func()) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if !w.finished {
		f()
	}
	return !w.finished
}

// Finish waits for the calls under way, and allows no more.
func (w *Work) Finish() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finished = true
}
