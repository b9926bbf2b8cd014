package runner

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/internal/awake"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/signin"
)

// trySignIn comes to the server as a new user's client does, with no token, and follows the 401.
// It is nil if that leads to metadata with which the client could sign in.
func (r *run) trySignIn(ctx context.Context, first connection) error {
	if r.Environment.Server.URL == "" {
		return wrongError("the server is not on HTTP")
	}
	first.Close() // a server that takes one session at a time must not turn this one away for that
	var address string
	stranger, err := r.connectWith(ctx, func(o *mcpclient.Options) {
		address, o.Headers, o.Tokens, o.Strikes = o.URL, withoutToken(o), nil, nil
	})
	if err == nil {
		defer stranger.Close()
		// Some servers let anyone shake hands.
		if _, err = stranger.Tools(ctx); err == nil {
			return wrongError("it gets the tools, and no 401")
		}
	}
	refusal, ok := errors.AsType[*mcpclient.StatusError](err)
	switch {
	case ok && refusal.Code == http.StatusForbidden:
		return wrongError("it gets a 403, and no 401")
	case !ok || refusal.Code != http.StatusUnauthorized:
		return err
	}
	ctx, cancel := awake.WithTimeout(ctx, r.Site.Timeout)
	defer cancel()
	_, err = signin.Discover(ctx, address, refusal.Challenge)
	if deadEnd, ok := errors.AsType[signin.DeadEndError](err); ok {
		return wrongError(deadEnd)
	}
	return err
}

// withoutToken keeps the headers beside a token, which a gateway may want. With no token, one of them is the key.
func withoutToken(o *mcpclient.Options) map[string]secret.String {
	headers := maps.Clone(o.Headers)
	maps.DeleteFunc(headers, func(name string, _ secret.String) bool { return strings.EqualFold(name, "Authorization") })
	if o.Tokens == nil && len(headers) == len(o.Headers) {
		return nil
	}
	return headers
}

func (s *survey) requireSignIn(ctx context.Context, first connection) {
	err := s.run.trySignIn(ctx, first)
	if err != nil && isRefusal(err) {
		err = wrongError(err.Error())
	}
	if err != nil {
		s.unanswered("mcp_sign_in", err, "a client with no token can no longer find where to sign in")
	}
}
