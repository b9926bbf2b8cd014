package mcpclient_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/secret"
)

// interceptor answers a JSON-RPC request in the server's place, or returns false to let it through.
type interceptor func(w http.ResponseWriter, id string) bool

// intercept serves the example's server, with f in front of one method.
func intercept(t *testing.T, method string, f interceptor) mcpclient.Options {
	next := server.Handler()
	return mcpclient.Options{URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			Method string
			ID     json.RawMessage
		}
		if json.Unmarshal(body, &request) == nil && request.Method == method && f(w, string(request.ID)) {
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	}))}
}

func status(code int) interceptor {
	return func(w http.ResponseWriter, _ string) bool { w.WriteHeader(code); return true }
}

func answer(member string) interceptor {
	return func(w http.ResponseWriter, id string) bool {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, %s}`, id, member)
		return true
	}
}

func event(result string) interceptor {
	return func(w http.ResponseWriter, id string) bool {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": hello\r\n\r\ndata: {\"jsonrpc\": \"2.0\", \"id\": %s,\r\ndata: \"result\": %s}\r\n\r\n", id, result)
		return true
	}
}

func TestFailedCallsBlameTheRightParty(t *testing.T) {
	huge := `{"content": [{"type": "text", "text": "` + strings.Repeat("x", mcpclient.MaxMessage+8192) + `"}]}`
	for name, tc := range map[string]struct {
		answer interceptor
		kind   error
		text   string
	}{
		"401":              {status(401), nil, "HTTP 401"},
		"403":              {status(403), nil, "HTTP 403"},
		"429":              {status(429), nil, "HTTP 429"},
		"502":              {status(502), nil, "HTTP 502"},
		"400":              {status(400), surface.ErrNeverRan, "Bad Request"},
		"no such method":   {answer(`"error": {"code": -32601, "message": "what"}`), surface.ErrNeverRan, "what (-32601)"},
		"invalid request":  {answer(`"error": {"code": -32600, "message": "what"}`), surface.ErrNeverRan, "what (-32600)"},
		"malformed result": {answer(`"result": {"content": 5}`), surface.ErrNeverRan, "not valid MCP"},
		"dropped":          {func(http.ResponseWriter, string) bool { panic(http.ErrAbortHandler) }, surface.ErrNeverRan, "dropped the connection"},
		"huge body":        {answer(`"result": ` + huge), nil, "limit of 8 MB"},
		"huge event":       {event(huge), nil, "limit of 8 MB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := connect(t, intercept(t, "tools/call", tc.answer)).Call(patient(t), search())
			wantError(t, err, tc.kind, tc.text)
		})
	}
}

func TestAToolsOwnErrorIsAReply(t *testing.T) {
	c := connect(t, intercept(t, "tools/call", answer(`"error": {"code": -32602, "message": "no such topic"}`)))
	if reply, _ := call(t, c, search()); !reply.Threw || reply.Message != "no such topic" {
		t.Errorf("got %+v", reply)
	}
}

func TestEventsOverSeveralLines(t *testing.T) {
	c := connect(t, intercept(t, "tools/call", event(`{"content": [], "structuredContent": {"n": 1}}`)))
	if _, result := call(t, c, search()); result != `{"content":[],"structuredContent":{"n":1}}` {
		t.Errorf("got %s", result)
	}
}

func TestAnOutageIsNoChangeOfProtocol(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	once := func(w http.ResponseWriter, id string) bool { return calls.Add(1) == 1 && status(500)(w, id) }
	if got := connect(t, intercept(t, "server/discover", once)).Info().Protocol; got != newProtocol {
		t.Errorf("after a passing 500, agreed on %s", got)
	}
	_, err := mcpclient.Connect(patient(t), intercept(t, "server/discover", status(503)))
	wantError(t, err, nil, "HTTP 503")
	for _, code := range []int{400, 500} {
		if got := connect(t, intercept(t, "server/discover", status(code))).Info().Protocol; got != oldProtocol {
			t.Errorf("with a lasting %d, agreed on %s", code, got)
		}
	}
}

func TestEndpointsThatAreNoServer(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	untrusted := httptest.NewTLSServer(server.Handler())
	defer untrusted.Close()
	always := func(code int) string {
		return listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
	}
	for name, tc := range map[string]struct {
		url  string
		kind error
		text string
	}{
		"unreachable": {gone.URL, nil, "connection refused"},
		"untrusted":   {untrusted.URL, nil, "certificate"},
		"not a URL":   {"shop/mcp", nil, "http or https URL"},
		"401":         {always(401), nil, "HTTP 401"},
		"500":         {always(500), nil, "HTTP 500"},
		"404":         {always(404), surface.ErrDead, "Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := mcpclient.Connect(patient(t), mcpclient.Options{URL: tc.url + "/?key=hunter2"})
			wantError(t, err, tc.kind, tc.text)
			if strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the URL is in %q", err)
			}
		})
	}
}

func TestHeadersStayAtTheirOrigin(t *testing.T) {
	other := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was called") }))
	mux := http.NewServeMux()
	mux.Handle("/mcp", server.Handler())
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/away", http.RedirectHandler(other, http.StatusTemporaryRedirect))
	home := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("X-Key"); got != "hunter2" {
			t.Errorf("%s %s has X-Key %q", r.Method, r.URL, got)
		}
		mux.ServeHTTP(w, r)
	}))
	headers := map[string]secret.String{"X-Key": "hunter2"}
	call(t, connect(t, mcpclient.Options{URL: home + "/moved", Headers: headers, Protocol: oldProtocol}), search())
	_, err := mcpclient.Connect(patient(t), mcpclient.Options{URL: home + "/away", Headers: headers})
	wantError(t, err, nil, "redirects to another origin")
}

func TestToolsReadsEveryPageAfresh(t *testing.T) {
	s := mcp.NewServer(&mcp.Implementation{Name: "pages"}, &mcp.ServerOptions{PageSize: 2})
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		mcp.AddTool(s, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: true})
	if tools, err := connect(t, mcpclient.Options{URL: listen(t, handler)}).Tools(patient(t)); len(tools) != 5 {
		t.Errorf("got %v, %v", tools, err)
	}

	var lists atomic.Int32
	c := connect(t, intercept(t, "tools/list", func(w http.ResponseWriter, id string) bool {
		return answer(fmt.Sprintf(`"result": {"ttlMs": 3600000, "tools": [{"name": "v%d"}]}`, lists.Add(1)))(w, id)
	}))
	for _, want := range []string{"v1", "v2"} {
		if tools, err := c.Tools(patient(t)); err != nil || tools[0].Name != want {
			t.Errorf("got %v, %v; want %s", tools, err, want)
		}
	}

	_, err := connect(t, intercept(t, "tools/list", answer(`"result": {"tools": [], "nextCursor": "more"}`))).Tools(patient(t))
	wantError(t, err, surface.ErrNeverRan, "never ends")

	_, err = connect(t, intercept(t, "tools/list", func(w http.ResponseWriter, id string) bool {
		return answer(`"result": {"tools": [], "nextCursor": "`+id+`"}`)(w, id)
	})).Tools(patient(t))
	wantError(t, err, surface.ErrNeverRan, "over 64 pages")
}
