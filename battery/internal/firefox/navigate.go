package firefox

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"webmcp-watcher/battery/internal/connection"
)

// loading follows the top frame's navigations, by their ids.
type loading struct {
	// started is the last to have begun, and shown the one that brought the document.
	started, shown string
}

func (l loading) underWay() bool { return l.started != l.shown }

type navigationEvent struct{ Context, Navigation, URL string }

func (p *page) onNavigation(name string, e navigationEvent) {
	if e.Context != p.id {
		if name == "navigationCommitted" {
			p.listen(connection.FrameCommitted{URL: e.URL})
		}
		return
	}
	switch name {
	case "contextDestroyed":
		p.listen(connection.Closed{})
	case "navigationStarted":
		p.loading.started = e.Navigation
		p.listen(connection.LoadStarted{})
	case "navigationCommitted":
		p.loading = loading{started: e.Navigation, shown: e.Navigation}
		p.logged = logged{}
		p.listen(connection.Committed{URL: e.URL, Loader: e.Navigation})
		p.nextDocument()
	// A document that is being left may still finish its own load.
	case "domContentLoaded":
		if !p.loading.underWay() {
			p.listen(connection.Parsed{})
		}
	case "load":
		if !p.loading.underWay() {
			p.listen(connection.LoadStopped{})
		}
	case "navigationFailed", "downloadWillBegin":
		p.giveUp(e.Navigation)
	case "fragmentNavigated", "historyUpdated":
		p.listen(connection.Moved{URL: e.URL})
	}
}

// giveUp ends a navigation that brings no page of the site's.
func (p *page) giveUp(navigation string) {
	if navigation != "" && navigation == p.loading.started {
		p.loading.started = p.loading.shown
		p.listen(connection.LoadStopped{})
	}
}

// networkError finds the last name, such as NS_ERROR_CONNECTION_REFUSED. A certificate's comes after two general ones.
var networkError = regexp.MustCompile(`(?s)^.*\b([A-Z]+_[A-Z0-9_]+)\b.*$`)

func (p *page) Navigate(ctx context.Context, address string) error {
	// A window that was opened since has taken the focus.
	if !p.background {
		if err := p.browser.call(ctx, "browsingContext.activate", params{"context": p.id}, nil); err != nil {
			return err
		}
	}
	err := p.browser.call(ctx, "browsingContext.navigate", params{"context": p.id, "url": address, "wait": "none"}, nil)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return connection.Unreachable(networkError.ReplaceAllString(refused.Message, "$1"))
	}
	return err
}

func (p *page) Back(ctx context.Context) error {
	err := p.browser.call(ctx, "browsingContext.traverseHistory", params{"context": p.id, "delta": -1}, nil)
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case ok && refused.Code == "no such history entry":
		return connection.ErrNoHistory
	case ok && strings.Contains(refused.Message, "History was not updated"):
		return nil // Firefox waits less long than a server may take
	}
	return err
}
