package mcpclient

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"webmcp-watcher/battery/internal/surface"
)

// lastStateful is the newest version that opens with initialize.
const lastStateful = "2025-11-25"

// connectCommand starts a server up to three times. Some older ones exit on server/discover or never
// answer it, and the SDK falls back only after a refusal. Discovery has two tries, so that one slow or
// failed start does not read as a change of protocol.
func connectCommand(ctx context.Context, options Options) (*Client, error) {
	start := func(options Options) (*Client, error) {
		ctx, cancel := options.bound(ctx)
		defer cancel()
		return connect(ctx, options)
	}
	c, first := start(options)
	if !errors.Is(first, surface.ErrDead) {
		return c, first
	}
	for _, protocol := range []string{options.Protocol, lastStateful} {
		if ctx.Err() != nil {
			break
		}
		again, stderr := options, &gate{to: options.Stderr}
		again.Protocol, again.Stderr = protocol, stderr
		if c, err := start(again); err == nil {
			stderr.open.Store(true)
			return c, nil
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	return nil, first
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

func connectURL(ctx context.Context, options Options) (*Client, error) {
	ctx, cancel := options.bound(ctx)
	defer cancel()
	const attempts = 3
	for attempt := 1; ; attempt++ {
		c, err := connect(ctx, options)
		if err != nil {
			return nil, err
		}
		// The SDK takes any failed discovery for an older server, so an outage would read as a
		// change of protocol. Only a 500 that comes every time is how some old servers say no.
		outage := c.wire.trouble()
		if outage == nil || attempt == attempts && errors.Is(outage, statusError(http.StatusInternalServerError)) {
			return c, nil
		}
		c.Close()
		if attempt == attempts {
			return nil, errors.New(outage.Error())
		}
		select {
		case <-ctx.Done():
			return nil, errors.New(outage.Error())
		case <-time.After(time.Duration(attempt) * 250 * time.Millisecond):
		}
	}
}

func (o Options) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if o.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, o.Timeout)
}
