package runner

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/surface"
)

// engineError matches what JavaScript itself throws, as opposed to a tool's own refusal.
var engineError = regexp.MustCompile(`\bCannot (read|set) properties of (undefined|null)\b|\bCannot destructure property\b|\S is not (a function|defined|iterable|a constructor)\b`)

// locate leaves the tab where the tool is: where the contract says, or else on the first page that offers it.
func (c *caller) locate(ctx context.Context) error {
	s, contract := c.cases.page, &c.Battery.Contract
	routes := append([]string{""}, contract.RouteNames()...)
	if _, onStart := contract.Page[c.Tool]; c.frozen && !onStart {
		routes = contract.RoutesWith(c.Tool)
	}
	for _, route := range routes {
		c.called.Route = route
		if err := c.revisit(ctx); err != nil {
			return err
		}
		if c.frozen {
			if _, err := s.find(ctx, c.Tool); err != nil {
				return err
			}
		}
		if err := c.admit(s.listing.Tools); !errors.Is(err, errNotOffered) {
			return err
		}
	}
	return errNotOffered
}

// revisit opens the site afresh, and goes to the call's route.
func (c *caller) revisit(ctx context.Context) error { return c.cases.page.goTo(ctx, c.called.Route) }

// goTo is reach for a route that may be the start page.
func (s *session) goTo(ctx context.Context, route string) error {
	if route == "" {
		if err := s.visit(ctx); err != nil {
			return err
		}
		_, err := s.Tools(ctx)
		return err
	}
	return wrapRoute(route, s.reach(ctx, route))
}

// approach runs the earlier cases, and works out the steps that a case at the battery's end would need.
func (c *caller) approach(ctx context.Context) error {
	s, all := c.cases.page, c.Battery.CasesFor(c.called.Mode)
	c.called.Before = c.stepsAfter(all)
	earlier := c.cases.sheet.cases
	if len(earlier) == 0 {
		return nil
	}
	err := s.visit(ctx)
	if err == nil {
		err = c.runEarlier(ctx)
	}
	if err != nil {
		return err
	}
	last := slices.IndexFunc(all, func(one battery.Case) bool { return one.ID == earlier[len(earlier)-1].ID })
	between := all[last+1:]
	if c.ForCase && len(between) > 0 {
		// A run loads these pages on its way to the new case, which must expect only what outlasts them.
		if loads := pageLoads(between, c.called.Before); len(loads) > 0 {
			if err := s.act(ctx, loads); err != nil {
				return err
			}
			c.note("a run opens another address between the case %s and this one, so the call did too. "+
				"What the page keeps only in memory may be gone by then: to check that, move %[1]s to the end and save this again", all[last].ID)
			earlier = append(slices.Clone(earlier), battery.Case{Before: loads[len(loads)-1:]})
		}
	}
	// Staying put keeps what the cases left in the page's memory.
	var steps []battery.Step
	if _, err = s.find(ctx, c.Tool); errors.Is(err, surface.ErrMissing) {
		steps = c.stepsAfter(earlier)
		err = s.act(ctx, steps)
	}
	if len(between) == 0 {
		c.called.Before = steps
	}
	return err
}

// pageLoads returns the goto steps of some cases and then of own, except those that need a saved value.
func pageLoads(cases []battery.Case, own []battery.Step) []battery.Step {
	var steps []battery.Step
	for _, one := range cases {
		steps = append(steps, one.Before...)
	}
	return slices.DeleteFunc(append(steps, own...), func(step battery.Step) bool {
		return step.Goto == "" || len(match.Names(step.Goto)) > 0
	})
}

// stepsAfter returns the steps that lead to the call's route from where some cases leave the page.
func (c *caller) stepsAfter(cases []battery.Case) []battery.Step {
	home := []battery.Step{{Goto: cmp.Or(c.start.EscapedPath(), "/")}}
	if c.start.RawQuery != "" || c.start.Fragment != "" {
		home[0].Goto = "#" // the site's address as it is, whose query may hold a secret
	}
	away := false
	for _, one := range cases {
		if len(one.Before) > 0 {
			away = !reflect.DeepEqual(one.Before, home)
		}
		away = away || one.Expect.Tools != nil
	}
	steps := c.Battery.Contract.Routes[c.called.Route].Steps
	if startsAnywhere := len(steps) > 0 && steps[0].Goto != ""; away && !startsAnywhere {
		return slices.Concat(home, steps)
	}
	return steps
}

// noteTools keeps the page's tools if the call has changed them.
func (c *caller) noteTools(ctx context.Context, before []string) {
	s := c.cases.page
	if s.settle(ctx, 0, anyListing) != nil {
		return
	}
	if after := s.names(s.listing); !slices.Equal(before, after) {
		c.called.Tools = append([]string{}, after...)
	}
}

// noteClues adds what may explain a call that went wrong, and the errors that the battery would fail on.
func (c *caller) noteClues(ctx context.Context, began time.Time) {
	s := c.cases.page
	if s.tab == nil || c.called.Unanswered != "" {
		return
	}
	v := battery.Verdict{Fault: battery.FaultEffect}
	switch {
	case c.called.Failure == surface.ErrMissing.Error():
		v.Fault = battery.FaultMissingTool
	case c.called.Failure != "" || c.called.Crashed:
	case len(s.scriptErrors(s.seen().problems)) > 0:
		v.Fault = battery.FaultScript
	default:
		return
	}
	for _, clue := range s.clues(ctx, v, began) {
		c.note("%s", clue)
	}
}
