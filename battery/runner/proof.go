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

// prove returns the proof of a claim at once. It is made once, in a context of its own, while sites' tabs open.
func (p *process) prove(c claim) *proof {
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
		tab, err := p.openControlTab(context.Background(), c)
		if err == nil {
			defer tab.Close()
			err = next.try(context.Background(), tab, c)
		}
		if err == nil && c.tryCache {
			how, trouble := tab.LeaveAndReturn(context.Background())
			next.hasCache = trouble == nil && how == browser.Restored
		}
		if next.err = err; err != nil {
			p.proofs.mu.Lock()
			delete(p.proofs.byClaim, key)
			p.proofs.mu.Unlock()
		}
		close(next.done)
	}()
	return next
}

func (p *process) openControlTab(ctx context.Context, c claim) (*browser.Tab, error) {
	b, err := p.wait(ctx)
	if err != nil {
		return nil, err
	}
	return b.Open(ctx, browser.Options{
		Site: c.site, Polyfill: c.polyfill, Reshape: c.reshapes, WatchAPI: c.engine != browser.Absent,
		Redactor: strings.NewReplacer(), Timeout: browser.StartTimeout, Settle: defaultSettle,
	})
}

func (p *proof) wait(ctx context.Context) error {
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errAPIOn = errors.New("this browser has WebMCP on, and the mode needs it off: start it with --disable-features=WebMCP")

func (p *proof) try(ctx context.Context, tab *browser.Tab, c claim) error {
	if err := tab.LoadControl(ctx); err != nil {
		return untestable("the control page did not load", err)
	}
	engine, err := tab.Engine(ctx)
	switch {
	case err != nil:
		return untestable("the control page did not answer", err)
	case engine.Kind != c.engine:
		return wrongEngine(tab, c.engine, engine)
	case engine.Kind == browser.Absent:
		return nil
	}
	abilities, err := tab.Calibrate(ctx)
	if err != nil && engine.Kind == browser.Polyfilled {
		return untestable("this polyfill could not run a probe tool", err)
	} else if err != nil {
		return untestable("this browser could not run a probe tool", err)
	}
	p.abilities = &abilities
	if len(c.reshapes) > 0 {
		if p.reshaped, err = tab.Reshaped(ctx); err != nil {
			return untestable("the API could not be reshaped", err)
		}
	}
	return nil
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
