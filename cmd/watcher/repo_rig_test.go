package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/internal/testrig"
)

// countingServer is an MCP server on standard input and output. The file that it is given describes its one tool.
const countingServer = `import { createInterface } from "node:readline";
import { readFileSync } from "node:fs";
const tool = { name: "count", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
const results = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "counter", version: "1" } },
  "tools/list": { tools: [{ ...tool, description: readFileSync(process.argv[2], "utf8") }] },
  "tools/call": { content: [{ type: "text", text: "counted" }] },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const outcome = results[method] ? { result: results[method] } : { error: { code: -32601, message: "unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}`

// siteRepo is a git repository with an MCP server, its config and its frozen battery, all committed to main.
type siteRepo struct {
	testrig.Folder
	t   *testing.T
	env []string
}

func newSiteRepo(t *testing.T) *siteRepo {
	r := &siteRepo{Folder: testrig.NewFolder(t), t: t, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.org", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.org",
	}}
	r.Write("server.mjs", countingServer)
	r.Write("description", "Counts.")
	r.Write("config.yaml", "sites: [{name: shop, timeout: 2m, mcp: {command: [node, server.mjs, description]}}]")
	r.Write("battery/contract.json", `{"mcp": {"count": {"description": "Counts."}}}`)
	r.Write("battery/cases.yaml", "- {id: once, tool: count}\n- {id: twice, tool: count}\n")
	r.sh(0, "git init -q -b main && watcher freeze --reason First && git add . && git commit -qm First")
	return r
}

// try runs a script as GitHub's runner does, and returns all that it printed.
func (r *siteRepo) try(script string, env ...string) (string, int) {
	cmd := exec.CommandContext(r.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = r.Dir, slices.Concat(env, r.env)
	out, _ := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

func (r *siteRepo) sh(wantCode int, script string) string {
	r.t.Helper()
	out, code := r.try(script)
	if code != wantCode {
		r.t.Fatalf("%s: exit %d, want %d\n%s", script, code, wantCode, out)
	}
	return out
}

func wantInOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing, or too early, in:\n%s", phrase, text)
		}
	}
}
