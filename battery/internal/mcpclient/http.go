package mcpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/secret"
)

// streamPatience bounds the wait for the headers of an older server's optional event stream.
// A buffering proxy never sends them, and the SDK would wait past any deadline.
const streamPatience = 3 * time.Second

// endpoint is a server on streamable HTTP.
type endpoint struct {
	mcp.Transport
	url     *url.URL
	headers map[string]secret.String
	network *http.Transport
	wire    *wire
}

// statusError is an HTTP status that says nothing about the server's tools.
type statusError int

func (s statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the MCP server answered HTTP %d %s", int(s), http.StatusText(int(s))))
}

func newEndpoint(options Options, w *wire) (link, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the MCP server needs a command, or an http or https URL")
	}
	e := &endpoint{url: address, headers: options.Headers, wire: w}
	e.network = &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	e.Transport = &mcp.StreamableClientTransport{
		Endpoint:   options.URL,
		HTTPClient: &http.Client{Transport: e, CheckRedirect: e.checkRedirect},
	}
	return e, nil
}

// checkRedirect keeps headers, and the inputs of cases, at the origin that the config names.
func (e *endpoint) checkRedirect(next *http.Request, via []*http.Request) error {
	var problem string
	switch {
	case next.URL.Scheme != e.url.Scheme || !strings.EqualFold(next.URL.Host, e.url.Host):
		problem = "to another origin"
	case next.Method != via[0].Method:
		problem = "in a way that loses the request"
	case len(via) > 5:
		problem = "too many times"
	default:
		return nil
	}
	err := fmt.Errorf("the MCP server redirects %s: give its final URL, and check its headers", problem)
	e.wire.fail(err)
	return err
}

func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range e.headers {
		req.Header.Set(name, value.Reveal())
	}
	switch req.Method {
	case http.MethodPost:
		return e.post(req)
	case http.MethodGet:
		return e.openStream(req), nil
	}
	return e.network.RoundTrip(req)
}

func (e *endpoint) post(req *http.Request) (*http.Response, error) {
	msg, err := messageIn(req)
	if err != nil {
		return nil, err
	}
	e.wire.writing(msg)
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	resp, err := e.network.RoundTrip(req.WithContext(ctx))
	switch {
	case err == nil:
	case !connected.Load():
		e.wire.fail(fmt.Errorf("the MCP server cannot be reached: %s", whyUnreachable(err)))
		return nil, err
	case ctx.Err() == nil:
		e.wire.fail(blame(surface.ErrNeverRan, "the MCP server dropped the connection"))
		return nil, err
	default:
		return nil, err
	}
	e.wire.written(msg)
	switch status := resp.StatusCode; {
	case status >= 500, status == http.StatusUnauthorized, status == http.StatusForbidden,
		status == http.StatusProxyAuthRequired, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		e.wire.fail(statusError(status))
	}
	tap(resp, e.wire)
	return resp, nil
}

// openStream answers as a server without an event stream does if the stream cannot be had.
func (e *endpoint) openStream(req *http.Request) *http.Response {
	ctx, giveUp := context.WithCancel(req.Context())
	timer := time.AfterFunc(streamPatience, giveUp)
	resp, err := e.network.RoundTrip(req.WithContext(ctx))
	if timer.Stop() && err == nil && resp.StatusCode < 400 {
		tap(resp, e.wire)
		return resp
	}
	giveUp()
	if err == nil {
		resp.Body.Close()
	}
	return &http.Response{StatusCode: http.StatusMethodNotAllowed, Header: http.Header{}, Body: http.NoBody, Request: req}
}

func messageIn(req *http.Request) (jsonrpc.Message, error) {
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	return jsonrpc.DecodeMessage(data)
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

func (e *endpoint) close(session *mcp.ClientSession) {
	if session != nil {
		session.Close()
	}
	e.network.CloseIdleConnections()
}
