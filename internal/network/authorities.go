package network

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"

	"webmcp-watcher/internal/yamlfile"
)

// systemBundles are where Debian, Red Hat, SUSE, and Alpine or macOS keep the public authorities.
var systemBundles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// ReadCAFile returns the certificates of a PEM file, which must have at least one.
func ReadCAFile(name string) ([]*x509.Certificate, error) {
	text, err := yamlfile.ReadFile(name)
	if err == nil {
		text, err = yamlfile.Text(name, text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; want certificates as PEM", err)
	}
	var found []*x509.Certificate
	var damage error
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		// Systems' bundles hold a few old certificates that Go refuses, so one alone spoils nothing.
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			found = append(found, certificate)
		} else {
			damage = err
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: %w", name, cmp.Or(damage, errors.New("has no -----BEGIN CERTIFICATE----- block")))
	}
	return found, nil
}

func (n *Network) readAuthorities(getenv func(string) string) error {
	for _, variable := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		if name := getenv(variable); name != "" {
			if err := n.trust(name); err != nil {
				n.unusable = append(n.unusable, variable+": "+err.Error())
			}
		}
	}
	if n.settings.CAFile == "" {
		return nil
	}
	return n.trust(n.settings.CAFile)
}

func (n *Network) trust(file string) error {
	if slices.Contains(n.caFiles, file) {
		return nil
	}
	found, err := ReadCAFile(file)
	if err == nil {
		n.caFiles, n.authorities = append(n.caFiles, file), append(n.authorities, found...)
	}
	return err
}

// CAFiles lists the files whose authorities are trusted beside the system's.
func (n *Network) CAFiles() []string { return n.caFiles }

func (n *Network) tlsConfig() *tls.Config {
	if len(n.authorities) == 0 {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, authority := range n.authorities {
		roots.AddCert(authority)
	}
	return &tls.Config{RootCAs: roots}
}

// bundle returns a file with the system's authorities and ours, since most programs take one file in
// place of their own. It is not in the cache, which confined code may not read.
func (n *Network) bundle() (string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := os.Stat(n.bundleFile); err == nil { // a daemon outlives the cleaning of /tmp
		return n.bundleFile, nil
	}
	var text []byte
	for _, name := range systemBundles {
		if system, err := os.ReadFile(name); err == nil {
			text = fmt.Appendf(nil, "%s\n", system)
			break
		}
	}
	for _, authority := range n.authorities {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw})...)
	}
	file, err := os.CreateTemp("", "watcher-ca-*.pem")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	n.bundleFile = file.Name()
	return n.bundleFile, nil
}
