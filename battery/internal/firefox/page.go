package firefox

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"webmcp-watcher/battery/internal/connection"
)

// bridge makes up, from inside each document, for what WebDriver BiDi does not tell.
//
//go:embed bridge.js
var bridge string

// The channels on which a document's scripts speak.
const (
	agentChannel  = "agent"
	bridgeChannel = "bridge"
)

// page is one window in a user context.
type page struct {
	browser     *browser
	userContext string
	id          string
	// background is set for a sibling.
	background bool
	listen     func(connection.Event)

	// The dispatcher alone uses these.
	loading loading
	logged  logged

	mu sync.Mutex
	// document ends when the top frame gets another.
	document    context.Context
	endDocument context.CancelFunc
	// undo holds what the session would keep after the user context has gone.
	undo []command
}

type command struct {
	method string
	params params
}

func (b *browser) Open(life context.Context, setup connection.Setup, listen func(connection.Event)) (connection.Page, error) {
	var created struct{ UserContext string }
	if err := b.call(life, "browser.createUserContext", params{}, &created); err != nil {
		return nil, err
	}
	p := &page{browser: b, userContext: created.UserContext, listen: listen}
	// A tab behind another would have its timers slowed, and draw no frames.
	err := p.create(life, params{"type": "window"})
	if err == nil {
		size := params{"width": connection.Width, "height": connection.Height}
		err = b.call(life, "browsingContext.setViewport", params{"context": p.id, "viewport": size}, nil)
	}
	if err == nil {
		err = p.install(life, setup)
	}
	if err != nil {
		go p.Close(b.life)
		return nil, err
	}
	return p, nil
}

func (p *page) create(ctx context.Context, how params) error {
	how["userContext"] = p.userContext
	var created struct{ Context string }
	if err := p.browser.call(ctx, "browsingContext.create", how, &created); err != nil {
		return err
	}
	p.id = created.Context
	p.nextDocument()
	p.browser.mu.Lock()
	defer p.browser.mu.Unlock()
	p.browser.pages[p.id] = p
	return nil
}

func (p *page) install(ctx context.Context, setup connection.Setup) error {
	if setup.Polyfill != "" {
		// Firefox also runs it in a document that it has discarded. That has no address, which a polyfill may throw at.
		if err := p.preload(ctx, connection.Named("function () { if (!location.origin) return;\n"+setup.Polyfill+"\n}", connection.PolyfillURL)); err != nil {
			return err
		}
	}
	// A preloaded function cannot declare a top-level const, so the agent is a property that no loop lists.
	agent := fmt.Sprintf("function (report, send) { globalThis.%s = report; const agent = %s;\nObject.defineProperty(globalThis, %q, {value: agent}); (%s)(agent, send) }",
		connection.ReportName, setup.Agent, connection.AgentName, bridge)
	return p.preload(ctx, connection.Named(agent, connection.AgentURL), agentChannel, bridgeChannel)
}

// preload has each document call a function first, with a sender for each channel.
func (p *page) preload(ctx context.Context, function string, channels ...string) error {
	arguments := []params{}
	for _, channel := range channels {
		arguments = append(arguments, params{"type": "channel", "value": params{"channel": channel}})
	}
	var added struct{ Script string }
	err := p.browser.call(ctx, "script.addPreloadScript", params{"functionDeclaration": function, "arguments": arguments, "contexts": []string{p.id}}, &added)
	if err == nil {
		p.onClose("script.removePreloadScript", params{"script": added.Script})
	}
	return err
}

func (p *page) onClose(method string, with params) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.undo = append(p.undo, command{method, with})
}

// Sibling is a tab behind this one, so that the focus stays here.
func (p *page) Sibling(ctx context.Context, listen func(connection.Event)) (connection.Page, error) {
	sibling := &page{browser: p.browser, userContext: p.userContext, background: true, listen: listen}
	return sibling, sibling.create(ctx, params{"type": "tab", "referenceContext": p.id, "background": true})
}

func (p *page) Close(ctx context.Context) {
	var undo []command
	p.browser.mu.Lock()
	maps.DeleteFunc(p.browser.pages, func(_ string, other *page) bool {
		if other.userContext != p.userContext {
			return false
		}
		other.mu.Lock()
		defer other.mu.Unlock()
		undo, other.undo = append(undo, other.undo...), nil
		return true
	})
	p.browser.mu.Unlock()
	// A page that hangs holds these up, and must not hold up its own removal.
	for _, c := range undo {
		go p.browser.tell(c.method, c.params)
	}
	_ = p.browser.call(ctx, "browser.removeUserContext", params{"userContext": p.userContext}, nil)
}

// Flush has nothing to wait for, since the client handles events and replies in one line.
func (p *page) Flush() {}

func (p *page) nextDocument() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.endDocument != nil {
		p.endDocument()
	}
	p.document, p.endDocument = context.WithCancel(context.Background())
}

// inDocument runs a command that gets no answer, or one in Firefox's inner terms, if its document goes away.
func (p *page) inDocument(ctx context.Context, run func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.mu.Lock()
	document := p.document
	p.mu.Unlock()
	defer context.AfterFunc(document, func() { cancel(connection.ErrNavigated) })()
	err := run(ctx)
	if refused, ok := errors.AsType[*refusal](err); ok && leftDocument.MatchString(refused.Error()) {
		return connection.ErrNavigated
	}
	return err
}

var leftDocument = regexp.MustCompile(`^no such frame|AbortError|InactiveActor|DiscardedBrowsingContext`)

// evaluation has the bridge run a script, since the protocol's own form of a value leaves out what is behind a Proxy.
// A sibling and the browser's own error page have no bridge, and give no value.
const evaluation = `((script) => globalThis.` + connection.AgentName + `?.evaluate(script) ?? ((0, eval)(script), "{}"))(%s)`

func (p *page) Evaluate(ctx context.Context, in connection.Realm, script string) (json.RawMessage, error) {
	// Unnamed, both would show in stacks under the page's address.
	quoted, err := json.Marshal(connection.Named(script, connection.AgentURL))
	if err != nil {
		return nil, err
	}
	var outcome struct {
		Value  json.RawMessage
		Thrown *string
	}
	err = p.inDocument(ctx, func(ctx context.Context) error {
		text, err := p.browser.evaluate(ctx, cmp.Or(string(in), p.id), connection.Named(fmt.Sprintf(evaluation, quoted), connection.AgentURL))
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(text), &outcome)
	})
	if outcome.Thrown != nil {
		return nil, connection.Exception(*outcome.Thrown)
	}
	return outcome.Value, err
}

func (p *page) Screenshot(ctx context.Context) ([]byte, error) {
	var shot struct{ Data []byte }
	err := p.browser.call(ctx, "browsingContext.captureScreenshot", params{"context": p.id}, &shot)
	return shot.Data, err
}

func (p *page) handle(method, frame string, raw json.RawMessage) {
	switch module, name, _ := strings.Cut(method, "."); {
	case method == "browsingContext.userPromptOpened":
		decode(raw, p.onPrompt)
	case module == "browsingContext":
		decode(raw, func(e navigationEvent) { p.onNavigation(name, e) })
	case module == "network":
		decode(raw, func(e requestEvent) { p.onNetwork(name, e) })
	case module == "script":
		decode(raw, func(e scriptMessage) { p.onMessage(frame, e) })
	case module == "log":
		decode(raw, func(e logEntry) { p.onLogEntry(frame, e) })
	}
}

type promptEvent struct {
	Context, Message, DefaultValue string
	Type                           connection.DialogKind
}

func (p *page) onPrompt(e promptEvent) {
	p.listen(connection.Dialog{Kind: e.Type, Message: e.Message, Answer: func(accept bool) {
		answer := params{"context": p.id, "accept": accept}
		if e.Type == connection.Prompt {
			answer["userText"] = e.DefaultValue
		}
		p.browser.tell("browsingContext.handleUserPrompt", answer)
	}})
}
