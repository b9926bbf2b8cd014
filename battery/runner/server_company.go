package runner

import (
	"context"
	"errors"
	"fmt"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
)

// sharedServer finds the server that keeps one server object for all its requests, and so serves one at a time.
type sharedServer struct {
	connection
	// untried holds the cases whose call may be repeated, and has not yet had company.
	untried map[string]bool
}

const errOneAtATime = wireError("while this call runs, any other request gets HTTP 500: make a server object and a transport for each request")

func (s sharedServer) Call(ctx context.Context, call surface.Call) (surface.Reply, error) {
	if !s.untried[call.Case] {
		return s.connection.Call(ctx, call)
	}
	delete(s.untried, call.Case)
	reply, company, err := s.CallInCompany(ctx, call)
	switch {
	case company.Came && errors.Is(err, mcpclient.ErrDropped):
		return reply, fmt.Errorf("%w: check that a second request, as was sent meanwhile, does not close the first", err)
	case company.Refused && err == nil && s.refusesAgain(ctx, call):
		return reply, errOneAtATime
	}
	return reply, err
}

// refusesAgain tells a rule from a 500 that came by chance.
func (s sharedServer) refusesAgain(ctx context.Context, call surface.Call) bool {
	for range 2 {
		if _, company, _ := s.CallInCompany(ctx, call); !company.Refused {
			return false
		}
	}
	return true
}

// firstRepeatable names each tool's first repeatable case that expects a result, and its first that
// expects an error. The latter cannot stand for both, since a bad input seldom reaches the handler.
func (j *cases) firstRepeatable() map[string]bool {
	type kind struct {
		tool    string
		refused bool
	}
	ids, seen := map[string]bool{}, map[kind]bool{}
	for _, c := range j.sheet.cases {
		wantError, _ := c.WantError()
		if k := (kind{c.Tool, wantError.Occurs}); !seen[k] && j.repeatable(c) {
			ids[c.ID], seen[k] = true, true
		}
	}
	return ids
}
