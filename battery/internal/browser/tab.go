package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
)

// Options says what a tab is for.
type Options struct {
	// Site is the start page. Headers and Cookies go to its origin alone.
	Site    *url.URL
	Headers map[string]secret.String
	Cookies map[string]secret.String
	// Secrets are what steps may type, by name.
	Secrets map[string]secret.String
	// Redactor is applied to a text before it is cut short.
	Redactor *strings.Replacer
	// Polyfill is injected into every document. OwnPolyfill says that the page brings one instead.
	Polyfill    []byte
	OwnPolyfill bool
	// WatchAPI follows the site's tools and records its use of the API.
	WatchAPI bool
	// WatchTokens notes which script writes an origin-trial token.
	WatchTokens bool
	// NativeOnly sees the browser's own API alone, as its built-in agent does, and no polyfill of the page's.
	NativeOnly bool
	Reshape    []Reshape
	// Hidden is for a page that nobody looks at. It is never painted or kept in the back/forward cache.
	Hidden bool
	// Timeout bounds one wait or call. Settle is how long a page must be quiet to count as done.
	Timeout, Settle time.Duration
}

// Tab is one page in a browser context of its own. It serves one goroutine.
type Tab struct {
	options Options
	browser *Browser
	page    connection.Page
	// life ends when nothing more can work here; its cause says why.
	life context.Context
	end  context.CancelCauseFunc

	mu sync.Mutex
	// changed is closed and replaced after each event.
	changed chan struct{}
	loading loadState
	network networkState
	traffic traffic
	realms  realms
	log     pageLog
	api     apiState
	dialogs dialogState
	// navigation follows the loads that the page begins.
	navigation ownNavigation
	// lingeredOn is the last document that was given time to finish, by its number.
	lingeredOn int
	// lastAction is when a step or a call last gave the page something to do.
	lastAction time.Time
	// waits counts the waits for the page to be idle.
	waits int
}

// Open returns a blank tab with no cookies or storage from any other.
func (b *Browser) Open(ctx context.Context, options Options) (*Tab, error) {
	t := &Tab{options: options, browser: b, changed: make(chan struct{}), realms: newRealms()}
	t.life, t.end = context.WithCancelCause(b.conn.Life())
	ctx, cancel := context.WithTimeout(ctx, max(options.Timeout, StartTimeout, b.OpenTimeout))
	defer cancel()
	if !b.responds() {
		t.Close()
		return nil, ErrGone
	}
	if err := t.create(ctx); err != nil {
		t.Close()
		return nil, fmt.Errorf("the browser opened no tab: %w", err)
	}
	return t, nil
}

// StartTimeout is the least time that a browser gets to start, or to open a tab. A site's timeout
// is about the site, and may be far shorter than a cold start.
const StartTimeout = 20 * time.Second

func (t *Tab) create(ctx context.Context) error {
	// The page outlasts this call, so the deadline reaches it by way of life.
	defer context.AfterFunc(ctx, func() { t.end(context.Cause(ctx)) })()
	setup, err := scriptsFor(t.options)
	if err != nil {
		return err
	}
	hasHeaders := len(t.options.Headers) > 0
	setup.NoServiceWorker = hasHeaders // its requests would get none
	setup.Hidden = t.options.Hidden
	setup.Owns = func(address string) (own bool) {
		t.locked(func() { own = t.own(address) })
		return own
	}
	if t.page, err = t.browser.conn.Open(t.life, setup, t.handle); err != nil {
		return err
	}
	if hasHeaders {
		if err := t.page.Intercept(ctx, connection.Pattern{Origin: httprule.Origin(t.options.Site)}); err != nil {
			return err
		}
	}
	return t.setCookies(ctx, t.configuredCookies())
}

// Close discards the tab with its context, which also ends a page that hangs.
func (t *Tab) Close() {
	t.end(errors.New("the tab is closed"))
	if t.page != nil {
		ctx, cancel := context.WithTimeout(t.browser.conn.Life(), pingTimeout)
		defer cancel()
		t.page.Close(ctx) // a browser that fails to is found out by the next Open
	}
}

// Err says why nothing more can work in this tab, and is nil while it can.
func (t *Tab) Err() error { return context.Cause(t.life) }

// errLate is the cause of a deadline of the tab's own, as opposed to its caller's.
var errLate = errors.New("out of time")

// within returns a context that ends after d, or with the tab.
func (t *Tab) within(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, d, errLate)
	stop := context.AfterFunc(t.life, cancel)
	return ctx, func() { stop(); cancel() }
}

// explain turns the failure of something done within ctx into its reason. After a missed deadline
// it finds out who is not answering: the browser, the page, or only the thing waited for.
func (t *Tab) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case t.Err() != nil:
		return t.Err()
	case ctx.Err() == nil:
		return err
	case !errors.Is(context.Cause(ctx), errLate):
		return context.Cause(ctx)
	}
	browserResponds := make(chan bool, 1)
	go func() { browserResponds <- t.browser.responds() }()
	ping, cancel := t.within(context.WithoutCancel(ctx), pingTimeout)
	defer cancel()
	_, _ = t.page.Evaluate(ping, connection.Top, "0")
	silent := ping.Err() != nil
	if <-browserResponds && silent {
		if t.awaitingServer() {
			t.end(errors.New("the site did not answer in time"))
		} else {
			t.end(fmt.Errorf("the page %w: it no longer answers, as in a busy loop", surface.ErrDead))
		}
	}
	if t.Err() != nil {
		return t.Err()
	}
	return surface.ErrHung
}

// locked runs f on the tab's state.
func (t *Tab) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

// await returns once condition, which is run under the lock after each event, holds.
func (t *Tab) await(ctx context.Context, condition func() bool) error {
	for {
		t.mu.Lock()
		holds, changed := condition(), t.changed
		t.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaitFor is await for something that may rightly never happen. It reports whether it did.
func (t *Tab) awaitFor(ctx context.Context, d time.Duration, condition func() bool) bool {
	ctx, cancel := t.within(ctx, d)
	defer cancel()
	return t.await(ctx, condition) == nil
}
