package runner

import "webmcp-watcher/battery/internal/chromium"

// Prepare has each running browser open the first tabs of the next run now, while nobody waits. It returns at once.
func (r *Runner) Prepare() {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	for l, p := range r.pool.processes {
		switch l.switches.WebMCP {
		case chromium.On:
			p.prepare(1)
		case chromium.Off:
			p.prepare(2) // for modes none and polyfill
		case chromium.ByToken:
		}
	}
}

func (p *process) prepare(tabs int) {
	select {
	case <-p.started:
		if p.err == nil {
			p.browser.Prepare(tabs)
		}
	default:
	}
}
