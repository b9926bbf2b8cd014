package oauth

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

const callbackPath = "/callback"

// Login is one sign-in by a person.
type Login struct {
	// ServerURL gave a 401 with the WWW-Authenticate headers in Challenge.
	ServerURL string
	Challenge []string
	// Port is where the browser is sent back to, on loopback. Zero means a free one.
	Port int
	// Show is given the address for the person to open.
	Show func(address string)
	// Pasted gives, as a line, the address at which a browser on another machine ends up.
	Pasted io.Reader
}

// Login waits for a person to sign in, and stores the result. It reports whether a refresh token came with it.
func (c *Client) Login(ctx context.Context, l Login) (refreshable bool, err error) {
	found, err := discover(ctx, l.ServerURL, l.Challenge)
	if err != nil {
		return false, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(l.Port))
	if err != nil {
		return false, fmt.Errorf("wait for the browser: %w", err)
	}
	defer listener.Close()
	g, err := c.newGrant(ctx, found, "http://"+listener.Addr().String()+callbackPath)
	if err != nil {
		return false, err
	}
	attempt := g.begin(c.Secret)
	query, err := l.await(ctx, listener, attempt)
	if err != nil {
		return false, err
	}
	if found.AuthorizationResponseIssParameterSupported && !query.Has("iss") {
		return false, errors.New("the answer does not say which sign-in server it is from, although that one promises to")
	}
	granted, err := attempt.finish(ctx, query)
	if err != nil {
		return false, err
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	return granted.RefreshToken != "", c.store(g, granted)
}

// newGrant settles who the client is, and registers it if the config does not say.
func (c *Client) newGrant(ctx context.Context, found *provider, redirectURL string) (*grant, error) {
	g := &grant{
		ClientID: c.ID, AuthMethod: noSecret, Issuer: found.Issuer, AuthURL: found.AuthorizationEndpoint, TokenURL: found.TokenEndpoint,
		RedirectURL: redirectURL, Resource: found.resource, Scopes: c.scopes(found),
	}
	if offline := "offline_access"; slices.Contains(found.ScopesSupported, offline) && !slices.Contains(g.Scopes, offline) {
		g.Scopes = append(slices.Clip(g.Scopes), offline)
	}
	switch {
	case g.AuthURL == "":
		return nil, errors.New("the sign-in server has no page for a person: give mcp.oauth a client_id and a client_secret")
	case c.Secret != "":
		g.AuthMethod = found.secretMethod()
		return g, nil
	case c.ID != "":
		return g, nil
	case found.RegistrationEndpoint == "":
		return nil, errors.New("the sign-in server does not let clients register themselves: register one, and give mcp.oauth its client_id")
	}
	if methods := found.TokenEndpointAuthMethodsSupported; len(methods) > 0 && !slices.Contains(methods, noSecret) {
		g.AuthMethod = found.secretMethod()
	}
	registered, err := oauthex.RegisterClient(ctx, found.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
		ClientName: "webmcp-watcher", ApplicationType: "native", RedirectURIs: []string{redirectURL}, TokenEndpointAuthMethod: g.AuthMethod,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(g.Scopes, " "),
	}, httpClient())
	if err != nil {
		return nil, fmt.Errorf("register with the sign-in server: %.300s", err.Error())
	}
	g.ClientID, g.ClientSecret, g.AuthMethod = registered.ClientID, registered.ClientSecret, cmp.Or(registered.TokenEndpointAuthMethod, g.AuthMethod)
	return g, nil
}

// await returns the query that answers an attempt, whether the browser brings it or the person pastes it.
func (l Login) await(ctx context.Context, listener net.Listener, attempt *attempt) (url.Values, error) {
	answers := make(chan url.Values, 1)
	take := func(query url.Values) bool {
		if !attempt.answeredBy(query) {
			return false
		}
		select {
		case answers <- query:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != callbackPath || !take(r.URL.Query()) {
			http.Error(w, "This is not the sign-in that watcher is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "watcher has the answer. Close this tab, and go back to the terminal.")
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Shutdown(ctx) }()
	go func() {
		for lines := bufio.NewScanner(l.Pasted); lines.Scan(); {
			if address, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && take(address.Query()) {
				return
			}
		}
	}()
	l.Show(attempt.url())
	select {
	case query := <-answers:
		return query, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("nobody signed in: %w", ctx.Err())
	}
}
