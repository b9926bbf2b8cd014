package network

import (
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// Authorities are those that are trusted beside the system's.
func (n *Network) Authorities() []*x509.Certificate { return n.authorities }

// FirefoxPreferences returns the lines of a profile's user.js that send it over this network.
func (n *Network) FirefoxPreferences() (string, error) {
	bypassed := bypassList(n.noProxy)
	if len(n.proxies) == 0 || slices.Contains(bypassed, "*") {
		return `user_pref("network.proxy.type", 0);` + "\n", nil
	}
	// Only a script can name a proxy that is itself reached over TLS.
	routes := map[string]string{"http": "DIRECT", "https": "DIRECT"}
	for scheme := range n.proxies {
		proxy, err := n.sharedProxy(scheme)
		if err != nil {
			return "", err
		}
		kind, address, _ := strings.Cut(proxy, "://")
		routes[scheme] = map[string]string{"http": "PROXY", "https": "HTTPS", "socks5": "SOCKS5", "socks5h": "SOCKS5"}[kind] + " " + address
	}
	script := fmt.Sprintf(`function FindProxyForURL(url) { return /^(https|wss):/.test(url) ? %q : %q }`, routes["https"], routes["http"])
	return fmt.Sprintf(`user_pref("network.proxy.type", 2);
user_pref("network.proxy.autoconfig_url", "data:application/x-ns-proxy-autoconfig;base64,%s");
user_pref("network.proxy.no_proxies_on", %q);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.socks5_remote_dns", true);
`, base64.StdEncoding.EncodeToString([]byte(script)), strings.Join(bypassed, ",")), nil
}
