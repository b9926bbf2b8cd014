// Package connection is what package browser needs of a browser, whatever protocol that speaks.
package connection

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"webmcp-watcher/internal/storagestate"
)

var (
	// ErrGone says that the browser exited, was killed or froze. The site is not to blame.
	ErrGone = errors.New("the browser stopped")
	// ErrNavigated says that the document went away under a command.
	ErrNavigated = errors.New("the page navigated")
	// ErrNoHistory says that the back button leads to no page.
	ErrNoHistory = errors.New("there is no page to go back to")
)

// Exception is what an evaluated script threw.
type Exception string

func (e Exception) Error() string { return string(e) }

// Unreachable is the browser's reason for showing no page at an address.
type Unreachable string

func (u Unreachable) Error() string { return string(u) }

// The size of every page, in CSS pixels.
const (
	Width  = 1280
	Height = 800
)

// Browser is a running browser.
type Browser interface {
	Info() Info
	// Open returns a blank page with no cookies or storage from any other. life bounds the page, not only this call.
	// listen gets its events in order, and must not wait for a command.
	Open(life context.Context, setup Setup, listen func(Event)) (Page, error)
	Ping(ctx context.Context) error
	// Life ends, with ErrGone, when the connection does.
	Life() context.Context
	// Close ends a launched browser and waits for that, or leaves a remote one.
	Close()
}

// Preparer is a Browser that can do part of Open ahead of need.
type Preparer interface {
	// Prepare returns at once, and has this many blank pages kept for the next calls of Open.
	Prepare(pages int)
}

// Info is what does not change about a browser.
type Info struct {
	// Version is such as "156.0.8078.159".
	Version string
	// Product is such as "Edge", and empty for Chrome and Chromium.
	Product string
	// DropsEarlyInput says that a page takes no input until it has painted.
	DropsEarlyInput bool
	// HidesPages says that Setup.Hidden is worth trying.
	HidesPages bool
	// NetworkLag is how far the news of a request may be from what the page does about it, before or after.
	NetworkLag time.Duration
	// OpenTimeout is for a browser that needs longer than others to open a page.
	OpenTimeout time.Duration
}

// Setup is what a page has before its first document.
type Setup struct {
	// Polyfill, if set, is a script that each document runs first.
	Polyfill string
	// Agent is an expression that each document evaluates next. Later scripts find its value as AgentName.
	// It finds a global function ReportName, whose argument becomes a Report. WorkerAgent is the same for a worker.
	Agent, WorkerAgent string
	// Owns reports whether an address is the site's.
	Owns func(address string) bool
	// NoServiceWorker is for a page whose requests must all be intercepted.
	NoServiceWorker bool
	// Hidden leaves out the window, which is most of what a page costs. It needs Info.HidesPages, and another page that is open.
	Hidden bool
}

// The names by which the page scripts, and their stacks, are known.
const (
	AgentName   = "__watcherAgent"
	ReportName  = "__watcherReport"
	AgentURL    = "watcher:agent"
	PolyfillURL = "watcher:polyfill"
)

// Named gives a script the name by which stacks tell it from the site's.
func Named(source, url string) string { return source + "\n//# sourceURL=" + url + "\n" }

// Realm is a place where scripts run: a document or a worker.
type Realm string

// Top stands for whichever document the page shows.
const Top Realm = ""

// Pattern matches the requests to an origin, or else those for a path on any origin.
type Pattern struct{ Origin, Path string }

// Page is one window.
type Page interface {
	// Evaluate runs a script once, awaits its value and returns that, or nil for undefined.
	Evaluate(ctx context.Context, in Realm, script string) (json.RawMessage, error)
	// Flush returns once every event that came before the last reply has been handled.
	Flush()

	// Navigate returns once the server has answered. The events tell of the rest.
	Navigate(ctx context.Context, address string) error
	Back(ctx context.Context) error
	// Intercept has matching requests wait, each as a Paused. A page takes one pattern.
	Intercept(ctx context.Context, pattern Pattern) error

	// Click, Type and Press send input that the page cannot tell from a person's. A key is a character, or a name such as "Enter".
	Click(ctx context.Context, x, y float64) error
	Type(ctx context.Context, text string) error
	Press(ctx context.Context, key string) error
	// Screenshot returns a PNG.
	Screenshot(ctx context.Context) ([]byte, error)

	Cookies(ctx context.Context) ([]storagestate.Cookie, error)
	// CookiesFor returns those that would be sent to an address.
	CookiesFor(ctx context.Context, address string) ([]*http.Cookie, error)
	SetCookies(ctx context.Context, cookies []storagestate.Cookie) error
	// Sibling opens a page with the same cookies and storage, and no scripts. It is closed with this one.
	Sibling(ctx context.Context, listen func(Event)) (Page, error)

	// Close discards the page with its cookies and storage, even if it hangs.
	Close(ctx context.Context)
}
