package mcpclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/nodeserver"
	"webmcp-watcher/internal/secret"
)

const newProtocol, oldProtocol = "2026-07-28", "2025-11-25"

// The test binary doubles as the example's server on stdio, which spares a build.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_SERVER") != "" {
		_ = server.Serve(context.Background())
		return
	}
	m.Run()
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func connect(t *testing.T, options mcpclient.Options) *mcpclient.Client {
	t.Helper()
	c, err := mcpclient.Connect(patient(t), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func listen(t *testing.T, handler http.Handler) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

// node is the Node server on stdio, with pairs of text replaced in it.
func node(t *testing.T, edits ...string) mcpclient.Options {
	dir := nodeserver.Dir(t, nodeserver.Newer)
	for edit := range slices.Chunk(edits, 2) {
		nodeserver.Edit(t, dir, edit[0], edit[1])
	}
	return mcpclient.Options{Command: []string{"node", "server.mjs"}, Dir: dir}
}

func search() surface.Call {
	return surface.Call{Tool: "search_workshops", Input: map[string]any{"topic": "wood"}}
}

func book(person battery.Answer) surface.Call {
	return surface.Call{Tool: "book_seat", Input: map[string]any{"workshop": "w-301", "name": "Rita"}, Person: person}
}

func call(t *testing.T, c *mcpclient.Client, call surface.Call) (reply surface.Reply, result string) {
	t.Helper()
	reply, err := c.Call(patient(t), call)
	if err != nil {
		t.Fatalf("%s: %v", call.Tool, err)
	}
	text, err := json.Marshal(reply.Result)
	if err != nil {
		t.Fatal(err)
	}
	return reply, string(text)
}

// wantError checks which of surface's errors err is; nil means that it must blame nobody.
func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "127.0.0.1") {
		t.Fatalf("got %v, want an error with %q and no address", err, text)
	}
	for _, k := range []error{surface.ErrMissing, surface.ErrNeverRan, surface.ErrHung, surface.ErrDead} {
		if errors.Is(err, k) != errors.Is(kind, k) {
			t.Errorf("%q: errors.Is(%q) is %v", err, k, errors.Is(err, k))
		}
	}
}

func TestEveryServerAndProtocol(t *testing.T) {
	type options = mcpclient.Options
	servers := map[string]func(*testing.T) options{
		"go stdio": func(*testing.T) options {
			return options{Command: os.Args[:1], Env: map[string]secret.String{"BE_THE_SERVER": "1"}}
		},
		"go http":    func(t *testing.T) options { return options{URL: listen(t, server.Handler())} },
		"node stdio": func(t *testing.T) options { return node(t) },
		"node http":  func(t *testing.T) options { return options{URL: nodeserver.Listen(t, node(t).Dir)} },
		"older node stdio": func(t *testing.T) options {
			return options{Command: []string{"node", "server.mjs"}, Dir: nodeserver.StandaloneDir(t, nodeserver.Older)}
		},
	}
	for name, start := range servers {
		for _, protocol := range []string{newProtocol, oldProtocol} {
			if protocol == oldProtocol && (name == "node http" || name == "older node stdio") {
				continue // the first keeps no session in which to ask, and the second adds nothing
			}
			t.Run(name+" "+protocol, func(t *testing.T) {
				t.Parallel()
				o := start(t)
				o.Protocol, o.Elicitation = protocol, map[string]any{"confirm": true}
				c := connect(t, o)
				info := c.Info()
				if info.Protocol != protocol || !strings.HasSuffix(info.Server, " 1.0.0") ||
					slices.Contains(info.Protocols, newProtocol) != (protocol == newProtocol) {
					t.Errorf("info = %+v", info)
				}
				exercise(t, c)
			})
		}
	}
}

func exercise(t *testing.T, c *mcpclient.Client) {
	cancelled := book("")
	cancelled.Cancel = true
	for _, step := range []struct {
		name   string
		call   surface.Call
		threw  bool
		result string
		booked bool
	}{
		{"decline", book(battery.Decline), false, `"isError":true`, false},
		{"dismiss", book(battery.Dismiss), false, `"isError":true`, false},
		{"nobody should be asked", book(""), false, `"isError":true`, false},
		{"cancel", cancelled, true, "null", false},
		{"confirm", book(battery.Confirm), false, `"structuredContent":{"booking":{"name":"Rita"`, true},
	} {
		reply, result := call(t, c, step.call)
		if !reply.Asked || reply.Threw != step.threw || !strings.Contains(result, step.result) {
			t.Errorf("%s: got %+v", step.name, reply)
		}
		reply, result = call(t, c, search())
		if reply.Asked || strings.Contains(result, `"booked":1`) != step.booked {
			t.Errorf("after %s: got %+v", step.name, reply)
		}
	}
	_, err := c.Call(patient(t), surface.Call{Tool: "pay"})
	wantError(t, err, surface.ErrMissing, "tool missing")
}

func TestFallsBackToTheOlderHandshake(t *testing.T) {
	t.Parallel()
	o := node(t)
	o.Command = append(o.Command, "old")
	c := connect(t, o)
	if got := c.Info().Protocol; got != oldProtocol {
		t.Errorf("agreed on %s", got)
	}
	exercise(t, c) // with no Elicitation, so the form's box is ticked
}

func TestAnnotationsAreKeptAsSent(t *testing.T) {
	t.Parallel()
	stdio := node(t, "destructiveHint: false", "consequentialHint: true")
	for _, o := range []mcpclient.Options{stdio, {URL: nodeserver.Listen(t, stdio.Dir)}} {
		tools, err := connect(t, o).Tools(patient(t))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(tools[1].Title, tools[1].Annotations); got != "Book a seatmap[consequentialHint:true]" {
			t.Errorf("got %s", got)
		}
	}
}
