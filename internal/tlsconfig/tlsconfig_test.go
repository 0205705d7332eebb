package tlsconfig_test

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"testing"

	"earshot/internal/testenv"
	"earshot/internal/tlsconfig"
)

func handshake(t *testing.T, server tlsconfig.Server, client tlsconfig.Client) error {
	serverConfig, err := server.Config()
	if err != nil {
		return err
	}
	clientConfig, err := client.Config()
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", serverConfig)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	accepted := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			defer conn.Close()
			err = conn.(*tls.Conn).Handshake()
		}
		accepted <- err
	}()
	conn, err := tls.DialWithDialer(&net.Dialer{}, "tcp", listener.Addr().String(), clientConfig)
	if err == nil {
		defer conn.Close()
	}
	return errors.Join(err, <-accepted)
}

func TestHandshakes(t *testing.T) {
	ours, theirs := testenv.NewCertificates(t), testenv.NewCertificates(t)
	if err := handshake(t, ours.Server, ours.Client); err != nil {
		t.Fatal(err)
	}
	for want, client := range map[string]tlsconfig.Client{
		"didn't provide a certificate": {CA: ours.Client.CA},
		"unknown authority":            theirs.Client,
		"not elsewhere":                {CA: ours.Client.CA, ServerName: "elsewhere"},
		"holds no certificate":         {CA: ours.Client.Key},
		"set both":                     {Cert: ours.Client.Cert},
		"does not match":               {Cert: ours.Client.Cert, Key: theirs.Client.Key},
	} {
		if err := handshake(t, ours.Server, client); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
