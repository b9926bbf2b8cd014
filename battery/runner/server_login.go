package runner

import (
	"context"
	"errors"
	"net/http"
	"time"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/internal/oauth"
)

// WantsSignIn reports whether an error is an MCP server's 401.
func WantsSignIn(err error) bool {
	status, ok := errors.AsType[*mcpclient.StatusError](err)
	return ok && status.Code == http.StatusUnauthorized
}

// SignIn has a person sign in to a server that has OAuth. It reports whether the token can be refreshed.
func SignIn(ctx context.Context, server Server, timeout time.Duration, login oauth.Login) (refreshable bool, err error) {
	run := New(Options{}).begin(ctx, Job{Site: Site{Timeout: timeout}, Environment: Environment{Server: &server}})
	defer run.end()
	anonymous, err := run.connectWith(ctx, func(options *mcpclient.Options) { options.Tokens, login.ServerURL = nil, options.URL })
	switch status, _ := errors.AsType[*mcpclient.StatusError](err); {
	case err == nil:
		anonymous.Close() // some servers want a token only for a call
	case WantsSignIn(err):
		login.Challenge = status.Challenge
	default:
		return false, run.redacted(err)
	}
	refreshable, err = server.OAuth.Login(ctx, login)
	return refreshable, run.redacted(err)
}
