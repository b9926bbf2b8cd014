package chromium

import (
	"encoding/json"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/connection"
)

// handle passes one event on. It runs on the browser's dispatcher, so a handler that has to
// send a command does so from a goroutine.
func (p *page) handle(event *cdp.Event) {
	var worker connection.Realm
	if event.SessionID != "" && event.SessionID != string(p.target.SessionID) {
		worker = workerRealm(proto.TargetSessionID(event.SessionID))
	}
	switch domain, _, _ := strings.Cut(event.Method, "."); {
	case domain == "Network":
		p.handleNetwork(event, worker)
	case domain == "Runtime":
		p.handleRuntime(event, worker)
	case domain == "Target":
		p.handleTarget(event)
	case domain == "WebMCP" || domain == "Audits":
		p.handleAudit(event)
	case worker != "":
		p.handleWorker(event)
	default:
		p.handlePage(event)
	}
}

func (p *page) handlePage(event *cdp.Event) {
	inTop := func(e connection.Event) func(*frameEvent) {
		return func(frame *frameEvent) {
			if frame.FrameID == p.target.FrameID {
				p.listen(e)
			}
		}
	}
	switch event.Method {
	case "Inspector.targetCrashed":
		p.listen(connection.Crashed{})
	case "Inspector.detached":
		p.listen(connection.Closed{})
	case "Page.frameRequestedNavigation":
		decode(event, func(e *proto.PageFrameRequestedNavigation) {
			if e.FrameID == p.target.FrameID && e.Disposition == proto.PageClientNavigationDispositionCurrentTab {
				p.listen(connection.LeaveRequested{})
			}
		})
	case "Page.frameStartedLoading":
		decode(event, inTop(connection.LoadStarted{}))
		decode(event, p.onFrameStarted)
	case "Page.frameStoppedLoading":
		decode(event, inTop(connection.LoadStopped{}))
		decode(event, p.onFrameEnded)
	case "Page.frameDetached":
		decode(event, p.onFrameEnded)
	case "Page.frameNavigated":
		decode(event, p.onNavigated)
	case "Page.navigatedWithinDocument":
		decode(event, func(e *proto.PageNavigatedWithinDocument) {
			if e.FrameID == p.target.FrameID {
				p.listen(connection.Moved{URL: e.URL})
			}
		})
	case "Page.backForwardCacheNotUsed":
		decode(event, p.onNotRestored)
	case "Page.domContentEventFired":
		p.listen(connection.Parsed{})
	case "Page.javascriptDialogOpening":
		decode(event, p.onDialog)
	case "Fetch.requestPaused":
		decode(event, p.onRequestPaused)
	case "Log.entryAdded":
		decode(event, func(e *proto.LogEntryAdded) {
			// Verbose entries are advice on style, such as autocomplete on every login form, and would read as a clue.
			if e.Entry != nil && e.Entry.Level != proto.LogLogEntryLevelVerbose {
				p.listen(connection.Notice{Level: string(e.Entry.Level), Text: strings.TrimSpace(e.Entry.Text + " " + e.Entry.URL)})
			}
		})
	}
}

type frameEvent struct{ FrameID proto.PageFrameID }

func (p *page) onNavigated(e *proto.PageFrameNavigated) {
	switch {
	case e.Frame == nil:
	case e.Frame.ID != p.target.FrameID:
		p.listen(connection.FrameCommitted{URL: e.Frame.URL})
	default:
		restored := e.Type == proto.PageNavigationTypeBackForwardCacheRestore
		p.listen(connection.Committed{
			URL: e.Frame.URL + e.Frame.URLFragment, Loader: string(e.Frame.LoaderID), Restored: restored, Failed: e.Frame.UnreachableURL,
		})
	}
}

func (p *page) onNotRestored(e *proto.PageBackForwardCacheNotUsed) {
	for _, explanation := range e.NotRestoredExplanations {
		usesFeature := explanation.Type != proto.PageBackForwardCacheNotRestoredReasonTypeCircumstantial
		if usesFeature || strings.Contains(string(explanation.Reason), "CacheControlNoStore") {
			p.listen(connection.NeverCached{})
		}
	}
}

func (p *page) onDialog(e *proto.PageJavascriptDialogOpening) {
	p.listen(connection.Dialog{Kind: connection.DialogKind(e.Type), Message: e.Message, Answer: func(accept bool) {
		// It fails only if the dialog has gone with its page.
		_ = proto.PageHandleJavaScriptDialog{Accept: accept, PromptText: e.DefaultPrompt}.Call(p.target)
	}})
}

// decode passes on an event even if a field has changed type since rod's definitions were made:
// the other fields are still filled, and dropping it could hide an error.
func decode[E any](event *cdp.Event, handler func(*E)) {
	var params E
	_ = json.Unmarshal(event.Params, &params)
	handler(&params)
}

// onFrameStarted has a frame waited for at once. Its request is made by the browser, some time after the page has asked.
func (p *page) onFrameStarted(e *proto.PageFrameStartedLoading) {
	if e.FrameID != p.target.FrameID {
		p.listen(connection.Request{ID: string(e.FrameID), Kind: connection.Startup})
	}
}

func (p *page) onFrameEnded(e *proto.PageFrameStoppedLoading) {
	p.listen(connection.RequestEnded{ID: string(e.FrameID)})
}
