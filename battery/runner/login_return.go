package runner

import (
	"context"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

const afterReload = "signed in, after a reload: "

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
	loadErr := visitor.load(ctx, saved.state, saved.page)
	counts := loadErr == nil && visitor.goesOnSignedIn(ctx)
	if counts {
		visitor.noteCarried(ctx)
		err = visitor.tab.Linger(ctx)
	} else if visitor.hasCrashed() || visitor.tab.Shows(ctx, s.signOfLogin(), 0) || !visitor.asksForLogin(ctx, loadErr) {
		// The state may hold half a login. A reload keeps all that a visitor's browser does.
		findings, counts, err = visitor.logInAndReload(ctx, loadErr)
	}
	if counts {
		s.past = s.past.and(visitor.seen())
		findings = append(s.scriptErrors(visitor.seen().problems), findings...)
	}
	s.ownLogin = visitor.ownLogin
	return findings, err
}

func (s *session) hasCrashed() bool { return len(s.scriptErrors(crashes(s.tab.Problems()))) > 0 }

// showsLoginForm takes any field of the login too, since a redirect may skip the click that opens the form.
func (s *session) showsLoginForm(ctx context.Context) bool {
	return s.tab.Shows(ctx, s.signOfForm(), 0) || slices.ContainsFunc(s.loginForm(), func(step battery.Step) bool {
		return step.Fill != nil && s.tab.Shows(ctx, battery.See{Selector: step.Fill.Selector}, 0)
	})
}

// asksForLogin reports whether the site has merely forgotten the login: its form is back, here or where the login finds it.
func (s *session) asksForLogin(ctx context.Context, loadErr error) bool {
	if s.showsLoginForm(ctx) {
		return true
	}
	// A form elsewhere does not excuse a page that is broken, since some sites show theirs to everyone.
	if loadErr != nil || s.hasCrashed() {
		return false
	}
	return s.openLoginPage(ctx) == nil && s.comesToShow(ctx, s.signOfForm()) && !s.tab.Shows(ctx, s.signOfLogin(), 0)
}

// logInAndReload reports whether the reloaded page counts. One that has merely forgotten the login does not.
// loadErr is why the same page did not load with the saved login, if it did not.
func (s *session) logInAndReload(ctx context.Context, loadErr error) (findings []string, counts bool, err error) {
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
		switch {
		case s.showsLoginForm(ctx):
			return nil, false, nil
		case s.hasCrashed():
			return nil, true, nil
		case loadErr != nil:
			return []string{afterReload + loadErr.Error()}, true, nil //nolint:nilerr // a page that fails to load is the finding
		}
		// A page that is only slow gets the time that it had at the login.
		if !s.tab.Shows(ctx, s.signOfLogin(), s.Site.Timeout) {
			// The sign may have been a passing message, so the tools decide, before the search for the form leaves the page.
			findings, counts, err = s.judgeReloaded(ctx)
			if len(findings) > 0 && s.asksForLogin(ctx, nil) {
				return nil, false, s.tab.Err()
			}
			return findings, counts, err
		}
	}
	return s.judgeReloaded(ctx)
}

func (s *session) judgeReloaded(ctx context.Context) (findings []string, counts bool, err error) {
	if !s.hasStartTools(ctx) {
		if err := s.tab.Err(); err != nil {
			return nil, true, err
		}
		findings = []string{afterReload + compareNames(s.offered[""], s.names(s.listing))}
	}
	return findings, true, s.tab.Linger(ctx)
}
