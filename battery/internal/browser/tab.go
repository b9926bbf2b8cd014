package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"webmcp-watcher/battery/internal/surface"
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
	// Timeout bounds one wait or call. Settle is how long a page must be quiet to count as done.
	Timeout, Settle time.Duration
}

// Tab is one page in a browser context of its own. It serves one goroutine.
type Tab struct {
	options Options
	browser *Browser
	context *rod.Browser
	page    *rod.Page
	// workerAgent is the script that each worker runs first.
	workerAgent string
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
	// lastAction is when a step or a call last gave the page something to do.
	lastAction time.Time
	// waits counts the waits for the page to be idle.
	waits int
}

// Open returns a blank tab with no cookies or storage from any other.
func (b *Browser) Open(ctx context.Context, options Options) (*Tab, error) {
	t := &Tab{options: options, browser: b, changed: make(chan struct{}), realms: newRealms()}
	t.life, t.end = context.WithCancelCause(b.life)
	ctx, cancel := context.WithTimeout(ctx, max(options.Timeout, StartTimeout))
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
	// The controller's context outlasts this call, so the deadline reaches it by way of life.
	defer context.AfterFunc(ctx, func() { t.end(context.Cause(ctx)) })()
	controller := t.browser.rod(t.life)
	if err := controller.Connect(); err != nil {
		return err
	}
	created, err := proto.TargetCreateBrowserContext{DisposeOnDetach: true}.Call(controller)
	if err != nil {
		return err
	}
	controller.BrowserContextID = created.BrowserContextID
	t.context = controller
	width, height := 1280, 800
	if t.page, err = controller.Page(proto.TargetCreateTarget{Width: &width, Height: &height, NewWindow: true}); err != nil {
		return err
	}
	t.browser.route(t.page.SessionID, t)
	return t.prepare()
}

// prepare sends the set-up at once, not waiting for each reply.
func (t *Tab) prepare() error {
	agent, err := agentSource(t.options, pageScripts)
	if err != nil {
		return err
	}
	if t.workerAgent, err = agentSource(t.options, workerScripts); err != nil {
		return err
	}
	var group errgroup.Group
	for _, command := range []interface{ Call(proto.Client) error }{
		proto.RuntimeEnable{}, proto.LogEnable{}, proto.InspectorEnable{}, proto.NetworkEnable{},
		proto.RuntimeAddBinding{Name: bindingName}, attachToWorkers,
		proto.EmulationSetFocusEmulationEnabled{Enabled: true},
		// A service worker's requests would get no headers.
		proto.NetworkSetBypassServiceWorker{Bypass: len(t.options.Headers) > 0},
	} {
		group.Go(func() error { return command.Call(t.page) })
	}
	if len(t.options.Headers) > 0 {
		group.Go(func() error { return proto.FetchEnable{Patterns: t.intercepted()}.Call(t.page) })
	}
	for name, value := range t.options.Cookies {
		group.Go(func() error {
			return t.context.SetCookies([]*proto.NetworkCookieParam{{Name: name, Value: value.Reveal(), URL: Origin(t.options.Site), Path: "/"}})
		})
	}
	group.Go(func() error {
		sources := []string{agent}
		if len(t.options.Polyfill) > 0 {
			sources = []string{polyfillSource(t.options.Polyfill), agent}
		}
		for _, source := range sources {
			if _, err := t.page.EvalOnNewDocument(source); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// Close discards the tab with its context, which also ends a page that hangs.
func (t *Tab) Close() {
	t.end(errors.New("the tab is closed"))
	if t.page != nil {
		t.browser.route(t.page.SessionID, nil)
	}
	t.locked(func() {
		for session := range t.realms.workers {
			t.browser.route(session, nil)
		}
	})
	if t.context != nil {
		ctx, cancel := context.WithTimeout(t.browser.life, pingTimeout)
		defer cancel()
		_ = t.context.Context(ctx).Close() // a browser that fails to is found out by the next Open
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
	_, _ = proto.RuntimeEvaluate{Expression: "0"}.Call(t.page.Context(ping))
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
