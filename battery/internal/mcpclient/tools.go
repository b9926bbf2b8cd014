package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/surface"
)

// pulsePatience is how long a server has, after a timeout, to show that it is still alive.
const pulsePatience = 2 * time.Second

var errUnresponsive = blame(surface.ErrDead, "the MCP server stopped answering")

// Tools lists every page of the server's tools, with every annotation that it sent.
func (c *Client) Tools(ctx context.Context) ([]battery.Tool, error) {
	if c.dead != nil {
		return nil, c.dead
	}
	tools := []battery.Tool{}
	cursor, size := "", 0
	for range maxPages {
		c.wire.expect("tools/list")
		_, err := c.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		reply := c.wire.reply()
		if err != nil || reply == nil {
			return nil, c.listFailure(ctx, reply, err)
		}
		if size += len(reply.Result); size > MaxMessage {
			return nil, errTooLarge
		}
		var page struct {
			Tools      []battery.Tool `json:"tools"`
			NextCursor string         `json:"nextCursor"`
		}
		if err := json.Unmarshal(reply.Result, &page); err != nil {
			return nil, c.listFailure(ctx, reply, err)
		}
		tools = append(tools, page.Tools...)
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("the MCP server's tool list is over the limit of %d pages", maxPages)
}

func (c *Client) listFailure(ctx context.Context, reply *jsonrpc.Response, err error) error {
	if failure := c.linkFailure(ctx); failure != nil {
		if errors.Is(failure, surface.ErrHung) {
			c.dead = errUnresponsive // every call needs the list, so none would work
			return c.dead
		}
		return failure
	}
	if reply != nil && reply.Error != nil {
		err = reply.Error
	} else if reply != nil {
		err = cmp.Or(illTypedHint(reply.Result), err)
	}
	return blame(surface.ErrNeverRan, "the MCP server did not list its tools: %v", err)
}

// illTypedHint names a hint for which the SDK refuses a list. Agents built on it get no tools either, so it is not overlooked.
func illTypedHint(result json.RawMessage) error {
	var page struct{ Tools []battery.Tool }
	_ = json.Unmarshal(result, &page)
	for _, tool := range page.Tools {
		for _, hint := range []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
			if value := tool.Annotations[hint]; value != nil && value != true && value != false {
				return fmt.Errorf("%s has %s: %s, for which MCP's client refuses the whole list; make it true or false", tool.Name, hint, match.Show(value))
			}
		}
	}
	return nil
}

// linkFailure explains a failed exchange, unless the cause is in what the server said.
func (c *Client) linkFailure(ctx context.Context) error {
	switch trouble := c.wire.trouble(); {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case trouble != nil:
		return trouble
	case ctx.Err() != nil:
		return surface.ErrHung
	}
	return nil
}

// Call runs a tool once. Its Result is the server's whole result, with content and isError.
func (c *Client) Call(ctx context.Context, call surface.Call) (surface.Reply, error) {
	// A server's "unknown tool" looks like any other error, and would satisfy a case that expects one.
	tools, err := c.Tools(ctx)
	if err != nil {
		return surface.Reply{}, err
	}
	if !slices.ContainsFunc(tools, func(t battery.Tool) bool { return t.Name == call.Tool }) {
		return surface.Reply{}, surface.ErrMissing
	}

	callCtx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	p := c.attend(ctx, call, abort)
	defer c.dismiss(p)
	c.wire.expect("tools/call")
	_, err = c.session.CallTool(callCtx, &mcp.CallToolParams{Name: call.Tool, Arguments: call.Input})

	reply := surface.Reply{Asked: p.questions.Load() > 0}
	switch cause := context.Cause(callCtx); {
	case errors.Is(cause, errCancelled):
		c.finishCancel(ctx, p)
		reply.Threw, reply.Message = true, cause.Error()
		return reply, nil
	case errors.Is(cause, errNagging):
		return reply, cause
	}
	if err != nil {
		if failure := c.linkFailure(ctx); errors.Is(failure, surface.ErrHung) {
			return reply, c.takePulse(ctx)
		} else if failure != nil {
			return reply, failure
		}
	}
	return c.readReply(reply, err)
}

func (c *Client) readReply(reply surface.Reply, sdkErr error) (surface.Reply, error) {
	if rejection := c.wire.rejected(); rejection != nil {
		return reply, fmt.Errorf("%w: the server's question could not be answered: %s", surface.ErrNeverRan, rejection.Error())
	}
	response := c.wire.reply()
	if response == nil {
		return reply, blame(surface.ErrNeverRan, "%v: %v", surface.ErrNeverRan, sdkErr)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](response.Error); ok {
		if beforeTheTool(refusal.Code) {
			return reply, fmt.Errorf("%w: %s (%d)", surface.ErrNeverRan, refusal.Message, refusal.Code)
		}
		reply.Threw, reply.Message = true, refusal.Message
		return reply, nil
	}
	var result map[string]any
	err := errors.Join(sdkErr, json.Unmarshal(response.Result, &result))
	switch {
	case result["resultType"] == "input_required":
		return reply, blame(surface.ErrNeverRan, "%v: the server's question could not be answered: %v", surface.ErrNeverRan, err)
	case err != nil:
		return reply, blame(surface.ErrNeverRan, "the result is not valid MCP: %v", err)
	}
	// These belong to the protocol's generation, not to the tool.
	delete(result, "resultType")
	delete(result, "_meta")
	if result != nil && result["content"] == nil {
		result["content"] = []any{}
	}
	reply.Result = result
	return reply, nil
}

// beforeTheTool reports whether a JSON-RPC error refuses the request itself. Invalid parameters
// are not among these: that is how a server refuses a bad input, which a case may expect.
func beforeTheTool(code int64) bool {
	return slices.Contains([]int64{
		jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound,
		mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities, mcp.CodeUnsupportedProtocolVersion,
	}, code)
}

// takePulse tells one tool that hangs from a server that does, which would cost every later case
// a timeout of its own. It lists the tools, since 2026-07-28 has no ping.
func (c *Client) takePulse(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pulsePatience)
	defer cancel()
	if _, err := c.Tools(ctx); errors.Is(err, surface.ErrDead) {
		return err
	}
	return surface.ErrHung
}
