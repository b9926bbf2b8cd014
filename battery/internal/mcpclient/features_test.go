package mcpclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
)

// oneTool is a server on the Go SDK with one tool, named tool.
func oneTool(schema string, handler mcp.ToolHandler) func(*http.Request) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "one"}, nil)
	s.AddTool(&mcp.Tool{Name: "tool", InputSchema: json.RawMessage(schema)}, handler)
	return func(*http.Request) *mcp.Server { return s }
}

const anyInput = `{"type": "object"}`

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func wantSaid(t *testing.T, c *mcpclient.Client, made surface.Call, text string) {
	t.Helper()
	if _, result := call(t, c, made); !strings.Contains(result, text) {
		t.Errorf("got %s, want %s in it", result, text)
	}
}

func TestTheOlderSSETransport(t *testing.T) {
	url := listen(t, mcp.NewSSEHandler(oneTool(anyInput, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Sure?", RequestedSchema: json.RawMessage(`{"type": "object", "properties": {}}`)})
		if err != nil {
			return nil, err
		}
		return says(answer.Action), nil
	}), nil))
	c := connect(t, mcpclient.Options{URL: url})
	if !c.Info().LegacySSE {
		t.Error("the transport is not told")
	}
	wantSaid(t, c, surface.Call{Tool: "tool", Person: battery.Confirm}, "accept")
	c.Close()
	wantSaid(t, c, surface.Call{Tool: "tool", Person: battery.Decline}, "decline")
}

func TestAQuestionThatClientsRefuseIsNotDeclined(t *testing.T) {
	asking := answer(`"result": {"resultType": "input_required", "inputRequests": {"q": {"method": "elicitation/create", "params": {"message": "Sure?"}}}}`)
	made := search()
	made.Person = battery.Decline
	_, err := connect(t, intercept(t, "tools/call", asking)).Call(patient(t), made)
	wantError(t, err, surface.ErrNeverRan, "requestedSchema is missing")
}

func TestAStreamThatTheServerClosesIsResumed(t *testing.T) {
	get := oneTool(anyInput, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		req.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: 10 * time.Millisecond})
		return says("later"), nil
	})
	url := listen(t, mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}))
	wantSaid(t, connect(t, mcpclient.Options{URL: url, Protocol: oldProtocol}), surface.Call{Tool: "tool"}, "later")
}

// The SDK refuses a call whose headers do not repeat the marked arguments.
func TestMarkedArgumentsGoIntoHeaders(t *testing.T) {
	const schema = `{"type": "object", "properties": {"city": {"type": "string", "x-mcp-header": "City"},
		"page": {"type": "object", "properties": {"size": {"type": "integer", "x-mcp-header": "Size"}}}}}`
	get := oneTool(schema, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return says("routed"), nil })
	c := connect(t, mcpclient.Options{URL: listen(t, mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true}))})
	for _, city := range []string{"Porto", " São Paulo\n"} {
		wantSaid(t, c, surface.Call{Tool: "tool", Input: map[string]any{"city": city, "page": map[string]any{"size": 2000000}}}, "routed")
	}
}

func TestAToolThatNeedsSampling(t *testing.T) {
	const firstLine = "const found = "
	edit := firstLine + `0; return inputRequired({ inputRequests: { text: inputRequired.createMessage({ maxTokens: 5, messages: [] }) } }); const other = `
	goServer := listen(t, mcp.NewStreamableHTTPHandler(oneTool(anyInput, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		_, err := req.Session.CreateMessage(ctx, &mcp.CreateMessageParams{MaxTokens: 5}) //nolint:staticcheck // deprecated, and still in use
		return nil, err
	}), nil))
	older := node(t, firstLine, edit)
	older.Protocol = oldProtocol
	for name, options := range map[string]mcpclient.Options{
		"refused for lack of the capability": node(t, firstLine, edit),
		"refused in words":                   older,
		"asked anyway":                       {URL: goServer, Protocol: oldProtocol},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := search()
			if options.URL != "" {
				made.Tool = "tool"
			}
			if reply, err := connect(t, options).Call(patient(t), made); !errors.Is(err, mcpclient.ErrNeedsSampling) {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
}

// Tasks on 2025-11-25 are tested on the official everything server. No SDK here has the extension yet.
func TestATaskOfTheExtension(t *testing.T) {
	f, options := newFront(t, newProtocol)
	f.plan("tools/call",
		answer(`"error": {"code": -32021, "message": "no", "data": {"requiredCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}}}}`),
		answer(`"result": {"resultType": "task", "taskId": "t1", "status": "working"}`))
	asking := answer(`"result": {"status": "input_required", "inputRequests": {"q": {"method": "elicitation/create",
		"params": {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}}}}`)
	f.plan("tasks/get", asking, asking, answer(`"result": {"status": "completed", "result": {"content": [{"type": "text", "text": "done"}]}}`))
	f.plan("tasks/update", answer(`"result": {}`))
	made := search()
	made.Person = battery.Confirm
	wantSaid(t, connect(t, options), made, "done")
	f.want(t, "tasks/update", 1)
}
