// Package oauth gets access tokens for an MCP server: by client credentials, or from a person's
// sign-in, which is kept in a file and refreshed from then on.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/signin"
)

// Client signs in to one server. It is safe for concurrent use, also beside other processes.
type Client struct {
	// ID is empty for a client that registers itself at login. With a Secret, no login is needed.
	ID     string
	Secret secret.String
	// Scopes, if empty, are those that the server asks for.
	Scopes []string
	// File keeps what a login gave.
	File string
	// LoginCommand is what errors tell a person to run.
	LoginCommand string

	// mu guards granted, the token that the client credentials got. It is never stored.
	mu      sync.Mutex
	granted token
	// flaw says why the official clients would refuse the reply that brought it.
	flaw error
}

// Flaw says why the official clients would refuse the last reply to the client credentials, if they would.
func (c *Client) Flaw() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.flaw
}

// ForgetFlawed drops a token that came in such a reply, so that a fix is seen before the token expires.
func (c *Client) ForgetFlawed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.flaw != nil {
		c.granted = token{}
	}
}

// token is an access token with its times, which are zero where the server gave none.
type token struct {
	Access  string    `json:"access_token"`
	RenewAt time.Time `json:"renew_at,omitzero"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

// newToken has a token renewed a little early, so that it does not expire on its way.
func newToken(t *oauth2.Token) token {
	if t.Expiry.IsZero() {
		return token{Access: t.AccessToken}
	}
	margin := min(time.Until(t.Expiry)/2, time.Minute)
	return token{t.AccessToken, t.Expiry.Add(-margin).Round(0), t.Expiry.Round(0)}
}

func passed(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

// replaces reports whether someone else has already renewed the token that was refused.
func (t token) replaces(refused secret.String) bool {
	return t.Access != "" && t.Access != refused.Reveal() && !passed(t.RenewAt)
}

// Tokens are a client's tokens for the server at one address.
type Tokens struct {
	client    *Client
	serverURL string
}

// For names the server's address, which may have another port each time that it is started.
func (c *Client) For(serverURL string) Tokens { return Tokens{c, serverURL} }

// Token returns the token to send. It is empty until the server has been asked without one, and so has said where to sign in.
func (t Tokens) Token(ctx context.Context) (secret.String, error) {
	c := t.client
	saved, err := c.load()
	switch {
	case err != nil:
		return "", err
	case saved == nil:
		c.mu.Lock()
		defer c.mu.Unlock()
		if passed(c.granted.RenewAt) {
			return "", nil
		}
		return secret.String(c.granted.Access), nil
	case !passed(saved.RenewAt):
		return secret.String(saved.Access), nil
	}
	renewed, err := c.renewLogin(ctx, secret.String(saved.Access))
	if err != nil && !passed(saved.Expiry) {
		return secret.String(saved.Access), nil
	}
	return renewed, err
}

// Renew replaces a token that got a 401 with these WWW-Authenticate headers.
func (t Tokens) Renew(ctx context.Context, refused secret.String, challenge []string) (secret.String, error) {
	c := t.client
	switch saved, err := c.load(); {
	case err != nil:
		return "", err
	case saved != nil:
		return c.renewLogin(ctx, refused)
	case c.Secret == "":
		return "", fmt.Errorf("the MCP server wants a sign-in: run %s", c.LoginCommand)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.granted.replaces(refused) {
		var reply recorder
		granted, err := c.byCredentials(ctx, t.serverURL, challenge, &reply)
		if err != nil {
			return "", err
		}
		c.granted, c.flaw = newToken(granted), signin.CheckTokenReply(reply.body.Bytes())
		secret.Remember("oauth "+c.File, secret.String(granted.AccessToken), c.Secret)
	}
	return secret.String(c.granted.Access), nil
}

func (c *Client) byCredentials(ctx context.Context, serverURL string, challenge []string, reply *recorder) (*oauth2.Token, error) {
	found, err := discover(ctx, serverURL, challenge)
	if err != nil {
		return nil, err
	}
	config := clientcredentials.Config{
		ClientID: c.ID, ClientSecret: c.Secret.Reveal(), Scopes: c.scopes(found), TokenURL: found.TokenEndpoint,
		AuthStyle: authStyle(found.secretMethod()), EndpointParams: url.Values{"resource": {found.resource}},
	}
	granted, err := config.Token(reply.withHTTP(ctx))
	if code, refused := refusal(err); refused {
		return nil, fmt.Errorf("the sign-in server refused the client credentials (%s): check mcp.oauth, or run %s", code, c.LoginCommand)
	} else if err != nil {
		return nil, unavailable(err)
	}
	return granted, nil
}

func (c *Client) scopes(found *provider) []string {
	if len(c.Scopes) > 0 {
		return c.Scopes
	}
	return found.scopes
}

// errLapsed says that only a person can get another token.
var errLapsed = errors.New("the sign-in to the MCP server has lapsed")

// renewLogin holds the file's lock throughout: a server may end a sign-in whose refresh token is spent twice.
func (c *Client) renewLogin(ctx context.Context, refused secret.String) (secret.String, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	saved, err := c.load()
	switch {
	case err != nil:
		return "", err
	case saved == nil:
		return "", fmt.Errorf("%w: run %s", errLapsed, c.LoginCommand)
	case saved.replaces(refused):
		return secret.String(saved.Access), nil
	}
	// Once it is asked, the old refresh token is spent, so the answer must be awaited and stored.
	renewed, err := saved.renew(context.WithoutCancel(ctx), c.Secret)
	if errors.Is(err, errLapsed) {
		return "", fmt.Errorf("%w: run %s", err, c.LoginCommand)
	} else if err != nil {
		// Some servers answer a refresh token that they no longer know with a 500.
		return "", fmt.Errorf("renew the sign-in: %w; if that lasts, run %s", err, c.LoginCommand)
	}
	return secret.String(renewed.AccessToken), c.store(saved, renewed)
}
