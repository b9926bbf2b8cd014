package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/mcprules"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

const methodCall = "tools/call"

// pulsePatience is how long a server has, after a timeout, to show that it is still alive.
const pulsePatience = 2 * time.Second

// ErrNeedsSampling says that a tool cannot be tested, through no fault of the server's.
var ErrNeedsSampling = errors.New("the tool needs sampling: it asks its client for a model's answer, and watcher has no model")

// Call runs a tool once. Its Result is the server's content, structuredContent and isError.
func (c *Client) Call(ctx context.Context, call surface.Call) (surface.Reply, error) {
	tool, err := c.find(ctx, call.Tool)
	if err != nil {
		return surface.Reply{}, err
	}
	p := &person{call: call, version: mcprules.Version(c.first.Protocol), content: c.options.Elicitation}
	var answer Answer
	sent, expired := false, c.expired
	err = c.inSession(ctx, cmp.Or(call.Timeout, c.options.Timeout), func(ctx context.Context, s *session) error {
		s.person, sent = p, true
		defer func() { s.person = nil }()
		answer, err = s.call(ctx, tool)
		return err
	})
	reply := surface.Reply{Asked: len(p.questions) > 0, Questions: p.questions, SessionExpired: c.expired > expired}
	switch {
	case sent && c.repeats(call, statusOf(err)):
		return reply, blame(surface.ErrNeverRan, "%v, as it did to the call before", err)
	case errors.Is(err, errCancelled):
		reply.Threw, reply.Message = true, err.Error()
		return reply, nil
	case errors.Is(err, surface.ErrHung) && !errors.Is(err, errNagging):
		return reply, c.takePulse(ctx)
	case err != nil:
		return reply, err
	case p.unanswerable != nil:
		return reply, errUnanswerable(p.unanswerable)
	}
	if reply, err = readReply(reply, answer); err != nil && !p.wantedSampling {
		return reply, err
	}
	if err != nil || endsInError(reply) {
		if err := c.explainError(ctx, p, reply); err != nil {
			return surface.Reply{Asked: reply.Asked}, err
		}
	}
	return reply, nil
}

// repeats reports whether a call's 5xx is also what the last call got under this protocol: the last
// of all, of that tool, or of that case.
func (c *Client) repeats(call surface.Call, status int) bool {
	repeated := false
	for _, among := range []string{"all", "tool " + call.Tool, "case " + cmp.Or(call.Case, call.Tool)} {
		if c.options.Strikes.note(methodCall+" "+c.first.Protocol+" "+among, status, status >= http.StatusInternalServerError) {
			repeated = true
		}
	}
	return repeated
}

func endsInError(reply surface.Reply) bool {
	result, _ := reply.Result.(map[string]any)
	return reply.Threw || result["isError"] == true
}

// lacksSampling matches how SDKs refuse for a tool, before the client is asked.
var lacksSampling = regexp.MustCompile(`(?i)\bclient\b.{0,40}\bnot (support|declare)\b.{0,40}\bsampling|sampling/createMessage.{0,80}\bnot declare`)

// explainError returns an error if a call's own error is not the tool's answer to its input.
func (c *Client) explainError(ctx context.Context, p *person, reply surface.Reply) error {
	text := reply.Message
	if !reply.Threw {
		text = match.Decode(reply.Result).Text
	}
	if p.wantedSampling || lacksSampling.MatchString(text) {
		return ErrNeedsSampling
	}
	// A server's "unknown tool" looks like any other error, and would satisfy a case that expects one.
	c.stale = true
	_, err := c.find(ctx, p.call.Tool)
	return err
}

// call sends tools/call, and sees it through the rounds or the task that it may take.
func (s *session) call(ctx context.Context, tool listedTool) (Answer, error) {
	params := Params{"name": tool.Name, "arguments": s.person.call.Input}
	if arguments, isObject := s.person.call.Input.(map[string]any); s.person.call.Input == nil || isObject && arguments == nil {
		params["arguments"] = Params{}
	}
	if !s.stateless() {
		if tool.requiresTask() {
			return s.callAsTask(ctx, params)
		}
		return s.ask(ctx, methodCall, params)
	}
	for range maxQuestions + 1 {
		request := s.request(methodCall, params)
		setParamHeaders(request.header, tool.InputSchema, match.Normalize(params["arguments"]))
		answer, err := s.exchange(ctx, request)
		if err != nil {
			return answer, err
		}
		var head struct {
			ResultType    string          `json:"resultType"`
			InputRequests object          `json:"inputRequests"`
			RequestState  json.RawMessage `json:"requestState"`
		}
		_ = json.Unmarshal(answer.Result, &head) // whether it is sound is for others to judge
		required := requiredCapabilities(answer.Error)
		switch {
		case required["sampling"] != nil:
			return answer, ErrNeedsSampling
		case objectIn(required["extensions"])[tasksExtension] != nil && params["_meta"] == nil:
			params["_meta"] = s.declareTasks() // it was refused before the tool ran
			continue
		case head.ResultType == "task":
			return s.awaitTask(ctx, answer)
		case head.ResultType != "input_required":
			return answer, nil
		}
		if params["inputResponses"], err = s.person.answerAll(head.InputRequests); err != nil {
			return answer, err
		}
		delete(params, "requestState")
		if head.RequestState != nil {
			params["requestState"] = head.RequestState
		}
		// With no question, the server is only asking for time.
		if len(head.InputRequests) == 0 && awake.Sleep(ctx, retryPause) != nil {
			return answer, interrupted(ctx)
		}
	}
	return Answer{}, errNagging
}

// draftMissingCapabilities is the code that the tasks extension was first published with.
const draftMissingCapabilities = -32003

func requiredCapabilities(refusal *RPCError) object {
	if refusal == nil || refusal.Code != mcp.CodeMissingRequiredClientCapabilities && refusal.Code != draftMissingCapabilities {
		return nil
	}
	return objectIn(objectIn(refusal.Data)["requiredCapabilities"])
}

func readReply(reply surface.Reply, answer Answer) (surface.Reply, error) {
	if refusal := answer.Error; refusal != nil {
		if reply.Code = refusal.Code; beforeTheTool(refusal.Code) {
			return reply, fmt.Errorf("%w: %s", surface.ErrNeverRan, refusal.Error())
		}
		reply.Threw, reply.Message = true, refusal.Message
		return reply, nil
	}
	if bytes.Count(answer.Result, []byte("{")) > MaxObjects {
		return reply, fmt.Errorf("the tool's result is over the limit of %d objects", MaxObjects)
	}
	err := json.Unmarshal(answer.Result, &reply.Raw)
	sent, isObject := reply.Raw.(map[string]any)
	if err != nil || !isObject {
		return reply, blame(surface.ErrNeverRan, "the result is not valid MCP: it is not an object")
	}
	result := maps.Clone(sent)
	// Nothing else reaches an agent, though the SDKs pass on a handler's bare object beside an empty content.
	maps.DeleteFunc(result, func(name string, _ any) bool {
		return !slices.Contains([]string{"content", "structuredContent", "isError"}, name)
	})
	if result["content"] == nil {
		result["content"] = []any{}
	}
	if _, isList := result["content"].([]any); !isList {
		return reply, blame(surface.ErrNeverRan, "the result is not valid MCP: content is not a list")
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
	if _, err := c.list(context.WithoutCancel(ctx), pulsePatience, methodListTools); errors.Is(err, surface.ErrDead) {
		return err
	}
	return surface.ErrHung
}
