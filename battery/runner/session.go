package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
)

// session is one page mode's use of the browser. It has one tab at a time, and makes a new
// visit, in a new context, whenever a check needs the start page as it opens.
type session struct {
	*run
	mode  battery.Mode
	runID string
	// abilities is nil until an engine has been calibrated.
	abilities *browser.Abilities
	release   func()

	// byToken says that the browser has no flag, so that only an origin-trial token gives a page the API.
	byToken bool

	// hasCache says that the browser has a back/forward cache.
	hasCache bool

	// lease is the connection to a remote browser. guest says that it is another session's.
	lease *lease
	guest bool

	process *process
	tab     *browser.Tab
	// opened is when the visit's page had loaded and the person was logged in.
	opened time.Time
	// untouched says that nothing has been done on the start page since.
	untouched bool
	// listing is the last one made. absent holds the tools that were waited for in vain at absentAt.
	listing  browser.Listing
	absent   []string
	absentAt browser.Place

	// What holds across visits.
	broken     error
	neverReady bool
	// ownLogin is for modes that share none. metLoginPage says that this mode has seen the site signed out.
	ownLogin     savedLogin
	metLoginPage bool
	// resumed says that this mode has opened the site already signed in.
	resumed bool
	// offered holds the names that each route settled on; "" is the start page.
	offered map[string][]string
	past    seen
}

// seen is what pages did, apart from their tools.
type seen struct {
	problems []browser.Problem
	uses     []browser.Use
	refusals []browser.Refusal
	console  []string
	symptoms []browser.Symptom
	scripts  []string
}

func (a seen) and(b seen) seen {
	return seen{
		problems: slices.Concat(a.problems, b.problems),
		uses:     slices.Concat(a.uses, b.uses),
		refusals: slices.Concat(a.refusals, b.refusals),
		console:  slices.Concat(a.console, b.console),
		symptoms: slices.Concat(a.symptoms, b.symptoms),
		scripts:  slices.Concat(a.scripts, b.scripts),
	}
}

// seen covers every visit so far.
func (s *session) seen() seen {
	if s.tab == nil {
		return s.past
	}
	return s.past.and(seen{
		problems: s.tab.Problems(), uses: s.tab.Uses(), refusals: s.tab.Refusals(),
		console: s.tab.Console(), symptoms: s.tab.Symptoms(), scripts: s.tab.Scripts(),
	})
}

func (s *session) ownPolyfill() bool { return s.mode == battery.Polyfill && s.Environment.Polyfill.Own }

func (s *session) reshapes() []Reshape {
	if s.mode != battery.Native {
		return nil
	}
	return s.Environment.Reshape
}

func (s *session) engineName() string {
	if s.mode == battery.Polyfill {
		return "this polyfill"
	}
	return "this browser"
}

// begin waits for its turn, opens a tab and has the mode proven. Call close whatever it returns.
func (s *session) begin(ctx context.Context) error {
	if s.noStart != nil {
		return s.noStart
	}
	if polyfill := s.Environment.Polyfill; s.mode == battery.Polyfill {
		if polyfill.Err != nil {
			return polyfill.Err
		}
		if len(polyfill.Script) == 0 && !polyfill.Own {
			return errors.New("no polyfill is set")
		}
		s.record(func(result *Result) { result.Used.Polyfill = polyfill.Label })
	}
	select {
	case s.tabs <- struct{}{}:
		s.release = func() { <-s.tabs }
	case <-ctx.Done():
		return ctx.Err()
	}
	s.offered = map[string][]string{}
	if err := s.newTab(ctx); err != nil {
		return err
	}
	return s.prove(ctx)
}

// open is begin and a first visit, for work that needs no reset.
func (s *session) open(ctx context.Context) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	return s.visit(ctx)
}

func (s *session) close() {
	s.closeTab()
	s.leaveGrid()
	if s.release != nil {
		s.release()
	}
}

func (s *session) closeTab() {
	if s.tab != nil {
		s.past = s.seen()
		s.noteEffectsOnLogin()
		s.tab.Close()
		s.tab = nil
	}
}

func (s *session) newTab(ctx context.Context) (err error) {
	s.closeTab()
	options := browser.Options{
		Site: s.start, Headers: s.Site.Headers, Cookies: s.Site.Cookies, Secrets: s.Site.Secrets, Redactor: s.secrets,
		OwnPolyfill: s.ownPolyfill(), WatchAPI: s.mode != battery.None, WatchTokens: s.Site.TrialKey != nil,
		Timeout: s.Site.Timeout, Settle: s.Site.Settle,
	}
	if s.mode == battery.Polyfill && !s.ownPolyfill() {
		options.Polyfill = s.Environment.Polyfill.Script
	}
	for _, reshape := range s.reshapes() {
		options.Reshape = append(options.Reshape, browser.Reshape(reshape))
	}
	s.tab, err = s.openTab(ctx, options)
	return err
}

// visit leaves the tab on the start page as it opens, with its tools settled.
// A page that could not be opened once is not tried again.
func (s *session) visit(ctx context.Context) error {
	if s.broken != nil || s.untouched {
		return s.broken
	}
	if !s.opened.IsZero() {
		s.broken = s.newTab(ctx)
	}
	if s.broken == nil {
		s.broken = s.enter(ctx)
	}
	if s.broken == nil && s.mode != battery.None {
		s.broken = s.awaitStartTools(ctx)
	}
	if s.broken == nil && s.storageStateExpired(ctx) {
		s.broken = s.whySignedOut()
	}
	s.untouched = s.broken == nil
	return s.broken
}

func (s *session) enter(ctx context.Context) error {
	if err := s.arriveSignedIn(ctx); err != nil {
		return err
	}
	if s.Environment.Browser.remote() && s.mode != battery.Native {
		// The site's origin-trial token can switch on what the control page showed to be off.
		if engine, err := s.tab.Engine(ctx); err != nil {
			return err
		} else if engine.Kind == browser.Native {
			return errAPIOn
		}
	}
	return s.awaitReady(ctx)
}

func (s *session) awaitReady(ctx context.Context) error {
	if s.Battery.Driver.Ready == "" || s.neverReady {
		return nil
	}
	ready, err := s.tab.AwaitElement(ctx, s.Battery.Driver.Ready)
	s.neverReady = err == nil && !ready
	return err
}

// act takes steps as the person, outside any case.
func (s *session) act(ctx context.Context, steps []battery.Step) error {
	steps, err := substituteSteps(steps, map[string]any{match.RunName: s.runID})
	if err != nil {
		return err
	}
	return s.take(ctx, steps)
}

// take is act for steps that are already filled in.
func (s *session) take(ctx context.Context, steps []battery.Step) error {
	if len(steps) == 0 {
		return nil
	}
	s.untouched, s.listing, s.absent = false, browser.Listing{}, nil
	return s.tab.Do(ctx, steps)
}
