package mcpclient_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/example/server"
)

// wantAsGoClient wants watcher to fail, and to name the Go client, just where that client cannot list the tools.
func wantAsGoClient(t *testing.T, o mcpclient.Options, transport mcp.Transport, wantRefused bool) {
	t.Helper()
	session, theirs := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(patient(t), transport, nil)
	if theirs == nil {
		defer session.Close()
		_, theirs = session.ListTools(patient(t), nil)
	}
	c, ours := mcpclient.Connect(patient(t), o)
	if ours == nil {
		defer c.Close()
		_, ours = c.Tools(patient(t))
	}
	named := strings.Contains(fmt.Sprint(ours), "the official Go client refuses")
	if (theirs != nil) != wantRefused || (ours != nil) != wantRefused || named != wantRefused {
		t.Errorf("the Go client gives %v, and watcher %v", theirs, ours)
	}
}

func TestAKeepAliveFailsWhereTheGoClientRefusesIt(t *testing.T) {
	for keepAlive, refused := range map[string]bool{
		"data: ping": true, `data: {"type": "ping"}`: true,
		": ping": false, "data:": false, "event: ping\ndata: ping": false,
	} {
		t.Run(keepAlive, func(t *testing.T) {
			o := intercept(t, "tools/list", func(w http.ResponseWriter, id string) bool {
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, keepAlive+"\n\n")
				return event(`{"tools": []}`)(w, id)
			})
			wantAsGoClient(t, o, &mcp.StreamableClientTransport{Endpoint: o.URL}, refused)
		})
	}
}

func TestABannerFailsWhereTheGoClientRefusesIt(t *testing.T) {
	for banner, refused := range map[string]bool{
		"[info] listening": true, `{"level": 30}`: true, "": false,
		`{"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "what"}}`: true,
	} {
		t.Run(banner, func(t *testing.T) {
			o := scripted(fmt.Sprintf("console.log(%q)", banner))
			wantAsGoClient(t, o, &mcp.CommandTransport{Command: exec.CommandContext(t.Context(), o.Command[0], o.Command[1:]...)}, refused)
		})
	}
}

func TestAnOlderKnownEntryStillAcceptsABanner(t *testing.T) {
	_, err := mcpclient.Connect(patient(t), mcpclient.Options{Command: []string{"sh", "-c", "echo listening; exec sleep 600"}})
	b := battery.Battery{Known: []battery.KnownDifference{
		{Check: battery.CheckContract, Detail: "the MCP server wrote something other than MCP to its standard output"},
	}}
	judged, _ := b.ApplyKnown([]battery.Verdict{{Mode: battery.MCP, ID: battery.CheckContract, Status: battery.Fail, Detail: fmt.Sprint(err)}}, "")
	if judged[0].Status != battery.Known {
		t.Errorf("got %+v", judged[0])
	}
}

// Cases that clean up must still reach the server.
func TestARequestAfterAnUnreadableStreamGetsANewSession(t *testing.T) {
	var streams atomic.Int32
	next := server.Handler()
	c := connect(t, mcpclient.Options{Protocol: oldProtocol, URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || streams.Add(1) > 1 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: ping\n\n")
	}))})
	var err error
	for ctx := patient(t); err == nil; {
		_, err = c.Tools(ctx)
	}
	wantError(t, err, surface.ErrNeverRan, "an event on its GET stream is not a JSON object")
	call(t, c, search())
}

func TestAnAnswerThatTheTypeScriptClientsDropFailsItsCall(t *testing.T) {
	_, err := connect(t, intercept(t, "tools/call", event(`{"content": []}, "status": "ok"`))).Call(patient(t), search())
	wantError(t, err, surface.ErrNeverRan, `unknown member "status"; the official TypeScript clients refuse that`)
}
