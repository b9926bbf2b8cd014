package main

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/internal/network"
)

// checkNetwork says nothing where there is neither a proxy nor a private authority.
func (d *doctor) checkNetwork(ctx context.Context) {
	current := network.Current()
	for _, problem := range current.Unusable() {
		d.found(part{check: "network"}.warn("passed over "+problem, "correct that variable, or unset it"))
	}
	for _, address := range slices.Compact([]string{current.Proxy("https"), current.Proxy("http")}) {
		if address != "" {
			d.found(proxyFinding(ctx, address))
		}
	}
	if files := current.CAFiles(); len(files) > 0 {
		d.found(part{"network", "certificates"}.ok("also trusts the authorities in %s", strings.Join(files, " and ")))
	}
}

func proxyFinding(ctx context.Context, address string) finding {
	p := part{"network", "proxy"}
	conn, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, "tcp", address)
	if err != nil {
		return p.fail(exitInconclusive, err.Error(), mendProxyAddress)
	}
	conn.Close()
	return p.ok("%s takes connections", address)
}

const mendProxyAddress = "check the proxy's address, in network.proxy or HTTPS_PROXY, and that it is running"

// networkFaults are told by their words, Go's and then Chromium's, since a browser's error has no other form.
// The first that matches is the cause.
var networkFaults = []struct {
	signs []string
	mend  string
}{
	{
		[]string{"certificate signed by unknown authority", "certificate is not trusted"},
		"if a private authority signed that certificate, or a proxy inspects TLS, put the authority's certificate in network.ca_file",
	},
	{
		[]string{"ERR_CERT_AUTHORITY_INVALID"},
		"if a private authority signed that certificate, or a proxy inspects TLS, put the authority's certificate in network.ca_file. " +
			"A headless shell or a remote browser does not get that file: use Chrome or Chromium",
	},
	{[]string{"certificate has expired", "ERR_CERT_DATE_INVALID"}, "renew that certificate, or correct this machine's clock"},
	{[]string{"certificate is valid for", "ERR_CERT_COMMON_NAME_INVALID"}, "use a name that the certificate covers, or issue one for this name"},
	{
		[]string{"407 Proxy Authentication Required", "HTTP 407", "ERR_INVALID_AUTH_CREDENTIALS", "ERR_PROXY_AUTH"},
		"the proxy wants a login: write it as http://user:password@host:port in network.proxy or HTTPS_PROXY",
	},
	{[]string{"proxyconnect", "ERR_PROXY_CONNECTION_FAILED"}, mendProxyAddress},
	{
		[]string{network.RefusedByProxy, "ERR_TUNNEL_CONNECTION_FAILED"},
		"check the proxy's login, and that it allows this host and port; a host that is reached without it belongs in NO_PROXY",
	},
	{[]string{"no such host", "ERR_NAME_NOT_RESOLVED"}, "check the name; if this network is left only through a proxy, set network.proxy"},
}

// withNetworkAdvice replaces the advice for a failure whose cause lies on the way, not in the part that met it.
func withNetworkAdvice(f finding) finding {
	if f.Status != findingFail {
		return f
	}
	for _, fault := range networkFaults {
		if slices.ContainsFunc(fault.signs, func(sign string) bool { return strings.Contains(f.Detail, sign) }) {
			f.Mend = fault.mend
			break
		}
	}
	return f
}
