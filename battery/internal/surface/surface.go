// Package surface is what a page and an MCP server have in common, so that
// one piece of code judges a case in every mode.
package surface

import (
	"context"
	"errors"
	"time"

	"webmcp-watcher/battery"
)

// Surface offers tools. An error from either method means that there is no answer to judge:
// one of the errors below blames the site, and any other means it could not be tested.
type Surface interface {
	// Tools lists what is offered now.
	Tools(ctx context.Context) ([]battery.Tool, error)
	// Call runs a tool once, and answers as the person if the tool asks.
	Call(ctx context.Context, call Call) (Reply, error)
}

// Failures of the site, to be wrapped with what is known.
var (
	ErrMissing  = errors.New("tool missing")
	ErrNeverRan = errors.New("the tool never ran")
	ErrHung     = errors.New("no answer in time") // other tools may still work
	ErrDead     = errors.New("stopped")           // a crash, a busy loop or an exit: nothing more will work
)

// Call is one use of a tool.
type Call struct {
	// Case is the id of the case that makes the call, if one does.
	Case string
	Tool string
	// Input is the user's own JSON.
	Input any
	// Person is the answer to give if asked; empty if nobody should be.
	Person battery.Answer
	// Cancel aborts the call while the person is being asked. They then confirm, if still able.
	Cancel bool
	// Steps are how the person gives their answer on a page.
	Steps []battery.Step
	// Timeout, if set, replaces the site's for this call.
	Timeout time.Duration
}

// Reply is the answer of a tool that ran.
type Reply struct {
	// Result is as the engine gave it, not yet decoded: text, or JSON as Go values.
	Result any
	// Threw says that the call ended in an exception or a JSON-RPC error, whose real text is Message.
	Threw   bool
	Message string
	// Code is that of the JSON-RPC error, if a server threw.
	Code int64
	// Raw is a server's result with nothing added or taken out. It shares its parts with Result.
	Raw any
	// Asked says that the person was asked.
	Asked bool
	// Questions are the messages with which a server asked.
	Questions []string
	// SessionExpired says that the server had forgotten its session, so the call went to a new one.
	SessionExpired bool
}
