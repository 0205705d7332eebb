package listener

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"earshot/internal/config"
)

const (
	maxHeaderBytes = 32 << 10
	acceptPause    = 100 * time.Millisecond
	shutdownGrace  = 5 * time.Second
)

// Limits bounds what peers can hold. Embed it in a listener's options.
type Limits struct {
	MaxConnections int             `yaml:"max_connections" default:"512" doc:"Connections beyond this many are closed at once."`
	ReadTimeout    config.Duration `yaml:"read_timeout" default:"1m" doc:"How long a peer may take over a handshake, or over a frame or request that it has begun."`
	IdleTimeout    config.Duration `yaml:"idle_timeout" default:"15m" doc:"A connection that sends nothing for this long is closed."`
}

// Check refuses limits that let nothing in.
func (l Limits) Check() error {
	return errors.Join(
		Positive("max_connections", int64(l.MaxConnections)),
		Positive("read_timeout", int64(l.ReadTimeout.Duration)),
		Positive("idle_timeout", int64(l.IdleTimeout.Duration)))
}

// Positive refuses an option that is zero or less.
func Positive(option string, value int64) error {
	if value <= 0 {
		return config.At(option, errors.New("expected more than 0"))
	}
	return nil
}

// Server is a TCP listener within Limits.
type Server struct {
	limits Limits
	log    *slog.Logger
	ln     net.Listener
}

// Listen binds the address. tlsConfig may be nil. Call Serve or ServeHTTP next: they close it.
func Listen(a Address, tlsConfig *tls.Config, limits Limits, log *slog.Logger) (*Server, error) {
	ln, err := net.Listen("tcp", a.String())
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	ln = &limitedListener{Listener: ln, open: make(chan struct{}, limits.MaxConnections), log: log}
	if tlsConfig != nil {
		ln = tls.NewListener(ln, tlsConfig)
	}
	return &Server{limits: limits, log: log, ln: ln}, nil
}

// Addr is the bound address, which has the port when 0 was asked for.
func (s *Server) Addr() net.Addr { return s.ln.Addr() }

// Serve calls handle for each connection, and logs its error, until ctx ends.
// It returns when every handle has.
func (s *Server) Serve(ctx context.Context, handle func(context.Context, net.Conn) error) {
	defer context.AfterFunc(ctx, func() { _ = s.ln.Close() })()
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for {
		conn, err := s.ln.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as a lack of descriptors, which passes
			s.log.Warn("cannot accept a connection", "listen", s.Addr().String(), "error", err)
			time.Sleep(acceptPause)
			continue
		}
		handlers.Go(func() {
			defer conn.Close()
			err := s.handshake(ctx, conn)
			if err == nil {
				err = handle(ctx, conn)
			}
			if err != nil && ctx.Err() == nil {
				s.log.Warn("closed a connection", "listen", s.Addr().String(), "peer", conn.RemoteAddr().String(), "error", err)
			}
		})
	}
}

func (s *Server) handshake(ctx context.Context, conn net.Conn) error {
	secure, ok := conn.(*tls.Conn)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.limits.ReadTimeout.Duration)
	defer cancel()
	return secure.HandshakeContext(ctx)
}

// ServeHTTP answers requests until ctx ends. It then calls drain, which may be
// nil, and gives the requests under way a few seconds more. It returns when every handler has.
func (s *Server) ServeHTTP(ctx context.Context, handler http.Handler, drain func()) error {
	var work Work
	defer work.Finish()
	defer s.ln.Close()
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !work.Do(func() { handler.ServeHTTP(w, r) }) {
				panic(http.ErrAbortHandler) // returning would answer 200
			}
		}),
		ReadTimeout:    s.limits.ReadTimeout.Duration,
		IdleTimeout:    s.limits.IdleTimeout.Duration,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(errorLog{s.log.Handler()}, slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.ln) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var stopping sync.WaitGroup
	stopping.Go(func() { _ = server.Shutdown(grace) })
	if drain != nil {
		drain()
	}
	defer time.AfterFunc(shutdownGrace, cancel).Stop()
	stopping.Wait()
	return nil
}

// errorLog gives net/http's messages one text, since logs are rate-limited by message.
type errorLog struct{ slog.Handler }

func (l errorLog) Handle(ctx context.Context, r slog.Record) error {
	r.AddAttrs(slog.String("error", r.Message))
	r.Message = "an HTTP connection failed"
	return l.Handler.Handle(ctx, r)
}

type limitedListener struct {
	net.Listener
	open chan struct{}
	log  *slog.Logger
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case l.open <- struct{}{}:
			return &countedConn{TCPConn: conn.(*net.TCPConn), release: sync.OnceFunc(func() { <-l.open })}, nil
		default:
			l.log.Warn("refused a connection: max_connections are open", "listen", l.Addr().String(), "peer", conn.RemoteAddr().String(), "max_connections", cap(l.open))
			_ = conn.Close()
		}
	}
}

type countedConn struct {
	*net.TCPConn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.TCPConn.Close()
}
