package runner

import (
	"context"
	"errors"
	"fmt"

	"webmcp-watcher/battery/internal/browser"
)

// routeWalk is what came of taking the contract's routes without the API, apart from the pages' own errors.
type routeWalk struct {
	// unreached has a note for each route whose steps failed. That is no fault, since a site may offer the way only to agents.
	unreached []string
	err       error
}

// walkRoutes takes each route from a new visit, as the contract check does in the modes that have one.
func (s *session) walkRoutes(ctx context.Context) routeWalk {
	var walk routeWalk
	for _, route := range s.Battery.Contract.RouteNames() {
		err := s.walkTo(ctx, route)
		if step, ok := errors.AsType[*browser.StepError](err); ok {
			walk.unreached = append(walk.unreached, fmt.Sprintf("route %s was not reached without the API: %v", route, step))
			err = s.tab.Linger(ctx)
		}
		if err != nil {
			walk.err = fmt.Errorf("route %s: %w", route, err)
			break
		}
	}
	return walk
}

func (s *session) walkTo(ctx context.Context, route string) error {
	if err := s.visit(ctx); err != nil {
		return err
	}
	// With no tools to wait for, the start page may not have run its code yet.
	if err := s.tab.Linger(ctx); err != nil {
		return err
	}
	if err := s.act(ctx, s.Battery.Contract.Routes[route].Steps); err != nil {
		return err
	}
	return s.tab.Linger(ctx)
}
