package syslog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/listener"
	"earshot/internal/wire"
)

const (
	// linger is how long a datagram waits for others to share its batch.
	linger = 50 * time.Millisecond
	// socketBuffer absorbs bursts. The kernel caps it, on Linux at net.core.rmem_max.
	socketBuffer = 16 << 20

	reasonBufferFull = "syslog datagram lost in a full socket buffer"
)

func listenUDP(address listener.Address) (*net.UDPConn, error) {
	packets, err := net.ListenPacket("udp", address.String())
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	conn := packets.(*net.UDPConn)
	_ = conn.SetReadBuffer(socketBuffer) // a smaller one still works
	return conn, nil
}

func (in *input) serveUDP(ctx context.Context, conn *net.UDPConn, sink inputs.Sink) error {
	// What the kernel already holds is still read.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*linger, func() { _ = conn.Close() }) })()
	intake := wire.NewIntake(sink, "udp:"+conn.LocalAddr().String())
	datagram := make([]byte, maxMessage)
	var dropped uint32
	for {
		size, err := conn.Read(datagram)
		_ = conn.SetReadDeadline(time.Now().Add(linger)) // a closed socket fails the read too
		for ; err == nil; size, err = conn.Read(datagram) {
			add(intake, event.View(datagram[:size]))
		}
		_ = conn.SetReadDeadline(time.Time{})
		if total, ok := kernelDrops(conn); ok && total != dropped {
			in.env.Counters.Drop(reasonBufferFull, int64(total-dropped))
			in.env.Log.Warn("syslog datagrams came faster than they were read: raise net.core.rmem_max, or use TCP or a file", "lost", total-dropped)
			dropped = total
		}
		if sendErr := intake.Send(nil); sendErr != nil || errors.Is(err, net.ErrClosed) {
			return sendErr
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
	}
}
