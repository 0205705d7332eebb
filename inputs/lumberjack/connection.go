package lumberjack

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/listener"
	"earshot/internal/lumberjack"
	"earshot/internal/wire"
)

const (
	// keepAlive is well under any sender's timeout, so that a slow output causes no resend.
	keepAlive = time.Second
	// maxOpenWindows is how far one sender may run ahead of its acknowledgements.
	maxOpenWindows = 256
)

// openWindow gives a window's last sequence number once the window is durable.
type openWindow chan uint32

func (in *input) serve(ctx context.Context, conn net.Conn, sink inputs.Sink) error {
	open, abandon, acked := make(chan openWindow, maxOpenWindows), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(acked)
		if in.acknowledge(conn, open, abandon) != nil {
			_ = conn.Close()
		}
	}()
	err := in.receive(ctx, conn, sink, open, acked)
	close(open)
	if err == nil { // the peer may only have closed its sending half
		select {
		case <-acked:
			return nil
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		_ = sink.Wait() // on failure there is just less to acknowledge
	}
	close(abandon)
	<-acked
	return err
}

func (in *input) receive(ctx context.Context, conn net.Conn, sink inputs.Sink, open chan<- openWindow, ackerGone <-chan struct{}) error {
	timed, stop := listener.NewReader(ctx, conn)
	defer stop()
	reader := lumberjack.NewReader(timed, in.limits(), in.turns)
	peer := conn.RemoteAddr().String()
	intake := wire.NewIntake(sink, peer)
	each := func(document []byte) error { return add(intake, peer, event.View(document)) }
	for {
		timed.Allow(in.options.IdleTimeout.Duration)
		if err := reader.Await(); err != nil {
			return unlessGoodbye(err)
		}
		window := make(openWindow, 1)
		select {
		case open <- window:
		case <-ackerGone:
			return nil
		case <-ctx.Done():
			return nil
		}
		timed.Allow(in.options.ReadTimeout.Duration)
		sequence, err := reader.ReadWindow(ctx, each)
		if err == nil {
			err = intake.SendAwaited(func() { window <- sequence })
		}
		if err != nil {
			return err
		}
	}
}

// unlessGoodbye hides the ordinary ways for a connection to end between windows.
func unlessGoodbye(err error) error {
	for _, goodbye := range []error{io.EOF, net.ErrClosed, os.ErrDeadlineExceeded, syscall.ECONNRESET} {
		if errors.Is(err, goodbye) {
			return nil
		}
	}
	return err
}

func add(intake *wire.Intake, peer, document string) error {
	draft, badJSON := intake.Decode(document)
	envelope, ours, err := wire.ParseEnvelope(draft.Get(wire.Metadata).Text())
	switch {
	case err != nil:
		return err
	case badJSON != nil: // refusing it would only bring it back for ever
		intake.From(peer)
		e := intake.AddLine(intake.NewID(), document)
		e.Fail(wire.TagBadJSON)
		e.Seal()
	case ours:
		intake.Restore(envelope, draft)
	default:
		intake.From(peer)
		draft.UnwrapBeat()
		id, placed := draft.BeatID()
		if !placed {
			id = intake.NewID()
		}
		// Filebeat stamps a line when it reads it, so a second reading has another time.
		intake.Add(id, draft, !placed)
	}
	if len(document) > listener.SmallBytes {
		return intake.Shed()
	}
	return intake.Err()
}

// acknowledge answers the windows in order. Once abandon is closed it waits for none.
func (in *input) acknowledge(conn net.Conn, open <-chan openWindow, abandon <-chan struct{}) error {
	write := func(sequence uint32) error {
		_ = conn.SetWriteDeadline(time.Now().Add(in.options.ReadTimeout.Duration)) // a closed connection fails the write too
		_, err := conn.Write(lumberjack.Ack(sequence))
		return err
	}
	timer := time.NewTimer(keepAlive)
	defer timer.Stop()
	for window := range open {
		for done := false; !done; {
			var sequence uint32
			timer.Reset(keepAlive)
			select {
			case sequence = <-window:
				done = true
			case <-timer.C:
			case <-abandon:
				if len(window) == 0 {
					return nil
				}
				continue
			}
			if err := write(sequence); err != nil {
				return err
			}
		}
	}
	return nil
}
