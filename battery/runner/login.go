package runner

import (
	"context"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/source"
	"webmcp-watcher/internal/storagestate"
)

// savedLogin lets later visits go on from a login, in place of making one each.
type savedLogin struct {
	// state is empty while there is nothing to go on from.
	state storagestate.State
	// inBrowser says that the page also holds what a state does not carry, and a reload keeps.
	inBrowser bool
	// page is where the login ended.
	page string
	// carried says that a visit has gone on from the state. futile says that the first to try could not.
	carried, futile bool
	// changed says that a mode has left data in the session, such as a basket, which nothing resets.
	changed bool
	// onlyAtLogin holds the places where the login touched the API, and no visit that went on from it has.
	onlyAtLogin []source.Stack
}

// servesAnotherMode reports whether a mode that goes on from this login meets all that its own would show it.
func (l *savedLogin) servesAnotherMode() bool { return !l.changed && len(l.onlyAtLogin) == 0 }

// noteEffectsOnLogin is called as a tab closes.
func (s *session) noteEffectsOnLogin() {
	effectsLast := s.Site.Effects && s.Site.Reset == nil
	if effectsLast && !s.opened.IsZero() && s.tab.WroteSince(s.opened) {
		s.savedLogin().changed = true
	}
}

// SharesLogin reports whether one mode's login serves the others. A mode may then come out
// otherwise when it runs alone, and logs in for itself.
func (s Site) SharesLogin(b *battery.Battery) bool {
	switch {
	case b == nil || !b.HasLogin() || s.FreshLogins:
		return false
	case s.Parallel:
		// Modes that run at once must share no state on the server, and a session is such state.
		return false
	}
	// A login that uses {{run}} makes another account in each mode.
	_, err := substituteSteps(b.Driver.Login, nil)
	return err == nil
}

// inLoginOrder has native mode make the login that is shared, since that is where the moment after
// a login matters most: a page may offer its tools after a reload, and not before.
func (r *run) inLoginOrder(sheets []*sheet) []*sheet {
	i := slices.IndexFunc(sheets, func(s *sheet) bool { return s.mode == battery.Native })
	if i < 0 || !r.Site.SharesLogin(r.Battery) {
		return sheets
	}
	return slices.Concat(sheets[i:i+1], sheets[:i], sheets[i+1:])
}

func (s *session) savedLogin() *savedLogin {
	if s.Site.SharesLogin(s.Battery) {
		return &s.sharedLogin
	}
	return &s.ownLogin
}

// arriveSignedIn opens the start page in a tab that has not been used, as the person who is signed in.
func (s *session) arriveSignedIn(ctx context.Context) error {
	if !s.Battery.HasLogin() {
		if err := s.load(ctx, s.storage, s.start.String()); err != nil {
			return err
		}
		s.opened = time.Now()
		return nil
	}
	saved := s.savedLogin()
	if saved.page == "" && !s.storage.IsEmpty() {
		if s.resume(ctx, s.storage, s.start.String()) {
			return nil
		}
		if err := s.discardTab(ctx); err != nil {
			return err
		}
	}
	if saved.futile || saved.state.IsEmpty() {
		return s.logIn(ctx)
	}
	if !s.metLoginPage {
		if !saved.servesAnotherMode() {
			return s.logIn(ctx)
		}
		if usual, err := s.meetLoginPage(ctx); err != nil {
			return err
		} else if !usual {
			return s.takeLoginSteps(ctx, s.loginForm())
		}
		if err := s.newTab(ctx); err != nil {
			return err
		}
	}
	if s.resume(ctx, saved.state, saved.page) {
		s.noteCarried(ctx)
		return nil
	}
	saved.futile = !saved.carried
	if err := s.discardTab(ctx); err != nil {
		return err
	}
	return s.logIn(ctx)
}

func (s *session) load(ctx context.Context, state storagestate.State, address string) error {
	if !state.IsEmpty() {
		if err := s.tab.RestoreState(ctx, state); err != nil {
			return untestable("the saved login could not be restored", err)
		}
	}
	err := s.tab.Load(ctx, address)
	if failure := s.serveFailure(); err != nil && failure != nil {
		return failure
	}
	return err
}

// discardTab opens a new tab and forgets the old one, since a page that was given half a login may rightly complain.
func (s *session) discardTab(ctx context.Context) error {
	past := s.past
	err := s.newTab(ctx)
	s.past, s.listing = past, browser.Listing{}
	return err
}

// loginForm is the driver's login without the goto steps that lead to it.
func (s *session) loginForm() []battery.Step {
	steps := s.Battery.Driver.Login
	return steps[slices.IndexFunc(steps, func(step battery.Step) bool { return step.Goto == "" }):]
}

// signOfForm is the element that the login begins with.
func (s *session) signOfForm() battery.See { return battery.See{Selector: s.loginForm()[0].Selector()} }

// signOfLogin is the login's last step, which shows that it worked.
func (s *session) signOfLogin() battery.See {
	steps := s.Battery.Driver.Login
	sign, _ := steps[len(steps)-1].Substitute(map[string]any{match.RunName: s.runID}) // a driver may use no other name
	return *sign.See
}

func (s *session) openLoginPage(ctx context.Context) error {
	s.metLoginPage = true
	if err := s.load(ctx, storagestate.State{}, s.start.String()); err != nil {
		return err
	}
	steps := s.Battery.Driver.Login
	if err := s.act(ctx, steps[:len(steps)-len(s.loginForm())]); err != nil {
		return untestable("the login failed", err)
	}
	return nil
}

// meetLoginPage shows a mode the page that a visitor has before logging in, so that its errors count
// in each mode. It reports whether that page has the form, and not yet the sign of a login.
func (s *session) meetLoginPage(ctx context.Context) (usual bool, err error) {
	if err := s.openLoginPage(ctx); err != nil {
		return false, err
	}
	hasForm := s.comesToShow(ctx, s.signOfForm())
	if err := s.tab.Linger(ctx); err != nil {
		return false, err
	}
	if hasForm {
		s.tab.ForgetUnauthorized() // that is how the app learns to show its form
	}
	return hasForm && !s.tab.Shows(ctx, s.signOfLogin(), 0), nil
}

func (s *session) logIn(ctx context.Context) error {
	if err := s.openLoginPage(ctx); err != nil {
		return err
	}
	// A sign that is there before the login could not tell whether a saved one still holds.
	if s.tab.Shows(ctx, s.signOfLogin(), 0) {
		s.savedLogin().futile = true
	}
	return s.takeLoginSteps(ctx, s.loginForm())
}

func (s *session) takeLoginSteps(ctx context.Context, steps []battery.Step) error {
	arrived := time.Now()
	// What an app does as it starts, such as asking in vain for a session, is no part of the login.
	hasForm := s.comesToShow(ctx, s.signOfForm())
	s.tab.LetStart(ctx)
	if hasForm {
		s.tab.ForgetUnauthorized()
	}
	before, usesBefore, began := s.tab.Problems(), len(s.tab.Uses()), time.Now()
	err := s.act(ctx, steps)
	if err != nil {
		return s.withHint(ctx, s.loginFailure(err, before, began), arrived)
	}
	s.opened = time.Now()
	// The sign may show before the login's code has ended. A page that died meanwhile fails the next step.
	_ = s.tab.Linger(ctx)
	s.saveLogin(ctx)
	saved := s.savedLogin()
	saved.changed = false
	for _, use := range s.tab.Uses()[usesBefore:] {
		saved.onlyAtLogin = append(saved.onlyAtLogin, use.At)
	}
	return nil
}

// noteCarried follows a visit that went on from the saved login.
func (s *session) noteCarried(ctx context.Context) {
	saved := s.savedLogin()
	saved.carried = true
	for _, use := range s.tab.Uses() {
		saved.onlyAtLogin = slices.DeleteFunc(saved.onlyAtLogin, func(at source.Stack) bool { return at == use.At })
	}
	s.saveLogin(ctx) // the site may have replaced its token
}

// saveLogin keeps nothing where it fails, and the next visit then logs in.
func (s *session) saveLogin(ctx context.Context) {
	saved := s.savedLogin()
	if s.Site.FreshLogins || saved.futile {
		return
	}
	saved.state, _ = s.tab.SaveState(ctx)
	saved.page, saved.inBrowser = s.tab.Place().URL, s.tab.HoldsMoreThanState(ctx)
}

// resume reports whether a state gives all that a login would: its sign, and the start page's tools.
// Where it does not, a login is made and judged, so no verdict rests on what a state cannot carry.
func (s *session) resume(ctx context.Context, state storagestate.State, address string) bool {
	return s.load(ctx, state, address) == nil && s.goesOnSignedIn(ctx)
}

// goesOnSignedIn is the part of resume that follows the load.
func (s *session) goesOnSignedIn(ctx context.Context) bool {
	if !s.comesToShow(ctx, s.signOfLogin()) {
		return false
	}
	s.opened = time.Now()
	if !s.hasStartTools(ctx) {
		return false
	}
	s.resumed = true
	return true
}

// hasStartTools waits for the tools that this mode first met, or else for the contract's.
func (s *session) hasStartTools(ctx context.Context) bool {
	if s.mode == battery.None {
		return true
	}
	asWanted := func(l browser.Listing) bool {
		// One more tool than before may come of what the cases left in the session.
		if first, again := s.offered[""]; again {
			return slices.Equal(first, s.names(l))
		}
		return len(without(s.Battery.Contract.ToolNames(battery.PageSurface, ""), s.names(l))) == 0
	}
	return s.settle(ctx, s.Battery.Driver.ToolsWithin, asWanted) == nil && asWanted(s.listing)
}

// comesToShow waits for an element only while the page is at work, since its absence is an answer too.
func (s *session) comesToShow(ctx context.Context, see battery.See) bool {
	if s.tab.Shows(ctx, see, 0) {
		return true
	}
	return s.tab.Linger(ctx) == nil && s.tab.Shows(ctx, see, s.Site.Settle)
}
