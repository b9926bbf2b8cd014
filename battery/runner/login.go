package runner

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/storagestate"
)

// savedLogin lets later visits go on from a login, in place of making one each.
type savedLogin struct {
	// state is empty while there is nothing to go on from.
	state storagestate.State
	// page is where the login ended.
	page string
	// carried says that a visit has gone on from the state. futile says that the first to try could not.
	carried, futile bool
}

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

// modesShareLogin reports whether one mode's login serves the others.
func (r *run) modesShareLogin() bool {
	switch {
	case r.Battery == nil || !r.Battery.HasLogin() || r.Site.FreshLogins:
		return false
	case r.Site.Parallel:
		// Modes that run at once must share no state on the server, and a session is such state.
		return false
	}
	// A login that uses {{run}} makes another account in each mode.
	_, err := substituteSteps(r.Battery.Driver.Login, nil)
	return err == nil
}

// inLoginOrder has native mode make the login that is shared, since that is where the moment after
// a login matters most: a page may offer its tools after a reload, and not before.
func (r *run) inLoginOrder(sheets []*sheet) []*sheet {
	i := slices.IndexFunc(sheets, func(s *sheet) bool { return s.mode == battery.Native })
	if i < 0 || !r.modesShareLogin() {
		return sheets
	}
	return slices.Concat(sheets[i:i+1], sheets[:i], sheets[i+1:])
}

func (s *session) savedLogin() *savedLogin {
	if s.modesShareLogin() {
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
		saved.carried = true
		s.saveLogin(ctx) // the site may have replaced its token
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
	hasForm := s.comesToShow(ctx, battery.See{Selector: s.loginForm()[0].Selector()})
	if err := s.tab.Linger(ctx); err != nil {
		return false, err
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
	before, began := s.tab.Problems(), time.Now()
	err := s.act(ctx, steps)
	if err != nil {
		return s.withHint(ctx, s.loginFailure(err, before), began)
	}
	s.opened = time.Now()
	s.saveLogin(ctx)
	return nil
}

// saveLogin keeps nothing where it fails, and the next visit then logs in.
func (s *session) saveLogin(ctx context.Context) {
	saved := s.savedLogin()
	if s.Site.FreshLogins || saved.futile {
		return
	}
	saved.state, _ = s.tab.SaveState(ctx)
	saved.page = s.tab.Place().URL
}

// resume reports whether a state gives all that a login would: its sign, and the start page's tools.
// Where it does not, a login is made and judged, so no verdict rests on what a state cannot carry.
func (s *session) resume(ctx context.Context, state storagestate.State, address string) bool {
	if s.load(ctx, state, address) != nil || !s.comesToShow(ctx, s.signOfLogin()) {
		return false
	}
	s.opened = time.Now()
	if s.mode == battery.None {
		return true
	}
	want, again := s.offered[""]
	if !again {
		want = s.Battery.Contract.ToolNames(battery.PageSurface, "")
	}
	hasTools := func(l browser.Listing) bool { return len(without(want, s.names(l))) == 0 }
	return s.settle(ctx, s.Battery.Driver.ToolsWithin, hasTools) == nil && hasTools(s.listing)
}

// comesToShow waits for an element only while the page is at work, since its absence is an answer too.
func (s *session) comesToShow(ctx context.Context, see battery.See) bool {
	if s.tab.Shows(ctx, see, 0) {
		return true
	}
	return s.tab.Linger(ctx) == nil && s.tab.Shows(ctx, see, s.Site.Settle)
}

// loginCrash is a login that failed on a page that threw. The errors check fails; nothing else could be tried.
type loginCrash struct {
	step     error
	findings []string
}

func (e *loginCrash) Error() string {
	return "the login failed: " + e.step.Error() + ", after " + e.findings[0]
}

func (e *loginCrash) consequence() string { return "nobody can log in: " + e.step.Error() }

func (e *loginCrash) judge(context.Context) (battery.Verdict, error) {
	v := failed(battery.FaultScript, "%s", summarize(e.findings))
	v.Notes = []string{e.consequence()}
	return v, nil
}

// programmingError matches what an error boundary logs in place of an uncaught error.
var programmingError = regexp.MustCompile(`\b(Type|Reference|Range)Error: `)

// loginFailure tells an app that crashed from a login that was refused. before holds the page's problems ahead of the first step.
func (s *session) loginFailure(err error, before []browser.Problem) error {
	var step *browser.StepError
	if !errors.As(err, &step) {
		return untestable("the login failed", err)
	}
	first, _ := s.loginForm()[0].Substitute(map[string]any{match.RunName: s.runID})
	problems := s.tab.Problems()
	switch {
	case step.Step.String() == first.String():
		// Nothing was sent yet, so nothing that the page says is about a password.
	case s.tab.LastWriteFailed():
		problems = before
	default:
		problems = slices.DeleteFunc(problems, func(p browser.Problem) bool {
			return strings.HasPrefix(p.Text, "console.error: ") && !programmingError.MatchString(p.Text)
		})
	}
	if findings := s.scriptErrors(problems); len(findings) > 0 {
		return &loginCrash{step: step, findings: findings}
	}
	return untestable("the login failed", err)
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
