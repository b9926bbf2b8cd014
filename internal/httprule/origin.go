// Package httprule has the rules that all of watcher's HTTP clients share.
package httprule

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 5

// Origin returns an address's origin as a browser writes it, or "" if it is not http or https.
func Origin(u *url.URL) string {
	if u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.Scheme + "://" + plainHost(u)
}

// SameOrigin compares scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && plainHost(a) == plainHost(b) }

func plainHost(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// OtherOriginError is a redirect that would take a request's secrets elsewhere.
type OtherOriginError struct{ Origin string }

func (e *OtherOriginError) Error() string { return "redirected to another origin, " + e.Origin }

// The other redirects that StayOnOrigin refuses.
var (
	ErrLosesRequest     = errors.New("redirected in a way that loses the request")
	ErrTooManyRedirects = errors.New("more than 5 redirects")
)

// StayOnOrigin is a CheckRedirect for requests with secrets in their headers.
func StayOnOrigin(next *http.Request, via []*http.Request) error {
	switch {
	case !SameOrigin(next.URL, via[0].URL):
		return &OtherOriginError{next.URL.Scheme + "://" + next.URL.Host}
	case next.Method != via[0].Method:
		// A POST that is sent on as a GET is most often on its way to a login page.
		return ErrLosesRequest
	case len(via) > maxRedirects:
		return ErrTooManyRedirects
	}
	return nil
}

// StopAtOrigin is StayOnOrigin for a caller that wants the refused redirect as its response.
func StopAtOrigin(next *http.Request, via []*http.Request) error {
	if StayOnOrigin(next, via) != nil {
		return http.ErrUseLastResponse
	}
	return nil
}

// NoRedirect is a CheckRedirect for requests with a secret in their address or body.
func NoRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
