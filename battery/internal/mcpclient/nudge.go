package mcpclient

import (
	"context"
	"time"

	"webmcp-watcher/internal/awake"
)

var errSwallowed = blame(ErrUnusable, "the MCP server answered only after it had swallowed a later message: "+
	"a handler, or a program that it starts, reads standard input, so a client waits for ever")

// silence fires when it is time for a nudge.
func (s *session) silence() <-chan time.Time {
	if _, onStdio := s.link.(*command); !onStdio || s.nudgeAfter == 0 {
		return nil
	}
	return time.After(s.nudgeAfter)
}

// nudge sends a request that changes nothing. A Go server can stall in its garbage collector
// while it reads standard input, and stays so until more comes.
func (s *session) nudge(ctx context.Context) *outgoing {
	method := "ping"
	if s.stateless() {
		method = methodDiscover
	}
	request := s.request(method, nil)
	_ = s.link.send(ctx, request) // a link that fails also ends the inbox
	return &request
}

// swallowed reports whether a nudge never reached the server, which shows in its answering only the next.
func (s *session) swallowed(ctx context.Context, nudge outgoing) bool {
	ctx, cancel := awake.WithTimeout(ctx, pulsePatience)
	defer cancel()
	next, answersNudges := s.nudge(ctx), false
	for {
		select {
		case m := <-s.inbox.messages:
			if m.answers(nudge) || s.receive(ctx, m, nudge) != nil {
				return false
			}
			answersNudges = answersNudges || m.answers(*next)
		case <-ctx.Done():
			return answersNudges
		}
	}
}
