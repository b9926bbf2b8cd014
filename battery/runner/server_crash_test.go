package runner_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery/runner"
)

func TestTheEnginesErrorsAreCrashes(t *testing.T) {
	t.Parallel()
	const crash, refusal = "map fail/effect: error: want a refusal, but the tool crashed with", "map pass"
	for text, wanted := range map[string]string{
		"NotFoundError is not defined":                              crash,
		"Cannot access 'town' before initialization":                crash,
		"Assignment to constant variable.":                          crash,
		"towns is not iterable":                                     crash,
		"errors.NotFound is not a constructor":                      crash,
		"(intermediate value).find is not a function":               crash,
		"Cannot convert undefined or null to object":                crash,
		"Maximum call stack size exceeded":                          crash,
		"(0 , import_db.find) is not a function":                    crash,
		"Cannot find module './errors.js'":                          crash,
		"Unexpected end of JSON input":                              crash,
		`Unexpected token '<', \"<!DOCTYPE \"... is not valid JSON`: crash,
		`\"undefined\" is not valid JSON`:                           crash,
		"Unterminated string in JSON at position 9":                 crash,
		"Invalid time value":                                        crash,
		"the filter is not valid JSON":                              refusal,
		"Cannot find town 'Atlantis'":                               refusal,
		"the town is not defined":                                   refusal,
		"Cannot access 'Porto' without a paid membership":           refusal,
	} {
		server := weather{[]string{olderVersion}, toolError(text)}
		job := weatherJob(t, serve(t, server.ServeHTTP), "", `[{id: map, tool: map, expect: {error: true}}]`)
		want(t, run(t, shared, job), wanted)
	}
}

func TestACommandThatDiesAfterTheLastCall(t *testing.T) {
	t.Parallel()
	const script = `const results = {
			initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "weather", version: "1" } },
			"tools/list": { tools: ["forecast", "map"].map((name) => ({ name, inputSchema: { type: "object" } })) },
			"tools/call": { content: [] } };
		require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
			const { id, method } = JSON.parse(line);
			const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: "unknown" } };
			if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
			if (method === "tools/call") Promise.reject(new Error("the audit log cannot be written"));
		});`
	job := weatherJob(t, "", "", `[{id: map, tool: map, safe: true}, {id: withheld, tool: map}]`)
	job.Environment.Server, job.Site.Effects = &runner.Server{Command: []string{"node", "-e", script}}, false
	want(t, run(t, shared, job), "map fail/server: after the call: the MCP server stopped (exit status 1)", "withheld skip")
}

func TestAHostedServerAfterTheLastCall(t *testing.T) {
	t.Parallel()
	for status, wanted := range map[int]string{
		http.StatusBadGateway:      "map error: after the call: *502",
		http.StatusTooManyRequests: "map pass",
	} {
		var called atomic.Bool
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if called.Load() {
				w.WriteHeader(status)
				return
			}
			if method, _ := peek(r); method == "tools/call" {
				called.Store(true)
			}
			weather{versions: []string{olderVersion}}.ServeHTTP(w, r)
		})
		want(t, run(t, shared, weatherJob(t, url, "", `[{id: map, tool: map}]`)), wanted)
	}
}
