package runner_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/nodeserver"
)

func TestHangs(t *testing.T) {
	with := func(execute string, want ...string) scenario {
		return scenario{timeout: brief, want: want, fixture: fixture{
			page: `<script>tool("a"); tool("bad", ` + execute + `)</script>`, tools: "a bad", cases: `[{id: c1, tool: bad}, {id: c2, tool: a}]`,
		}}
	}
	crash := with(`() => "x".repeat(2 ** 28).split("")`, "c1 fail/hang: the page stopped: its renderer crashed", "c2 fail/hang: not run", "errors fail/hang")
	crash.timeout = patient
	play(t, map[string]scenario{
		"a tool that never answers": with("() => new Promise(() => {})", "c1 fail/hang: no answer in time"),
		"a busy loop":               with("() => { for (;;); }", "c1 fail/hang: *busy loop", "c2 fail/hang: not run, since in c1 the page stopped", "errors fail/hang"),
		"a busy loop on load":       with("(() => { for (;;); })()", "* fail/hang: *busy loop"),
		"a crash":                   crash,
	})
}

func TestServerTrouble(t *testing.T) {
	t.Parallel()
	node := func(from, to string) *runner.Server {
		dir := nodeserver.Dir(t, nodeserver.Newer)
		nodeserver.Edit(t, dir, from, to)
		return &runner.Server{Command: []string{"node", "server.mjs"}, Dir: dir}
	}
	locked := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	for name, test := range map[string]struct {
		server  *runner.Server
		want    []string
		console string
	}{
		"does not start": {node("new Set()", "new Sett()"), []string{"* fail/server: the MCP server stopped (exit status 1)"}, "Sett is not defined"},
		"dies": {node("const found =", "console.error('bye'); process.exit(9); const found ="),
			[]string{"contract pass", "c1 fail/server: *exit status 9", "* fail/server: not run, since in c1"}, "bye"},
		"no such program": {&runner.Server{Command: []string{filepath.Join(t.TempDir(), "gone")}}, []string{"* error"}, ""},
		"locked":          {&runner.Server{URL: locked}, []string{"* error: *401"}, ""},
		"not built":       {&runner.Server{Err: errors.New("the upgrade failed")}, []string{"* error: the upgrade failed"}, ""},
		"not configured":  {nil, []string{"* error: *no MCP server"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			job := exampleJob(t, mcp)
			job.Environment.Server = test.server
			result := run(t, shared, job)
			want(t, result, test.want...)
			kept := slices.ContainsFunc(result.Evidence, func(e runner.Evidence) bool { return strings.Contains(strings.Join(e.Console, "\n"), test.console) })
			if kept != (test.console != "") {
				t.Errorf("evidence: %q", result.Evidence)
			}
		})
	}
}

func TestModeThatCannotBeProven(t *testing.T) {
	t.Parallel()
	notABrowser := filepath.Join(t.TempDir(), "chromium")
	if err := os.WriteFile(notABrowser, []byte("#!/bin/sh\necho 'libnss3.so: cannot open' >&2\nexit 127\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	const deaf = `const tools = []; document.modelContext = {registerTool: (tool) => void tools.push(tool), getTools: () => tools, executeTool: async () => "hi"}`
	for line, change := range map[string]func(*runner.Environment){
		"the browser did not start: *no such file":           func(e *runner.Environment) { e.Browser.Path = notABrowser + ".gone" },
		"the browser did not start: libnss3.so":              func(e *runner.Environment) { e.Browser.Path = notABrowser },
		"the download was cut off":                           func(e *runner.Environment) { e.Browser.Err = errors.New("the download was cut off") },
		"no polyfill is set":                                 func(e *runner.Environment) { e.Polyfill.Script = nil },
		"the polyfill did not install*boom is not defined":   func(e *runner.Environment) { e.Polyfill.Script = []byte("boom()") },
		"this polyfill could not run a probe tool*its input": func(e *runner.Environment) { e.Polyfill.Script = []byte(deaf) },
	} {
		job := exampleJob(t, polyfill)
		change(&job.Environment)
		result := run(t, shared, job)
		if want(t, result, "* error: "+line); len(result.Verdicts) != 8 {
			t.Errorf("the checks are %s", ids(result))
		}
	}
}

func TestStoppedRunBlamesNobody(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	job := fixture{page: `<script>tool("a", () => fetch("/slow"))</script>`, tools: "a", cases: callA}.job(t, polyfill, native)
	host(t, &job).HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) { stop(); <-r.Context().Done() })
	result := shared.Run(ctx, job)
	if len(result.Verdicts) != 6 || result.Verdicts[0].Status != battery.Pass {
		t.Fatal(summary(result))
	}
	result.Verdicts = result.Verdicts[1:]
	want(t, result, "* error: the run was stopped")
}

func TestSlowSiteHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := ownRunner(t, runner.Options{Tabs: 2})
	slow := fixture{page: `<script>tool("a", () => fetch("/slow").then(() => "ok"))</script>`, tools: "a", cases: callA}.job(t, native)
	arrived, release := make(chan struct{}), make(chan struct{})
	host(t, &slow).HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { close(arrived); <-release })
	var waiting, others sync.WaitGroup
	waiting.Go(func() { want(t, run(t, r, slow)) })
	<-arrived

	// The rest share one tab, and each gets a context of its own.
	quick := fixture{
		page:  `<script>tool("a", () => (localStorage.been || document.cookie ? "seen before" : ((localStorage.been = document.cookie = "x=1"), "ok")))</script>`,
		tools: "a", cases: callA,
	}.job(t, native)
	host(t, &quick)
	for range 3 {
		others.Go(func() { want(t, run(t, r, quick)) })
	}
	others.Wait()
	close(release)
	waiting.Wait()
}
