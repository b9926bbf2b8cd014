package network

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/proxy"
)

const handshakeTimeout = 30 * time.Second

// relay is a proxy on loopback that signs in to the real one. Chromium takes no password on its command
// line, and a child, which may be newly published code, should not learn it.
type relay struct {
	url       string
	upstream  *url.URL
	transport *http.Transport
	server    *http.Server
}

func startRelay(upstream *url.URL, base *http.Transport) (*relay, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a relay to the proxy: %w", err)
	}
	r := &relay{url: "http://" + listener.Addr().String(), upstream: upstream, transport: base.Clone()}
	r.transport.Proxy, r.transport.DisableCompression = http.ProxyURL(upstream), true
	r.server = &http.Server{Handler: r, ReadHeaderTimeout: handshakeTimeout}
	go func() { _ = r.server.Serve(listener) }() // it ends with close
	return r, nil
}

func (r *relay) close() {
	_ = r.server.Close()
	r.transport.CloseIdleConnections()
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodConnect {
		r.tunnel(w, request)
		return
	}
	forward := httputil.ReverseProxy{
		Transport: r.transport,
		// ReverseProxy drops the parts of a query that Go cannot parse.
		Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { hangUp(w) },
	}
	forward.ServeHTTP(w, request)
}

// hangUp fails as a dead proxy does. A status of ours would be taken for the site's.
func hangUp(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		conn.Close()
	}
}

func (r *relay) tunnel(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := context.WithTimeout(request.Context(), handshakeTimeout)
	defer cancel()
	far, err := r.connect(ctx, request.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	// Either side's end, or error, ends the tunnel.
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// connect opens a tunnel to a host and port through the real proxy.
func (r *relay) connect(ctx context.Context, target string) (io.ReadWriteCloser, error) {
	if strings.HasPrefix(r.upstream.Scheme, "socks") {
		dialer, err := proxy.FromURL(r.upstream, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", target)
	}
	conn, err := r.dialProxy(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	password, _ := r.upstream.User.Password()
	login := base64.StdEncoding.EncodeToString([]byte(r.upstream.User.Username() + ":" + password))
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{"Proxy-Authorization": {"Basic " + login}}}
	replies := bufio.NewReader(conn)
	var reply *http.Response
	if err = request.Write(conn); err == nil {
		reply, err = http.ReadResponse(replies, request) //nolint:bodyclose // its body is the tunnel
	}
	if err == nil {
		err = nameRefusal(ctx, r.upstream, request, reply)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{replies, conn}, nil
}

func (r *relay) dialProxy(ctx context.Context) (net.Conn, error) {
	address := hostPort(r.upstream)
	if r.upstream.Scheme == "http" {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	// Not the transport's own config, which offers HTTP/2.
	config := &tls.Config{}
	if shared := r.transport.TLSClientConfig; shared != nil {
		config.RootCAs = shared.RootCAs
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
}
