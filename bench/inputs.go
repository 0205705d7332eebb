package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func thousandFiles(b *bench, log string, lines int) (cost, error) {
	dir, err := b.scratch("parts")
	if err == nil {
		err = exec.Command("split", "--number=l/1000", "--suffix-length=4", log, dir+"/").Run()
	}
	if err != nil {
		return cost{}, err
	}
	return through(nginxPreset)(b, filepath.Join(dir, "*"), lines)
}

func compressed(program, suffix string) path {
	return func(b *bench, log string, lines int) (cost, error) {
		if _, err := os.Stat(log + suffix); err != nil {
			if err := exec.Command(program, "-k", log).Run(); err != nil {
				return cost{}, err
			}
		}
		return through(nginxPreset)(b, log+suffix, lines)
	}
}

func fromStdin(b *bench, log string, lines int) (cost, error) {
	cmd, err := b.configured("run", "stdin", nginxPreset, discard)
	file, openErr := os.Open(log)
	if err = errors.Join(err, openErr); err != nil {
		return cost{}, err
	}
	defer file.Close()
	cmd.Args, cmd.Stdin = append(cmd.Args, "--once"), struct{ io.Reader }{file} // wrapped, so that it is a pipe
	c, err := measure(cmd, nil)
	return checked(c, err, lines, false)
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func awaitPort(address string) (err error) {
	for range 500 {
		var conn net.Conn
		if conn, err = net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

// whileListening runs a server while use does its work, and returns the server's cost.
func whileListening(cmd *exec.Cmd, address string, use func() error) (cost, error) {
	server, err := launch(cmd)
	if err != nil {
		return cost{}, err
	}
	if err = awaitPort(address); err == nil {
		err = use()
	}
	c, stopErr := server.wait(func() (time.Time, bool) { return time.Now(), true })
	return c, errors.Join(err, stopErr)
}

// received times an agent that parses what send sends. Its input has ADDRESS in it.
func (b *bench) received(input string, lines int, send func(address string) error) (cost, error) {
	address, err := freeAddress()
	if err != nil {
		return cost{}, err
	}
	cmd, err := b.configured("receiver", strings.Replace(input, "ADDRESS", address, 1), nginxPreset, discard)
	if err != nil {
		return cost{}, err
	}
	c, err := whileListening(cmd, address, func() error { return send(address) })
	if err == nil && !strings.Contains(c.stderr, fmt.Sprintf("read=%d failed=map[] ", lines)) {
		err = fmt.Errorf("the receiver did not parse every line: %s", c.stderr)
	}
	return c, err
}

func lumberjack(timeReceiver bool) path {
	return func(b *bench, log string, lines int) (cost, error) {
		var shipper cost
		receiver, err := b.received("lumberjack: {listen: 'ADDRESS'}", lines, func(address string) (err error) {
			shipper, err = into("", fmt.Sprintf("lumberjack: {hosts: [%q]}", address))(b, log, lines)
			return err
		})
		if timeReceiver {
			return receiver, err
		}
		return shipper, err
	}
}

func overHTTP(b *bench, log string, lines int) (cost, error) {
	return b.received("http: {listen: 'ADDRESS'}", lines, func(address string) error {
		var failed error
		err := eachChunk(log, func(chunk []byte) {
			response, err := http.Post("http://"+address+"/", "text/plain", bytes.NewReader(chunk))
			if failed = errors.Join(failed, err); err == nil {
				_ = response.Body.Close() // the receiver's count is checked
			}
		})
		return errors.Join(err, failed)
	})
}

func overSyslog(b *bench, log string, lines int) (cost, error) {
	return b.received("syslog: {listen: 'ADDRESS'}", lines, func(address string) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		defer conn.Close()
		var framed []byte
		err = eachChunk(log, func(chunk []byte) {
			framed = framed[:0]
			for line := range bytes.Lines(chunk) {
				framed = append(append(framed, "<190>Nov 29 10:00:00 web1 nginx: "...), line...)
			}
			_, _ = conn.Write(framed) // the receiver's count is checked
		})
		// The receiver closes its side once it has read everything.
		err = errors.Join(err, conn.(*net.TCPConn).CloseWrite())
		_, readErr := io.Copy(io.Discard, conn)
		return errors.Join(err, readErr)
	})
}

func kafka(timeConsumer bool) path {
	return func(b *bench, log string, lines int) (cost, error) {
		broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "logs"))
		if err != nil {
			return cost{}, err
		}
		defer broker.Close()
		address := broker.ListenAddrs()[0]
		c, err := into("", fmt.Sprintf("kafka: {brokers: [%q], topic: logs}", address))(b, log, lines)
		if err != nil || !timeConsumer {
			return c, err
		}
		c, err = b.once(fmt.Sprintf("kafka: {brokers: [%q], topics: [logs], group: bench}", address), nginxPreset, discard)
		return checked(c, err, lines, false)
	}
}
