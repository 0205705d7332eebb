package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"earshot/internal/config"
	"earshot/internal/tlsconfig"
)

// Certificates are the options of a server and a client that trust each other. The server's name is localhost or 127.0.0.1.
type Certificates struct {
	Server tlsconfig.Server
	Client tlsconfig.Client
}

type identity struct {
	certificate       *x509.Certificate
	key               *ecdsa.PrivateKey
	certPath, keyPath config.Path
}

// NewCertificates makes a new authority, and PEM files that it signed.
func NewCertificates(t testing.TB) Certificates {
	t.Helper()
	authority := newIdentity(t, "authority", nil)
	server, client := newIdentity(t, "server", authority), newIdentity(t, "client", authority)
	return Certificates{
		Server: tlsconfig.Server{Cert: server.certPath, Key: server.keyPath, ClientCA: authority.certPath},
		Client: tlsconfig.Client{Cert: client.certPath, Key: client.keyPath, CA: authority.certPath},
	}
}

func newIdentity(t testing.TB, name string, signer *identity) *identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	id := &identity{key: key, certificate: &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: signer == nil, BasicConstraintsValid: true,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}}
	if signer == nil {
		signer, id.certificate.KeyUsage = id, x509.KeyUsageCertSign
	}
	signed, err := x509.CreateCertificate(rand.Reader, id.certificate, signer.certificate, key.Public(), signer.key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	id.certPath, id.keyPath = writePEM(t, name+".crt", "CERTIFICATE", signed), writePEM(t, name+".key", "PRIVATE KEY", private)
	return id
}

func writePEM(t testing.TB, name, kind string, content []byte) config.Path {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
	return config.Path(path)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
