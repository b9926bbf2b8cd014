package runner

import (
	"context"

	"webmcp-watcher/battery/internal/browser"
)

// comeBack opens the site as one who is already signed in, unless the mode has done so, since an app starts
// by other code then than at a login. It returns what is wrong with that visit.
func (s *session) comeBack(ctx context.Context) (findings []string, err error) {
	saved := s.savedLogin()
	if s.resumed || saved.state.IsEmpty() {
		return nil, nil
	}
	// The session's own tab stays as it is, for the cleanup.
	visitor := &session{run: s.run, mode: s.mode, runID: s.runID, abilities: s.abilities, offered: s.offered, ownLogin: s.ownLogin}
	defer visitor.close()
	if err := visitor.newTab(ctx); err != nil {
		return nil, err
	}
	counts := visitor.resume(ctx, saved.state, saved.page)
	if counts {
		visitor.noteCarried(ctx)
		err = visitor.tab.Linger(ctx)
	} else if visitor.hasCrashed() || visitor.tab.Shows(ctx, s.signOfLogin(), 0) {
		// The state may hold half a login. A reload keeps all that a visitor's browser does.
		findings, counts, err = visitor.logInAndReload(ctx)
	}
	if counts {
		s.past = s.past.and(visitor.seen())
		findings = append(s.scriptErrors(visitor.seen().problems), findings...)
	}
	s.ownLogin = visitor.ownLogin
	return findings, err
}

func (s *session) hasCrashed() bool { return len(s.scriptErrors(crashes(s.tab.Problems()))) > 0 }

// logInAndReload reports whether the reloaded page counts. One that has merely forgotten the login does not.
func (s *session) logInAndReload(ctx context.Context) (findings []string, counts bool, err error) {
	if err := s.discardTab(ctx); err != nil {
		return nil, false, err
	}
	if err := s.logIn(ctx); err != nil || !s.hasStartTools(ctx) {
		return nil, false, err
	}
	if err := s.tab.Reload(ctx); err != nil {
		return nil, false, err
	}
	s.listing = browser.Listing{}
	if !s.comesToShow(ctx, s.signOfLogin()) {
		return nil, s.hasCrashed() && !s.tab.Shows(ctx, s.signOfForm(), 0), nil
	}
	if !s.hasStartTools(ctx) {
		if err := s.tab.Err(); err != nil {
			return nil, true, err
		}
		findings = []string{"signed in, after a reload: " + compareNames(s.offered[""], s.names(s.listing))}
	}
	return findings, true, s.tab.Linger(ctx)
}
