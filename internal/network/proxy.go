package network

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/internal/secret"
)

// ParseProxy reads a proxy's address, in which http:// may be left out. Its error does not repeat
// the address, which may hold a password.
func ParseProxy(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("want a proxy's address, such as http://user:password@proxy.example:3128, with any / ? # % in the password percent-encoded")
	}
	return &url.URL{Scheme: proxy.Scheme, User: proxy.User, Host: proxy.Host}, nil
}

func (n *Network) readProxies(getenv func(string) string) error {
	either := func(name string) string { return cmp.Or(getenv(strings.ToUpper(name)), getenv(name)) }
	n.noProxy = strings.TrimSuffix(loopback+","+either("no_proxy"), ",")
	n.proxies = map[string]*url.URL{}
	for _, scheme := range []string{"http", "https"} {
		address := cmp.Or(n.settings.Proxy.Reveal(), either(scheme+"_proxy"))
		if address == "" {
			continue
		}
		proxy, err := ParseProxy(address)
		switch {
		case err == nil:
			n.proxies[scheme] = proxy
			secret.Remember("the proxy for "+scheme, secret.InURL(proxy.String())...)
		case n.settings.Proxy != "":
			return err
		default:
			n.unusable = append(n.unusable, strings.ToUpper(scheme)+"_PROXY: "+err.Error())
		}
	}
	return nil
}

// Proxy is the host and port of the proxy for a scheme, http or https, or "".
func (n *Network) Proxy(scheme string) string {
	if proxy := n.proxies[scheme]; proxy != nil {
		return hostPort(proxy)
	}
	return ""
}

func hostPort(proxy *url.URL) string {
	usual := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}
	return net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), usual[proxy.Scheme]))
}

// Unusable describes each variable that is set, and that had to be passed over.
func (n *Network) Unusable() []string { return n.unusable }

// sharedProxy is the proxy for a scheme as another program gets it: with no password, or "" for none.
func (n *Network) sharedProxy(scheme string) (string, error) {
	proxy := n.proxies[scheme]
	switch {
	case proxy == nil:
		return "", nil
	case proxy.User == nil:
		return proxy.Scheme + "://" + hostPort(proxy), nil // curl would assume another port
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.relays[proxy.String()] == nil {
		started, err := startRelay(proxy, n.transport)
		if err != nil {
			return "", err
		}
		n.relays[proxy.String()] = started
	}
	return n.relays[proxy.String()].url, nil
}
