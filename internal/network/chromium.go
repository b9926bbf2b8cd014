package network

import (
	"encoding/json"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SetUpChromium prepares a new profile for this network, and returns the flags to start it with.
func (n *Network) SetUpChromium(profileDir string) (flags []string, err error) {
	if err := n.writePreferences(profileDir); err != nil {
		return nil, err
	}
	if len(n.proxies) == 0 {
		return nil, nil
	}
	var rules []string
	for _, scheme := range slices.Sorted(maps.Keys(n.proxies)) {
		proxy, err := n.sharedProxy(scheme)
		if err != nil {
			return nil, err
		}
		// Chromium's socks5 leaves names to the proxy, which others spell socks5h.
		rules = append(rules, scheme+"="+strings.Replace(proxy, "socks5h:", "socks5:", 1))
	}
	return []string{"--proxy-server=" + strings.Join(rules, ";"), "--proxy-bypass-list=" + strings.Join(bypassList(n.noProxy), ";")}, nil
}

// writePreferences sets the preference behind the policy CACertificates, which adds trust anchors and
// waives nothing. The flag that takes a key's hash would also accept a wrong name or an expired certificate.
func (n *Network) writePreferences(profileDir string) error {
	if len(n.authorities) == 0 {
		return nil
	}
	var preferences struct {
		Certificates struct {
			Authorities [][]byte `json:"ca_certificates"`
		} `json:"certificates"`
	}
	for _, authority := range n.authorities {
		preferences.Certificates.Authorities = append(preferences.Certificates.Authorities, authority.Raw)
	}
	text, err := json.Marshal(preferences)
	if err != nil {
		return err
	}
	dir := filepath.Join(profileDir, "Default")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "Preferences"), text, 0o600)
}

// bypassList writes NO_PROXY so that Chromium reads it as Go does.
func bypassList(noProxy string) []string {
	var rules []string
	for entry := range strings.SplitSeq(noProxy, ",") {
		entry = strings.TrimSpace(entry)
		host, _, err := net.SplitHostPort(entry)
		if err != nil {
			host = entry
		}
		address, notAddress := netip.ParseAddr(host)
		switch {
		case entry == "":
		case address.Is6() && host == entry:
			rules = append(rules, "["+entry+"]")
		case notAddress == nil, strings.ContainsAny(entry, "/*"), strings.HasPrefix(entry, "."):
			rules = append(rules, entry)
		default:
			rules = append(rules, entry, "."+entry) // a name covers those below it
		}
	}
	return rules
}
