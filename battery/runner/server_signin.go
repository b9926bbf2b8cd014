package runner

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/internal/awake"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/signin"
)

// trySignIn comes to the server as a new user's client does, with no token, and follows the 401.
// It is nil if that leads to metadata with which the client could sign in.
// No other session may be open, since a server that takes one at a time would turn this one away.
func (r *run) trySignIn(ctx context.Context) error {
	if r.Environment.Server.URL == "" {
		return wrongError("the server is not on HTTP")
	}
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
	return err
}

func isDeadEnd(err error) bool { return errors.As(err, new(signin.DeadEndError)) }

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
	first.Close()
	err := s.run.trySignIn(ctx)
	if err != nil && isRefusal(err) {
		err = wrongError(err.Error())
	}
	if err != nil {
		s.unanswered(signInField, err, signInLost)
		return
	}
	s.tryLapsedToken(ctx)
}

// lapsedToken stands for a token that has expired. watcher renews its own early, and so never meets what others do.
const lapsedToken = "webmcp-watcher-lapsed-token"

// tryLapsedToken finds the server whose check of a token throws or forbids. The official clients renew only after a 401.
func (s *survey) tryLapsedToken(ctx context.Context) {
	client, err := s.run.connectWith(ctx, func(o *mcpclient.Options) {
		headers := map[string]secret.String{"Authorization": "Bearer " + lapsedToken}
		maps.Copy(headers, withoutToken(o))
		o.Headers, o.Tokens, o.Strikes, o.Protocol = headers, nil, nil, s.accepted[0]
	})
	if err == nil {
		defer client.Close()
		_, err = client.Tools(ctx)
	}
	s.lapsed = statusOf(err)
}

// lapseLocksOut is no more than a warning, since a token that has really expired may fare better than a made-up one.
func (s *survey) lapseLocksOut() bool {
	return s.lapsed == http.StatusInternalServerError || s.lapsed == http.StatusForbidden
}

// judgeOwnSignIn faults a way in that watcher takes, and that the official clients would not.
func (s *survey) judgeOwnSignIn(ctx context.Context, first connection) {
	client := s.run.Environment.Server.OAuth
	if client == nil || s.stuck {
		return
	}
	err := client.Flaw()
	if err == nil {
		first.Close()
		err = s.run.trySignIn(ctx)
	}
	if isDeadEnd(err) {
		s.fault(signInField, battery.Difference{Field: signInField, Text: "other clients cannot sign in: " + clipCause(err)})
	}
}

const signInField, signInLost = "mcp_sign_in", "a client with no token can no longer find where to sign in"

// checkSignInAlone is for a server that watcher could not get into. Metadata that leads nowhere keeps
// watcher out as it does everyone, and must not pass for trouble with watcher's own credentials.
func (r *run) checkSignInAlone(ctx context.Context, sheet *sheet) {
	if err := r.trySignIn(ctx); isDeadEnd(err) {
		lost := battery.Difference{Field: signInField, Text: signInLost + ": " + clipCause(err), Breaking: true, Fault: battery.FaultWire}
		sheet.check(ctx, battery.CheckContract, func(context.Context) (battery.Verdict, error) {
			return wireVerdict([]battery.Difference{lost}), nil
		})
	}
}
