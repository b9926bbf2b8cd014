package runner

import (
	"context"
	"errors"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/storagestate"
)

// readStorageState reads the site's file anew in each run, since a job of the owner's may renew it.
func (r *run) readStorageState() error {
	if r.Site.StorageState == "" {
		return nil
	}
	state, err := storagestate.Read(r.Site.StorageState)
	if err != nil {
		return untestable("storage_state", err)
	}
	secret.Remember("storage_state "+r.Site.StorageState, state.Secrets()...)
	if r.portChanges {
		state = state.MovedTo(r.start)
	}
	r.storage = state
	return nil
}

var errStateExpired = errors.New("storage_state no longer signs in: the page asks for a login, so save the file again")

// whySignedOut tells a session that ran out from an app that crashed on its way in. A page may well throw
// an error of its own when its session is refused, so only a programming error counts.
func (s *session) whySignedOut() error {
	slips := slices.DeleteFunc(s.tab.Problems(), func(p browser.Problem) bool { return !programmingError.MatchString(p.Text) })
	if findings := s.scriptErrors(slips); len(findings) > 0 {
		return &loginCrash{step: errors.New("with storage_state, the page asks for a login"), findings: findings}
	}
	return errStateExpired
}

// storageStateExpired keeps a session that ran out from being taken for a site that lost its tools.
func (s *session) storageStateExpired(ctx context.Context) bool {
	if s.storage.IsEmpty() || s.Battery.HasLogin() {
		return false
	}
	hasItsTools := len(s.absent) == 0 && len(s.listing.Tools) > 0
	// Mode none has not waited for tools, so its page may still be finding out who is there.
	if hasItsTools || s.tab.Linger(ctx) != nil {
		return false
	}
	place, err := s.start.Parse(s.tab.Place().URL)
	leftSite := err == nil && !s.onSite(place)
	return leftSite || s.tab.Shows(ctx, battery.See{Selector: "input[type=password]:not([autocomplete=new-password])"}, 0)
}
