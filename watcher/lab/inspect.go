package lab

import (
	"context"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// Inspect reads what a site offers, and calls no tool.
func (l *Lab) Inspect(ctx context.Context, job runner.Job) (battery.Offer, error) {
	return l.Runner().Inspect(ctx, job)
}
