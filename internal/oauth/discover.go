package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const maxMetadata = 1 << 20

// provider is where and how to sign in to a server.
type provider struct {
	oauthex.AuthServerMeta
	// resource and scopes are what a token is to be asked for.
	resource string
	scopes   []string
}

// secretMethod is how the token endpoint wants a client's secret.
func (p *provider) secretMethod() string {
	if slices.Contains(p.TokenEndpointAuthMethodsSupported, secretInForm) && !slices.Contains(p.TokenEndpointAuthMethodsSupported, secretInHeader) {
		return secretInForm
	}
	return secretInHeader
}

// discover follows a 401 to the server's metadata (RFC 9728), and that to its sign-in server's (RFC 8414).
// The SDK has this only inside handlers that take neither our scopes nor a stored token's endpoint.
func discover(ctx context.Context, serverURL string, challenge []string) (*provider, error) {
	server, err := url.Parse(serverURL)
	if err != nil {
		return nil, errors.New("the MCP server has no URL to sign in to")
	}
	server.RawQuery, server.Fragment = "", "" // a query may hold a key
	hints := bearerParams(challenge)
	const wellKnown = "/.well-known/oauth-protected-resource"
	var described oauthex.ProtectedResourceMetadata
	if _, err := readFirst(ctx, &described, hints["resource_metadata"], origin(server)+wellKnown+path(server), origin(server)+wellKnown); err != nil {
		return nil, err
	}
	found := &provider{resource: cmp.Or(described.Resource, server.String()), scopes: described.ScopesSupported}
	if !strings.HasPrefix(server.String()+"/", strings.TrimSuffix(found.resource, "/")+"/") {
		return nil, fmt.Errorf("the MCP server's sign-in metadata is for another resource, %.100q", found.resource)
	}
	if hints["scope"] != "" {
		found.scopes = strings.Fields(hints["scope"])
	}
	// Up to 2025-03-26, a server was its own issuer.
	issuer := append(described.AuthorizationServers, origin(server))[0]
	return found, found.describe(ctx, issuer)
}

func (p *provider) describe(ctx context.Context, issuer string) error {
	at, err := url.Parse(issuer)
	if err != nil || !isPrivate(issuer) {
		return errors.New("the MCP server's sign-in server has no https address")
	}
	const oauthName, openIDName = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	root := origin(at)
	described, err := readFirst(ctx, &p.AuthServerMeta, root+oauthName+path(at), root+openIDName+path(at), root+path(at)+openIDName)
	switch {
	case err != nil:
		return err
	case !described:
		p.Issuer, p.AuthorizationEndpoint, p.TokenEndpoint, p.RegistrationEndpoint = issuer, root+"/authorize", root+"/token", root+"/register"
	case strings.TrimSuffix(p.Issuer, "/") != strings.TrimSuffix(issuer, "/"):
		return fmt.Errorf("the sign-in server's metadata is for another issuer, %.100q", p.Issuer)
	}
	for _, endpoint := range []string{p.TokenEndpoint, cmp.Or(p.AuthorizationEndpoint, issuer), cmp.Or(p.RegistrationEndpoint, issuer)} {
		if !isPrivate(endpoint) {
			return errors.New("the sign-in server's metadata lacks an https address for one of its endpoints")
		}
	}
	return nil
}

func bearerParams(challenge []string) map[string]string {
	schemes, _ := oauthex.ParseWWWAuthenticate(challenge) // without it, the well-known addresses remain
	for _, scheme := range schemes {
		if scheme.Scheme == "bearer" {
			return scheme.Params
		}
	}
	return nil
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }
func path(u *url.URL) string   { return strings.TrimSuffix(u.EscapedPath(), "/") }

// isPrivate reports whether nobody on the way can read what is sent to an address.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

// readFirst decodes the first of the documents that is there. An outage is an error, since to go
// on to the next would send the client's secret somewhere else.
func readFirst(ctx context.Context, into any, addresses ...string) (found bool, err error) {
	client := httpClient()
	client.CheckRedirect = nil // nothing secret is sent
	for _, address := range slices.Compact(addresses) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil || req.URL.Host == "" {
			continue
		}
		resp, err := client.Do(req)
		if err != nil {
			return false, unavailable(err)
		}
		found = resp.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(resp.Body, maxMetadata)).Decode(into) == nil
		resp.Body.Close()
		if resp.StatusCode >= http.StatusInternalServerError {
			return false, fmt.Errorf("the sign-in metadata answered HTTP %d", resp.StatusCode)
		}
		if found {
			return true, nil
		}
	}
	return false, nil
}
