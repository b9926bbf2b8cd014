package runner_test

import (
	"bytes"
	"image/png"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/internal/testenv"
)

func TestExampleIsGreen(t *testing.T) {
	t.Parallel()
	const order = "none:errors none:fallback " +
		"polyfill:contract polyfill:c1 polyfill:c2 polyfill:c3 polyfill:c4 polyfill:c5 polyfill:c6 polyfill:errors " +
		"native:contract native:c1 native:c2 native:c3 native:c4 native:c5 native:c6 native:errors " +
		"mcp:contract mcp:c1 mcp:c2 mcp:c3 mcp:c4 mcp:c5"
	for _, parallel := range []bool{false, true} {
		job := exampleJob(t)
		job.Site.Parallel = parallel
		result := run(t, shared, job)
		want(t, result)
		if ids(result) != order {
			t.Errorf("the checks are %s", ids(result))
		}
		used := result.Used
		if used.Browser == "" || used.Polyfill != "w3c" || used.Server == "" || used.Protocol != "2026-07-28" || len(result.Evidence) > 0 {
			t.Errorf("used %+v, with %d pieces of evidence", used, len(result.Evidence))
		}
	}
}

func TestFullBatteryIsGreen(t *testing.T) {
	t.Parallel()
	job := exampleJob(t)
	job.Battery = readBattery(t, example.FullBattery())
	result := run(t, shared, job)
	want(t, result, "teardown pass: the right tools through 1 route and back, and none after pagehide",
		"lifecycle pass: 4 → 5 → 4 tools; InvalidStateError; AbortError; toolchange, toolactivated, toolcancel, toolchange")
}

func TestChromium(t *testing.T) {
	t.Parallel()
	job := exampleJob(t, none, polyfill, native)
	job.Environment.Browser.Path = testenv.Chromium(t)
	want(t, run(t, ownRunner(t, runner.Options{}), job))
}

func TestChromium150(t *testing.T) {
	t.Parallel()
	r, job := ownRunner(t, runner.Options{}), exampleJob(t, none, native)
	job.Environment.Browser.Path = testenv.OldChromium(t)
	job.Site.Files = example.WithOldName(job.Site.Files)
	result := run(t, r, job)
	want(t, result, "contract fail/contract: book_seat: consequentialHint is no longer true · this browser drops consequentialHint from every tool")
	if got := result.Abilities[native]; got["input"] != "text" || got["abort signal"] != "false" || !strings.HasPrefix(result.Used.Browser, "150.") {
		t.Errorf("%s showed %v", result.Used.Browser, got)
	}
	for name, fate := range map[string]string{"readOnlyHint": "kept", "consequentialHint": "dropped", "title": "kept", "outputSchema": "dropped"} {
		if got := result.Abilities[native][name]; got != fate {
			t.Errorf("%s: want %s, got %q", name, fate, got)
		}
	}

	// It reports a tool's throw as uncaught too.
	job = fixture{
		page:  `<script>tool("a", () => { throw new RangeError("boom") })</script>`,
		tools: "a", cases: `[{id: c1, tool: a, expect: {error: "RangeError: boom"}}]`,
	}.job(t, native)
	job.Environment.Browser.Path = testenv.OldChromium(t)
	want(t, run(t, r, job))
}

func TestEachPolyfill(t *testing.T) {
	t.Parallel()
	for name, path := range testenv.Polyfills(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := exampleJob(t, polyfill)
			job.Environment.Polyfill = runner.Polyfill{Label: name, Script: script(t, path)}
			result := run(t, shared, job)
			if strings.HasPrefix(name, "@mcp-b") {
				want(t, result, "contract pass: 4 tools as frozen · not compared, because this polyfill drops it: *consequentialHint")
			} else if want(t, result); len(result.Verdicts[0].Notes) > 0 {
				t.Errorf("something was not compared:%s", summary(result))
			}

			answers := fixture{
				page: `<script>tool("text", () => "hi"); tool("object", ({n}) => ({n})); tool("throws", async () => { throw new Error("boom") })</script>`,
				cases: `[{id: c1, tool: text, expect: {result: hi}}, {id: c2, tool: object, input: {n: 2}, expect: {result: {n: 2}}},
					{id: c3, tool: throws, expect: {error: boom}}]`,
				tools: "text object throws",
			}.job(t, polyfill)
			answers.Environment = job.Environment
			want(t, run(t, shared, answers))
		})
	}
}

func TestOldName(t *testing.T) {
	t.Parallel()
	job := exampleJob(t, none, native)
	job.Site.Files = example.WithOldName(job.Site.Files)
	result := run(t, shared, job)
	want(t, result, "errors pass", "fallback pass",
		"contract fail/missing-tool: 0 registered, want 4 · app.js:* reads navigator.modelContext, which this browser does not have; use document.modelContext",
		"* fail/missing-tool: tool missing")
	if len(result.Verdicts) != 10 || len(result.Evidence) != 1 || result.Evidence[0].Mode != native {
		t.Fatalf("%d pieces of evidence for:%s", len(result.Evidence), summary(result))
	}
	if _, err := png.DecodeConfig(bytes.NewReader(result.Evidence[0].Screenshot)); err != nil {
		t.Errorf("the screenshot: %v", err)
	}
	if !slices.ContainsFunc(result.Usage, func(u runner.Use) bool { return u.Name == "Navigator.modelContext" && u.Missing }) {
		t.Errorf("usage is %v", result.Usage)
	}
}

func TestNarrowingKeepsTheCasesThatSave(t *testing.T) {
	t.Parallel()
	job := exampleJob(t)
	job.Battery, job.Cases = readBattery(t, example.FullBattery()), []string{"declined", "comments", "fallback"}
	job.Modes = []battery.Mode{mcp, none, native}
	result := run(t, shared, job)
	want(t, result)
	if got := ids(result); got != "none:fallback native:by-topic native:declined native:comments mcp:by-topic mcp:declined" {
		t.Errorf("ran %s", got)
	}
}
