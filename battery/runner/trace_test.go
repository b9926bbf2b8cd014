package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/testenv"
)

// An origin's first document decides its agent cluster, and Chromium refuses tools to one that is not its own.
func TestTheSiteIsTheFirstPageOfItsOrigin(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "a"}.job(t, native)
	job.Site.Files, job.Site.URL = nil, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Origin-Agent-Cluster", "?0")
		fmt.Fprint(w, prelude+`<script>tool("a").catch(() => {})</script>`)
	})
	want(t, run(t, shared, job), "contract fail/missing-tool: 0 registered*SecurityError")
}

func TestAWrappedFunctionPrintsAsItself(t *testing.T) {
	const page = `<script>tool("a", () => [
		document.modelContext.registerTool, Object.getOwnPropertyDescriptor(Document.prototype, "modelContext").get, setTimeout, Function.prototype.toString,
	].map((each) => String(each).includes("[native code]") ? String(each).split("(")[0] : "script"))</script>`
	printing := func(mode battery.Mode, api string) scenario {
		return scenario{modes: []battery.Mode{mode}, fixture: fixture{
			page: page, tools: "a", cases: `[{id: c1, tool: a, expect: {result: [` + api + `, function setTimeout, function toString]}}]`,
		}}
	}
	play(t, map[string]scenario{
		"polyfill": printing(polyfill, "script, script"),
		"native":   printing(native, "function registerTool, function get modelContext"),
	})
}

// React renders a transition in slices of 5 ms, and runs effects after the last.
func TestAReactAppThatGoesBlankWithoutTheAPI(t *testing.T) {
	t.Parallel()
	const app = `
import { createElement, startTransition, useEffect } from "react";
import { createRoot } from "react-dom/client";
function Slow() {
  const until = Date.now() + 3;
  while (Date.now() < until);
  return null;
}
function Shop() {
  useEffect(() => { document.modelContext.registerTool({name: "a", description: "A", execute() {}}) }, []);
  return [...Array(100).keys()].map((key) => createElement(Slow, {key}));
}
startTransition(() => createRoot(document.querySelector("main")).render(createElement(Shop)));`
	build := exec.CommandContext(t.Context(), testenv.NodeModule(t, ".bin/esbuild"), "--bundle", "--minify")
	build.Dir, build.Stdin = filepath.Dir(testenv.NodeModule(t, "react")), strings.NewReader(app)
	bundle, err := build.Output()
	if err != nil {
		t.Fatal(err)
	}
	job := fixture{page: `<main></main><script src="app.js"></script>`, files: map[string]string{"app.js": string(bundle)}, tools: "a"}.job(t, none)
	job.Site.Settle = patient
	want(t, run(t, shared, job), "errors fail/script: *registerTool")
}

// With a settling time this long, a wait that took any of these for unfinished work would outlast the test.
func TestWorkThatWillNotRunIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "a", driver: "ignore: [gone.js]", page: `<script>tool("a");
		clearTimeout(setTimeout(() => {}, 1e6)); clearTimeout(setInterval(() => {}, 1e6)); cancelAnimationFrame(requestAnimationFrame(() => {}));
		const stop = new AbortController(); scheduler.postTask(() => {}, {delay: 1e6, signal: stop.signal}).catch(() => {}); stop.abort();
		const worker = (source) => new Worker(URL.createObjectURL(new Blob([source])));
		worker("onmessage = () => {}").postMessage(0); worker("close()"); worker("setTimeout(() => {}, 1e6)").terminate();
		new Worker("gone.js"); navigator.serviceWorker.register("gone.js").catch(() => {}); fetch("/");
		</script><iframe sandbox srcdoc="no scripts"></iframe>`}.job(t, native)
	job.Site.Settle = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), patient)
	defer cancel()
	want(t, shared.Run(ctx, job))
}

func TestAPageThatNeverRestsIsJudged(t *testing.T) {
	restless := func(script string) scenario {
		return scenario{fixture: fixture{page: `<script>tool("a");` + script + `</script>`, tools: "a", cases: callA}}
	}
	play(t, map[string]scenario{
		"a clock and an animation": restless(`setInterval(() => {}, 50); (function draw() { requestAnimationFrame(draw) })()`),
		"a lock that is kept":      restless(`navigator.locks.request("leader", () => new Promise(() => {}))`),
		"a worker that hangs":      restless(`new Worker(URL.createObjectURL(new Blob(["for (;;) { const x = new XMLHttpRequest; x.open('GET', origin, false); x.send() }"])))`),
	})
}

func TestAnEngineIsLearntOnce(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>tool("a")</script>`, tools: "a"}.job(t, polyfill)
	installs := make(chan struct{}, 10)
	host(t, &job).HandleFunc("/installed", func(http.ResponseWriter, *http.Request) { installs <- struct{}{} })
	job.Environment.Polyfill.Script = append(job.Environment.Polyfill.Script, `
		if (location.pathname.includes("control")) { const x = new XMLHttpRequest; x.open("GET", "/installed", false); x.send() }`...)
	want(t, run(t, shared, job))
	want(t, run(t, shared, job))
	if len(installs) != 1 {
		t.Errorf("the control page was opened %d times", len(installs))
	}
}

// In Chromium a hidden page has no size.
func TestAnEngineThatNeedsAWindowIsProvenInOne(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>tool("a")</script>`, tools: "a", cases: callA}.job(t, polyfill)
	job.Environment.Browser.Path = testenv.Chromium(t)
	widths := make(chan string, 10)
	host(t, &job).HandleFunc("/width", func(_ http.ResponseWriter, r *http.Request) { widths <- r.URL.RawQuery })
	job.Environment.Polyfill.Script = slices.Concat([]byte(`
		if (location.pathname.includes("control")) { const x = new XMLHttpRequest; x.open("GET", "/width?" + innerWidth, false); x.send() }
		if (!innerWidth) throw new Error("no window");`), job.Environment.Polyfill.Script)
	want(t, run(t, shared, job))
	if len(widths) != 2 {
		t.Fatalf("the control page was opened %d times", len(widths))
	}
	if first, second := <-widths, <-widths; first != "0" || second != "1280" {
		t.Errorf("the control pages were %s and %s wide", first, second)
	}
}

func TestAHiddenPageShowsTheAbilitiesThatAWindowDoes(t *testing.T) {
	t.Parallel()
	abilities := func(contract string) map[battery.Mode]map[string]string {
		job := fixture{page: `<script>tool("a")</script>`, contract: contract}.job(t, bothEngines...)
		job.Environment.Browser.Path = testenv.Chromium(t)
		return run(t, shared, job).Abilities
	}
	// Only a window can try the back/forward cache.
	hidden, inWindow := abilities(`{"webmcp": {"a": {}}}`), abilities(`{"webmcp": {"a": {}}, "bfcache": {}}`)
	if diff := cmp.Diff(inWindow, hidden); diff != "" || len(hidden) != len(bothEngines) {
		t.Errorf("got %v (-window +hidden):\n%s", hidden, diff)
	}
}
