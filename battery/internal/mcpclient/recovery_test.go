package mcpclient_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/example/server"
)

// front stands before the example's server, counts what it is asked, and answers in its place as planned.
type front struct {
	mu    sync.Mutex
	asked map[string]int
	plans map[string][]interceptor
}

func newFront(t *testing.T, protocol string) (*front, mcpclient.Options) {
	f, next := &front{asked: map[string]int{}, plans: map[string][]interceptor{}}, server.Handler()
	return f, mcpclient.Options{Protocol: protocol, URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			Method string
			ID     json.RawMessage
		}
		_ = json.Unmarshal(body, &request)
		if planned := f.take(request.Method); planned == nil || !planned(w, string(request.ID)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	}))}
}

func (f *front) plan(method string, answers ...interceptor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.plans[method] = answers
}

func (f *front) take(method string) (next interceptor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked[method]++
	if plan := f.plans[method]; len(plan) > 0 {
		next, f.plans[method] = plan[0], plan[1:]
	}
	return next
}

func (f *front) want(t *testing.T, method string, times int) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.asked[method] != times {
		t.Errorf("%s was sent %d times, want %d", method, f.asked[method], times)
	}
}

func thrice(answer interceptor) []interceptor { return []interceptor{answer, answer, answer} }

func TestOneBadAnswerCostsOneCall(t *testing.T) {
	bad := map[string]interceptor{"limit of 8 MB": answer(`"result": "` + strings.Repeat("x", mcpclient.MaxMessage) + `"`)}
	for _, code := range []int{401, 403, 408, 500, 501, 522} {
		bad[fmt.Sprint("HTTP ", code)] = status(code)
	}
	for text, answer := range bad {
		for protocol, handshake := range map[string]string{newProtocol: "server/discover", oldProtocol: "initialize"} {
			t.Run(text+" "+protocol, func(t *testing.T) {
				f, options := newFront(t, protocol)
				f.plan("tools/call", answer)
				c := connect(t, options)
				_, err := c.Call(patient(t), search())
				wantError(t, err, nil, text)
				call(t, c, search())
				f.want(t, "tools/call", 2)
				f.want(t, handshake, 2)
			})
		}
	}
}

func TestAnExpiredSessionIsReplaced(t *testing.T) {
	f, options := newFront(t, oldProtocol)
	c := connect(t, options)
	f.plan("tools/call", status(404))
	call(t, c, search())
	f.want(t, "initialize", 2)

	f.plan("tools/call", status(404), status(404))
	_, err := c.Call(patient(t), search())
	wantError(t, err, surface.ErrNeverRan, "for a session that it had just opened")
}

func TestA5xxThatRepeatsIsTheServers(t *testing.T) {
	t.Parallel()
	f, options := newFront(t, oldProtocol)
	options.Strikes = &mcpclient.Strikes{}
	c := connect(t, options)
	f.plan("tools/list", status(503))
	call(t, c, search())

	f.plan("tools/list", thrice(status(503))...)
	_, err := c.Tools(patient(t))
	wantError(t, err, surface.ErrNeverRan, "HTTP 503 Service Unavailable to tools/list, again and again")

	f.plan("tools/call", status(500), status(500))
	_, err = c.Call(patient(t), search())
	wantError(t, err, nil, "HTTP 500")
	c = connect(t, options) // as in a later run
	_, err = c.Call(patient(t), search())
	wantError(t, err, surface.ErrNeverRan, "as it did to the call before")

	call(t, c, search())
	f.plan("tools/call", status(500))
	_, err = c.Call(patient(t), search())
	wantError(t, err, nil, "HTTP 500")
}

func TestAGatewayThatFailsEverythingIsAnOutage(t *testing.T) {
	t.Parallel()
	f, options := newFront(t, oldProtocol)
	c := connect(t, options)
	f.plan("tools/list", status(502))
	f.plan("initialize", append(thrice(status(502)), thrice(status(502))...)...)
	_, err := c.Tools(patient(t))
	wantError(t, err, nil, "HTTP 502")
}

func TestAServerThatAnswersOnlyItsFirstRequestFails(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	options := mcpclient.Options{Strikes: &mcpclient.Strikes{}, URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) > 1 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "unknown version"}}`)
	}))}
	for range 2 { // the second time, nothing but 500 is heard
		_, err := mcpclient.Connect(patient(t), options)
		wantError(t, err, surface.ErrDead, "HTTP 500 Internal Server Error again and again")
	}
}

func TestAnEmptyCursor(t *testing.T) {
	page := func(name, rest string) interceptor {
		return answer(`"result": {"tools": [{"name": "` + name + `"}]` + rest + `}`)
	}
	const empty = `, "nextCursor": ""`
	for name, tc := range map[string]struct {
		pages []interceptor
		tools int
	}{
		"leads to a page":     {[]interceptor{page("a", empty), page("b", "")}, 2},
		"leads to the first":  {[]interceptor{page("a", empty), page("a", empty)}, 1},
		"ends a longer list":  {[]interceptor{page("a", `, "nextCursor": "2"`), page("b", empty), page("a", `, "nextCursor": "2"`)}, 2},
		"is refused as input": {[]interceptor{page("a", empty), answer(`"error": {"code": -32602, "message": "bad cursor"}`)}, 1},
	} {
		f, options := newFront(t, oldProtocol)
		f.plan("tools/list", tc.pages...)
		if tools, err := connect(t, options).Tools(patient(t)); err != nil || len(tools) != tc.tools {
			t.Errorf("%s: got %v, %v", name, tools, err)
		}
	}
}

func TestCallsShareOneList(t *testing.T) {
	f, options := newFront(t, newProtocol)
	c := connect(t, options)
	for range 20 {
		call(t, c, search())
	}
	f.want(t, "tools/list", 1)

	// An error for a tool that has gone must not pass for one that a case expects.
	f.plan("tools/call", answer(`"error": {"code": -32602, "message": "no"}`))
	f.plan("tools/list", answer(`"result": {"tools": []}`))
	_, err := c.Call(patient(t), search())
	wantError(t, err, surface.ErrMissing, "tool missing")
}

func TestEnvelopesThatClientsDrop(t *testing.T) {
	for members, text := range map[string]string{
		`"result": {}, "error": null`:            "both or neither",
		`"result": {}, "took": 3`:                `unknown member "took"`,
		`"Result": {}`:                           `unknown member "Result"`,
		`"error": {"code": "1", "message": "a"}`: "integer code",
	} {
		_, err := connect(t, intercept(t, "tools/call", answer(members))).Call(patient(t), search())
		wantError(t, err, surface.ErrNeverRan, text)
	}
}

func TestAResultOfTooManyObjectsIsRefused(t *testing.T) {
	rows := strings.Repeat("{},", mcpclient.MaxObjects)
	_, err := connect(t, intercept(t, "tools/call", answer(`"result": {"rows": [`+rows+`{}]}`))).Call(patient(t), search())
	wantError(t, err, nil, "limit of 125000 objects")
}

func TestExactTakesNoOtherVersion(t *testing.T) {
	options := intercept(t, "initialize", answer(`"result": {"protocolVersion": "2025-03-26", "capabilities": {}}`))
	options.Protocol, options.Exact = oldProtocol, true
	if _, err := mcpclient.Connect(patient(t), options); !errors.Is(err, mcpclient.ErrProtocolRefused) {
		t.Errorf("got %v", err)
	}
}

// stalling answers a request for one method only once another line has come.
func stalling(method string) mcpclient.Options {
	const script = `const results = {
			initialize: { protocolVersion: "2025-11-25", capabilities: {} }, ping: {},
			"tools/list": { tools: [{ name: "search_workshops" }] }, "tools/call": { content: [] } };
		let held, stalled;
		const answer = ({ id, method }) => id !== undefined && console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
		require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
			const request = JSON.parse(line);
			if (held && process.argv[2] !== "forgets") answer(held);
			held = request.method === process.argv[1] && !stalled && (stalled = request);
			if (!held) answer(request);
		});`
	return mcpclient.Options{Command: []string{"node", "-e", script, method}, Protocol: oldProtocol, Timeout: 5 * time.Second}
}

func TestAServerThatStallsUntilItHasMoreInputIsWoken(t *testing.T) {
	t.Parallel()
	call(t, connect(t, stalling("tools/call")), search())
}

func TestAListThatTimesOutGetsASecondLook(t *testing.T) {
	t.Parallel()
	options := stalling("tools/list")
	options.Command = append(options.Command, "forgets")
	call(t, connect(t, options), search())
}
