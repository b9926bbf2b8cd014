package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"webmcp-watcher/battery/internal/browser"
)

// claim is what a browser must show on the control page before a site is judged in it.
type claim struct {
	engine   browser.EngineKind
	polyfill []byte
	reshapes []browser.Reshape
	// tryCache asks whether the browser has a back/forward cache, too.
	tryCache bool
	// site decides whether the control page is a secure context.
	site *url.URL
}

// key leaves out the port, which is new in each run of a folder and makes no context secure.
func (c claim) key() string {
	return fmt.Sprintf("%s %x %q %t %s://%s", c.engine, sha256.Sum256(c.polyfill), c.reshapes, c.tryCache, c.site.Scheme, c.site.Hostname())
}

// proof is a claim that is being tried, or the outcome of that. Nothing that goes wrong in it is a site's fault.
type proof struct {
	done chan struct{}
	err  error
	engineFindings
}

// engineFindings is what the control page showed.
type engineFindings struct {
	// abilities is nil where the claim is that there is no engine.
	abilities *browser.Abilities
	reshaped  []browser.ReshapeOutcome
	hasCache  bool
}

// proofs holds those of one browser that have not failed.
type proofs struct {
	mu      sync.Mutex
	byClaim map[string]*proof
}

// prove waits for the proof of a claim. Call it with a tab open, since only then can the control page be a hidden one.
func (p *process) prove(ctx context.Context, c claim) (engineFindings, error) {
	shared := p.proofOf(c)
	select {
	case <-shared.done:
		return shared.engineFindings, shared.err
	case <-ctx.Done():
		return engineFindings{}, ctx.Err()
	}
}

// proofOf returns at once. A proof is made once, in a context of its own.
func (p *process) proofOf(c claim) *proof {
	key := c.key()
	p.proofs.mu.Lock()
	defer p.proofs.mu.Unlock()
	if known := p.proofs.byClaim[key]; known != nil {
		return known
	}
	next := &proof{done: make(chan struct{})}
	if p.proofs.byClaim == nil {
		p.proofs.byClaim = map[string]*proof{}
	}
	p.proofs.byClaim[key] = next
	go func() {
		// Other runs may wait for it too, so no run's context bounds it. Each step has a deadline, and ends with the browser.
		if next.engineFindings, next.err = p.tryCheaply(context.Background(), c); next.err != nil {
			p.proofs.mu.Lock()
			delete(p.proofs.byClaim, key)
			p.proofs.mu.Unlock()
		}
		close(next.done)
	}()
	return next
}

// tryCheaply lets a hidden page confirm a claim. Only a window, such as a site gets, may refute it or try the cache.
func (p *process) tryCheaply(ctx context.Context, c claim) (engineFindings, error) {
	b, err := p.wait(ctx)
	if err != nil {
		return engineFindings{}, err
	}
	options := browser.Options{
		Site: c.site, Polyfill: c.polyfill, Reshape: c.reshapes, WatchAPI: c.engine != browser.Absent,
		Redactor: strings.NewReplacer(), Timeout: browser.StartTimeout, Settle: defaultSettle,
	}
	if b.HidesPages && !c.tryCache {
		hidden := options
		hidden.Hidden = true
		if found, err := c.try(ctx, b, hidden); err == nil {
			return found, nil
		}
	}
	return c.try(ctx, b, options)
}

var errAPIOn = errors.New("this browser has WebMCP on, and the mode needs it off: start it with --disable-features=WebMCP")

func (c claim) try(ctx context.Context, b *browser.Browser, options browser.Options) (found engineFindings, err error) {
	tab, err := b.Open(ctx, options)
	if err != nil {
		return found, err
	}
	defer func() { go tab.Close() }() // sites need not wait for that
	if err := tab.LoadControl(ctx); err != nil {
		return found, untestable("the control page did not load", err)
	}
	engine, err := tab.Engine(ctx)
	switch {
	case err != nil:
		return found, untestable("the control page did not answer", err)
	case engine.Kind != c.engine:
		return found, wrongEngine(tab, c.engine, engine)
	}
	if engine.Kind != browser.Absent {
		abilities, err := tab.Calibrate(ctx)
		if err != nil && engine.Kind == browser.Polyfilled {
			return found, untestable("this polyfill could not run a probe tool", err)
		} else if err != nil {
			return found, untestable("this browser could not run a probe tool", err)
		}
		found.abilities = &abilities
	}
	if len(c.reshapes) > 0 {
		if found.reshaped, err = tab.Reshaped(ctx); err != nil {
			return found, untestable("the API could not be reshaped", err)
		}
	}
	if c.tryCache {
		how, err := tab.LeaveAndReturn(ctx)
		found.hasCache = err == nil && how == browser.Restored
	}
	return found, nil
}

func wrongEngine(tab *browser.Tab, want browser.EngineKind, got browser.Engine) error {
	switch {
	case got.Kind == browser.Native:
		return errAPIOn
	case got.Kind == browser.Polyfilled:
		return errors.New("something in this browser adds a polyfill to every page")
	case !got.Secure:
		return errors.New("WebMCP needs a secure context: use https, or localhost")
	case want == browser.Native:
		return errors.New("this browser has no WebMCP, or has it switched off")
	}
	if problems := tab.Problems(); len(problems) > 0 {
		return errors.New("the polyfill did not install on the control page: " + problems[0].Text)
	}
	return errors.New("the polyfill did not install on the control page")
}
