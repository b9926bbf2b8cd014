package browser

import (
	"errors"
	"fmt"
	"slices"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/surface"
)

// handle records one event. It runs on the browser's dispatcher, so a handler that has to
// send a command does so from a goroutine.
func (t *Tab) handle(event connection.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.wake()
	t.followTraffic(event)
	t.followOwnNavigation(event) // ahead of followLoading, after which any address is the site's own
	t.followLoading(event)
	switch e := event.(type) {
	case connection.Crashed:
		go func() {
			// A browser that is being shut down loses its renderers first.
			if t.browser.responds() {
				t.end(fmt.Errorf("the page %w: its renderer crashed", surface.ErrDead))
			}
		}()
	case connection.Closed:
		t.end(errors.New("the browser closed the tab"))
	case connection.Dialog:
		t.onDialog(e)
	case connection.Paused:
		t.onRequestPaused(e)
	case connection.Request:
		t.onRequest(e)
	case connection.Response:
		t.onResponse(e)
	case connection.RequestEnded:
		t.onRequestEnded(e)
	case connection.DocumentCreated:
		t.onDocumentCreated(e)
	case connection.WorkerReady:
		t.realms.add(e.Realm)
	case connection.WorkerGone:
		delete(t.realms.own, e.Realm)
	case connection.Thrown:
		t.onThrown(e)
	case connection.Handled:
		t.log.problems = slices.DeleteFunc(t.log.problems, func(p Problem) bool { return p.exception == e.ID })
	case connection.Console:
		t.onConsole(e)
	case connection.Notice:
		t.onNotice(e)
	case connection.Report:
		t.onReport(e)
	}
}

// wake has each await try its condition again. The lock must be held.
func (t *Tab) wake() {
	close(t.changed)
	t.changed = make(chan struct{})
}
