package runner

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/chromium"
	"webmcp-watcher/battery/internal/firefox"
	"webmcp-watcher/internal/secret"
)

// launch names a browser process. WebMCP is a switch of the whole process, so a binary has one for each state of it.
type launch struct {
	path     string
	endpoint secret.String
	switches chromium.Switches
	firefox  bool
}

func (l launch) start(ctx context.Context, tempDir string) (*browser.Browser, error) {
	if l.firefox {
		return browser.Launch(ctx, firefox.Start, l.path, tempDir)
	}
	return browser.Launch(ctx, l.switches.Start, l.path, tempDir)
}

func (l launch) startTimeout() time.Duration {
	if l.firefox {
		return firefox.StartTimeout
	}
	return browser.StartTimeout
}

// has reports whether a mode can run in this browser at all.
func (b Browser) has(mode battery.Mode) bool { return !b.Firefox || mode != battery.Native }

func (b Browser) remote() bool { return b.NativeURL != "" || b.PlainURL != "" }

func (b Browser) launchFor(mode battery.Mode) (launch, error) {
	native := mode == battery.Native
	switch {
	case b.Err != nil:
		return launch{}, b.Err
	case b.Firefox:
		return launch{path: b.Path, firefox: true}, nil
	case native && b.NativeURL != "":
		return launch{endpoint: b.NativeURL}, nil
	case !native && b.PlainURL != "":
		return launch{endpoint: b.PlainURL}, nil
	case native && b.Path != "":
		return launch{path: b.Path, switches: chromium.Switches{WebMCP: chromium.On}}, nil
	case b.Path != "":
		return launch{path: b.Path, switches: chromium.Switches{WebMCP: chromium.Off}}, nil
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
	proofs  proofs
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
	ctx, abort := context.WithTimeout(context.Background(), l.startTimeout())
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
		p.log.Debug("starting a browser", "path", l.path, "webmcp", l.switches.WebMCP, "again", last != nil)
		next.browser, next.err = l.start(ctx, p.tempDir)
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
	l, err := r.Environment.Browser.launchFor(mode)
	if err != nil || mode == battery.MCP || !r.Environment.Browser.has(mode) {
		return
	}
	if l.endpoint != "" {
		return // a grid's clock would run while the mode waits for its turn
	}
	r.warmed[l] = r.pool.get(l)
}

// openTab opens a tab in the session's browser, which is replaced if it has died or frozen since its last use.
func (s *session) openTab(ctx context.Context, options browser.Options) (*browser.Tab, error) {
	l, err := s.Environment.Browser.launchFor(s.mode)
	if err != nil {
		return nil, err
	}
	if s.byToken {
		l, options.WatchAPI, options.NativeOnly, options.Reshape = s.visitorsBrowser(), false, true, nil
	}
	if l.endpoint != "" {
		return s.openRemoteTab(ctx, l.endpoint, options)
	}
	// By way of warmed, a browser that does not start costs a run one wait, not one for each mode.
	if p := s.warmed[l]; p != nil {
		if tab, err := s.openIn(ctx, p, options); !errors.Is(err, browser.ErrGone) {
			return tab, err
		}
	}
	return s.openIn(ctx, s.pool.get(l), options)
}

func (s *session) openIn(ctx context.Context, p *process, options browser.Options) (*browser.Tab, error) {
	b, err := p.wait(ctx)
	if err != nil {
		return nil, err
	}
	s.process = p
	s.record(func(result *Result) {
		// Two remote endpoints need not be of one version.
		if s.mode == battery.Native && !s.byToken || result.Used.Browser == "" {
			result.Used.Browser, result.Used.BrowserProduct = b.Version, b.Product
		}
	})
	return b.Open(ctx, options)
}
