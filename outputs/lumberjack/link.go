package lumberjack

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"earshot/internal/lumberjack"
)

// link is one connection. It writes in the background, because a receiver whose
// outputs are slow stops reading, and only its keep-alives tell that from a dead one.
type link struct {
	conn    net.Conn
	windows chan []byte
	// acks has all but keep-alives, and is closed once err is set.
	acks   chan uint32
	err    error
	broken atomic.Bool
	heard  atomic.Int64
}

func newLink(conn net.Conn) *link {
	l := &link{conn: conn, windows: make(chan []byte, maxUnackedWindows), acks: make(chan uint32, maxUnackedWindows)}
	go l.write()
	go l.read()
	return l
}

func (l *link) write() {
	for frames := range l.windows {
		if _, err := l.conn.Write(frames); err != nil {
			return // read fails too, and with the peer's reason if it gave one
		}
	}
}

func (l *link) read() {
	in := bufio.NewReader(l.conn)
	for {
		sequence, err := lumberjack.ReadAck(in)
		if err != nil {
			l.err = explain(err)
			l.broken.Store(true)
			close(l.acks)
			return
		}
		l.heard.Add(1)
		if sequence != 0 {
			l.acks <- sequence
		}
	}
}

func explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return errors.New("the receiver closed the connection: it stopped, or its log says why (tls must be on both sides or on neither)")
	}
	return err
}

func (l *link) isBroken() bool { return l.broken.Load() }

// offer reports false if the window has to wait.
func (l *link) offer(frames []byte) bool {
	select {
	case l.windows <- frames:
		return true
	default:
		return false
	}
}

func (l *link) nextAck(ctx context.Context, timeout time.Duration) (uint32, error) {
	heard := l.heard.Load()
	select {
	case sequence, open := <-l.acks:
		if !open {
			return 0, l.err
		}
		return sequence, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(timeout):
		if l.heard.Load() != heard {
			return 0, fmt.Errorf("%w for %s", errUnconfirmed, timeout)
		}
		return 0, fmt.Errorf("no answer for %s", timeout)
	}
}

func (l *link) close() {
	conn := l.conn
	if secure, ok := conn.(*tls.Conn); ok && len(l.windows) > 0 {
		conn = secure.NetConn() // a goodbye would wait behind them
	}
	_ = conn.Close()
	close(l.windows)
	for range l.acks { //nolint:revive // draining lets read end
	}
}
