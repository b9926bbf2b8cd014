// Package signin follows an MCP server's 401 to its authorization server, as a client with no token does.
package signin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"webmcp-watcher/internal/httprule"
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
// Metadata that could be read, but that the official clients refuse, is returned beside the error.
func Discover(ctx context.Context, serverURL string, challenge []string) (*Metadata, error) {
	server, err := url.Parse(serverURL)
	if err != nil {
		return nil, errors.New("the MCP server's URL cannot be read")
	}
	var m Metadata
	what, places := resourcePlaces(server, challenge)
	_, resource, err := fetchFirst(ctx, what, places, &m.Resource)
	if err != nil {
		return nil, err
	}
	flaw := resourceShape.check("the protected resource metadata", resource)
	named, err := url.Parse(m.Resource.Resource)
	if err != nil || !covers(named, server) {
		return nil, DeadEndError("the resource in the protected resource metadata is not this server")
	}
	if len(m.Resource.AuthorizationServers) == 0 {
		return nil, cmp.Or(flaw, error(DeadEndError("the protected resource metadata has no authorization_servers")))
	}
	issuer, err := url.Parse(m.Resource.AuthorizationServers[0])
	if err != nil {
		return nil, DeadEndError("the first of authorization_servers is no URL")
	}
	path := strings.TrimSuffix(issuer.EscapedPath(), "/")
	switch {
	case flaw != nil && httprule.Origin(issuer)+path == httprule.Origin(server):
		flaw = nil // clients pass over metadata that they cannot read, and try the server's own origin
	case flaw == nil && len(named.Path) > max(len(server.Path), len("/")):
		flaw = DeadEndError("the resource in the protected resource metadata ends in a slash that the server's URL lacks, which the official clients refuse")
	}
	places = slices.Compact(slices.Concat(
		wellKnown(issuer, "oauth-authorization-server", path), wellKnown(issuer, "openid-configuration", path),
		[]string{httprule.Origin(issuer) + path + "/.well-known/openid-configuration"},
	))
	what, wanted := "the authorization server's metadata", oauthShape
	place, authorizer, err := fetchFirst(ctx, what, places, &m.Authorizer)
	if err != nil {
		return nil, err
	}
	if strings.Contains(place, "/.well-known/openid-configuration") {
		what, wanted = "the OpenID configuration", openIDShape
	}
	return &m, cmp.Or(flaw, wanted.check(what, authorizer), usable(m.Authorizer, m.Resource.AuthorizationServers[0]))
}

var metadataParameter = regexp.MustCompile(`resource_metadata=(?:"([^"]+)"|([^\s,]+))`)

// resourcePlaces reads a challenge as the official clients do, who mind its first word and not its commas.
func resourcePlaces(server *url.URL, challenge []string) (what string, places []string) {
	header := strings.Join(challenge, ", ")
	found := metadataParameter.FindStringSubmatch(header)
	switch {
	case found == nil:
		what = "which the 401 does not name in resource_metadata"
	case !strings.HasPrefix(strings.ToLower(header), "bearer "):
		what = "whose name the official clients overlook since WWW-Authenticate does not start with Bearer"
	case !isWebAddress(found[1] + found[2]):
		what = "whose resource_metadata in the 401 is no http or https address"
	default:
		return "the protected resource metadata that the 401 names in resource_metadata", []string{found[1] + found[2]}
	}
	return "protected resource metadata, " + what + ",", wellKnown(server, "oauth-protected-resource", server.EscapedPath(), "")
}

func wellKnown(at *url.URL, name string, paths ...string) (places []string) {
	for _, path := range paths {
		places = append(places, httprule.Origin(at)+"/.well-known/"+name+strings.TrimSuffix(path, "/"))
	}
	return slices.Compact(places)
}

// covers reports whether a resource is the server, or a folder that holds it.
func covers(resource, server *url.URL) bool {
	return httprule.Origin(resource) == httprule.Origin(server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(resource.Path, "/")+"/")
}

func usable(authorizer oauthex.AuthServerMeta, issuer string) error {
	lacks := func(what string) error { return DeadEndError("the authorization server's metadata lacks " + what) }
	switch {
	case !isWebAddress(authorizer.TokenEndpoint):
		return lacks("token_endpoint")
	case !takesCredentials(authorizer.TokenEndpoint):
		return DeadEndError("the token_endpoint in the authorization server's metadata is not on https, which the official 2.x client refuses")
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

// takesCredentials reports whether the official 2.x client would send any to an address.
func takesCredentials(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(u.Hostname())
	return u.Scheme == "https" || slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) || strings.HasSuffix(host, ".localhost")
}

// fetchFirst reads the document at the first of the places that has one, and returns that place and its text.
func fetchFirst(ctx context.Context, what string, places []string, document any) (string, []byte, error) {
	absence := " is not to be found"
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
		case status == http.StatusInternalServerError:
			return "", nil, DeadEndError(what + " gives HTTP 500, after which the official clients look no further")
		case status/100 == 3:
			absence = " is behind a redirect that the official clients do not follow, as to another origin"
		case status != http.StatusOK:
		case !decodes(body, document):
			return "", nil, DeadEndError(what + " is not the JSON that it must be")
		default:
			return place, body, nil
		}
	}
	return "", nil, DeadEndError(what + absence)
}

// decodes passes over a field of the wrong type, which is for a shape to judge and to name.
func decodes(body []byte, document any) bool {
	err := json.Unmarshal(body, document)
	mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || ok && mistyped.Field != ""
}

// withinOrigin follows the redirects that the official clients do: five at most, at one origin or up to its https.
func withinOrigin(next *http.Request, via []*http.Request) error {
	from, to := httprule.Origin(via[len(via)-1].URL), httprule.Origin(next.URL)
	if len(via) > 5 || to != from && to != strings.Replace(from, "http:", "https:", 1) {
		return http.ErrUseLastResponse
	}
	return nil
}

func get(ctx context.Context, address string) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := (&http.Client{CheckRedirect: withinOrigin}).Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, maxDocument))
	return resp.StatusCode, body, err
}
