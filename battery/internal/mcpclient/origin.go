package mcpclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
)

// idleLimit is below the five seconds after which Node closes a connection. A POST that crosses
// with that would be lost, and cannot be sent again.
const idleLimit = 2 * time.Second

// origin makes the HTTP requests of both transports, with the headers and the token of one server.
type origin struct {
	url     *url.URL
	headers map[string]secret.String
	tokens  Tokens
	client  *http.Client
}

func newOrigin(options Options) (*origin, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the MCP server needs a command, or an http or https URL")
	}
	o := &origin{url: address, headers: options.Headers, tokens: options.Tokens}
	network := http.DefaultTransport.(*http.Transport).Clone() // which has the config's proxy and certificates
	network.IdleConnTimeout = idleLimit
	o.client = &http.Client{Transport: network, CheckRedirect: checkRedirect}
	return o, nil
}

type redirectError struct{ error }

func (e redirectError) Error() string {
	return "the MCP server redirects " + e.how() + ": give its final URL, and check its headers"
}

func (e redirectError) how() string {
	switch {
	case errors.Is(e.error, httprule.ErrLosesRequest):
		return "in a way that loses the request"
	case errors.Is(e.error, httprule.ErrTooManyRedirects):
		return "too many times"
	}
	return "to another origin"
}

// checkRedirect keeps headers, and the inputs of cases, at the origin that the config names.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if err := httprule.StayOnOrigin(next, via); err != nil {
		return redirectError{err}
	}
	return nil
}

// do makes a request. One whose token is refused was not acted on, so it is sent again with a new token.
func (o *origin) do(ctx context.Context, method string, address *url.URL, header http.Header, body []byte) (*http.Response, error) {
	if o.tokens == nil {
		return o.doWith(ctx, "", method, address, header, body)
	}
	token, err := o.tokens.Token(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := o.doWith(ctx, token, method, address, header, body)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	resp.Body.Close()
	if token, err = o.tokens.Renew(ctx, token, statusError(resp).Challenge); err != nil {
		return nil, err
	}
	return o.doWith(ctx, token, method, address, header, body)
}

func (o *origin) doWith(ctx context.Context, token secret.String, method string, address *url.URL, header http.Header, body []byte) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the MCP server's URL cannot be requested")
	}
	maps.Copy(req.Header, header)
	switch method {
	case http.MethodPost:
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, "+eventStream)
	case http.MethodGet:
		req.Header.Set("Accept", eventStream)
	}
	for name, value := range o.headers {
		req.Header.Set(name, value.Reveal())
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token.Reveal())
	}
	resp, err := o.client.Do(req)
	if redirect, ok := errors.AsType[redirectError](err); ok {
		return nil, redirect
	}
	switch {
	case err == nil:
		return resp, nil
	case connected.Load():
		return nil, ErrDropped
	}
	return nil, fmt.Errorf("%w: %s", errUnreachable, whyUnreachable(errors.Unwrap(err)))
}

func succeeded(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

func statusError(resp *http.Response) *StatusError {
	return &StatusError{resp.StatusCode, resp.Header.Values("WWW-Authenticate")}
}

func mediaType(resp *http.Response) string {
	name, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return name
}

// whyUnreachable leaves out the addresses that Go's network errors carry.
func whyUnreachable(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "looking up its name: " + dns.Err
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not valid, or not trusted"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err.Error()
	}
	return err.Error()
}
