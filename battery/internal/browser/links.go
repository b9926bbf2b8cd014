package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/internal/httprule"
)

// Link is a link of the top document.
type Link struct {
	// URL has a fragment only where that is a route.
	URL  string
	Name string
	// Selector finds only links that go plainly to URL. It is empty if there is no such selector.
	Selector string
	// Writes says that it is marked to send other than a GET, or to ask first.
	Writes   bool
	Download bool
}

// Links returns the page's links in document order, hidden ones too.
func (t *Tab) Links(ctx context.Context) ([]Link, error) {
	var links []Link
	err := t.ask(ctx, &links, "links")
	return links, err
}

// CanClick reports whether a person could click something, now or in a moment.
func (t *Tab) CanClick(ctx context.Context, selector string) bool {
	const patience = 500 * time.Millisecond
	ctx, cancel := t.within(ctx, t.options.Timeout+patience)
	defer cancel()
	f, err := t.look(ctx, "point", selector, "", patience)
	return err == nil && f.Why == ""
}

// The ways in which a link turns out to be none that may be followed.
var (
	ErrLeavesOrigin = errors.New("it leads to another origin")
	ErrAsks         = errors.New("it asks a question first")
	ErrSubmits      = errors.New("it submits a form")
)

// Follow takes the step of a link that nobody has vouched for: no form is sent and every question is
// refused. From then on, this tab asks no other origin for a page.
func (t *Tab) Follow(ctx context.Context, step battery.Step) error {
	origin := originOf(t.Place().URL)
	if err := t.fenceIn(ctx, origin); err != nil {
		return err
	}
	t.planDialogs(nil, dialogState{refuse: true})
	err := t.take(ctx, []battery.Step{step})
	if err == nil {
		err = t.Linger(ctx)
	}
	// A run would click such a link with nothing to hold it back, so it must not become a route.
	var submits bool
	if err == nil {
		err = t.ask(ctx, &submits, "heldForm")
	}
	var questions int
	t.locked(func() { questions = len(t.dialogs.questions) })
	place, parseErr := url.Parse(t.Place().URL)
	switch {
	case questions > 0:
		return ErrAsks
	case submits:
		return ErrSubmits
	case err != nil:
		return err
	case parseErr != nil || httprule.Origin(place) == "":
		return errors.New("it could not be loaded")
	case httprule.Origin(place) != origin:
		return ErrLeavesOrigin
	}
	return t.documentStatus(place)
}

func (t *Tab) fenceIn(ctx context.Context, origin string) error {
	limited, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	t.locked(func() { t.network.fence = origin })
	if err := t.page.Intercept(limited, connection.Pattern{}); err != nil {
		return fmt.Errorf("keep to the origin: %w", t.explain(limited, err))
	}
	return t.ask(ctx, nil, "holdForms")
}

// fencesOff lets the site's own address pass, since that may redirect to the origin that is shown.
func (t *Tab) fencesOff(e connection.Paused) bool {
	fence, origin := t.network.fence, originOf(e.URL)
	return e.ForPage && fence != "" && origin != fence && origin != httprule.Origin(t.options.Site)
}
