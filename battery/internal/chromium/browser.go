// Package chromium is the connection to Chromium, over the DevTools protocol. It is the only package that uses rod.
package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/connection"
)

type browser struct {
	info   connection.Info
	client *cdp.Client
	link   transport
	close  func()
	life   context.Context
	// barrier is read between events, so a send returns once all earlier events are handled.
	barrier chan struct{}

	mu     sync.Mutex
	pages  map[string]*page // by session
	spares []spare
}

func attach(ctx context.Context, link transport, release func()) (*browser, error) {
	life, end := context.WithCancelCause(context.Background())
	b := &browser{client: cdp.New().Start(link), link: link, life: life, barrier: make(chan struct{}), pages: map[string]*page{}}
	b.close = sync.OnceFunc(func() {
		end(connection.ErrGone)
		link.Close()
		release()
	})
	go b.dispatch()
	version, err := b.rod(ctx).Version()
	if err != nil {
		b.Close()
		return nil, err
	}
	b.info.Product, b.info.Version = parseProduct(version.Product)
	b.info.HidesPages = true
	return b, nil
}

func (b *browser) Info() connection.Info { return b.info }

func (b *browser) Life() context.Context { return b.life }

func (b *browser) Close() { b.close() }

func (b *browser) Ping(ctx context.Context) error {
	_, err := b.rod(ctx).Version()
	return err
}

// dispatch hands each event to its page, in order. rod's own fan-out could give no barrier.
func (b *browser) dispatch() {
	defer b.Close()
	for {
		select {
		case event, open := <-b.client.Event():
			if !open {
				return
			}
			if event.Method == "Target.targetCrashed" {
				b.dropSpares()
			}
			for _, p := range b.concernedBy(event) {
				p.handle(event)
			}
		case <-b.barrier:
		}
	}
}

func (b *browser) concernedBy(event *cdp.Event) []*page {
	b.mu.Lock()
	defer b.mu.Unlock()
	// It names no session, and may be about any page's worker.
	if event.Method == "Target.targetDestroyed" {
		return slices.Collect(maps.Values(b.pages))
	}
	if p := b.pages[event.SessionID]; p != nil {
		return []*page{p}
	}
	return nil
}

// flush returns once every event that came before the last reply has been handled.
func (b *browser) flush() {
	select {
	case b.barrier <- struct{}{}:
	case <-b.life.Done():
	}
}

// route sends a session's events to a page, or nowhere if it is nil.
func (b *browser) route(session proto.TargetSessionID, p *page) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p == nil {
		delete(b.pages, string(session))
	} else {
		b.pages[string(session)] = p
	}
}

// post sends commands in order, and waits for no answer. A service worker gives none until the last has let it go.
func (b *browser) post(session proto.TargetSessionID, commands ...proto.Request) {
	for i, command := range commands {
		// The client counts its own ids up from 1, and drops an answer to any other.
		message, err := json.Marshal(cdp.Request{ID: math.MaxInt32 - i, SessionID: string(session), Method: command.ProtoReq(), Params: command})
		if err != nil || b.link.Send(message) != nil {
			return
		}
	}
}

// rod returns a new controller. One that lasted would keep the last call of each kind, for every page, for ever.
func (b *browser) rod(ctx context.Context) *rod.Browser {
	return rod.New().ControlURL("").Monitor("").NoDefaultDevice().Client(commands{b}).Context(ctx)
}

// commands is the connection as rod sees it: calls only, none of which outlasts the browser.
type commands struct{ browser *browser }

func (c commands) Call(ctx context.Context, session, method string, params any) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.browser.life, cancel)()
	reply, err := c.browser.client.Call(ctx, session, method, params)
	var refusal *cdp.Error
	if err != nil && !errors.As(err, &refusal) && (ctx.Err() == nil || c.browser.life.Err() != nil) {
		return nil, connection.ErrGone
	}
	return reply, err
}

func (commands) Event() <-chan *cdp.Event {
	none := make(chan *cdp.Event)
	close(none)
	return none
}
