package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/surface"
)

var _ surface.Surface = (*session)(nil)

// errNoForms is why a case is skipped in polyfill mode: the site has the form, which is all it can do.
var errNoForms = errors.New("this polyfill has no form tools")

// settle lists the tools once they are as wanted, or the page has gone quiet. It then lets the
// page finish what it has begun, since that may add one tool too many.
func (s *session) settle(ctx context.Context, patience time.Duration, wanted func(browser.Listing) bool) error {
	_, err := s.tab.AwaitTools(ctx, patience, wanted)
	if err == nil {
		err = s.tab.Linger(ctx)
	}
	if err == nil {
		_, err = s.Tools(ctx)
	}
	return err
}

// settleOn is settle for what the contract has on a route.
func (s *session) settleOn(ctx context.Context, route string, patience time.Duration) error {
	return s.settle(ctx, patience, func(l browser.Listing) bool {
		// A contract that is about to be captured says nothing of when the last tool has come.
		return !s.capturing && len(s.compare(l, route)) == 0
	})
}

func (s *session) settleOnNames(ctx context.Context, patience time.Duration, names []string) error {
	return s.settle(ctx, patience, func(l browser.Listing) bool { return slices.Equal(s.names(l), names) })
}

func (s *session) awaitStartTools(ctx context.Context) error {
	patience := time.Until(s.opened.Add(s.Battery.Driver.ToolsWithin))
	var err error
	if names, again := s.offered[""]; again {
		err = s.settleOnNames(ctx, patience, names)
	} else {
		err = s.settleOn(ctx, "", patience)
		s.offered[""] = s.names(s.listing)
	}
	s.absent, s.absentAt = without(s.Battery.Contract.ToolNames(battery.PageSurface, ""), s.listing.Names()), s.tab.Place()
	return err
}

// Tools lists what the page offers now.
func (s *session) Tools(ctx context.Context) ([]battery.Tool, error) {
	listing, err := s.tab.List(ctx)
	// A page's own polyfill can be tried only where it is.
	if err == nil && s.abilities == nil && listing.Engine {
		// One that turns the site away would do the same to a probe, and it is the site's failure that counts.
		if turnedAway := len(listing.Tools) == 0 && (listing.Refusal != "" || len(s.tab.Refusals()) > 0); !turnedAway {
			err = s.calibrate(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	s.listing = listing
	return listing.Tools, nil
}

// names returns the sorted names of a listing, with the forms that the engine cannot make tools of.
func (s *session) names(l browser.Listing) []string {
	return slices.Sorted(slices.Values(append(l.Names(), s.unusableForms(l)...)))
}

func (s *session) unusableForms(l browser.Listing) []string {
	if s.abilities == nil || s.abilities.Forms {
		return nil
	}
	frozen := s.Battery.Contract.ToolNames(battery.PageSurface, "")
	for _, route := range s.Battery.Contract.RouteNames() {
		frozen = append(frozen, s.Battery.Contract.ToolNames(battery.PageSurface, route)...)
	}
	return slices.DeleteFunc(without(l.Forms, l.Names()), func(name string) bool { return !slices.Contains(frozen, name) })
}

// find returns a tool. It waits for one that is not there, but only once in one place.
func (s *session) find(ctx context.Context, name string) (battery.Tool, error) {
	index := func() int {
		return slices.IndexFunc(s.listing.Tools, func(t battery.Tool) bool { return t.Name == name })
	}
	if place := s.tab.Place(); place != s.absentAt {
		s.listing, s.absent, s.absentAt = browser.Listing{}, nil, place
	}
	if index() < 0 && !slices.Contains(s.absent, name) {
		s.absent = append(s.absent, name)
		_, err := s.tab.AwaitTools(ctx, s.Battery.Driver.ToolsWithin, func(l browser.Listing) bool { return slices.Contains(s.names(l), name) })
		if err != nil {
			return battery.Tool{}, err
		}
	}
	if index() < 0 {
		if _, err := s.Tools(ctx); err != nil {
			return battery.Tool{}, err
		}
	}
	switch i := index(); {
	case i >= 0:
		s.absent = without(s.absent, []string{name})
		return s.listing.Tools[i], nil
	case slices.Contains(s.unusableForms(s.listing), name):
		return battery.Tool{}, errNoForms
	}
	return battery.Tool{}, surface.ErrMissing
}

// Call runs a tool once.
func (s *session) Call(ctx context.Context, call surface.Call) (surface.Reply, error) {
	s.untouched = false
	for remembered := true; ; remembered = false {
		tool, err := s.find(ctx, call.Tool)
		if err != nil {
			return surface.Reply{}, err
		}
		reply, err := s.tab.Call(ctx, browser.Call{Call: call, Form: tool.AutoSubmit != nil, Abilities: *s.abilities})
		if err == nil {
			return reply, s.tab.CallOutage()
		}
		if !errors.Is(err, surface.ErrMissing) || !remembered {
			return reply, err
		}
		// It has left since the last listing, so nothing was called. It may be about to come back.
		s.listing = browser.Listing{}
	}
}
