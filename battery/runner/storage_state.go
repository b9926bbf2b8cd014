package runner

import (
	"context"
	"errors"

	"webmcp-watcher/battery"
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
