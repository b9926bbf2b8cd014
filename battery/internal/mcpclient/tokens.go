package mcpclient

import (
	"context"
	"sync/atomic"

	"webmcp-watcher/internal/secret"
)

// Tokens gives access tokens. Its errors are passed on as they are.
type Tokens interface {
	// Token returns the token to send, which is empty before the first sign-in.
	Token(ctx context.Context) (secret.String, error)
	// Renew replaces a token that got a 401 with these WWW-Authenticate headers.
	Renew(ctx context.Context, refused secret.String, challenge []string) (secret.String, error)
}

// watchedTokens tells a time-out that was spent waiting for a token from one that is the server's.
type watchedTokens struct {
	Tokens
	// pending stays set if the wait outlasts its context.
	pending atomic.Bool
}

func (w *watchedTokens) Token(ctx context.Context) (secret.String, error) {
	defer w.watch(ctx)()
	return w.Tokens.Token(ctx)
}

func (w *watchedTokens) Renew(ctx context.Context, refused secret.String, challenge []string) (secret.String, error) {
	defer w.watch(ctx)()
	return w.Tokens.Renew(ctx, refused, challenge)
}

func (w *watchedTokens) watch(ctx context.Context) (done func()) {
	w.pending.Store(true)
	return func() { w.pending.Store(ctx.Err() != nil) }
}
