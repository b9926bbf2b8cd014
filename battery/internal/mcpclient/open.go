package mcpclient

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

// A request that changes nothing has this many tries, with a growing pause between them.
const (
	maxTries   = 3
	retryPause = 250 * time.Millisecond
)

func open(ctx context.Context, options Options) (*session, error) {
	if len(options.Command) > 0 {
		return openCommand(ctx, options)
	}
	return openURL(ctx, options)
}

// openCommand starts a server up to three times. Some older ones exit on server/discover or never
// answer it. Discovery has two tries, so that one slow or failed start does not read as a change of protocol.
func openCommand(ctx context.Context, options Options) (*session, error) {
	s, first := startSession(ctx, options)
	if !errors.Is(first, surface.ErrDead) || options.Exact && errors.Is(first, ErrProtocolRefused) {
		return s, first
	}
	protocols := []string{options.Protocol}
	if options.wantsDiscovery() && !options.Exact {
		protocols = append(protocols, lastStateful)
	}
	for _, protocol := range protocols {
		if ctx.Err() != nil {
			break
		}
		again, stderr := options, &gate{to: options.Stderr}
		again.Protocol, again.Stderr = protocol, stderr
		if s, err := startSession(ctx, again); err == nil {
			stderr.open.Store(true)
			return s, nil
		}
	}
	if ctx.Err() != nil && !awake.TimedOut(ctx) {
		return nil, ctx.Err()
	}
	return nil, first
}

func startSession(ctx context.Context, options Options) (*session, error) {
	ctx, cancel := awake.WithTimeout(ctx, options.Timeout)
	defer cancel()
	s := &session{inbox: newInbox(), plain: options.Plain}
	var err error
	if s.link, err = startCommand(ctx, options, s.inbox); err != nil {
		return nil, err
	}
	if options.wantsDiscovery() {
		err = s.discover(ctx, options)
	}
	if !options.wantsDiscovery() || errors.Is(err, ErrProtocolRefused) && !options.Exact {
		err = s.initialize(ctx, options)
	}
	if err == nil {
		return s, nil
	}
	s.close()
	if errors.Is(err, surface.ErrHung) {
		return nil, blame(surface.ErrDead, "the MCP server did not start in time")
	}
	return nil, err
}

// gate drops what is written until it is open, so that a server's last words are shown once.
type gate struct {
	to   io.Writer
	open atomic.Bool
}

func (g *gate) Write(p []byte) (int, error) {
	if g.to == nil || !g.open.Load() {
		return len(p), nil
	}
	return g.to.Write(p)
}

// dialer finds out which handshake and which transport a URL speaks.
type dialer struct {
	options Options
	// heard says that something there has answered in JSON-RPC, so it is no mere gateway.
	heard bool
}

func openURL(ctx context.Context, options Options) (*session, error) {
	ctx, cancel := awake.WithTimeout(ctx, options.Timeout)
	defer cancel()
	d := &dialer{options: options}
	s, err := d.dial(ctx)
	broken := statusOf(err) == http.StatusInternalServerError
	wasBroken := options.Strikes.note(methodInitialize, statusOf(err), broken && d.heard)
	switch {
	case options.stoppedBehind(ctx, err):
		return nil, errStopped
	case errors.Is(err, surface.ErrHung):
		return nil, errors.New("the MCP server did not answer in time") // a host that was never reached is not a broken site
	case broken && (d.heard || wasBroken):
		return nil, blame(surface.ErrDead, "%v again and again", err)
	case errors.Is(err, errSessionExpired), errors.Is(err, surface.ErrNeverRan):
		return nil, blame(surface.ErrDead, "the MCP handshake failed: %v", err)
	}
	return s, err
}

func (d *dialer) dial(ctx context.Context) (*session, error) {
	var brokenDiscovery error
	if d.options.wantsDiscovery() {
		s, err := d.patiently(ctx, newStreamable, (*session).discover)
		// An outage must not read as a change of protocol. Only a 500 that comes every time is how some old servers say no.
		if statusOf(err) == http.StatusInternalServerError {
			err = refusal{err}
		}
		if d.options.Exact || !errors.Is(err, ErrProtocolRefused) {
			return s, err
		}
		if statusOf(causeOf(err)) == http.StatusInternalServerError || droppedHandshake(err) {
			brokenDiscovery = causeOf(err)
		}
	}
	s, err := d.patiently(ctx, newStreamable, (*session).initialize)
	if err == nil {
		s.BrokenDiscovery = brokenDiscovery
	}
	if _, refused := errors.AsType[refusal](err); !refused {
		return s, err
	}
	s, older := d.patiently(ctx, newLegacySSE, (*session).initialize)
	if errors.Is(older, errNoLegacySSE) {
		return nil, err
	}
	if older == nil {
		s.LegacySSE = true
	}
	return s, older
}

type (
	transport func(context.Context, Options, *inbox) (link, error)
	handshake func(*session, context.Context, Options) error
)

// patiently tries a handshake until it gets something other than the status of an outage.
func (d *dialer) patiently(ctx context.Context, connect transport, greet handshake) (*session, error) {
	for try := 1; ; try++ {
		s, err := d.once(ctx, connect, greet)
		passing := isOutage(statusOf(err)) || droppedHandshake(err)
		if !passing || try == maxTries || pauseAfter(ctx, try, err) != nil {
			return s, err
		}
	}
}

func droppedHandshake(err error) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && errors.Is(refused.cause, ErrDropped)
}

// pauseAfter waits before another try, where time may help.
func pauseAfter(ctx context.Context, try int, err error) error {
	if status := statusOf(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		return nil
	}
	return awake.Sleep(ctx, time.Duration(try)*retryPause)
}

func (d *dialer) once(ctx context.Context, connect transport, greet handshake) (*session, error) {
	s := &session{inbox: newInbox(), plain: d.options.Plain}
	var err error
	if s.link, err = connect(ctx, d.options, s.inbox); err != nil {
		return nil, err
	}
	err = greet(s, ctx, d.options)
	_, inJSONRPC := errors.AsType[*RPCError](causeOf(err))
	d.heard = d.heard || inJSONRPC || s.result != nil
	if err != nil {
		s.close()
		return nil, err
	}
	if link, ok := s.link.(*streamable); ok && !s.stateless() {
		link.listen(ctx, s.header())
	}
	return s, nil
}

func causeOf(err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.cause
	}
	return err
}
