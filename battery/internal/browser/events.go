package browser

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/surface"
)

// handle records one event. It runs on the browser's dispatcher, so a handler that has to
// send a command does so from a goroutine.
func (t *Tab) handle(event *cdp.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.followTraffic(event)
	if worker := t.realms.workers[proto.TargetSessionID(event.SessionID)]; worker > 0 {
		t.handleWorker(event, worker)
		return
	}
	switch event.Method {
	case "Target.attachedToTarget":
		decode(event, t.onAttached)
	case "Target.detachedFromTarget":
		decode(event, t.onDetached)
	case "Inspector.targetCrashed":
		go func() {
			// A browser that is being shut down loses its renderers first.
			if t.browser.responds() {
				t.end(fmt.Errorf("the page %w: its renderer crashed", surface.ErrDead))
			}
		}()
	case "Inspector.detached":
		t.end(errors.New("the browser closed the tab"))
	case "Page.frameRequestedNavigation":
		decode(event, t.onNavigationRequested)
	case "Page.frameStartedLoading":
		decode(event, t.onLoadStarted)
	case "Page.frameStoppedLoading":
		decode(event, t.onLoadStopped)
	case "Page.frameNavigated":
		decode(event, t.onNavigated)
	case "Page.navigatedWithinDocument":
		decode(event, t.onNavigatedWithin)
	case "Page.backForwardCacheNotUsed":
		decode(event, t.onNotRestored)
	case "Page.domContentEventFired":
		t.loading.parsed = true
	case "Page.javascriptDialogOpening":
		decode(event, t.onDialog)
	case "Fetch.requestPaused":
		decode(event, t.onRequestPaused)
	case "Network.requestWillBeSent":
		decode(event, t.onRequest)
	case "Network.responseReceived":
		decode(event, t.onResponse)
	case "Network.loadingFinished", "Network.loadingFailed":
		decode(event, t.onRequestEnded)
	case "Runtime.executionContextCreated":
		decode(event, t.onContext)
		decode(event, t.onFrameContext)
	case "Runtime.exceptionThrown":
		decode(event, t.onException)
	case "Runtime.exceptionRevoked":
		decode(event, t.onExceptionRevoked)
	case "Runtime.consoleAPICalled":
		decode(event, t.onConsole)
	case "Log.entryAdded":
		decode(event, t.onLogEntry)
	case "Runtime.bindingCalled":
		decode(event, t.onReport)
	default:
		return
	}
	t.wake()
}

// wake has each await try its condition again. The lock must be held.
func (t *Tab) wake() {
	close(t.changed)
	t.changed = make(chan struct{})
}

// decode passes on an event even if a field has changed type since rod's definitions were made:
// the other fields are still filled, and dropping it could hide an error.
func decode[E any](event *cdp.Event, handler func(*E)) {
	var params E
	_ = json.Unmarshal(event.Params, &params)
	handler(&params)
}
