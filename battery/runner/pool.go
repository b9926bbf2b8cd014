package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/internal/secret"
)

// launch names a browser process. WebMCP is a switch of the whole process, so a binary has two.
type launch struct {
	path     string
	endpoint secret.String
	webMCP   bool
}

func (b Browser) remote() bool { return b.NativeURL != "" || b.PlainURL != "" }

func (b Browser) launchFor(mode battery.Mode) (launch, error) {
	native := mode == battery.Native
	switch {
	case b.Err != nil:
		return launch{}, b.Err
	case native && b.NativeURL != "":
		return launch{endpoint: b.NativeURL}, nil
	case !native && b.PlainURL != "":
		return launch{endpoint: b.PlainURL}, nil
	case b.Path != "":
		return launch{path: b.Path, webMCP: native}, nil
	case b.remote():
		return launch{}, errors.New("no remote browser is set for this mode")
	}
	return launch{}, errors.New("no browser is set")
}

// process is a browser that is starting, or the outcome of that.
type process struct {
	abort   context.CancelFunc
	started chan struct{}
	browser *browser.Browser
	err     error
}

func (p *process) wait(ctx context.Context) (*browser.Browser, error) {
	select {
	case <-p.started:
		return p.browser, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *process) over() bool {
	select {
	case <-p.started:
		return p.err != nil || !p.browser.Alive()
	default:
		return false
	}
}

func (p *process) close() {
	p.abort()
	if <-p.started; p.err == nil {
		p.browser.Close()
	}
}

// pool holds the browsers that runs share.
type pool struct {
	tempDir string
	log     *slog.Logger

	mu        sync.Mutex
	processes map[launch]*process
}

// get returns the process for a launch at once, and starts one if the last is over.
func (p *pool) get(l launch) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.processes[l]
	if last != nil && !last.over() {
		return last
	}
	// No run's context bounds the start, since other runs may be waiting for it too.
	ctx, abort := context.WithTimeout(context.Background(), browser.StartTimeout)
	next := &process{abort: abort, started: make(chan struct{})}
	if p.processes == nil {
		p.processes = map[launch]*process{}
	}
	p.processes[l] = next
	go func() {
		defer close(next.started)
		defer abort()
		if last != nil {
			last.close()
		}
		p.log.Debug("starting a browser", "path", l.path, "webmcp", l.webMCP, "again", last != nil)
		if l.endpoint != "" {
			next.browser, next.err = browser.Connect(ctx, l.endpoint)
		} else {
			next.browser, next.err = browser.Launch(ctx, l.path, l.webMCP, p.tempDir)
		}
	}()
	return next
}

func (p *pool) close() {
	p.mu.Lock()
	processes := p.processes
	p.processes = nil
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, process := range processes {
		closing.Go(process.close)
	}
	closing.Wait()
}

// warm starts a mode's browser. Call it before the modes run.
func (r *run) warm(mode battery.Mode) {
	if l, err := r.Environment.Browser.launchFor(mode); err == nil && mode != battery.MCP {
		r.warmed[l] = r.pool.get(l)
	}
}

// openTab opens a tab in a mode's browser, which is replaced if it has died or frozen since its last use.
func (r *run) openTab(ctx context.Context, mode battery.Mode, options browser.Options) (*browser.Tab, error) {
	l, err := r.Environment.Browser.launchFor(mode)
	if err != nil {
		return nil, err
	}
	open := func(p *process) (*browser.Tab, error) {
		b, err := p.wait(ctx)
		if err != nil {
			return nil, err
		}
		r.record(func(result *Result) {
			// Two remote endpoints need not be of one version.
			if mode == battery.Native || result.Used.Browser == "" {
				result.Used.Browser = b.Version
			}
		})
		return b.Open(ctx, options)
	}
	// By way of warmed, a browser that does not start costs a run one wait, not one for each mode.
	if p := r.warmed[l]; p != nil {
		if tab, err := open(p); !errors.Is(err, browser.ErrGone) {
			return tab, err
		}
	}
	return open(r.pool.get(l))
}
