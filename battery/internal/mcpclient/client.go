// Package mcpclient offers an MCP server, on stdio or streamable HTTP, as a surface for cases.
//
// The SDK speaks the protocol. Answers are read from the wire beside it, because it drops
// annotations that it does not know, and reports its own errors as if the server had sent them.
// No error text holds a URL, a port or a duration.
package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/secret"
)

// Limits on what a server may send.
const (
	MaxMessage = 8 << 20 // bytes in one message, and in all the pages of a tool list
	maxPages   = 100     // pages in a tool list
)

// Options names a server: a Command, or else a URL.
type Options struct {
	Command []string
	Dir     string
	// Env is all that the command gets beyond a minimal environment.
	Env map[string]secret.String
	// Stderr, if set, gets the command's standard error, also when Connect fails. See child.Tail.
	Stderr io.Writer

	URL string
	// Headers go to the URL's origin alone.
	Headers map[string]secret.String

	// Elicitation is the content that a confirmation sends. If nil, every box in the form is ticked.
	Elicitation map[string]any
	// Protocol is the version to ask for. Empty means the newest; the server has the last word.
	Protocol string
	// Timeout, if set, bounds Connect; for a Command, each time that it is started.
	Timeout time.Duration
}

// Info is what a server said of itself.
type Info struct {
	// Server is its name and version.
	Server string
	// Protocol is the version agreed.
	Protocol string
	// Protocols are the versions it announces. The older handshake announces none.
	Protocols []string
}

// Client is one session with a server. Its methods take their deadline from the context, and
// must not be called at the same time.
type Client struct {
	elicitation map[string]any
	link        link
	wire        *wire
	session     *mcp.ClientSession
	info        Info
	person      atomic.Pointer[person]
	// dead, once set, is the answer to everything.
	dead error
}

var _ surface.Surface = (*Client)(nil)

// link is a way to a server.
type link interface {
	mcp.Transport
	// close releases everything, ending the session (which may be nil) as politely as is quick.
	close(*mcp.ClientSession)
}

// Connect starts or reaches a server and agrees on a protocol. The context bounds only that:
// the session lasts until Close. A server that exits, or does not speak MCP, gives
// surface.ErrDead. A missing program, an unreachable host, a 401, 403 or 5xx give a plain error.
func Connect(ctx context.Context, options Options) (*Client, error) {
	if len(options.Command) > 0 {
		return connectCommand(ctx, options)
	}
	return connectURL(ctx, options)
}

func connect(ctx context.Context, options Options) (*Client, error) {
	c := &Client{elicitation: options.Elicitation, wire: &wire{}}
	var err error
	if len(options.Command) > 0 {
		c.link, err = startCommand(ctx, options, c.wire)
	} else {
		c.link, err = newEndpoint(options, c.wire)
	}
	if err != nil {
		return nil, err
	}
	sdk := mcp.NewClient(&mcp.Implementation{Name: "webmcp-watcher", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: c.elicit})
	sdk.AddSendingMiddleware(neverCache)
	c.wire.expect("server/discover")
	c.session, err = sdk.Connect(ctx, c.link, &mcp.ClientSessionOptions{ProtocolVersion: options.Protocol})
	if err != nil {
		err = c.handshakeFailure(ctx, options, err)
		c.Close()
		return nil, err
	}
	agreed := c.session.InitializeResult()
	c.info.Protocol = agreed.ProtocolVersion
	if server := agreed.ServerInfo; server != nil {
		c.info.Server = strings.TrimSpace(server.Name + " " + server.Version)
	}
	if reply := c.wire.reply(); reply != nil && reply.Error == nil {
		var discovered mcp.DiscoverResult
		if json.Unmarshal(reply.Result, &discovered) == nil {
			c.info.Protocols = discovered.SupportedVersions
		}
	}
	return c, nil
}

func (c *Client) handshakeFailure(ctx context.Context, options Options, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	remote := len(options.Command) == 0
	switch trouble := c.wire.trouble(); {
	case trouble != nil && remote:
		return errors.New(trouble.Error()) // a host that was never reached is not a broken site
	case trouble != nil:
		return trouble
	case ctx.Err() != nil && remote:
		return errors.New("the MCP server did not answer in time")
	case ctx.Err() != nil:
		return blame(surface.ErrDead, "the MCP server did not start in time")
	}
	return blame(surface.ErrDead, "the MCP handshake failed: %v", err)
}

// neverCache overrides a server's leave to cache its tool list: a check wants today's.
func neverCache(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
			list.TTLMs = 0
		}
		return result, err
	}
}

// Info is what the server said of itself when the session began.
func (c *Client) Info() Info { return c.info }

// Close ends the session. No process of the server's is left.
func (c *Client) Close() { c.link.close(c.session) }

// failure is one of surface's errors, in words that fit a server.
type failure struct {
	kind error
	text string
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.kind }

func blame(kind error, format string, args ...any) error {
	return failure{kind, fmt.Sprintf(format, args...)}
}

var errTooLarge = fmt.Errorf("the MCP server's answer is over the limit of %d MB", MaxMessage>>20)
