package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"webmcp-watcher/battery/internal/connection"
)

// page is one target in a browser context.
type page struct {
	browser *browser
	life    context.Context
	setup   connection.Setup
	listen  func(connection.Event)
	context *rod.Browser
	target  *rod.Page

	mu sync.Mutex
	// sessions end with the page: its own, its workers' and its siblings'.
	sessions []proto.TargetSessionID
	replayed replayed
}

func (b *browser) Open(life context.Context, setup connection.Setup, listen func(connection.Event)) (connection.Page, error) {
	controller := b.rod(life)
	if err := controller.Connect(); err != nil {
		return nil, err
	}
	unused, err := b.takeBlank(life, setup)
	if err != nil {
		return nil, err
	}
	controller.BrowserContextID = unused.context
	p := &page{browser: b, life: life, setup: setup, listen: listen, context: controller}
	if err := p.create(unused.target); err != nil {
		go p.Close(b.life)
		return nil, err
	}
	return p, nil
}

// create sends the set-up at once, not waiting for each reply.
func (p *page) create(target proto.TargetTargetID) (err error) {
	if p.target, err = p.context.PageFromTarget(target); err != nil {
		return err
	}
	p.adopt(p.target.SessionID, p)
	var group errgroup.Group
	for _, command := range []interface{ Call(proto.Client) error }{
		proto.RuntimeEnable{}, proto.LogEnable{}, proto.InspectorEnable{}, proto.NetworkEnable{},
		proto.RuntimeAddBinding{Name: connection.ReportName}, attachToWorkers,
		proto.EmulationSetFocusEmulationEnabled{Enabled: true},
		proto.NetworkSetBypassServiceWorker{Bypass: p.setup.NoServiceWorker},
	} {
		group.Go(func() error { return command.Call(p.target) })
	}
	group.Go(func() error {
		if p.setup.Polyfill != "" {
			if _, err := p.target.EvalOnNewDocument(connection.Named(p.setup.Polyfill, connection.PolyfillURL)); err != nil {
				return err
			}
		}
		_, err := p.target.EvalOnNewDocument(declareAgent(p.setup.Agent))
		return err
	})
	return group.Wait()
}

// declareAgent makes it a top-level const, which no reflection on window can find.
func declareAgent(expression string) string {
	return connection.Named("const "+connection.AgentName+" = "+expression+";", connection.AgentURL)
}

// adopt sends a session's events to a page for as long as this one is open.
func (p *page) adopt(session proto.TargetSessionID, to *page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sessions = append(p.sessions, session)
	p.browser.route(session, to)
}

func (p *page) Sibling(ctx context.Context, listen func(connection.Event)) (connection.Page, error) {
	id, err := p.browser.createTarget(ctx, p.context.BrowserContextID, hidden)
	if err != nil {
		// Hidden pages are an experimental part of the protocol.
		id, err = p.browser.createTarget(ctx, p.context.BrowserContextID, inBackground)
	}
	if err != nil {
		return nil, err
	}
	target, err := p.context.Context(ctx).PageFromTarget(id)
	if err != nil {
		return nil, err
	}
	sibling := &page{browser: p.browser, life: p.life, listen: listen, context: p.context, target: target}
	p.adopt(target.SessionID, sibling)
	return sibling, nil
}

func (p *page) Close(ctx context.Context) {
	p.mu.Lock()
	for _, session := range p.sessions {
		p.browser.route(session, nil)
	}
	p.mu.Unlock()
	_ = p.context.Context(ctx).Close()
}

func (p *page) Flush() { p.browser.flush() }

func (p *page) Evaluate(ctx context.Context, in connection.Realm, script string) (json.RawMessage, error) {
	request := proto.RuntimeEvaluate{Expression: script, AwaitPromise: true, ReturnByValue: true}
	session := string(p.target.SessionID)
	if worker, is := strings.CutPrefix(string(in), workerPrefix); is {
		session = worker
	} else if id, err := strconv.Atoi(string(in)); err == nil {
		request.ContextID = proto.RuntimeExecutionContextID(id)
	}
	raw, err := p.target.Call(ctx, session, request.ProtoReq(), request)
	if leftDocument(err) {
		return nil, connection.ErrNavigated
	} else if err != nil {
		return nil, err
	}
	var reply struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *proto.RuntimeExceptionDetails
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return nil, err
	}
	if reply.ExceptionDetails != nil {
		return nil, connection.Exception(exceptionText(reply.ExceptionDetails))
	}
	return reply.Result.Value, nil
}

func leftDocument(err error) bool {
	var refusal *cdp.Error
	if !errors.As(err, &refusal) {
		return false
	}
	switch refusal.Message {
	case "Inspected target navigated or closed", "Cannot find default execution context",
		cdp.ErrCtxDestroyed.Message, cdp.ErrCtxNotFound.Message, cdp.ErrNotAttachedToActivePage.Message:
		return true
	}
	return false
}

func (p *page) Navigate(ctx context.Context, address string) error {
	err := p.target.Context(ctx).Navigate(address)
	if failed, ok := errors.AsType[*rod.NavigationError](err); ok {
		return connection.Unreachable(failed.Reason)
	}
	return err
}

func (p *page) Back(ctx context.Context) error {
	target := p.target.Context(ctx)
	history, err := target.GetNavigationHistory()
	if err != nil {
		return err
	}
	if history.CurrentIndex < 1 {
		return connection.ErrNoHistory
	}
	previous := history.Entries[history.CurrentIndex-1]
	if previous.URL == "about:blank" {
		return connection.ErrNoHistory
	}
	return proto.PageNavigateToHistoryEntry{EntryID: previous.ID}.Call(target)
}

func (p *page) Screenshot(ctx context.Context) ([]byte, error) {
	return p.target.Context(ctx).Screenshot(false, &proto.PageCaptureScreenshot{OptimizeForSpeed: true})
}
