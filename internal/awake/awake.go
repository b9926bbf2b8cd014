// Package awake keeps time-outs that stand still while this program does. After a suspended machine
// or a stopped process, an ordinary deadline has passed although the other side never had its time.
package awake

import (
	"context"
	"errors"
	"time"
)

const (
	tick = 50 * time.Millisecond
	// longestTick is the most that one tick counts for. The rest of a longer one was a pause.
	longestTick = 4 * tick
)

// WithTimeout returns a context that ends once the program has run for that long. Zero means never.
// Ask TimedOut why it ended, since its Err is context.Canceled either way.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if timeout > 0 {
		go func() {
			for left := timeout; left > 0; {
				start := time.Now()
				if Sleep(ctx, min(left, tick)) != nil {
					return
				}
				left -= min(time.Since(start), longestTick)
			}
			cancel(context.DeadlineExceeded)
		}()
	}
	return ctx, func() { cancel(nil) }
}

// TimedOut reports whether a context ended by a time-out, of this package's or an ordinary one.
func TimedOut(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.DeadlineExceeded)
}

// Sleep waits for that long, or returns the context's error.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
