package runner

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

// Options configures a Runner. The zero value works.
type Options struct {
	// Tabs bounds the page sessions that are open at once. Zero means the default.
	Tabs int
	// TempDir holds the browsers' profiles. Empty means the system's.
	TempDir string
	// QueueWait bounds the wait for a grid that is full. Zero means two minutes.
	QueueWait time.Duration
	Log       *slog.Logger
}

// Runner runs batteries, sharing browser processes between them. It is safe for concurrent use.
type Runner struct {
	pool pool
	grid *grid
	// tabs holds a token for each page session that is open.
	tabs chan struct{}
	// firefoxTurn holds a token while a mode is in Firefox, whose windows take the focus from each other.
	firefoxTurn chan struct{}
	log         *slog.Logger
}

// New returns a Runner. It starts no browser until a run needs one.
func New(o Options) *Runner {
	// At least twice the three that one site can hold, so that a slow site leaves room for others.
	tabs := cmp.Or(o.Tabs, min(max(6, 2*runtime.NumCPU()), 16))
	log := cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return &Runner{
		pool: pool{tempDir: o.TempDir, log: log}, grid: newGrid(o.QueueWait, log),
		tabs: make(chan struct{}, tabs), firefoxTurn: make(chan struct{}, 1), log: log,
	}
}

// Run gives a verdict for every check of the job.
func (r *Runner) Run(ctx context.Context, job Job) Result {
	run := r.begin(ctx, job)
	defer run.end()
	sheets := run.plan()
	// Modes that must take turns can still have their browsers start together.
	for _, sheet := range sheets {
		run.warm(sheet.mode)
	}
	var modes sync.WaitGroup
	for _, sheet := range run.inLoginOrder(sheets) {
		if job.Site.Parallel {
			modes.Go(func() { run.mode(ctx, sheet) })
		} else {
			run.mode(ctx, sheet)
		}
	}
	modes.Wait()
	return run.result(sheets)
}

// mode fills in a sheet. Whatever stops it answers for the checks that are left.
func (r *run) mode(ctx context.Context, s *sheet) {
	began := time.Now()
	defer func() {
		// One site's odd page must not end a daemon that watches others.
		if bug := recover(); bug != nil {
			r.log.Error("a mode panicked", "mode", s.mode, "panic", r.secrets.Replace(fmt.Sprint(bug)), "stack", string(debug.Stack()))
			s.finish(ctx, fmt.Errorf("a bug in watcher: %v", bug))
		}
		r.log.Debug("mode ended", "mode", s.mode, "took", time.Since(began))
	}()
	switch {
	case ctx.Err() != nil:
		s.finish(ctx, errStopped)
	case s.mode == battery.MCP:
		r.checkServer(ctx, s)
	default:
		r.checkPage(ctx, s)
	}
}

// Close ends every browser and removes its profile. A later run starts new ones.
func (r *Runner) Close() {
	r.pool.close()
	r.grid.close()
}

// SweepProfiles removes the browser profiles that a killed process left in tempDir.
func SweepProfiles(tempDir string) { browser.Sweep(tempDir) }
