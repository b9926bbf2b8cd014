package runner_test

import (
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/testenv"
)

// router has the tool a everywhere, and pay in the cart.
const router = `<a id="to-cart" href="#cart">Cart</a><script>
const site = new AbortController();
let route;
tool("a", undefined, {signal: site.signal});
onhashchange = () => {
  route?.abort();
  route = new AbortController();
  if (location.hash) tool("pay", undefined, {signal: route.signal});
};
onpagehide = () => site.abort();
</script>`

const routerContract = `{"webmcp": {"a": {}}, "teardown": {},
	"routes": {"cart": {"steps": [{"click": "#to-cart"}], "tools": {"pay": {"description": "pay"}}}}}`

func TestRoutes(t *testing.T) {
	with := func(from, to string, want ...string) scenario {
		return scenario{fixture: fixture{page: strings.Replace(router, from, to, 1), contract: routerContract}, want: want}
	}
	noLink := with(`id="to-cart"`, "", "contract fail/missing-tool: route cart cannot be reached: click #to-cart: nothing matches")
	noLink.timeout, noLink.contract = brief, strings.Replace(routerContract, `"teardown": {},`, "", 1)
	play(t, map[string]scenario{
		"as frozen": {modes: bothEngines, fixture: fixture{page: router, contract: routerContract}},
		"a route's tool changes": with(`tool("pay", undefined,`, `document.modelContext.registerTool({name: "pay", description: "x", execute() {}},`,
			"contract fail/contract: pay on route cart: the description"),
		"a new tool is the contract's business": with("let route;", `let route; tool("new", undefined, {signal: site.signal});`,
			"contract fail/contract: new: new tool"),
		"a tool stays behind": with("route?.abort();", "", "teardown fail/lifecycle: back from route cart: want 1 tool, got pay too"),
		"a tool comes only once": with("if (location.hash)", "if (location.hash && !window.been && (window.been = true))",
			"teardown fail/lifecycle: on route cart: partly registered, 1 of 2: want pay too"),
		"an error on the way back": with("route = new", "if (!location.hash) document.modelContext.unregisterTool('pay'); route = new",
			"teardown fail/script: uncaught TypeError*reads modelContext.unregisterTool, which this browser does not have"),
		"tools outlive the page": with("site.abort()", "{}", "teardown fail/lifecycle: after pagehide: want no tools, got a"),
		"no tools pass no teardown": with("const site", "if (false) var site", "contract fail/missing-tool: 0 registered", "errors fail",
			"teardown fail/missing-tool: on the start page: 0 registered"),
		"the way there is gone": noLink,
		"a batch that fails half way": {fixture: fixture{
			page: `<script type="module">try { for (const name of ["a", "a", "b"]) await tool(name) } catch {}</script>`, tools: "a b",
		}, want: []string{"contract fail/missing-tool: partly registered, 1 of 2: b: tool missing · (page):1:* could not register a: InvalidStateError"}},
	})
}

func TestLifecycleIsFrozenPerMode(t *testing.T) {
	t.Parallel()
	older := runner.Polyfill{Script: script(t, testenv.Polyfills(t)["@mcp-b/webmcp-polyfill@5.1.0"])}
	for lifecycle, line := range map[string]string{
		`{}`: "lifecycle fail/lifecycle: events: want toolchange, toolactivated, toolcancel, toolchange, got toolchange, toolchange",
		`{"polyfill": {"events": ["toolchange", "toolchange"]}}`: "lifecycle pass: 1 → 2 → 1 tools",
	} {
		job := fixture{page: router, contract: `{"webmcp": {"a": {}}, "lifecycle": ` + lifecycle + `}`}.job(t, polyfill)
		job.Environment.Polyfill = older
		want(t, run(t, shared, job), line)
	}
}

// Chromium 156 fires toolactivated and toolcancel, which 150 does not.
func TestACapturedLifecycleHoldsOnlyWhatIsDependedOn(t *testing.T) {
	t.Parallel()
	older, newer := testenv.OldHeadlessShell(t), testenv.HeadlessShell(t)
	const listens = `document.modelContext?.addEventListener("toolcancel", () => {});`
	for name, test := range map[string]struct{ from, to, script, want string }{
		"an engine gains events":        {older, newer, "", "lifecycle pass"},
		"and one that the site awaited": {older, newer, listens, "lifecycle pass"},
		"an engine loses events":        {newer, older, "", "lifecycle pass"},
		"and one that the site hears":   {newer, older, listens, "lifecycle fail/lifecycle: this browser does not fire toolcancel"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := fixture{page: `<script>tool("a");` + test.script + `</script>`, contract: `{"webmcp": {"a": {}}, "lifecycle": {}}`}
			job := site.job(t, native)
			job.Environment.Browser.Path = test.from
			offer, err := shared.Inspect(t.Context(), job)
			if err != nil {
				t.Fatal(err)
			}
			contract, err := battery.NewContract(offer, "")
			if err != nil {
				t.Fatal(err)
			}
			site.contract = string(contract)
			job = site.job(t, native)
			job.Environment.Browser.Path = test.to
			want(t, run(t, shared, job), test.want)
		})
	}
}
