package runner

import (
	"context"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

const (
	afterReload   = "signed in, after a reload: "
	inNewTab      = "signed in, in a new tab: "
	atSiteAddress = "signed in, at the site's address: "
)

// comeBack opens the site as one who is already signed in, unless the mode has done so, since an app starts
// by other code then than at a login. It returns what is wrong with that visit.
func (s *session) comeBack(ctx context.Context) (findings []string, err error) {
	saved := s.savedLogin()
	if s.hasYetToReturn() {
		findings, err = s.returnToLastPage(ctx)
	}
	if err != nil || len(findings) > 0 || !saved.carried || saved.page == s.start.String() {
		return findings, err
	}
	return s.returnToSiteAddress(ctx)
}

// hasYetToReturn reports whether there is a login to come back with, and this session has only met the site by logging in.
func (s *session) hasYetToReturn() bool {
	saved := s.savedLogin()
	return !s.resumed && (saved.inBrowser || !saved.state.IsEmpty())
}

// owesCasesANewTab reports whether this mode is the one to call the tools without what the login left in its own tab.
// Where there are two, native keeps that tab.
func (s *session) owesCasesANewTab() bool {
	if s.mode == battery.Native && slices.Contains(s.Battery.Modes(), battery.Polyfill) {
		return false
	}
	saved := s.savedLogin()
	return !s.resumed && saved.inBrowser && !saved.futile && !saved.state.IsEmpty()
}

// anotherVisitor leaves the session's own tab as it is, for the cleanup.
func (s *session) anotherVisitor() *session {
	return &session{
		run: s.run, mode: s.mode, runID: s.runID, abilities: s.abilities, offered: s.offered, ownLogin: s.ownLogin,
		byToken: s.byToken, lease: s.lease, guest: true,
	}
}

// returnToSiteAddress opens the address that people type, which sends those who are signed in onwards.
// It may be a page with no tools and no sign of the login, so it only has to load and not to crash.
func (s *session) returnToSiteAddress(ctx context.Context) (findings []string, err error) {
	visitor, saved := s.anotherVisitor(), s.savedLogin()
	defer visitor.close()
	if err := visitor.newTab(ctx); err != nil {
		return nil, err
	}
	if err := visitor.load(ctx, saved.state, s.start.String()); err != nil {
		switch {
		case visitor.tab.MetDeadEnd(err):
			return []string{atSiteAddress + err.Error()}, nil
		case visitor.tab.WasTurnedAway():
			return nil, nil // a login page may be for guests alone
		}
		return nil, err
	}
	if err := visitor.tab.Linger(ctx); err != nil {
		return nil, err
	}
	// The site may have replaced its token.
	if state, err := visitor.tab.SaveState(ctx); err == nil && visitor.tab.Place().URL == saved.page {
		saved.state = state
	}
	if findings = s.scriptErrors(crashes(visitor.tab.Problems())); len(findings) > 0 {
		s.past = s.past.and(visitor.seen())
	}
	return findings, nil
}

// returnToLastPage opens the page where the login ended.
func (s *session) returnToLastPage(ctx context.Context) (findings []string, err error) {
	visitor, saved := s.anotherVisitor(), s.savedLogin()
	defer visitor.close()
	if err := visitor.newTab(ctx); err != nil {
		return nil, err
	}
	loadErr := visitor.load(ctx, saved.state, saved.page)
	var met seen
	if loadErr == nil && visitor.goesOnSignedIn(ctx) && visitor.becomesReady(ctx) {
		visitor.noteCarried(ctx)
		err = visitor.tab.Linger(ctx)
		met = visitor.seen()
	} else if saved.inBrowser || !visitor.isMerelySignedOut(ctx, loadErr) {
		// The state may hold half a login. A reload keeps all that a visitor's browser does.
		findings, met, err = visitor.logInAndReload(ctx, loadErr)
	}
	s.past, s.ownLogin = s.past.and(met), visitor.ownLogin
	return append(s.scriptErrors(met.problems), findings...), err
}

func (s *session) hasCrashed() bool { return len(s.scriptErrors(crashes(s.tab.Problems()))) > 0 }

func (s *session) isMerelySignedOut(ctx context.Context, loadErr error) bool {
	return !s.hasCrashed() && !s.tab.Shows(ctx, s.signOfLogin(), 0) && s.asksForLogin(ctx, loadErr)
}

// becomesReady judges this page alone, whatever an earlier one did.
func (s *session) becomesReady(ctx context.Context) bool {
	s.neverReady = false
	return s.awaitReady(ctx) == nil && !s.neverReady
}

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

// logInAndReload returns what the pages did, up to the last that counts.
// loadErr is why the same page did not load with the saved login, if it did not.
func (s *session) logInAndReload(ctx context.Context, loadErr error) (findings []string, met seen, err error) {
	if err := s.discardTab(ctx); err != nil {
		return nil, met, err
	}
	if err := s.logIn(ctx); err != nil || !s.hasStartTools(ctx) {
		return nil, met, err
	}
	findings, counts, err := s.reloadSignedIn(ctx, afterReload, loadErr)
	if !counts {
		return nil, met, err
	}
	met = s.seen()
	if err != nil || len(findings) > 0 || s.hasCrashed() || !s.tab.DropSessionStorage(ctx) {
		return findings, met, err
	}
	findings, counts, err = s.reloadSignedIn(ctx, inNewTab, nil)
	// A login that belongs to one tab is asked for again, often by way of a 401 that nothing catches.
	if !counts || s.showsLoginForm(ctx) && !s.tab.Shows(ctx, s.signOfLogin(), 0) {
		return nil, met, err
	}
	if s.hasCrashed() {
		findings = append(findings, inNewTab+"the page throws")
	}
	return findings, s.seen(), err
}

// reloadSignedIn reports whether the reloaded page counts. One that has merely forgotten the login does not.
func (s *session) reloadSignedIn(ctx context.Context, where string, loadErr error) (findings []string, counts bool, err error) {
	wordsAtLogin := s.tab.WordsShown(ctx)
	if err := s.tab.Reload(ctx); err != nil {
		return nil, false, err
	}
	s.listing = browser.Listing{}
	if !s.comesToShow(ctx, s.signOfLogin()) {
		switch {
		case s.hasCrashed():
			// An app that crashes while it takes up the session is often left showing its form.
			return nil, true, nil
		case s.showsLoginForm(ctx):
			return nil, false, nil
		case loadErr != nil:
			return []string{where + loadErr.Error()}, true, nil //nolint:nilerr // a page that fails to load is the finding
		}
		// A page that is only slow gets the time that it had at the login.
		if !s.tab.Shows(ctx, s.signOfLogin(), s.Site.Timeout) {
			// The sign may have been a passing message, so the tools decide, before the search for the form leaves the page.
			findings, counts, err = s.judgeReloaded(ctx, where)
			// Mode none has no tools to go by, but a message does not take most of the page with it.
			if s.mode == battery.None && err == nil && s.tab.WordsShown(ctx) < wordsAtLogin/4 {
				findings = append(findings, where+"the page shows next to nothing")
			}
			if len(findings) > 0 && s.asksForLogin(ctx, nil) {
				return nil, false, s.tab.Err()
			}
			return findings, counts, err
		}
	}
	return s.judgeReloaded(ctx, where)
}

func (s *session) judgeReloaded(ctx context.Context, where string) (findings []string, counts bool, err error) {
	if !s.hasStartTools(ctx) {
		if err := s.tab.Err(); err != nil {
			return nil, true, err
		}
		findings = []string{where + compareNames(s.offered[""], s.names(s.listing))}
	} else if !s.becomesReady(ctx) && s.neverReady {
		findings = []string{where + "nothing matches " + s.Battery.Driver.Ready}
	}
	return findings, true, s.tab.Linger(ctx)
}
