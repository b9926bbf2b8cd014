package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
)

// grant is what a login leaves: the tokens, and all that it takes to renew them. Tokens go only
// to the endpoint that the person signed in at, whatever the server names later.
type grant struct {
	Format int `json:"format"`
	token
	Refresh string `json:"refresh_token,omitempty"`

	ClientID string `json:"client_id"`
	// ClientSecret is one that came with a registration. The config's is not stored.
	ClientSecret string   `json:"client_secret,omitempty"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	Issuer       string   `json:"issuer"`
	AuthURL      string   `json:"authorization_endpoint"`
	TokenURL     string   `json:"token_endpoint"`
	RedirectURL  string   `json:"redirect_uri"`
	Resource     string   `json:"resource"`
	Scopes       []string `json:"scopes,omitempty"`
}

func (g *grant) renew(ctx context.Context, configured secret.String) (*oauth2.Token, error) {
	if g.Refresh == "" {
		return g.authorizeUnattended(ctx, configured)
	}
	// The library's own refresh cannot name the resource, as MCP requires. This one takes any grant type.
	config := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: cmp.Or(g.ClientSecret, configured.Reveal()), TokenURL: g.TokenURL, AuthStyle: authStyle(g.AuthMethod),
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}, "resource": {g.Resource}},
	}
	renewed, err := config.Token(withHTTP(ctx))
	if code, refused := refusal(err); refused {
		return nil, fmt.Errorf("%w (%s)", errLapsed, code)
	} else if err != nil {
		return nil, unavailable(err)
	}
	return renewed, nil
}

// authorizeUnattended is for a server that gives no refresh token. Some, such as a staging server's,
// approve a client that they know without showing a page.
func (g *grant) authorizeUnattended(ctx context.Context, configured secret.String) (*oauth2.Token, error) {
	attempt := g.begin(configured)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, attempt.url(), nil)
	if err != nil {
		return nil, errLapsed
	}
	client := httpClient()
	client.Jar, _ = cookiejar.New(nil) // it has no way to fail
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if strings.HasPrefix(next.URL.String(), g.RedirectURL) {
			return http.ErrUseLastResponse
		}
		return httprule.StopAtOrigin(next, via)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, unavailable(err)
	}
	resp.Body.Close()
	back, err := resp.Location()
	if err != nil || !attempt.answeredBy(back.Query()) || !back.Query().Has("code") {
		return nil, errLapsed
	}
	return attempt.finish(ctx, back.Query())
}

// attempt is one authorization by code, with PKCE.
type attempt struct {
	config          oauth2.Config
	issuer          string
	resource        oauth2.AuthCodeOption
	state, verifier string
}

func (g *grant) begin(configured secret.String) *attempt {
	return &attempt{
		config: oauth2.Config{
			ClientID: g.ClientID, ClientSecret: cmp.Or(g.ClientSecret, configured.Reveal()), RedirectURL: g.RedirectURL, Scopes: g.Scopes,
			Endpoint: oauth2.Endpoint{AuthURL: g.AuthURL, TokenURL: g.TokenURL, AuthStyle: authStyle(g.AuthMethod)},
		},
		issuer: g.Issuer, resource: oauth2.SetAuthURLParam("resource", g.Resource), state: rand.Text(), verifier: oauth2.GenerateVerifier(),
	}
}

func (a *attempt) url() string {
	return a.config.AuthCodeURL(a.state, oauth2.S256ChallengeOption(a.verifier), a.resource)
}

func (a *attempt) answeredBy(query url.Values) bool { return query.Get("state") == a.state }

// finish takes the query with which the sign-in server sent the browser back.
func (a *attempt) finish(ctx context.Context, query url.Values) (*oauth2.Token, error) {
	switch {
	case query.Has("iss") && query.Get("iss") != a.issuer:
		return nil, errors.New("the answer came from another sign-in server than the one that was asked")
	case query.Has("error"):
		return nil, fmt.Errorf("the sign-in server said %.60q", query.Get("error"))
	}
	granted, err := a.config.Exchange(withHTTP(ctx), query.Get("code"), oauth2.VerifierOption(a.verifier), a.resource)
	if code, refused := refusal(err); refused {
		return nil, fmt.Errorf("the sign-in server gave no token for its code (%s)", code)
	} else if err != nil {
		return nil, unavailable(err)
	}
	return granted, nil
}
