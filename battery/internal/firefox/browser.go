// Package firefox is the connection to Firefox, over WebDriver BiDi.
package firefox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/internal/child"
)

type browser struct {
	*client
	version string
	process *child.Process

	mu sync.Mutex
	// pages has each page under its own browsing context, and under those of its frames.
	pages map[string]*page
}

var subscriptions = []string{
	"browsingContext.contextCreated", "browsingContext.contextDestroyed", "browsingContext.userPromptOpened",
	"browsingContext.navigationStarted", "browsingContext.navigationCommitted", "browsingContext.navigationFailed",
	"browsingContext.domContentLoaded", "browsingContext.load", "browsingContext.downloadWillBegin",
	"browsingContext.fragmentNavigated", "browsingContext.historyUpdated",
	"network", "log.entryAdded", "script.message",
}

func attach(ctx context.Context, process *child.Process, output *child.Tail) (*browser, error) {
	address, err := awaitAddress(ctx, process, output)
	if err != nil {
		return nil, err
	}
	c, err := dial(ctx, address)
	if err != nil {
		return nil, err
	}
	b := &browser{client: c, process: process, pages: map[string]*page{}}
	go c.read(b.dispatch)

	var session struct {
		Capabilities struct{ BrowserVersion string }
	}
	// Dialogs are left open, for the tab to answer.
	wanted := params{"unhandledPromptBehavior": params{"default": "ignore"}}
	if err := b.call(ctx, "session.new", params{"capabilities": params{"alwaysMatch": wanted}}, &session); err != nil {
		return nil, err
	}
	b.version = session.Capabilities.BrowserVersion
	if err := b.call(ctx, "session.subscribe", params{"events": subscriptions}, nil); err != nil {
		return nil, fmt.Errorf("version %s lacks part of WebDriver BiDi: %w", b.version, err)
	}
	// A password prompt is no dialog, and would hold its page for ever.
	return b, b.call(ctx, "network.addIntercept", params{"phases": []string{"authRequired"}}, nil)
}

func (b *browser) Info() connection.Info {
	return connection.Info{Product: Product, Version: b.version, OpenTimeout: StartTimeout, NetworkLag: 100 * time.Millisecond}
}

func (b *browser) Life() context.Context { return b.life }

func (b *browser) Ping(ctx context.Context) error {
	return b.call(ctx, "session.status", params{}, nil)
}

func (b *browser) Close() {
	b.close()
	b.process.Kill()
}

// dispatch hands an event to the page that it is about.
func (b *browser) dispatch(method string, raw json.RawMessage) {
	var about struct {
		Context, Parent string
		Source          struct{ Context string }
	}
	_ = json.Unmarshal(raw, &about) // as in decode
	frame := cmp.Or(about.Context, about.Source.Context)

	b.mu.Lock()
	if parent := b.pages[about.Parent]; parent != nil && method == "browsingContext.contextCreated" {
		b.pages[frame] = parent
	}
	p := b.pages[frame]
	if method == "browsingContext.contextDestroyed" {
		delete(b.pages, frame)
	}
	b.mu.Unlock()

	if method == "network.authRequired" {
		decode(raw, func(e requestEvent) {
			go b.tell("network.continueWithAuth", params{"request": e.Request.ID, "action": "cancel"})
		})
	} else if p != nil {
		p.handle(method, frame, raw)
	}
}

// tell sends a command that fails only if what it is about has gone.
func (b *browser) tell(method string, with params) { _ = b.call(b.life, method, with, nil) }

// evaluate runs an expression whose value is a string, or a promise of one.
func (b *browser) evaluate(ctx context.Context, frame, expression string) (string, error) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	err := b.call(ctx, "script.evaluate", params{"expression": expression, "target": params{"context": frame}, "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		return "", connection.Exception(reply.ExceptionDetails.Text)
	}
	return reply.Result.Value, err
}
