package runner

import (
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
	return s.tab.Lifecycle(ctx, *s.abilities)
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
		{"events", list(want.Events), list(got.Events)},
	} {
		if step.want != step.got {
			findings = append(findings, fmt.Sprintf("%s: want %v, got %v", step.what, step.want, step.got))
		}
	}
	if len(findings) > 0 {
		return failed(battery.FaultLifecycle, "%s", summarize(findings)), nil
	}
	return passed("%d → %d → %d tools; %s; %s; %s", tools, tools+1, tools, got.Duplicate, got.Abort, list(got.Events)), nil
}

func (p *pageChecks) checkTeardown(ctx context.Context) (battery.Verdict, error) {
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
	teardown, _ := p.Battery.Contract.TeardownFor(p.mode)
	err := p.tour(ctx)
	if err == nil && *teardown.Pagehide {
		var left []string
		if left, err = p.tab.Pagehide(ctx); len(left) > 0 {
			err = wrongError("after pagehide: want no tools, got " + list(left))
		}
	}
	if err == nil {
		err = p.tab.Linger(ctx)
	}
	findings := p.scriptErrors(slices.DeleteFunc(p.tab.Problems(), func(problem browser.Problem) bool { return problem.Serial <= earlier }))
	switch {
	case faultOf(p.mode, err) == battery.FaultEffect:
		return failed(battery.FaultLifecycle, "%s", summarize(append([]string{err.Error()}, findings...))), nil
	case len(findings) > 0:
		return failed(battery.FaultScript, "%s", summarize(findings)), nil
	}
	v := passed("the right tools on the start page")
	if routes := len(p.Battery.Contract.Routes); routes > 0 {
		v = passed("the right tools through %s and back", words.Count(routes, "route"))
	}
	if *teardown.Pagehide {
		v.Detail += ", and none after pagehide"
	}
	return v, err
}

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
