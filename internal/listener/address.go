// Package listener holds the rules that everything with a port shares: where it
// listens, who may talk to it, and how much a peer can make it hold.
package listener

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"earshot/internal/config"
	"earshot/internal/plugin"
)

// Address is where to listen. "5044" is that port on loopback; ":5044" and
// "0.0.0.0:5044" are every interface. The zero Address is none.
type Address struct{ host, port string }

// ParseAddress reads PORT or HOST:PORT.
func ParseAddress(text string) (Address, error) {
	hostPort := strings.TrimSpace(text)
	if !strings.Contains(hostPort, ":") {
		hostPort = "127.0.0.1:" + hostPort
	}
	host, port, err := net.SplitHostPort(hostPort)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return Address{}, fmt.Errorf("expected PORT (on loopback) or HOST:PORT, such as 5044 or 0.0.0.0:5044, got %q", text)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // whatever a resolver makes of the name
	}
	return Address{host: host, port: port}, nil
}

// UnmarshalText lets an option be an Address.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAddress(string(text))
	return err
}

// IsZero reports whether no address was given.
func (a Address) IsZero() bool { return a.port == "" }

// String returns HOST:PORT.
func (a Address) String() string { return net.JoinHostPort(a.host, a.port) }

// Loopback reports whether only this machine can connect.
func (a Address) Loopback() bool { return isLoopback(a.host) }

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Exposure is the option that lets strangers in. Embed it beside an Address.
type Exposure struct {
	AllowUnauthenticated bool `yaml:"allow_unauthenticated" doc:"Listen off loopback without client authentication, so that anyone who can reach the port is let in."`
}

// Check refuses an address off loopback whose clients are not authenticated.
// remedy says how to authenticate them, as in "set token".
func (x Exposure) Check(a Address, authenticated bool, remedy string) error {
	if a.Loopback() || authenticated || x.AllowUnauthenticated {
		return nil
	}
	return config.At("listen", fmt.Errorf(
		"%s can be reached from other machines, and nothing authenticates its clients: %s, listen on 127.0.0.1:%s, or set allow_unauthenticated: true",
		a, remedy, a.port))
}

// RefuseOnce is the error of a listening input in a run that has to end.
func RefuseOnce(env plugin.Env) error {
	if env.Once {
		return errors.New("a listener has no end to read to, so it cannot run with --once: drop --once, or move this input to another config")
	}
	return nil
}

// Probe tries to bind the address, on "tcp" or "udp", and lets go of it.
func (a Address) Probe(ctx context.Context, network string) error {
	var lc net.ListenConfig
	if network == "udp" {
		conn, err := lc.ListenPacket(ctx, network, a.String())
		if err != nil {
			return err
		}
		return conn.Close()
	}
	ln, err := lc.Listen(ctx, network, a.String())
	if err != nil {
		return err
	}
	return ln.Close()
}
