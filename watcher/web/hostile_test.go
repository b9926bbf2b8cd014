package web

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// appendToText adds a suffix to every plain string in v, so that a field added later is covered too.
func appendToText(v reflect.Value, suffix string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			appendToText(v.Elem(), suffix)
		}
	case reflect.Slice:
		for i := range v.Len() {
			appendToText(v.Index(i), suffix)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && field.Name != "URL" {
				appendToText(v.Field(i), suffix)
			}
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && v.String() != record.Installed && !strings.HasSuffix(v.String(), suffix) {
			v.SetString(v.String() + suffix)
		}
	}
}

// taintedScene has the suffix at the end of all its text, and as the whole of what was empty.
func taintedScene(t *testing.T, suffix string) scene {
	failing, refused := healthySite("workshops"), healthySite("agenda")
	breakIn(&failing, record.Installed, wrongContract(), wrongEffect())
	refused.Refusal = &record.Refusal{}
	for i := range failing.Environments {
		failing.Environments[i].Cycle = 3
	}
	state, cycle := stateOf(failing, refused), failingCycle(t, 3)
	cycle.Unreadable, cycle.Changes[0].Notes = make([]record.Unreadable, 1), make([]string, 1)
	cycle.Runs[1].On.Reshape, cycle.Runs[1].Unrehearsed = make([]runner.Reshape, 1), make([]runner.Reshape, 1)
	cycle.Runs[1].Verdicts = with(cycle.Runs[1].Verdicts, battery.Verdict{Mode: battery.MCP, ID: "c1", Status: battery.Fail, Notes: make([]string, 1)})
	cycle.Guidance[0].Evidence = make([]string, 1)
	appendToText(reflect.ValueOf(&state), suffix)
	appendToText(reflect.ValueOf(&cycle), suffix)
	state.Sites[0].Environments[0].Untested = "" // or the grid would have no cells
	s := sceneOf(t, state, cycle)
	queue(t, s.Store, state, suffix, suffix)
	s.Health = func() error { return fmt.Errorf("stuck%s", suffix) }
	return s
}

func testHostileText(t *testing.T, browser *rod.Browser) {
	markup := fmt.Sprintf(`"' autofocus onfocus=ran=1 ></title></pre></style><script>ran=1</script><img src=%s onerror=ran=1><!-- &amp; {{.}} %%zz#?`, serveDecoy(t))
	long := strings.Repeat("W", 120)
	plainPages, hostilePages := pagesOf(t, taintedScene(t, " plain")), pagesOf(t, taintedScene(t, markup+"\u202e\x1b"+long))
	shown := markup + "\ufffd\ufffd" + long
	wants := [][]string{
		{"workshops", "got 1", "stuck", "modelcontextprotocol/go-sdk"},
		{"(#184)", "search takes a date"},
		{"(#184)", "Add a title to tools", "workshops", `"email"]`, "(app.js:61)", "Navigator.modelContext"},
	}
	wants = append(wants, wants[2])

	tab := newTab(t, browser)
	var opened []string
	for i, page := range hostilePages {
		tab.open(plainPages[i])
		plain := evaluate[[]string](tab, script(t, "outline.js"))
		tab.open(page)
		if diff := cmp.Diff(plain, evaluate[[]string](tab, script(t, "outline.js"))); diff != "" {
			t.Errorf("the text changed the elements of %s:\n%s", page, diff)
		}
		tab.audit(page) // which also opens every fold
		text := evaluate[string](tab, "document.body.innerText")
		for _, want := range wants[i] {
			if !strings.Contains(text, want+shown) {
				t.Errorf("%s does not show what follows %q as text", page, want)
			}
		}
		opened = append(opened, plainPages[i], page)
	}
	tab.wantRequests(opened...)

	tab.open(hostilePages[0])
	tab.open(evaluate[string](tab, "document.querySelector('a.cell.fail').href"))
	if got := evaluate[string](tab, "document.querySelector(':target h3')?.textContent ?? ''"); got != "native" {
		t.Errorf("the failing cell of a site with a hostile name leads to mode %q", got)
	}
}

func testHostileLinks(t *testing.T, browser *rod.Browser) {
	const good = "https://github.example/commit/1"
	change := sources.Change{Source: sources.KindSpec, To: newSHA, URL: "javascript:ran=1"}
	for i, address := range []string{
		good, "javascript:ran=1", " JaVaScRiPt:ran=1", "java\tscript:ran=1", "javascript://github.example/%0Aran=1",
		"data:text/html,<script>ran=1</script>", "vbscript:ran", "file:///report.html", "//github.example/", `\\github.example`, "https:github.example", "/metrics",
	} {
		change.Commits = append(change.Commits, sources.Commit{SHA: fmt.Sprint("sha", i), Title: "a commit", URL: address})
	}
	cycle := failingCycle(t, 3)
	cycle.Changes = []sources.Change{change}
	tab := newTab(t, browser)
	for i, page := range pagesOf(t, sceneOf(t, stateOf(healthySite("workshops")), cycle)) {
		tab.open(page)
		links := evaluate[[]string](tab, "[...document.querySelectorAll('.rows a:not(.headline)')].map((a) => a.getAttribute('href'))")
		var want []string
		if listsCommits := i >= 2; listsCommits {
			want = []string{good}
			wantInOrder(t, evaluate[string](tab, "document.body.innerText"), "sha0", "sha1", "sha11")
		}
		if !slices.Equal(links, want) {
			t.Errorf("%s links to %q, want %q", page, links, want)
		}
	}
}
