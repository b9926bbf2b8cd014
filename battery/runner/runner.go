package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"webmcp-watcher/battery"
)

// Options configures a Runner. The zero value works.
type Options struct {
	// Tabs bounds the page sessions that are open at once. Zero means the default.
	Tabs int
	// TempDir holds the browsers' profiles. Empty means the system's.
	TempDir string
	Log     *slog.Logger
}

// Runner runs batteries, sharing browser processes between them. It is safe for concurrent use.
type Runner struct{}

// New returns a Runner. It starts no browser until a run needs one.
func New(Options) *Runner { return &Runner{} }

// Run gives a verdict for every check of the job.
func (r *Runner) Run(context.Context, Job) Result { return Result{} }

// Inspect reads what the site offers now.
func (r *Runner) Inspect(context.Context, Job) (battery.Offer, error) {
	return battery.Offer{}, errors.ErrUnsupported
}

// CheckBrowser proves a browser on the control page.
func (r *Runner) CheckBrowser(context.Context, Browser) (version string, sandboxed bool, err error) {
	return "", false, errors.ErrUnsupported
}

// Close ends every browser and removes its profile.
func (r *Runner) Close() {}

// FindBrowser returns the first Chromium or Chrome on PATH.
func FindBrowser() (string, error) { return "", errors.ErrUnsupported }

// ServerTools lists an MCP server's tools.
func ServerTools(context.Context, Server, time.Duration) ([]battery.Tool, error) {
	return nil, errors.ErrUnsupported
}

// SweepProfiles removes the browser profiles that a killed process left in tempDir.
func SweepProfiles(tempDir string) {}
