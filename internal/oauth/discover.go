package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"webmcp-watcher/internal/signin"
)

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

// discover follows a 401 to the sign-in server, and makes sure that a secret may be sent there.
func discover(ctx context.Context, serverURL string, challenge []string) (*provider, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// What only a person's sign-in needs may be missing, which Discover reports beside the metadata.
	described, err := signin.Discover(ctx, serverURL, challenge)
	if described == nil || described.Authorizer.TokenEndpoint == "" {
		return nil, fmt.Errorf("find where to sign in: %s", err.Error())
	}
	found := &provider{described.Authorizer, described.Resource.Resource, described.Resource.ScopesSupported}
	if scope := challengedScope(challenge); scope != "" {
		found.scopes = strings.Fields(scope)
	}
	issuer := described.Resource.AuthorizationServers[0]
	if strings.TrimSuffix(found.Issuer, "/") != strings.TrimSuffix(issuer, "/") {
		return nil, fmt.Errorf("the sign-in server's metadata is for another issuer, %.100q", found.Issuer)
	}
	for _, endpoint := range []string{issuer, found.TokenEndpoint, cmp.Or(found.AuthorizationEndpoint, issuer), cmp.Or(found.RegistrationEndpoint, issuer)} {
		if !isPrivate(endpoint) {
			return nil, errors.New("the sign-in server is neither on https nor on this machine")
		}
	}
	return found, nil
}

func challengedScope(challenge []string) string {
	schemes, _ := oauthex.ParseWWWAuthenticate(challenge) // without it, the metadata's scopes remain
	for _, scheme := range schemes {
		if scheme.Scheme == "bearer" {
			return scheme.Params["scope"]
		}
	}
	return ""
}

// isPrivate reports whether nobody on the way can read what is sent to an address.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}
