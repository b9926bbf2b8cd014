package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/shell"
)

func TestAnAgentsLimitWarnsUntilTheContractNamesIt(t *testing.T) {
	t.Parallel()
	choice := []alteration{{"", "tools/list", "result/tools/0/inputSchema/anyOf", `[{"type": "object"}]`}}
	const loss = "Claude Code cannot use forecast: its inputSchema has anyOf at the top"
	for name, tc := range map[string]struct {
		alterations []alteration
		keys, want  string
	}{
		"not named":     {choice, "", "contract pass: * · warning: " + loss},
		"another named": {choice, `"agents": ["cursor"],`, "contract pass: * · warning: " + loss},
		"named":         {choice, `"agents": ["claude-code"],`, "agents fail/agent-limit: " + loss},
		"within limits": {nil, `"agents": ["claude-code"],`, "agents pass: within the known limits of claude-code"},
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, weather{everyVersion, tc.alterations}.ServeHTTP)
			want(t, run(t, shared, weatherJob(t, url, tc.keys, weatherCases)), tc.want)
		})
	}
}

func TestWhatChatGPTLosesOfAPage(t *testing.T) {
	const named = `{"agents": ["chatgpt"], "webmcp": {"a": {}}}`
	inFrame := map[string]string{"frame.html": prelude + `<script>onload = () => setTimeout(() => tool("a"), 100)</script>`}
	play(t, map[string]scenario{
		"nothing": {fixture: fixture{page: `<script>tool("a")</script>`, contract: named}, want: []string{"agents pass"}},
		"a form":  {fixture: fixture{page: form, tools: "a"}, want: []string{"contract pass: * · warning: ChatGPT cannot use a: it is a form"}},
		"a frame's tool": {
			fixture: fixture{page: `<iframe src="frame.html"></iframe>`, files: inFrame, contract: named},
			want:    []string{"agents fail/agent-limit: ChatGPT cannot use a: it is in a frame"},
		},
		"a tool that is missing": {fixture: fixture{page: `<script>tool("b")</script>`, contract: named}, want: []string{"contract fail", "agents skip"}},
	})
}

func TestWhatTheBrowserItselfSaysOfAPage(t *testing.T) {
	const (
		chrome   = `{"agents": ["chrome"], "webmcp": {"a": {}}}`
		devtools = `{"agents": ["devtools"], "webmcp": {"a": {}}}`
		script   = `<script>tool("a")</script>`
	)
	formWith := func(fields string) string { return `<form toolname="a" tooldescription="A">` + fields + `</form>` }
	play(t, map[string]scenario{
		"a sound form": {fixture: fixture{page: formWith(`<label>Town <input name="q"></label>`), contract: chrome}, want: []string{"agents pass"}},
		"a field with no name": {
			fixture: fixture{page: formWith(`<input required>`), contract: chrome},
			want:    []string{"agents fail/agent-limit: Chrome lets no agent fill in a required field of a"},
		},
		"a form with no description": {
			fixture: fixture{page: script + `<form toolname="b"></form>`, contract: chrome},
			want:    []string{"contract fail", "agents fail/agent-limit: Chrome makes no tool of the form b"},
		},
		"a form that a script completes": {
			fixture: fixture{page: `<form id="f" toolname="a"></form><script>onload = () => setTimeout(() => f.setAttribute("tooldescription", "A"), 50)</script>`, contract: chrome},
			want:    []string{"agents pass"},
		},
		"the browser's own tool": {fixture: fixture{page: script, contract: devtools}, want: []string{"agents pass"}},
		"a polyfill that hides the browser's API": {
			fixture: fixture{page: `<script src="own.js"></script>` + script, files: map[string]string{"own.js": ownRegistry}, contract: devtools},
			want:    []string{"contract fail/missing-tool", "agents skip"},
		},
		"a frame's tool": {
			fixture: fixture{page: `<iframe src="frame.html"></iframe>`, files: map[string]string{"frame.html": prelude + script}, contract: devtools},
			want:    []string{"agents pass"},
		},
	})
}

func TestTheDevToolsDomainIsHeldAgainstThePagesList(t *testing.T) {
	t.Parallel()
	// Each is a real browser, with one direction of its DevTools pipe rewritten.
	for name, tc := range map[string]struct{ redirect, want string }{
		"it lists nothing": {`4> >(sed -uz s/WebMCP.toolsAdded/WebMCP.nothing/ >&4)`, "agents fail/agent-limit: *Puppeteer, cannot use a"},
		"it is gone":       {`3< <(sed -uz s/WebMCP.enable/WebMCP.nothing/ <&3)`, "agents skip: the browser's own list of tools could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			job := fixture{page: `<script>tool("a")</script>`, contract: `{"agents": ["devtools"], "webmcp": {"a": {}}}`}.job(t, native)
			script := "#!/bin/bash\nexec " + shell.Join(job.Environment.Browser.Path) + ` "$@" ` + tc.redirect
			job.Environment.Browser.Path = filepath.Join(t.TempDir(), "browser")
			if err := os.WriteFile(job.Environment.Browser.Path, []byte(script), 0o700); err != nil {
				t.Fatal(err)
			}
			own := runner.New(runner.Options{})
			defer own.Close()
			want(t, run(t, own, job), tc.want)
		})
	}
}

// ownRegistry keeps the tools to itself, although the browser has the API.
const ownRegistry = `const held = new Map();
Object.assign(document.modelContext, {
  registerTool: async (tool, options) => { held.set(tool.name, tool); options?.signal?.addEventListener("abort", () => held.delete(tool.name)) },
  getTools: async () => [...held.values()].map(({name, description, inputSchema}) => ({name, description, inputSchema, window})),
  executeTool: async (tool, input) => JSON.stringify(await held.get(tool.name).execute(input)),
});`
