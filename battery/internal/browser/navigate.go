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

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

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
	// unreachable is set while the browser shows its own error page.
	unreachable bool
	// frameOrigins are those of the document's cross-origin frames.
	frameOrigins []string
}

func (t *Tab) onNavigationRequested(e *proto.PageFrameRequestedNavigation) {
	if e.FrameID == t.page.FrameID && e.Disposition == proto.PageClientNavigationDispositionCurrentTab {
		t.loading.requested = true
	}
}

func (t *Tab) onLoadStarted(e *proto.PageFrameStartedLoading) {
	if e.FrameID == t.page.FrameID {
		t.loading.requested, t.loading.busy, t.loading.committed, t.loading.parsed = false, true, false, false
	}
}

func (t *Tab) onLoadStopped(e *proto.PageFrameStoppedLoading) {
	if e.FrameID == t.page.FrameID {
		t.loading.busy = false
	}
}

func (t *Tab) onNavigated(e *proto.PageFrameNavigated) {
	l := &t.loading
	if e.Frame == nil {
		return
	}
	if e.Frame.ID != t.page.FrameID {
		origin := originOf(e.Frame.URL)
		if origin != "" && origin != originOf(l.url) && !slices.Contains(l.frameOrigins, origin) {
			l.frameOrigins = append(l.frameOrigins, origin)
		}
		return
	}
	l.url, l.unreachable, l.frameOrigins = e.Frame.URL+e.Frame.URLFragment, e.Frame.UnreachableURL != "", nil
	l.restored = e.Type == proto.PageNavigationTypeBackForwardCacheRestore
	l.requested, l.committed, l.parsed = false, true, l.restored
	l.documents++
	l.moves++
	t.api.changes++
	t.network.leave(e.Frame.LoaderID)
	t.traffic.forget(func(r openRequest) bool { return r.loader != e.Frame.LoaderID })
}

func (t *Tab) onNavigatedWithin(e *proto.PageNavigatedWithinDocument) {
	if e.FrameID == t.page.FrameID {
		t.loading.url, t.loading.requested = e.URL, false
		t.loading.moves++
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
	t.locked(func() { moves, t.network.document = t.loading.moves, documentResponse{} })
	err := t.page.Context(ctx).Navigate(target.String())
	t.browser.flush()
	var failed *rod.NavigationError
	if errors.As(err, &failed) {
		if err := t.documentStatus(target); err != nil {
			return err
		}
		return fmt.Errorf("the site cannot be reached: %s", failed.Reason)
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
	page := t.page.Context(ctx)
	history, err := page.GetNavigationHistory()
	if err != nil {
		return err
	}
	if history.CurrentIndex < 1 {
		return obstacle("there is no page to go back to")
	}
	previous := history.Entries[history.CurrentIndex-1]
	if previous.URL == "about:blank" {
		return obstacle("there is no page to go back to")
	}
	if err := (proto.PageNavigateToHistoryEntry{EntryID: previous.ID}).Call(page); err != nil {
		return err
	}
	return t.await(ctx, func() bool { return t.loading.moves > moves })
}
