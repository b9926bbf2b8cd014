package watcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/store"
)

const (
	firstResend   = 2 * time.Second
	longestResend = 10 * time.Minute
	// longestPause bounds Retry-After, so that one absurd reply cannot hold alerts back for days.
	longestPause = time.Hour
	sendTimeout  = 3 * time.Minute
)

// deliver sends what is waiting, oldest first, and returns what still is. A message that cannot go
// holds back the later ones of its channel, and no others. Hold the store's lock.
func (w *Watcher) deliver(ctx context.Context, backOff bool) ([]store.Outgoing, error) {
	queue, err := w.Store.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	var waiting []store.Outgoing
	blocked := map[string]bool{}
	for _, out := range queue {
		if !blocked[out.Channel] && resendIn(out.Attempt, backOff, time.Now()) == 0 && ctx.Err() == nil {
			sent, err := w.send(ctx, &out)
			if err != nil {
				return queue, fmt.Errorf("deliver message %s: %w", out.Message.ID, err)
			}
			if sent {
				continue
			}
		}
		blocked[out.Channel] = true
		waiting = append(waiting, out)
	}
	return waiting, nil
}

// resendIn says how long a message must still wait. The receiver's pause binds everyone;
// our own back-off binds only the daemon.
func resendIn(attempt store.Attempt, backOff bool, now time.Time) time.Duration {
	wait := min(attempt.Pause, longestPause)
	if backOff && attempt.Failures > 0 {
		wait = max(wait, min(firstResend<<min(attempt.Failures-1, 16), longestResend))
	}
	if !decide.Within(attempt.FailedAt, now, wait) {
		return 0
	}
	return wait - now.Sub(attempt.FailedAt)
}

// send makes one attempt. Its error is the store's; a sender's goes into the attempt.
func (w *Watcher) send(ctx context.Context, out *store.Outgoing) (sent bool, err error) {
	defer w.moved()
	message := out.Message
	if message.ReplyTo, err = w.Store.Thread(ctx, out.Channel, out.Follows); err != nil {
		return false, err
	}
	// If the process dies from here on, the next attempt must look before it posts.
	inFlight := out.Attempt
	inFlight.Progress.Uncertain = true
	if err := w.Store.Attempted(ctx, message.ID, inFlight); err != nil {
		return false, err
	}

	sendCtx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	progress, sendErr := w.senderFor(out.Channel).Send(sendCtx, message, out.Attempt.Progress)
	// What happened is recorded even while shutting down.
	ctx = context.WithoutCancel(ctx)
	if sendErr == nil {
		for _, warning := range progress.Warnings {
			w.Log.Warn("a message went incomplete", "message", message.ID, "what", warning)
		}
		return true, w.Store.Delivered(ctx, message.ID, progress, time.Now())
	}

	out.Attempt = store.Attempt{Progress: progress, Failures: out.Attempt.Failures + 1, FailedAt: time.Now().UTC(), Error: sendErr.Error()}
	if failure, ok := errors.AsType[*notify.Failure](sendErr); ok {
		out.Attempt.Operator, out.Attempt.Pause = failure.Operator, failure.RetryAfter
	}
	if out.Attempt.Operator {
		w.Log.Error("a message cannot be delivered until the set-up is mended; it stays queued", "message", message.ID, "error", sendErr)
	} else {
		w.Log.Warn("a message was not delivered and will be tried again", "message", message.ID, "error", sendErr)
	}
	return false, w.Store.Attempted(ctx, message.ID, out.Attempt)
}

// readdress lets waiting messages follow their sites out of a channel that no site has any more.
// The default receiver would get them otherwise, and there may be none.
func (c *cycle) readdress(ctx context.Context) {
	for _, stored := range c.State.Sites {
		site, configured := lists.Find(c.w.Sites, func(s Site) bool { return s.Name == stored.Name })
		if !configured || slices.ContainsFunc(c.w.Sites, func(s Site) bool { return s.Channel == stored.Channel }) {
			continue
		}
		// A site that has just left the config is told of there too.
		for i := range c.State.Sites {
			if c.State.Sites[i].Channel == stored.Channel {
				c.State.Sites[i].Channel = site.Channel
			}
		}
		if c.in.DryRun {
			continue
		}
		if err := c.w.Store.Readdress(ctx, stored.Channel, site.Channel); err != nil {
			c.w.Log.Warn("cannot hand a site's waiting messages to its new receiver", "site", site.Name, "error", err)
		}
	}
}

// senderFor finds a home for a message whose channel has left the config since it was queued.
func (w *Watcher) senderFor(channel string) notify.Sender {
	if sender, ok := w.Senders[channel]; ok {
		return sender
	}
	return w.Senders[""]
}
