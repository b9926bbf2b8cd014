package mcpclient_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
)

// scripted is a server whose one tool requires a task, after a change to its results or to its hears.
func scripted(change string) mcpclient.Options {
	script := `const task = { taskId: "t", status: "completed", ttl: null, createdAt: "2026-01-31T09:30:00Z", lastUpdatedAt: "2026-01-31T09:30:00Z" };
		const results = {
			initialize: { protocolVersion: "2025-11-25", capabilities: { tasks: { requests: { tools: { call: {} } } } } }, ping: {},
			"tools/list": { tools: [{ name: "search_workshops", execution: { taskSupport: "required" } }] },
			"tools/call": { task: { ...task } }, "tasks/get": task, "tasks/result": { content: [{ type: "text", text: "done" }] } };
		const answer = ({ id, method }) => id !== undefined && console.log(JSON.stringify({ jsonrpc: "2.0", id,
			...(results[method] ? { result: results[method] } : { error: { code: -32601, message: "unknown" } }) }));
		let hears = answer;
		` + change + `;
		require("readline").createInterface({ input: process.stdin }).on("line", (line) => hears(JSON.parse(line)));`
	return mcpclient.Options{Command: []string{"node", "-e", script}, Protocol: oldProtocol}
}

func TestAResultThatTheOfficialClientsWouldNotGet(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ change, want string }{
		"tasks are not announced": {`results.initialize.capabilities = {}`, "lacks capabilities.tasks.requests.tools.call"},
		"no task is started":      {`results["tools/call"] = { content: [] }`, "task is missing"},
		"a task has no status":    {`delete results["tools/call"].task.status`, "task.status is missing"},
		"a report has no ttl":     {`delete task.ttl`, "tasks/get on 2025-11-25: ttl is missing"},
		"a task cannot be polled": {`delete results["tasks/get"]`, "tasks/get fails"},
		"a handler reads standard input": {
			`hears = (m) => m.method === "tools/call" ? (hears = () => (hears = answer)(m)) : answer(m)`, "reads standard input",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := search()
			made.Timeout = 8 * time.Second
			_, err := connect(t, scripted(tc.change)).Call(patient(t), made)
			if !errors.Is(err, mcpclient.ErrUnusable) || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestATaskIsFollowedToItsEnd(t *testing.T) {
	t.Parallel()
	const endsAtSecondLook = `task.status = "working"; hears = (m) => { answer(m); if (m.method === "tasks/get") task.status = "completed" }`
	wantSaid(t, connect(t, scripted(endsAtSecondLook)), search(), "done")

	made := search()
	made.Timeout = time.Second
	if _, err := connect(t, scripted(`task.status = "working"`)).Call(patient(t), made); !errors.Is(err, surface.ErrHung) && !errors.Is(err, surface.ErrDead) {
		t.Errorf("a task that never ends gave %v", err)
	}
}
