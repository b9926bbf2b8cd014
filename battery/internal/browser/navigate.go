package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/surface"
)

// loadState follows the top frame.
type loadState struct {
	url string
	// requested is set from the page's wish to leave until the load starts, which it may never do.
	requested bool
	busy      bool
	committed bool
	parsed    bool
	// documents counts the documents shown, and moves those plus the changes of URL within one.
	documents, moves int
	// restored says that the document came out of the back/forward cache, and neverKept that the last one asked for cannot.
	restored, neverKept bool
	// frameOrigins are those of the document's cross-origin frames.
	frameOrigins []string
}

func (t *Tab) followLoading(event connection.Event) {
	l := &t.loading
	switch e := event.(type) {
	case connection.LeaveRequested:
		l.requested = true
	case connection.LoadStarted:
		l.requested, l.busy, l.committed, l.parsed = false, true, false, false
	case connection.Committed:
		l.url, l.restored, l.frameOrigins = e.URL, e.Restored, nil
		l.requested, l.committed, l.parsed = false, true, e.Restored
		l.documents++
		l.moves++
		t.api.changes++
		t.network.leave(e.Loader)
	case connection.Parsed:
		l.parsed = true
	case connection.LoadStopped:
		l.busy = false
	case connection.Moved:
		l.url, l.requested = e.URL, false
		l.moves++
	case connection.FrameCommitted:
		origin := originOf(e.URL)
		if origin != "" && origin != originOf(l.url) && !slices.Contains(l.frameOrigins, origin) {
			l.frameOrigins = append(l.frameOrigins, origin)
		}
	case connection.NeverCached:
		l.neverKept = true
	}
}

// awaitingServer reports whether a navigation has had no answer yet. Until then the page takes no commands.
func (t *Tab) awaitingServer() (waiting bool) {
	t.locked(func() { waiting = t.loading.busy && !t.loading.committed && t.network.awaitsDocument() })
	return waiting
}

// Place says where a tab is.
type Place struct {
	URL string
	// Document changes with each load.
	Document int
}

// Place returns where the tab is now.
func (t *Tab) Place() (p Place) {
	t.locked(func() { p = Place{t.loading.url, t.loading.documents} })
	return p
}

// PageError says that the site answered with a status that is its own fault, such as 404.
type PageError struct {
	Path   string
	Status int
}

func (e *PageError) Error() string { return fmt.Sprintf("%s answered HTTP %d", e.Path, e.Status) }

// Load opens an address, which may be relative to the site, and waits for the page.
func (t *Tab) Load(ctx context.Context, address string) error {
	target, err := t.options.Site.Parse(address)
	if err != nil {
		return err
	}
	if target.Scheme != "http" && target.Scheme != "https" {
		return fmt.Errorf("%q is not an http or https address", address)
	}
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	return t.load(ctx, target)
}

func (t *Tab) load(ctx context.Context, target *url.URL) error {
	var moves int
	t.locked(func() {
		moves, t.network.document = t.loading.moves, documentResponse{}
		t.navigation.underWay = false // a download, say, has asked to leave and never did
	})
	err := t.page.Navigate(ctx, target.String())
	t.page.Flush()
	if reason, failed := errors.AsType[connection.Unreachable](err); failed {
		if err := t.documentStatus(target); err != nil {
			return err
		}
		return fmt.Errorf("the site cannot be reached: %w", reason)
	}
	if err == nil {
		err = t.await(ctx, func() bool { return t.loading.moves > moves })
	}
	if err == nil {
		err = t.awaitLoad(ctx)
	}
	if err = t.explain(ctx, err); errors.Is(err, surface.ErrHung) {
		return errors.New("the site did not finish loading in time")
	} else if err != nil {
		return err
	}
	return t.documentStatus(target)
}

// Outage reports whether a status is an outage or a closed door, which say nothing about the site's code.
func Outage(status int) bool {
	return status >= 500 || slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
	}, status)
}

func (t *Tab) documentStatus(target *url.URL) error {
	var status int
	t.locked(func() { status = t.network.document.status })
	switch {
	case status < 400:
		return nil
	case Outage(status):
		return fmt.Errorf("the site answered HTTP %d", status)
	}
	return &PageError{Path: cmp.Or(target.Path, "/"), Status: status}
}

// awaitLoad waits for a navigation that is under way. Once the document is parsed, a slow image
// or font gets only the settling time.
func (t *Tab) awaitLoad(ctx context.Context) error {
	l := &t.loading
	for {
		if !t.awaitFor(ctx, t.options.Settle, func() bool { return !l.requested }) {
			t.locked(func() { l.requested = false })
		}
		if err := t.await(ctx, func() bool { return !l.busy || l.parsed }); err != nil {
			return err
		}
		t.awaitFor(ctx, min(t.options.Settle, remaining(ctx)/2), func() bool { return !l.busy || !l.parsed || l.requested })
		again := false
		t.locked(func() {
			if again = l.requested || l.busy && !l.parsed; !again {
				l.busy = false
			}
		})
		if !again {
			return ctx.Err()
		}
	}
}

func remaining(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline)
}

// back is the browser's back button.
func (t *Tab) back(ctx context.Context) error {
	var moves int
	t.locked(func() { moves = t.loading.moves })
	if err := t.page.Back(ctx); errors.Is(err, connection.ErrNoHistory) {
		return obstacle(err.Error())
	} else if err != nil {
		return err
	}
	return t.await(ctx, func() bool { return t.loading.moves > moves })
}
