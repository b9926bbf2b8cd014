package mcpclient

import (
	"context"
	"errors"
	"maps"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/surface"
)

const (
	// maxQuestions is below the SDK's own limit, so that both protocols end the same way.
	maxQuestions = 8
	// firstStateless is the first version in which a question ends the request that raised it.
	firstStateless = "2026-07-28"
)

var (
	errCancelled = errors.New("the caller cancelled")
	errNagging   = blame(surface.ErrHung, "the MCP server asks the person again and again, and never answers")
)

// person answers the server's questions during one call.
type person struct {
	call      surface.Call
	abort     context.CancelCauseFunc
	questions atomic.Int32
	// present ends with the call, even a cancelled one.
	present context.Context
	leave   context.CancelFunc
	// These mark the steps of a cancel on the older protocol.
	cancelSent, answerSent, mayAnswer chan struct{}
}

func (c *Client) attend(ctx context.Context, call surface.Call, abort context.CancelCauseFunc) *person {
	p := &person{
		call: call, abort: abort,
		cancelSent: make(chan struct{}, 1), answerSent: make(chan struct{}, 1), mayAnswer: make(chan struct{}),
	}
	p.present, p.leave = context.WithCancel(ctx)
	c.person.Store(p)
	c.wire.watch(p.notice)
	return p
}

func (c *Client) dismiss(p *person) {
	p.leave()
	c.person.Store(nil)
	c.wire.watch(nil)
}

func (p *person) notice(msg jsonrpc.Message) {
	step := p.answerSent
	if request, ok := msg.(*jsonrpc.Request); ok {
		if request.Method != "notifications/cancelled" {
			return
		}
		step = p.cancelSent
	}
	select {
	case step <- struct{}{}:
	default:
	}
}

func (c *Client) elicit(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	p := c.person.Load()
	if p == nil {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	if p.questions.Add(1) > maxQuestions {
		p.abort(errNagging)
		return nil, errNagging
	}
	answer := p.call.Person
	if p.call.Cancel {
		p.abort(errCancelled)
		select {
		case <-p.mayAnswer:
			answer = battery.Confirm
		case <-ctx.Done(): // the question was withdrawn
			return nil, errCancelled
		case <-p.present.Done():
			return nil, errCancelled
		}
	}
	switch answer {
	case battery.Confirm:
		return &mcp.ElicitResult{Action: "accept", Content: c.confirmation(req.Params.RequestedSchema)}, nil
	case battery.Dismiss:
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	// Also where nobody should have been asked: no is the answer without an effect.
	return &mcp.ElicitResult{Action: "decline"}, nil
}

// finishCancel lets the person confirm after the server has heard of the cancel, and returns once
// it has heard that too. From 2026-07-28 the answer travels in a new call, which nobody makes.
func (c *Client) finishCancel(ctx context.Context, p *person) {
	if c.info.Protocol >= firstStateless {
		return
	}
	heard := func(sent <-chan struct{}) {
		ctx, cancel := context.WithTimeout(ctx, pulsePatience)
		defer cancel()
		select {
		case <-sent:
			_ = c.session.Ping(ctx, nil) // any answer shows that what came before was read
		case <-ctx.Done():
		}
	}
	heard(p.cancelSent)
	close(p.mayAnswer)
	heard(p.answerSent)
}

// confirmation is the driver's content, or else the form with every box ticked.
func (c *Client) confirmation(schema any) map[string]any {
	if c.elicitation != nil {
		return maps.Clone(c.elicitation) // the SDK writes defaults into it
	}
	content := map[string]any{}
	form, _ := schema.(map[string]any)
	fields, _ := form["properties"].(map[string]any)
	for name, field := range fields {
		if field, _ := field.(map[string]any); field["type"] == "boolean" {
			content[name] = true
		}
	}
	return content
}
