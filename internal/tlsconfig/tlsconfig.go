// Package tlsconfig holds the TLS options that every client and listener shares.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"earshot/internal/config"
)

// Client is the `tls:` section of whatever connects.
type Client struct {
	CA                 config.Path `yaml:"ca" doc:"A PEM file of the authorities to trust, in place of the system's."`
	Cert               config.Path `yaml:"cert" doc:"A PEM file with this client's certificate."`
	Key                config.Path `yaml:"key" doc:"A PEM file with the certificate's private key."`
	ServerName         string      `yaml:"server_name" doc:"The name that the server's certificate must hold, if it is not the host's."`
	InsecureSkipVerify bool        `yaml:"insecure_skip_verify" doc:"Accept any certificate, so that anyone on the path can read and change the traffic."`
}

// Config reads the files. A nil Client gives a nil config, which means no TLS.
func (c *Client) Config() (*tls.Config, error) {
	if c == nil {
		return nil, nil
	}
	authorities, err := loadAuthorities(c.CA)
	if err != nil {
		return nil, err
	}
	result := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: authorities, ServerName: c.ServerName, InsecureSkipVerify: c.InsecureSkipVerify}
	if c.Cert != "" || c.Key != "" {
		result.Certificates, err = loadPair(c.Cert, c.Key)
	}
	return result, err
}

// Server is the `tls:` section of a listener.
type Server struct {
	Cert     config.Path `yaml:"cert" required:"true" doc:"A PEM file with the listener's certificate and its chain."`
	Key      config.Path `yaml:"key" required:"true" doc:"A PEM file with the certificate's private key."`
	ClientCA config.Path `yaml:"client_ca" doc:"A PEM file of authorities. Clients must show a certificate that one of them signed."`
}

// AuthenticatesClients reports whether clients must show a certificate.
func (s *Server) AuthenticatesClients() bool { return s != nil && s.ClientCA != "" }

// Config reads the files. A nil Server gives a nil config, which means no TLS.
func (s *Server) Config() (*tls.Config, error) {
	if s == nil {
		return nil, nil
	}
	certificates, err := loadPair(s.Cert, s.Key)
	if err != nil {
		return nil, err
	}
	result := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: certificates}
	if s.AuthenticatesClients() {
		result.ClientAuth = tls.RequireAndVerifyClientCert
		result.ClientCAs, err = loadAuthorities(s.ClientCA)
	}
	return result, err
}

func loadPair(cert, key config.Path) ([]tls.Certificate, error) {
	if cert == "" || key == "" {
		return nil, errors.New("tls: cert and key go together; set both")
	}
	pair, err := tls.LoadX509KeyPair(string(cert), string(key))
	if err != nil {
		return nil, fmt.Errorf("tls: cannot use %s with the key %s: %w", cert, key, err)
	}
	return []tls.Certificate{pair}, nil
}

func loadAuthorities(path config.Path) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(string(path))
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("tls: %s holds no certificate; expected PEM, which starts with -----BEGIN CERTIFICATE-----", path)
	}
	return pool, nil
}
