// Package browser drives Chromium: it opens a site in a tab, acts there as a person or as an agent,
// and keeps what the page did. It judges nothing. It is the only package that uses rod.
package browser

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// ErrGone says that the browser exited, was killed or froze. The site is not to blame.
var ErrGone = errors.New("the browser stopped")

// How long a page or a browser gets to show that it lives. A browser gets longer, since giving up
// on one that is merely busy would end the runs of every site in it.
const (
	pingTimeout        = 3 * time.Second
	browserPingTimeout = 10 * time.Second
)

// Browser is a running Chromium, shared by any number of tabs.
type Browser struct {
	// Version is such as "156.0.8078.159".
	Version string
	// Product is such as "Edge", and empty for Chrome and Chromium.
	Product string

	client *cdp.Client
	link   transport
	remote bool
	close  func()
	// life ends, with ErrGone, when the connection does.
	life context.Context
	// barrier is read between events, so a send returns once all earlier events are handled.
	barrier chan struct{}

	mu   sync.Mutex
	tabs map[string]*Tab // by session
}

func attach(ctx context.Context, link transport, release func()) (*Browser, error) {
	life, end := context.WithCancelCause(context.Background())
	b := &Browser{client: cdp.New().Start(link), link: link, life: life, barrier: make(chan struct{}), tabs: map[string]*Tab{}}
	b.close = sync.OnceFunc(func() {
		end(ErrGone)
		link.Close()
		release()
	})
	go b.dispatch()
	version, err := b.rod(ctx).Version()
	if err != nil {
		b.Close()
		return nil, err
	}
	b.Product, b.Version = parseProduct(version.Product)
	return b, nil
}

// Close ends a launched browser and removes its profile, or leaves a remote one.
func (b *Browser) Close() { b.close() }

// Alive reports whether the browser is still connected.
func (b *Browser) Alive() bool { return b.life.Err() == nil }

// dispatch hands each event to its tab, in order. rod's own fan-out could give no barrier.
func (b *Browser) dispatch() {
	defer b.Close()
	for {
		select {
		case event, open := <-b.client.Event():
			if !open {
				return
			}
			for _, tab := range b.concernedBy(event) {
				tab.handle(event)
			}
		case <-b.barrier:
		}
	}
}

func (b *Browser) concernedBy(event *cdp.Event) []*Tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	// It names no session, and may be about any tab's worker.
	if event.Method == "Target.targetDestroyed" {
		return slices.Collect(maps.Values(b.tabs))
	}
	if tab := b.tabs[event.SessionID]; tab != nil {
		return []*Tab{tab}
	}
	return nil
}

// flush returns once every event that came before the last reply has been handled.
func (b *Browser) flush() {
	select {
	case b.barrier <- struct{}{}:
	case <-b.life.Done():
	}
}

// route sends a session's events to a tab, or nowhere if it is nil.
func (b *Browser) route(session proto.TargetSessionID, tab *Tab) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if tab == nil {
		delete(b.tabs, string(session))
	} else {
		b.tabs[string(session)] = tab
	}
}

// post sends commands in order, and waits for no answer. A service worker gives none until the last has let it go.
func (b *Browser) post(session proto.TargetSessionID, commands ...proto.Request) {
	for i, command := range commands {
		// The client counts its own ids up from 1, and drops an answer to any other.
		message, err := json.Marshal(cdp.Request{ID: math.MaxInt32 - i, SessionID: string(session), Method: command.ProtoReq(), Params: command})
		if err != nil || b.link.Send(message) != nil {
			return
		}
	}
}

// responds reports whether the browser answers, and ends it if not, so that the next run gets a new one.
func (b *Browser) responds() bool {
	ctx, cancel := context.WithTimeout(b.life, browserPingTimeout)
	defer cancel()
	if _, err := b.rod(ctx).Version(); err != nil {
		b.Close()
		return false
	}
	return true
}

// rod returns a new controller. One that lasted would keep the last call of each kind, for every tab, for ever.
func (b *Browser) rod(ctx context.Context) *rod.Browser {
	return rod.New().ControlURL("").Monitor("").NoDefaultDevice().Client(commands{b}).Context(ctx)
}

// commands is the connection as rod sees it: calls only, none of which outlasts the browser.
type commands struct{ browser *Browser }

func (c commands) Call(ctx context.Context, session, method string, params any) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.browser.life, cancel)()
	reply, err := c.browser.client.Call(ctx, session, method, params)
	var refusal *cdp.Error
	if err != nil && !errors.As(err, &refusal) && (ctx.Err() == nil || !c.browser.Alive()) {
		return nil, ErrGone
	}
	return reply, err
}

func (commands) Event() <-chan *cdp.Event {
	none := make(chan *cdp.Event)
	close(none)
	return none
}
