package syslog

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/listener"
	"earshot/internal/wire"
)

const (
	// maxMessage is above the largest UDP datagram.
	maxMessage     = 64 << 10
	maxCountDigits = 9
)

var (
	errTooLong = errors.New("syslog message over 64 KiB")
	errCutOff  = errors.New("syslog message cut off")
)

// sendingReader hands on the events so far before it waits for more.
type sendingReader struct {
	io.Reader
	intake *wire.Intake
}

func (r sendingReader) Read(p []byte) (int, error) {
	if err := r.intake.Send(nil); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (in *input) serveTCP(ctx context.Context, conn net.Conn, sink inputs.Sink) error {
	timed, stop := listener.NewReader(ctx, conn)
	defer stop()
	intake := wire.NewIntake(sink, conn.RemoteAddr().String())
	defer func() { _ = intake.Send(nil) }() // a pipeline that has given up says so itself
	stream := bufio.NewReaderSize(sendingReader{timed, intake}, maxMessage)
	for begun := false; ; begun = true {
		timed.Allow(in.options.IdleTimeout.Duration)
		first, err := stream.Peek(1)
		if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if err != nil {
			return err
		}
		// This also keeps out what a web page can make a browser send.
		if !begun && first[0] != '<' && !isDigit(first[0]) {
			return fmt.Errorf("expected syslog, which begins with <PRIORITY> or a length, got byte %q", first[0])
		}
		timed.Allow(in.options.ReadTimeout.Duration)
		frame, err := readFrame(stream)
		if err == nil {
			add(intake, event.View(frame))
			continue
		}
		in.env.Counters.Drop(err.Error(), 1)
		if !errors.Is(err, errTooLong) {
			return err
		}
		in.env.Log.Warn("dropped a syslog message over 64 KiB", "peer", conn.RemoteAddr().String())
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// readFrame returns a message framed as RFC 6587 says: "LENGTH <…", or a line.
// After errTooLong the stream is at the next message.
func readFrame(stream *bufio.Reader) ([]byte, error) {
	if size, counted := readCount(stream); counted {
		frame, _ := stream.Peek(min(size, maxMessage))
		if _, err := stream.Discard(size); err != nil {
			return nil, errCutOff
		} else if size > maxMessage {
			return nil, errTooLong
		}
		return frame, nil
	}
	line, err := stream.ReadSlice('\n')
	if err == nil || errors.Is(err, io.EOF) { // a sender may end its last line by closing
		return line, nil
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		if _, err = stream.ReadSlice('\n'); err == nil {
			return nil, errTooLong
		}
	}
	return nil, errCutOff
}

// readCount consumes "LENGTH " if a priority follows. It peeks no further than a line could reach.
func readCount(stream *bufio.Reader) (size int, counted bool) {
	for i := 0; i <= maxCountDigits; i++ {
		head, err := stream.Peek(i + 1)
		if err == nil && isDigit(head[i]) {
			size = size*10 + int(head[i]-'0')
			continue
		}
		if err != nil || i == 0 || head[i] != ' ' {
			break
		}
		if head, _ = stream.Peek(i + 2); bytes.HasSuffix(head, []byte("<")) {
			_, _ = stream.Discard(i + 1)
			return size, true
		}
		break
	}
	return 0, false
}
