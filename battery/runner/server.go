package runner

import (
	"context"
	"errors"
	"io"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/child"
)

// connection is a session with an MCP server, in which each exchange has the timeout to itself.
type connection struct {
	*mcpclient.Client
	timeout time.Duration
}

func (c connection) Tools(ctx context.Context) ([]battery.Tool, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	return c.Client.Tools(ctx)
}

func (c connection) Call(ctx context.Context, call surface.Call) (surface.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	return c.Client.Call(ctx, call)
}

// noServer says why there is no server to connect to.
func (r *run) noServer() error {
	if r.Environment.Server == nil {
		return errors.New("the battery has an mcp section, but the site has no MCP server")
	}
	return r.Environment.Server.Err
}

func (r *run) connect(ctx context.Context, stderr io.Writer) (connection, error) {
	if err := r.noServer(); err != nil {
		return connection{}, err
	}
	server := r.Environment.Server
	options := mcpclient.Options{Command: server.Command, Dir: server.Dir, Env: server.Env, Stderr: stderr, URL: server.URL, Headers: server.Headers}
	if r.Battery != nil {
		options.Elicitation = r.Battery.Driver.Person.Elicitation
	}
	options.Timeout = r.Site.Timeout
	client, err := mcpclient.Connect(ctx, options)
	return connection{client, r.Site.Timeout}, err
}

func (r *run) checkServer(ctx context.Context, sheet *sheet) {
	var stderr child.Tail
	defer func() { sheet.evidence.Console = stderr.Lines() }()
	var server connection
	err := r.noServer()
	if err == nil {
		err = r.reset(ctx)
	}
	if err == nil {
		server, err = r.connect(ctx, &stderr)
	}
	if err != nil {
		sheet.finish(ctx, err)
		return
	}
	defer server.Close()
	info := server.Info()
	r.record(func(result *Result) {
		result.Used.Server, result.Used.Protocol, result.Used.Protocols = info.Server, info.Protocol, info.Protocols
	})
	sheet.check(ctx, battery.CheckContract, func(ctx context.Context) (battery.Verdict, error) {
		tools, err := server.Tools(ctx)
		if errors.Is(err, surface.ErrNeverRan) {
			return failed(battery.FaultServer, "%v", err), nil
		} else if err != nil {
			return battery.Verdict{}, err
		}
		contract := &r.Battery.Contract
		differences := contract.Compare(battery.Listing{Surface: battery.ServerSurface, Tools: tools, Protocol: info.Protocol})
		return contractVerdict(differences, contract.ToolNames(battery.ServerSurface, ""), browser.Listing{Tools: tools}.Names()), nil
	})
	newCases(sheet, server, nil).check(ctx)
}

// listServer returns a server's tools and the protocol agreed.
func (r *run) listServer(ctx context.Context) ([]battery.Tool, string, error) {
	server, err := r.connect(ctx, nil)
	if err != nil {
		return nil, "", err
	}
	defer server.Close()
	tools, err := server.Tools(ctx)
	return tools, server.Info().Protocol, err
}

// ServerTools lists an MCP server's tools.
func ServerTools(ctx context.Context, server Server, timeout time.Duration) ([]battery.Tool, error) {
	run := New(Options{}).begin(Job{Site: Site{Timeout: timeout}, Environment: Environment{Server: &server}})
	defer run.end()
	tools, _, err := run.listServer(ctx)
	return tools, run.redacted(err)
}
