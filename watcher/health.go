package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/watcher/store"
)

// stuckAfter is longer than any one step may take: a download, an SDK's upgrade, or a message.
const stuckAfter = 30 * time.Minute

const outboxReadTimeout = 10 * time.Second

// work is how the daemon's last cycle or resend ended.
type work struct{ err error }

// Stuck reports whether a cycle has stopped making progress. Only a restart mends that.
func (w *Watcher) Stuck() bool {
	movedAt := w.movedAt.Load()
	return movedAt != nil && time.Since(*movedAt) > stuckAfter
}

// Health says why an alert would not reach anyone now, or is nil. A failing site is not ill health.
func (w *Watcher) Health() error {
	if w.Stuck() {
		return fmt.Errorf("a cycle has made no progress for %s", stuckAfter)
	}
	if last := w.lastWork.Load(); last != nil && last.err != nil {
		return fmt.Errorf("the last cycle failed: %w", last.err)
	}
	// The outbox is read afresh: it outlasts a restart, and `check-now` may have emptied it.
	ctx, cancel := context.WithTimeout(context.Background(), outboxReadTimeout)
	defer cancel()
	waiting, err := w.Store.Waiting(ctx)
	if err != nil {
		return fmt.Errorf("the outbox cannot be read: %w", err)
	}
	for _, out := range waiting {
		if w.undeliverable(out) {
			since := out.Message.Created.UTC().Format("2006-01-02 15:04 MST")
			return fmt.Errorf("a message has waited since %s: %s", since, cmp.Or(out.Attempt.Error, "it has not been tried"))
		}
	}
	return nil
}

func (w *Watcher) undeliverable(out store.Outgoing) bool {
	switch age := time.Since(out.Message.Created); {
	case out.Attempt.Operator:
		return true
	case age < 0:
		// The clock was set back, so its age is unknown.
		return out.Attempt.Failures > 0
	default:
		return age > w.BlindAfter
	}
}

// beat tells a dead man's switch that the cycle ran and that its messages arrived.
func (w *Watcher) beat(ctx context.Context) {
	if w.Heartbeat == "" {
		return
	}
	err := ping(ctx, w.Heartbeat.Reveal())
	// The address is the secret, and a url.Error holds all of it.
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if err != nil {
		w.Log.Warn("cannot send the heartbeat", "error", err)
	}
}

func ping(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Close = true
	client := http.Client{
		Timeout: 10 * time.Second,
		// Following one would hand the address to the next host, as the Referer.
		CheckRedirect: httprule.NoRedirect,
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("status %d", reply.StatusCode)
	}
	return nil
}
