package runner

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync/atomic"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/localserver"
)

// mcpProcess is a command that serves an MCP server's URL. All the sessions of a run share it.
type mcpProcess struct {
	server atomic.Pointer[localserver.Server]
	output child.Tail
}

func (p *mcpProcess) stop() {
	if server := p.server.Load(); server != nil {
		server.Stop()
	}
}

// serveMCP starts the command when it is first needed, which is after the reset.
func (r *run) serveMCP(ctx context.Context) (*localserver.Server, error) {
	if started := r.mcpProcess.server.Load(); started != nil {
		return started, nil
	}
	server := r.Environment.Server
	started, err := localserver.Start(ctx, localserver.Command{
		Args: server.Command, Dir: server.Dir, Env: server.Env, URL: server.URL, Output: &r.mcpProcess.output, Wait: r.Site.Timeout,
	})
	if _, crashed := errors.AsType[*exec.ExitError](err); crashed {
		return nil, fmt.Errorf("the MCP server %w before it listened: %w", surface.ErrDead, err)
	} else if err != nil {
		return nil, fmt.Errorf("start the MCP server: %w", err)
	}
	r.mcpProcess.server.Store(started)
	return started, nil
}

// serverURL is the MCP server's address, with its port once it has been started.
func (r *run) serverURL() string {
	if started := r.mcpProcess.server.Load(); started != nil {
		return started.URL
	}
	return r.Environment.Server.URL
}
