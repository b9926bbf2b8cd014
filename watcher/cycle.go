package watcher

import (
	"context"
	"errors"

	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// Request says how to run one cycle.
type Request struct {
	// Force runs every battery, owed or not.
	Force bool
	// DryRun stores and sends nothing.
	DryRun bool
	// Scheduled honours back-off. Someone who asks by hand wants everything tried now.
	Scheduled bool
}

// Report is how a cycle ended.
type Report struct {
	Cycle record.Cycle
	// State is all that is known after it.
	State record.State
	// Messages are those that it composed, sent or not.
	Messages []store.Outgoing
	// Waiting are the messages, its own or older, that could not be delivered yet.
	Waiting []store.Outgoing
}

// Cycle runs one cycle. An error means that nothing was stored, so the next cycle repeats the work.
func (w *Watcher) Cycle(context.Context, Request) (Report, error) {
	return Report{}, errors.ErrUnsupported
}
