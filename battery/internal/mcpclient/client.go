// Package mcpclient offers an MCP server as a surface for cases: on stdio, on streamable HTTP, or on
// the older HTTP+SSE.
//
// It speaks JSON-RPC itself and hands on each reply as it was sent. An SDK's client would drop what
// it does not know, fill in what is missing and refuse what it dislikes, and those are the things
// to be judged. No error text holds a URL, a port or a duration.
package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
	"webmcp-watcher/internal/secret"
)

// Limits on what a server may send.
const (
	MaxMessage = 8 << 20 // bytes in one message, and in all the pages of a list
	// MaxObjects bounds a result, JSON within its text included: decoded, each takes some 400 bytes.
	MaxObjects = 125_000
	maxPages   = 64 // pages in a list, beyond which the official 2.x client gives up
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
	// Headers, and the token that Tokens gives, go to the URL's origin alone.
	Headers map[string]secret.String
	Tokens  Tokens
	// Stopped, if set, says why the process behind the URL has ended, and is nil while it runs.
	Stopped func() error
	// Strikes, if set, carries over from earlier clients of this server which requests got a 5xx.
	Strikes *Strikes

	// Elicitation is the content that a confirmation sends. If nil, every box in the form is ticked.
	Elicitation map[string]any
	// Protocol is the version to ask for. Empty means the newest. The server has the last word,
	// unless Exact is set: any other version then gives ErrProtocolRefused.
	Protocol string
	Exact    bool
	// Plain declares no capabilities and serves none, as the official clients do unless told otherwise.
	Plain bool
	// Timeout, if set, bounds each handshake, list and call. A pause of this program does not count.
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
	// LegacySSE says that the URL speaks HTTP+SSE, and not streamable HTTP.
	LegacySSE bool
	// BrokenDiscovery is the 500 or the dropped connection that server/discover met at each try,
	// before the older handshake held over streamable HTTP.
	BrokenDiscovery error
}

// Client talks to one server, and opens a new session where one was lost. Its methods must not be
// called at the same time.
type Client struct {
	options Options
	// session is nil after a loss.
	session *session
	first   greeting
	// listed holds the tools as last listed, and stale says that they have changed since.
	listed map[string]listedTool
	stale  bool
	// firstList holds the pages of the first tools/list that was answered.
	firstList []Answer
	// reopened counts the sessions opened in place of a lost one, and expired those that the server had forgotten.
	reopened, expired int
	// dead, once set, is the answer to everything.
	dead error
}

var _ surface.Surface = (*Client)(nil)

// Connect starts or reaches a server and agrees on a protocol. The context bounds only that:
// the session lasts until Close. A server that exits, or does not speak MCP, gives
// surface.ErrDead. A missing program, an unreachable host or a *StatusError blames nobody.
func Connect(ctx context.Context, options Options) (*Client, error) {
	if options.Strikes == nil {
		options.Strikes = &Strikes{}
	}
	if options.Tokens != nil {
		options.Tokens = &watchedTokens{Tokens: options.Tokens}
	}
	s, err := open(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Client{options: options, session: s, first: s.greeting}, nil
}

// Info is what the server said of itself when the first session began.
func (c *Client) Info() Info { return c.first.Info }

// Handshake is the server's reply to server/discover or to initialize, whichever it was that held.
func (c *Client) Handshake() Answer { return Answer{Result: c.first.result} }

// Reopened counts the sessions that have taken the place of the first. The official clients open none.
func (c *Client) Reopened() int { return c.reopened }

// Close ends the session. No process of the server's is left.
func (c *Client) Close() {
	if c.session != nil {
		c.session.close()
		c.session = nil
	}
}

// inSession runs use in a session, within a time-out. If the server no longer knew the session,
// it has done nothing, so use runs once more in a new one.
func (c *Client) inSession(ctx context.Context, timeout time.Duration, use func(context.Context, *session) error) error {
	err := c.inSessionOnce(ctx, timeout, use)
	if errors.Is(err, errSessionExpired) {
		c.expired++
		err = c.inSessionOnce(ctx, timeout, use)
	}
	if c.options.stoppedBehind(ctx, err) {
		c.dead = errStopped
		return c.dead
	}
	if errors.Is(err, errSessionExpired) {
		return blame(surface.ErrNeverRan, "the MCP server answered HTTP 404 Not Found for a session that it had just opened")
	}
	return err
}

// stoppedBehind reports whether an error is owed to the end of the process behind the URL.
// Its connections and its port close a moment before its exit is known.
func (o Options) stoppedBehind(ctx context.Context, err error) bool {
	if err == nil || o.Stopped == nil {
		return false
	}
	ctx, cancel := awake.WithTimeout(ctx, pulsePatience)
	defer cancel()
	closed := errors.Is(err, ErrDropped) || errors.Is(err, errUnreachable)
	for o.Stopped() == nil {
		if !closed || awake.Sleep(ctx, 10*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

func (c *Client) inSessionOnce(ctx context.Context, timeout time.Duration, use func(context.Context, *session) error) error {
	if c.dead != nil {
		return c.dead
	}
	if c.session == nil {
		again := c.options
		again.Protocol, again.Exact = c.first.Protocol, true
		s, err := open(ctx, again)
		if err != nil {
			return err
		}
		c.session = s
		c.reopened++
	}
	ctx, cancel := awake.WithTimeout(ctx, timeout)
	defer cancel()
	c.session.nudgeAfter = timeout / 2
	err := use(ctx, c.session)
	if tokens, ok := c.options.Tokens.(*watchedTokens); ok && tokens.pending.Swap(false) && errors.Is(err, surface.ErrHung) {
		err = errors.New("the sign-in server did not answer in time")
	}
	if c.session.toolsChanged {
		c.stale, c.session.toolsChanged = true, false
	}
	if len(c.options.Command) == 0 && (spoilsSession(err) || c.session.endedWith(err)) {
		c.Close()
	}
	return err
}

// Params are a request's parameters.
type Params = map[string]any

// Answer is a reply as the server sent it: a Result, or else an Error.
type Answer struct {
	Result json.RawMessage
	Error  *RPCError
}
