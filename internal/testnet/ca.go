// Package testnet is a company's network on loopback, for tests: a real proxy that wants a password,
// and sites with certificates from a private authority.
package testnet

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// CA is a private certificate authority.
type CA struct {
	// File holds its certificate, as PEM.
	File string

	t    testing.TB
	root tls.Certificate
}

// NewCA makes an authority that nothing trusts yet.
func NewCA(t testing.TB) *CA {
	ca := &CA{t: t, File: filepath.Join(t.TempDir(), "ca.pem")}
	ca.root = ca.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority"}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	must(t, os.WriteFile(ca.File, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.root.Leaf.Raw}), 0o644))
	return ca
}

// Serve starts a site whose certificate, for shop.test and 127.0.0.1, lasts for so long from now. It returns the port.
func (ca *CA) Serve(handler http.Handler, lasts time.Duration) string {
	leaf := ca.issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "shop.test"}, NotAfter: time.Now().Add(lasts),
		DNSNames: []string{"shop.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	leaf.Certificate = append(leaf.Certificate, ca.root.Leaf.Raw)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{leaf}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // tests break handshakes on purpose
	server.StartTLS()
	ca.t.Cleanup(server.Close)
	return portOf(server.Listener)
}

func (ca *CA) issue(template *x509.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(ca.t, err)
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	parent, signer := ca.root.Leaf, ca.root.PrivateKey
	if parent == nil {
		parent, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	must(ca.t, err)
	leaf, err := x509.ParseCertificate(der)
	must(ca.t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func portOf(listener net.Listener) string {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
