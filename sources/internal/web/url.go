package web

import (
	"errors"
	"net/url"
	"strings"
)

// Parse accepts an absolute http or https address. Its error does not repeat the address, which may hold a secret.
func Parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("not an http or https address")
	}
	return u, nil
}

// Join appends an escaped path to a base address, with or without its last slash.
func Join(base, path string) string { return strings.TrimRight(base, "/") + "/" + path }

// Display is an address without its credentials and query.
func Display(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an invalid address"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}
