package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/internal/child"
)

// connection is a session with an MCP server, in which each exchange has the timeout to itself.
type connection struct {
	*mcpclient.Client
}

// NewServerHistory is a history that is kept in a file, so that runs share it across processes.
func NewServerHistory(file string) *ServerHistory {
	return &ServerHistory{strikes: mcpclient.Strikes{File: file}}
}

// noServer says why there is no server to connect to.
func (r *run) noServer() error {
	if r.Environment.Server == nil {
		return errors.New("the battery has an mcp section, but the site has no MCP server")
	}
	return r.Environment.Server.Err
}

func (r *run) connect(ctx context.Context, stderr io.Writer) (connection, error) {
	if server := r.Environment.Server; server != nil && server.OAuth != nil {
		server.OAuth.ForgetFlawed()
	}
	var own child.Tail
	if stderr == nil && r.capturing {
		stderr = &own // there will be no evidence to hold it
	}
	server, err := r.connectWith(ctx, func(options *mcpclient.Options) { options.Stderr = stderr })
	if said := own.Lines(); err != nil && len(said) > 0 {
		const mostLines = 20
		err = fmt.Errorf("%w, and said:\n  %s", err, strings.Join(said[max(0, len(said)-mostLines):], "\n  "))
	}
	return server, err
}

// connectWith connects with options that adjust may change.
func (r *run) connectWith(ctx context.Context, adjust func(*mcpclient.Options)) (connection, error) {
	if err := r.noServer(); err != nil {
		return connection{}, err
	}
	server := r.Environment.Server
	options := mcpclient.Options{URL: server.URL, Headers: server.Headers, Timeout: r.Site.Timeout}
	switch {
	case server.URL == "":
		options.Command, options.Dir, options.Env = server.Command, server.Dir, server.Env
	case len(server.Command) > 0:
		process, err := r.serveMCP(ctx)
		if err != nil {
			return connection{}, err
		}
		options.URL, options.Stopped = process.URL, process.Err
	}
	if server.OAuth != nil {
		options.Tokens = server.OAuth.For(options.URL)
	}
	if server.History != nil {
		options.Strikes = &server.History.strikes
	}
	if r.Battery != nil {
		options.Elicitation = r.Battery.Driver.Person.Elicitation
	}
	adjust(&options)
	client, err := mcpclient.Connect(ctx, options)
	return connection{client}, err
}

func (r *run) checkServer(ctx context.Context, sheet *sheet) {
	var stderr child.Tail
	defer func() { sheet.evidence.Console = append(stderr.Lines(), r.mcpProcess.output.Lines()...) }()
	err := r.noServer()
	if err == nil {
		err = r.resetOrSeeServerOutage(ctx, &stderr)
	}
	if err != nil {
		sheet.finish(ctx, err)
		return
	}
	server, err := r.connect(ctx, &stderr)
	if err != nil {
		if r.Battery.Contract.MCPSignIn && faultOf(battery.MCP, err) == "" {
			r.checkSignInAlone(ctx, sheet)
		}
		sheet.finish(ctx, err)
		return
	}
	defer server.Close()
	info := server.Info()
	r.record(func(result *Result) {
		result.Used.Server, result.Used.Protocol, result.Used.Protocols = info.Server, info.Protocol, info.Protocols
	})
	sheet.check(ctx, battery.CheckContract, func(ctx context.Context) (battery.Verdict, error) { return r.checkServerContract(ctx, server) })
	sheet.check(ctx, battery.CheckAgents, func(ctx context.Context) (battery.Verdict, error) { return r.checkServerAgents(ctx, server) })
	r.checkServerCases(ctx, sheet, server)
}

func (r *run) resetOrSeeServerOutage(ctx context.Context, stderr io.Writer) error {
	resetErr := r.reset(ctx)
	if hosted := len(r.Environment.Server.Command) == 0; resetErr == nil || !hosted {
		return resetErr
	}
	server, err := r.connect(ctx, stderr)
	if err == nil {
		server.Close()
	}
	return outageBehind(resetErr, err)
}

// ServerTools lists an MCP server's tools.
func ServerTools(ctx context.Context, server Server, timeout time.Duration) ([]battery.Tool, error) {
	run := New(Options{}).begin(ctx, Job{Site: Site{Timeout: timeout}, Environment: Environment{Server: &server}})
	defer run.end()
	tools, err := run.listServer(ctx)
	return tools, run.redacted(err)
}
