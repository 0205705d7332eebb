package cluster

import (
	"bytes"
	"context"
	"io"
	"net"
	"time"
)

const dialTimeout = 5 * time.Second

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return directConn{conn}, nil
}

// directConn sends a body that is in memory with one write, where net/http would copy it 32 KiB at a time.
type directConn struct{ net.Conn }

func (c directConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*bytes.Reader); ok && int64(body.Len()) <= limited.N {
			r = body
		}
	}
	return io.Copy(c.Conn, r)
}
