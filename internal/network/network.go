// Package network holds the proxy and the private certificate authorities of this process, and hands
// them to its HTTP clients, its browsers and its children. No certificate check is ever turned off.
package network

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"

	"github.com/gorilla/websocket"
	"golang.org/x/net/http/httpproxy"

	"webmcp-watcher/internal/secret"
)

// Settings is the config's network section. The zero value goes by the usual variables alone.
type Settings struct {
	// Proxy replaces HTTP_PROXY and HTTPS_PROXY. NO_PROXY still holds.
	Proxy secret.String
	// CAFile holds authorities to trust beside the system's, as PEM.
	CAFile string
}

// loopback never goes to a proxy, which would look for it on its own machine.
const loopback = "localhost,127.0.0.1,::1"

// Network is one way out of this machine. Close it after use.
type Network struct {
	settings Settings
	// proxies has an entry for each scheme, http or https, that goes through one.
	proxies     map[string]*url.URL
	noProxy     string
	caFiles     []string
	authorities []*x509.Certificate
	unusable    []string
	transport   *http.Transport

	mu         sync.Mutex
	relays     map[string]*relay // by the proxy's address
	bundleFile string
}

// New reads the settings, and the variables through getenv. It starts and writes nothing.
func New(s Settings, getenv func(string) string) (*Network, error) {
	n := &Network{settings: s, relays: map[string]*relay{}}
	if err := errors.Join(n.readProxies(getenv), n.readAuthorities(getenv)); err != nil {
		return nil, err
	}
	config := httpproxy.Config{NoProxy: n.noProxy}
	if proxy := n.proxies["http"]; proxy != nil {
		config.HTTPProxy = proxy.String()
	}
	if proxy := n.proxies["https"]; proxy != nil {
		config.HTTPSProxy = proxy.String()
	}
	proxyFor := config.ProxyFunc()

	n.transport = standardTransport.Clone()
	n.transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	n.transport.OnProxyConnectResponse = nameRefusal
	n.transport.TLSClientConfig = n.tlsConfig()
	return n, nil
}

// RefusedByProxy starts the error for a tunnel that the proxy would not open.
const RefusedByProxy = "refused by the proxy"

// nameRefusal says who refused. Go's own error is the bare status text, which reads as the site's.
func nameRefusal(_ context.Context, proxy *url.URL, _ *http.Request, reply *http.Response) error {
	if reply.StatusCode == http.StatusOK {
		return nil
	}
	return fmt.Errorf("%s %s: %d %s", RefusedByProxy, proxy.Host, reply.StatusCode, http.StatusText(reply.StatusCode))
}

// Settings returns what the network was made from.
func (n *Network) Settings() Settings { return n.settings }

// Transport sends requests over this network.
func (n *Network) Transport() *http.Transport { return n.transport }

// WebSocketDialer opens sockets over this network. One without TLS is for a neighbour, such as a
// browser in the next container, and goes direct.
func (n *Network) WebSocketDialer() *websocket.Dialer {
	proxy := func(r *http.Request) (*url.URL, error) {
		if r.URL.Scheme != "https" {
			return nil, nil //nolint:nilnil // how a proxy function says "direct"
		}
		return n.transport.Proxy(r)
	}
	// Not the transport's own TLS config, which offers HTTP/2.
	return &websocket.Dialer{Proxy: proxy, TLSClientConfig: n.tlsConfig()}
}

// Close ends what was started, and removes what was written, for browsers and children.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, relay := range n.relays {
		relay.close()
	}
	clear(n.relays)
	if n.bundleFile != "" {
		_ = os.Remove(n.bundleFile) // it holds only public certificates
	}
	n.transport.CloseIdleConnections()
}
