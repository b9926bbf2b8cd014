package report

import (
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func asMarkdown(t *testing.T, runs ...Run) string {
	t.Helper()
	var out strings.Builder
	must(t, Markdown(&out, runs))
	return out.String()
}

func TestMarkdown(t *testing.T) {
	run := mixedRun(t, "``x`\n# @team <img>")
	run.Gaps, run.ComparedWithBase = nil, true
	run.Freezes = []battery.LogEntry{{Date: time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC), Reason: "Retire it", Dropped: []string{"case c9"}}}
	got := asMarkdown(t, run, Run{Run: record.Run{Site: "blog", Env: record.Installed}, Refusal: &record.Refusal{Text: "cases.yaml changed"}})
	for _, want := range []string{
		"## ❌ watcher: ",
		"**This change re-freezes the battery**\n\n- 2026-10-01: `Retire it`\n  - **Dropped** `case c9`\n",
		"**Failed**\n\n- `contract` in native: `2 differences`\n  - `email is now required (breaking)`\n  - ``` ``x` # @team <img> (compatible) ```\n",
		"**Could not be run**\n\n- `contract` in mcp: `status 503`\n",
		"**Skipped**\n\n- `c3 book_seat` in native: `it has effects`\n",
		"### `blog` on installed\n\n**The battery was refused, so nothing was tested.** `cases.yaml changed`\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("lacks %q:\n%s", want, got)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	run := mixedRun(t, strings.Repeat("é", 1<<20))
	for range 100 {
		run.Gaps = append(run.Gaps, strings.Repeat("gap ", 1000))
	}
	if got := asMarkdown(t, run); len(got) > 65536 || !strings.Contains(got, "status 503") || !strings.Contains(got, "too long") {
		t.Errorf("%d bytes, ending in %s", len(got), got[len(got)-100:])
	}
}

func TestFailuresAtOneLineShareAnAnnotation(t *testing.T) {
	clues := []battery.Clue{
		{Place: battery.Place{File: "index.js", Line: 9, Package: "zod"}},
		{Place: battery.Place{File: "src/a,b.js", Line: 2, Column: 7, Mapped: true}},
	}
	var run Run
	run.Site, run.Verdicts = "shop", []battery.Verdict{
		{Mode: battery.Polyfill, ID: "c1", Tool: "order", Status: battery.Fail, Detail: "100%\n::add-mask::x", Clues: clues},
		{Mode: battery.Native, ID: "c1", Tool: "order", Status: battery.Fail, Detail: "100%\n::add-mask::x", Clues: clues},
		{Mode: battery.Native, ID: "errors", Status: battery.Fail, Detail: "threw", Clues: clues},
		{Mode: battery.Native, ID: "c2", Status: battery.Pass},
		{Mode: battery.MCP, ID: "contract", Status: battery.Error, Detail: "503"},
	}
	var out strings.Builder
	must(t, Annotate(&out, run, func(p battery.Place) string { return "web/" + p.File }))
	equal(t, out.String(), "::error file=web/src/a%2Cb.js,line=2,col=7,title=shop%3A c1 order fails::"+
		"c1 order fails in polyfill, native: 100%25 ::add-mask::x%0Aerrors fails in native: threw\n"+
		"::error title=shop%3A contract could not be run::contract could not be run in mcp: 503\n")
}
