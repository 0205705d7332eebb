package lumberjack

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"earshot/internal/lumberjack"
	"earshot/outputs"
)

// What may be in flight. It covers a receiver's flush without a pause in sending.
const (
	maxUnackedWindows = 128
	maxUnackedBytes   = 8 << 20
)

// refusalWait is how long a probe listens for a refusal: TLS 1.3 tells a client
// of its bad certificate only after the handshake.
const refusalWait = 300 * time.Millisecond

var errUnconfirmed = errors.New("the receiver is up, but its outputs have confirmed nothing")

// client keeps every window until a receiver has acknowledged it.
type client struct {
	hosts   []string
	tls     *tls.Config
	timeout time.Duration
	env     outputs.Env

	host         int
	link         *link
	unacked      []lumberjack.Window
	unackedBytes int
	// written counts the first windows of unacked that link was given.
	written int
}

func (c *client) hasRoom() bool {
	return len(c.unacked) < maxUnackedWindows && c.unackedBytes < maxUnackedBytes
}

func (c *client) isDrained() bool { return len(c.unacked) == 0 }

// send never blocks, and never fails: await finds out what became of the window.
func (c *client) send(window lumberjack.Window) {
	c.unacked = append(c.unacked, window)
	c.unackedBytes += len(window.Frames)
	c.feed()
}

func (c *client) feed() {
	for c.link != nil && c.written < len(c.unacked) && c.link.offer(c.unacked[c.written].Frames) {
		c.written++
	}
}

// await returns once there is a connection and done holds. It tries each host once.
func (c *client) await(ctx context.Context, done func() bool) error {
	if c.link != nil && c.link.isBroken() && c.isDrained() {
		c.disconnect() // closed while idle, which is no fault of the host
	}
	tries := len(c.hosts)
	if c.link != nil {
		tries++
	}
	var failures []error
	for range tries {
		err := c.connect(ctx)
		if err == nil {
			err = c.collectAcks(ctx, done)
		}
		if err == nil {
			if failures != nil {
				c.env.Log.Warn("a Lumberjack receiver failed; sending goes on", "host", c.hosts[c.host], "error", errors.Join(failures...))
			}
			return nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", c.hosts[c.host], err))
		if errors.Is(err, errUnconfirmed) || ctx.Err() != nil {
			break
		}
		c.disconnect()
		c.host = (c.host + 1) % len(c.hosts)
	}
	return errors.Join(failures...)
}

func (c *client) connect(ctx context.Context) error {
	if c.link != nil {
		return nil
	}
	conn, err := c.dial(ctx, c.hosts[c.host])
	if err != nil {
		return err
	}
	c.link = newLink(conn)
	c.feed()
	return nil
}

func (c *client) dial(ctx context.Context, host string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: c.timeout}
	if c.tls == nil {
		return dialer.DialContext(ctx, "tcp", host)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: c.tls}).DialContext(ctx, "tcp", host)
}

func (c *client) disconnect() {
	if c.link != nil {
		c.link.close()
	}
	c.link, c.written = nil, 0
}

// collectAcks takes the acknowledgements that have come, and waits for more until done holds.
func (c *client) collectAcks(ctx context.Context, done func() bool) error {
	for len(c.link.acks) > 0 || !done() {
		sequence, err := c.link.nextAck(ctx, c.timeout)
		if err != nil {
			return err
		}
		if c.written == 0 || sequence > c.unacked[0].Events {
			return fmt.Errorf("the receiver acknowledged event %d, which was not sent", sequence)
		}
		if window := c.unacked[0]; sequence == window.Events {
			c.env.Tally.Written.Add(int64(window.Events))
			c.unacked[0] = lumberjack.Window{}
			c.unacked, c.unackedBytes, c.written = c.unacked[1:], c.unackedBytes-len(window.Frames), c.written-1
			c.feed()
		}
	}
	return nil
}

func (c *client) probe(ctx context.Context) error {
	var failures []error
	for _, host := range c.hosts {
		if err := c.probeHost(ctx, host); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", host, err))
		}
	}
	return errors.Join(failures...)
}

func (c *client) probeHost(ctx context.Context, host string) error {
	conn, err := c.dial(ctx, host)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(refusalWait)) // a closed connection fails the read too
	if _, err = conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	} else if err == nil {
		return errors.New("the server spoke first, which no Lumberjack receiver does: check the port")
	}
	return explain(err)
}
