// Package signin follows an MCP server's 401 to its authorization server, as a client with no token does.
package signin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const maxDocument = 1 << 20

// Metadata is what a client needs in order to sign in.
type Metadata struct {
	Resource   oauthex.ProtectedResourceMetadata
	Authorizer oauthex.AuthServerMeta
}

// DeadEndError says that the metadata is missing or wrong. Any other error is an outage. Neither holds a URL.
type DeadEndError string

func (e DeadEndError) Error() string { return string(e) }

// Discover takes the WWW-Authenticate headers of the server's 401. It sends no credentials.
func Discover(ctx context.Context, serverURL string, challenge []string) (*Metadata, error) {
	server, err := url.Parse(serverURL)
	if err != nil {
		return nil, errors.New("the MCP server's URL cannot be read")
	}
	var m Metadata
	what, places := "the protected resource metadata that the 401 names in resource_metadata", namedIn(challenge)
	if places == nil {
		what = "protected resource metadata, which the 401 does not name in resource_metadata,"
		places = wellKnown(server, "oauth-protected-resource", server.EscapedPath(), "")
	}
	if _, _, err := fetchFirst(ctx, what, places, &m.Resource); err != nil {
		return nil, err
	}
	if !covers(m.Resource.Resource, server) {
		return nil, DeadEndError("the resource in the protected resource metadata is not this server")
	}
	if len(m.Resource.AuthorizationServers) == 0 {
		return nil, DeadEndError("the protected resource metadata has no authorization_servers")
	}
	issuer, err := url.Parse(m.Resource.AuthorizationServers[0])
	if err != nil {
		return nil, DeadEndError("the first of authorization_servers is no URL")
	}
	path := strings.TrimSuffix(issuer.EscapedPath(), "/")
	places = slices.Compact(slices.Concat(
		wellKnown(issuer, "oauth-authorization-server", path), wellKnown(issuer, "openid-configuration", path),
		[]string{origin(issuer) + path + "/.well-known/openid-configuration"},
	))
	what = "the authorization server's metadata"
	place, body, err := fetchFirst(ctx, what, places, &m.Authorizer)
	if err != nil {
		return nil, err
	}
	if err := usable(m.Authorizer, m.Resource.AuthorizationServers[0]); err != nil {
		return &m, err
	}
	if strings.Contains(place, "/.well-known/openid-configuration") {
		return &m, openIDShape.check("the OpenID configuration", body)
	}
	return &m, oauthShape.check(what, body)
}

func namedIn(challenge []string) []string {
	challenges, _ := oauthex.ParseWWWAuthenticate(challenge) // clients pass over a header that they cannot read
	for _, c := range challenges {
		if address := c.Params["resource_metadata"]; address != "" {
			return []string{address}
		}
	}
	return nil
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

func wellKnown(at *url.URL, name string, paths ...string) (places []string) {
	for _, path := range paths {
		places = append(places, origin(at)+"/.well-known/"+name+strings.TrimSuffix(path, "/"))
	}
	return slices.Compact(places)
}

// covers reports whether a resource is the server, or a folder that holds it.
func covers(resource string, server *url.URL) bool {
	named, err := url.Parse(resource)
	return err == nil && strings.EqualFold(origin(named), origin(server)) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(named.Path, "/")+"/")
}

func usable(authorizer oauthex.AuthServerMeta, issuer string) error {
	lacks := func(what string) error { return DeadEndError("the authorization server's metadata lacks " + what) }
	switch {
	case authorizer.Issuer == "":
		return lacks("issuer")
	case !isWebAddress(authorizer.TokenEndpoint):
		return lacks("token_endpoint")
	case authorizer.Issuer != issuer && authorizer.Issuer+"/" != issuer:
		return DeadEndError("the issuer in the authorization server's metadata is not the first of authorization_servers, which the official 2.x client refuses")
	case slices.Equal(authorizer.GrantTypesSupported, []string{"client_credentials"}):
		return nil // no person signs in there
	case !isWebAddress(authorizer.AuthorizationEndpoint):
		return lacks("authorization_endpoint")
	case !slices.Contains(authorizer.ResponseTypesSupported, "code"):
		return lacks(`"code" in response_types_supported`)
	case authorizer.CodeChallengeMethodsSupported != nil && !slices.Contains(authorizer.CodeChallengeMethodsSupported, "S256"):
		return lacks(`"S256" in code_challenge_methods_supported`)
	}
	return nil
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

// fetchFirst reads the document at the first of the places that has one, and returns that place and its text.
func fetchFirst(ctx context.Context, what string, places []string, document any) (string, []byte, error) {
	for _, place := range places {
		if !isWebAddress(place) {
			return "", nil, DeadEndError(what + " is at no http or https address")
		}
		status, body, err := get(ctx, place)
		switch {
		case err != nil:
			return "", nil, fmt.Errorf("%s cannot be reached", what)
		case status > http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
			return "", nil, fmt.Errorf("%s gives HTTP %d", what, status)
		case status != http.StatusOK:
		case json.Unmarshal(body, document) != nil:
			return "", nil, DeadEndError(what + " is not the JSON that it must be")
		default:
			return place, body, nil
		}
	}
	return "", nil, DeadEndError(what + " is not to be found")
}

func get(ctx context.Context, address string) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, maxDocument))
	return resp.StatusCode, body, err
}
