package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"webmcp-watcher/internal/secret"
)

// access decides who is answered.
type access struct {
	token    secret.String
	loopback bool
	// names are those that a request's Host may have.
	names []string
	// prefix is the public URL's path, with no slash at its end.
	prefix string
}

func newAccess(o Options) (access, error) {
	host, _, err := net.SplitHostPort(o.Address)
	if err != nil {
		return access{}, fmt.Errorf("listen: %q is not a host and port, such as 127.0.0.1:9470", o.Address)
	}
	host = canonicalHost(host)
	a := access{token: o.Token, loopback: isLoopback(host), names: []string{host}}
	if !a.loopback {
		if o.Token == "" {
			return access{}, fmt.Errorf("listen: other machines can reach %s, so it needs a token; set one, or listen on 127.0.0.1", o.Address)
		}
		if machine, err := os.Hostname(); err == nil {
			a.names = append(a.names, canonicalHost(machine))
		}
	}
	if o.PublicURL != "" {
		public, err := url.Parse(o.PublicURL)
		if err != nil || !isWebURL(o.PublicURL) {
			// The URL is not repeated, since it may hold a password.
			return access{}, errors.New("the public URL must be an http or https address, such as https://watcher.example.org")
		}
		a.names = append(a.names, canonicalHost(public.Hostname()))
		a.prefix = strings.TrimRight(public.Path, "/")
	}
	return a, nil
}

func canonicalHost(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// knowsHost stops DNS rebinding, by which another site's page could read these through the
// operator's browser. That takes a name, so neither a bare IP address nor a tunnel's port is a risk.
func (a access) knowsHost(header string) bool {
	host := canonicalHost((&url.URL{Host: header}).Hostname())
	if _, err := netip.ParseAddr(host); err == nil && !a.loopback {
		return true
	}
	return isLoopback(host) || host != "" && slices.Contains(a.names, host)
}

// admits reports whether the request has the token, as a bearer token or as Basic's password.
func (a access) admits(r *http.Request) bool {
	if a.token == "" {
		return true
	}
	_, given, _ := r.BasicAuth()
	if scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = strings.TrimSpace(value)
	}
	// Digests have one length, so the comparison does not give away the token's.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(a.token.Reveal()))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (a access) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !a.admits(r) {
			w.Header().Set("WWW-Authenticate", `Basic realm="watcher", charset="UTF-8"`)
			http.Error(w, "Give the token as the password, with any user name, or as a bearer token.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func setSecurityHeaders(h http.Header, policy string) {
	// frame-ancestors has no effect in a meta element, so it is not part of the shared policy.
	h.Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
	h.Set("Cache-Control", "no-store")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Robots-Tag", "noindex")
}
