package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/internal/words"
)

// probeLifecycle takes a probe tool through its life on the start page.
func (s *session) probeLifecycle(ctx context.Context) (browser.Lifecycle, error) {
	if err := s.visit(ctx); err != nil {
		return browser.Lifecycle{}, err
	}
	if !s.listing.Engine {
		return browser.Lifecycle{}, &browser.ScriptError{Message: "the page has no API"}
	}
	if s.abilities == nil {
		return browser.Lifecycle{}, &browser.ScriptError{Message: "the page's polyfill takes no tools"}
	}
	return s.tab.Lifecycle(ctx, *s.abilities)
}

// dependedOn returns those of an engine's events that someone would miss: the one by which agents
// learn of new tools, and those that the site listens for.
func (s *session) dependedOn(events []string) []string {
	needed := []string{}
	for _, event := range events {
		heard := slices.ContainsFunc(s.seen().uses, func(use browser.Use) bool { return use.Name == "ModelContext.on"+event })
		if (heard || event == "toolchange") && !slices.Contains(needed, event) {
			needed = append(needed, event)
		}
	}
	return needed
}

func (p *pageChecks) checkLifecycle(ctx context.Context) (battery.Verdict, error) {
	got, err := p.probeLifecycle(ctx)
	if refusal, ok := errors.AsType[*browser.ScriptError](err); ok {
		return failed(battery.FaultLifecycle, "a probe tool could not be registered: %v", refusal), nil
	} else if err != nil {
		return battery.Verdict{}, err
	}
	want, _ := p.Battery.Contract.LifecycleFor(p.mode)
	tools := got.Counts[0]
	var findings []string
	for _, step := range []struct {
		what      string
		want, got any
	}{
		{"tools with the probe", tools + 1, got.Counts[1]},
		{"the same name again", want.Duplicate, got.Duplicate},
		{"the probe ran", true, got.Started},
		{"the caller's abort", want.Abort, got.Abort},
		{"tools after its registration was aborted", tools, got.Counts[2]},
	} {
		if step.want != step.got {
			findings = append(findings, fmt.Sprintf("%s: want %v, got %v", step.what, step.want, step.got))
		}
	}
	if want.Events != nil && !slices.Equal(want.Events, got.Events) {
		findings = append(findings, fmt.Sprintf("events: want %s, got %s", list(want.Events), list(got.Events)))
	}
	if silent := without(want.Fires, got.Events); len(silent) > 0 {
		findings = append(findings, fmt.Sprintf("%s does not fire %s", p.engineName(), list(silent)))
	}
	if len(findings) > 0 {
		return failed(battery.FaultLifecycle, "%s", summarize(findings)), nil
	}
	return passed("%d → %d → %d tools; %s; %s; %s", tools, tools+1, tools, got.Duplicate, got.Abort, list(got.Events)), nil
}

// checkJourney judges the tools and errors along a journey from the start page as it opens. The journey words its own pass.
func (p *pageChecks) checkJourney(ctx context.Context, journey func() (string, error)) (battery.Verdict, error) {
	if err := p.visit(ctx); err != nil {
		return battery.Verdict{}, err
	}
	if wrong := compareNames(p.rightSet(""), p.names(p.listing)); wrong != "" {
		return failed(battery.FaultMissingTool, "on the start page: %s", wrong), nil
	}
	earlier := 0
	for _, problem := range p.tab.Problems() {
		earlier = problem.Serial
	}
	p.untouched = false
	detail, err := journey()
	if errors.Is(err, errLoadedAgain) {
		return battery.Verdict{}, err
	} else if err == nil {
		err = p.tab.Linger(ctx)
	}
	findings := p.scriptErrors(slices.DeleteFunc(p.tab.Problems(), func(problem browser.Problem) bool { return problem.Serial <= earlier }))
	switch {
	case faultOf(p.mode, err) == battery.FaultEffect:
		return failed(battery.FaultLifecycle, "%s", summarize(append([]string{err.Error()}, findings...))), nil
	case len(findings) > 0:
		return failed(battery.FaultScript, "%s", summarize(findings)), nil
	}
	return passed("%s", detail), err
}

func (p *pageChecks) checkTeardown(ctx context.Context) (battery.Verdict, error) {
	return p.checkJourney(ctx, func() (string, error) {
		detail := "the right tools on the start page"
		if routes := len(p.Battery.Contract.Routes); routes > 0 {
			detail = fmt.Sprintf("the right tools through %s and back", words.Count(routes, "route"))
		}
		teardown, _ := p.Battery.Contract.TeardownFor(p.mode)
		if err := p.tour(ctx); err != nil || !*teardown.Pagehide {
			return detail, err
		}
		left, err := p.tab.Pagehide(ctx)
		if len(left) > 0 {
			err = wrongError("after pagehide: want no tools, got " + list(left))
		}
		return detail + ", and none after pagehide", err
	})
}

func (p *pageChecks) checkBFCache(ctx context.Context) (battery.Verdict, error) {
	arrive := func(journey error) error {
		if err := p.arrive(ctx, "", journey); err != nil {
			return fmt.Errorf("after leaving and coming Back: %w", err)
		}
		return nil
	}
	how := browser.NotKept
	if p.hasCache {
		v, err := p.checkJourney(ctx, func() (detail string, err error) {
			if how, err = p.leaveAndReturn(ctx); err != nil || how != browser.Restored {
				return "", cmp.Or(err, errLoadedAgain)
			}
			return "the tools are there after Back", arrive(nil)
		})
		if !errors.Is(err, errLoadedAgain) {
			return v, err
		}
	}
	if how == browser.NeverKept {
		return passed("the browser never keeps this page, so Back loads it again"), nil
	}
	return p.checkJourney(ctx, func() (string, error) {
		return "the tools are there after pagehide and pageshow, sent in place of a back/forward cache", arrive(p.tab.ImitateCache(ctx))
	})
}

// leaveAndReturn tries a page that was not kept once more, after a reload. What ruled the cache out may belong
// to a first visit alone, such as a login or a new cookie on a no-store page.
func (s *session) leaveAndReturn(ctx context.Context) (browser.Return, error) {
	how, err := s.tab.LeaveAndReturn(ctx)
	if err != nil || how != browser.NeverKept {
		return how, err
	}
	// The load that Back made may have taken its data from the HTTP cache, as it was before the login.
	if s.arrive(ctx, "", s.tab.Reload(ctx)) != nil {
		return how, s.tab.Err() // a load may forget the login, and the tools with it
	}
	if again, err := s.tab.LeaveAndReturn(ctx); err != nil || again == browser.Restored {
		return again, err
	}
	return how, nil
}

// errLoadedAgain ends a journey whose page is a new one, which other checks have judged.
var errLoadedAgain = errors.New("the page was loaded again")

// rightSet is the names that belong on a route. A new tool that is there from the first is the contract's business.
func (s *session) rightSet(route string) []string {
	names := slices.Concat(s.Battery.Contract.ToolNames(battery.PageSurface, route), s.offered[route])
	slices.Sort(names)
	return slices.Compact(names)
}

// tour goes to each route and back, twice, since a page that mounts its tools badly shows it on the second visit.
func (s *session) tour(ctx context.Context) error {
	home, routes := s.tab.Place().URL, s.Battery.Contract.RouteNames()
	for _, name := range slices.Concat(routes, routes) {
		route := s.Battery.Contract.Routes[name]
		if err := s.arrive(ctx, name, s.act(ctx, route.Steps)); err != nil {
			return fmt.Errorf("on route %s: %w", name, err)
		}
		if err := s.arrive(ctx, "", s.goBack(ctx, route, home)); err != nil {
			return fmt.Errorf("back from route %s: %w", name, err)
		}
	}
	return nil
}

// arrive checks the tools at the end of a journey, unless that failed.
func (s *session) arrive(ctx context.Context, route string, journey error) error {
	if journey != nil {
		return journey
	}
	want := s.rightSet(route)
	if err := s.settleOnNames(ctx, s.Battery.Driver.ToolsWithin, want); err != nil {
		return err
	}
	if wrong := compareNames(want, s.names(s.listing)); wrong != "" {
		return wrongError(wrong)
	}
	return nil
}

// goBack takes the route's own way back, or presses the back button as often as its steps may have moved on.
func (s *session) goBack(ctx context.Context, route battery.Route, home string) error {
	if len(route.Back) > 0 {
		return s.act(ctx, route.Back)
	}
	for range route.Steps {
		if err := s.act(ctx, []battery.Step{{Back: true}}); err != nil || s.tab.Place().URL == home {
			return err
		}
	}
	return nil
}
