// Watcher says when a change upstream breaks the tools that a site offers through WebMCP and MCP.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"webmcp-watcher/internal/network"
)

func main() {
	// A panic on another goroutine cannot be recovered, and Go would exit 2, which means "refused".
	// It aborts instead, with no core file, since that would hold the secrets.
	debug.SetTraceback("crash")
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})

	// The heap is a few megabytes, so collecting it often costs little, and a large result is not held twice over.
	debug.SetGCPercent(25)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the command clean up; a second one ends it at once.
	context.AfterFunc(ctx, stop)

	a := newApp(os.Stdin, os.Stdout, os.Stderr)
	// The variables hold until a config says more. Only a config's settings can be refused.
	_ = network.Use(network.Settings{})
	code := a.execute(ctx, a.root(), os.Args[1:])
	network.Current().Close()
	os.Exit(code)
}
