package runner_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/testenv"
)

// bundled is a site whose src/main.js esbuild has made into one minified script with a hashed name and a map.
func bundled(t *testing.T, sources map[string]string) fixture {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, folder(sources)); err != nil {
		t.Fatal(err)
	}
	build := exec.CommandContext(t.Context(), testenv.NodeModule(t, ".bin/esbuild"),
		"src/main.js", "--bundle", "--minify", "--sourcemap", "--outdir=dist/assets", "--entry-names=index-[hash]")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	site := fixture{files: map[string]string{}, tools: "a", cases: callA}
	built, _ := fs.Glob(os.DirFS(dir+"/dist"), "assets/*")
	for _, name := range built {
		site.files[name] = string(script(t, dir+"/dist/"+name))
	}
	site.page = `<button>Buy</button><script src="` + built[0] + `"></script>`
	return site
}

// wantClues checks the clues of each failure, by "mode id". Any other verdict must have none.
func wantClues(t *testing.T, result runner.Result, want map[string][]string) {
	t.Helper()
	got := map[string][]string{}
	for _, v := range result.Verdicts {
		key := fmt.Sprint(v.Mode, " ", v.ID)
		if v.Status != battery.Pass {
			got[key] = nil
		}
		for _, clue := range v.Clues {
			got[key] = append(got[key], clue.String())
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s%s", diff, summary(result))
	}
}

var brokenPrice = map[string]string{
	"src/main.js": `import { total } from "./price.js";
tool("a", () => total({}));
document.querySelector("button").onclick = () => document.write(total({}));`,
	"src/price.js": "export function total(item) {\n  return item.price.amount;\n}",
}

func TestOneFaultHasOnePlaceInEveryModeAndCheck(t *testing.T) {
	t.Parallel()
	site := bundled(t, brokenPrice)
	site.driver = `fallback: [{click: text=Buy}, {see: text=total}]`
	job := site.job(t, none, polyfill, native)
	job.Site.Timeout = brief
	result := run(t, shared, job)
	cause := []string{"src/price.js:2 threw TypeError: Cannot read properties of undefined (reading 'amount')"}
	wantClues(t, result, map[string][]string{"none fallback": cause, "none errors": cause, "polyfill c1": cause, "native c1": cause})
	place := battery.Place{File: "src/price.js", Line: 2, Column: 21, Mapped: true}
	if fallback := result.Verdicts[1]; len(fallback.Clues) == 0 || fallback.Clues[0].Place != place || !slices.Equal(fallback.Notes, cause) {
		t.Errorf("got %+v", fallback)
	}
	if all := fmt.Sprint(result.Verdicts, result.Usage, result.Evidence[0].Console); strings.Contains(all, "index-") {
		t.Errorf("the bundle is named in %s", all)
	}
}

func TestAMapChangesNoVerdict(t *testing.T) {
	t.Parallel()
	site := bundled(t, map[string]string{"src/main.js": "tool('a');\nnull.x"})
	var asked atomic.Int32
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { asked.Add(1) })
	name := strings.Split(site.page, `"`)[1]
	for title, test := range map[string]struct {
		serveMap http.HandlerFunc
		place    string
	}{
		"behind the login": {func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("session"); err == nil {
				fmt.Fprint(w, site.files[name+".map"])
			}
		}, "src/main.js:2 "},
		"missing":    {http.NotFound, name + ":1:"},
		"a web page": {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, prelude) }, name + ":1:"},
		"redirected": {http.RedirectHandler(elsewhere, http.StatusFound).ServeHTTP, name + ":1:"},
	} {
		t.Run(title, func(t *testing.T) {
			site := site
			site.page = `<script>document.cookie = "session=1"</script>` + site.page
			job := site.job(t, none)
			host(t, &job).HandleFunc("/"+name+".map", test.serveMap)
			want(t, run(t, shared, job), "errors fail/script: uncaught TypeError: Cannot read properties of null (reading 'x') · "+test.place)
		})
	}
	if asked.Load() > 0 {
		t.Error("a map was sought at another origin")
	}
}

func TestLibrariesAreNamedByPackage(t *testing.T) {
	t.Parallel()
	for title, test := range map[string]struct {
		main, library string
		want          map[string][]string
	}{
		"it throws when called": {
			"tool('a', () => {\n  return run();\n});", `export function run() { throw new RangeError("no") }`,
			map[string][]string{"native c1": {"src/main.js:3 called @acme/kit, which threw RangeError: no"}},
		},
		"it catches and logs": {
			"tool('a');\nrun(() => {\n  throw new Error('no');\n});", `export function run(f) { try { f() } catch (e) { console.error("caught", e) } }`,
			map[string][]string{"native errors": {"src/main.js:4 threw Error: no"}},
		},
		"it catches, and answers with the message": {
			"tool('a', run(() => {\n  throw new TypeError('no \"tea\"');\n}));",
			`export const run = (f) => async () => {
				try { JSON.parse("{") } catch (e) { window.handled = e instanceof Error && !(e instanceof TypeError) }
				try { return f() } catch (e) { return {isError: true, content: [{type: "text", text: window.handled && e instanceof Error ? e.message : "?"}]} }
			}`,
			map[string][]string{"native c1": {`src/main.js:3 threw TypeError: no "tea"`}},
		},
		"it knows only the old name": {
			"run();", `export function run() { navigator.modelContext?.registerTool({}) }`,
			map[string][]string{
				"native contract": {"@acme/kit reads navigator.modelContext, which this browser does not have; use document.modelContext"},
				"native c1":       {"@acme/kit reads navigator.modelContext, which this browser does not have; use document.modelContext"},
			},
		},
		"it tests for old names, and the site renames a tool": {
			"run(); tool('b');", `export function run() { window.old = [navigator.modelContext, navigator.modelContextTesting] }`,
			map[string][]string{"native contract": nil, "native c1": nil},
		},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			site := bundled(t, map[string]string{"src/main.js": "import { run } from '@acme/kit';\n" + test.main, "node_modules/@acme/kit/index.js": test.library})
			result := run(t, shared, site.job(t, native))
			wantClues(t, result, test.want)
			if slices.ContainsFunc(result.Usage, func(use runner.Use) bool { return use.Missing }) {
				t.Errorf("a library's feature test counts as the site's use: %v", result.Usage)
			}
		})
	}
}

func TestFeatureTestsOfALibraryWithNoMapAreNoAdvice(t *testing.T) {
	t.Parallel()
	library := map[string]string{"vendor.js": string(script(t, testenv.NodeModule(t, "@mcp-b/global/dist/index.iife.js")))}
	for title, site := range map[string]fixture{
		"a description changes": {page: `tool("a")`, contract: `{"webmcp": {"a": {"description": "other"}}}`},
		"a tool is renamed":     {page: `tool("b")`, tools: "a"},
		"no tool is left":       {tools: "a"},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			site.page, site.files = `<script src="vendor.js"></script><script>`+site.page+`</script>`, library
			job := site.job(t, bothEngines...)
			job.Environment.Polyfill = runner.Polyfill{Own: true}
			wantClues(t, run(t, shared, job), map[string][]string{"polyfill contract": nil, "native contract": nil})
		})
	}
}

func TestOldNamesAreJudgedScriptByScript(t *testing.T) {
	withPolyfill := func(code string, want ...string) scenario {
		return scenario{want: want, fixture: fixture{tools: "a", page: `<script src="polyfill.js"></script><script src="app.js"></script>`, files: map[string]string{
			"polyfill.js": string(script(t, testenv.Polyfills(t)["@mcp-b/webmcp-polyfill@5.1.0"])), "app.js": code,
		}}}
	}
	const none = "contract fail/missing-tool: 0 registered, want 1 · "
	play(t, map[string]scenario{
		"the entry point":  withPolyfill(`navigator.modelContext?.registerTool({})`, none+"app.js:1:11 reads navigator.modelContext"),
		"a guarded method": withPolyfill(`document.modelContext.provideContext?.({})`, none+"app.js:1:23 reads modelContext.provideContext*use registerTool"),
		"a method that throws": withPolyfill(`tool("a"); (navigator.modelContext ?? document.modelContext).unregisterTool("b")`,
			"errors fail/script: uncaught TypeError* · app.js:1:62 reads modelContext.unregisterTool"),
	})
}

func TestBlocksAndFailedRequestsAreNotes(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: `<meta http-equiv="Content-Security-Policy" content="connect-src 'self'; img-src 'none'"><img src="logo.png"><script>
const ask = (address) => fetch(address, {method: "POST"}).then((r) => r.ok, () => false);
tool("a", ({address}) => ask("/beacon").then(() => ask(address)))</script>`,
		tools: "a", driver: `ignore: ["/beacon"]`, cases: `
- {id: expected, tool: a, input: {address: /api/absent}, expect: {result: false}}
- {id: failing, tool: a, input: {address: "/api/orders?card=4242"}, expect: {result: true}}
- {id: blocked, tool: a, input: {address: "https://pay.invalid/charge"}, expect: {result: true}}`,
	}.job(t, native)
	host(t, &job).HandleFunc("/api/orders", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	wantClues(t, run(t, shared, job), map[string][]string{
		"native failing": {"POST /api/orders answered HTTP 500"},
		"native blocked": {"the Content-Security-Policy's connect-src blocked pay.invalid/charge ((page):2:26)"},
	})
}

func TestInspectSaysWhatKeptTheToolsAway(t *testing.T) {
	t.Parallel()
	for note, page := range map[string]string{
		"script-src blocked an inline script": `<meta http-equiv="Content-Security-Policy" content="script-src 'self'"><script>tool("a")</script>`,
		"GET /tools.json answered HTTP 404":   `<script>fetch("tools.json").then((r) => r.ok && tool("a"))</script>`,
	} {
		_, err := shared.Inspect(t.Context(), fixture{page: page, tools: "a"}.job(t, native))
		if _, ok := errors.AsType[*runner.NoToolsError](err); !ok || !strings.Contains(err.Error(), note) {
			t.Errorf("want %q, got %v", note, err)
		}
	}
}

func TestAStepThatFindsNothingListsTheNearest(t *testing.T) {
	t.Parallel()
	const buttons = `<h1>Tea</h1><a href="/">Home</a><button>Close</button><button>Place my order</button><button hidden>Place order now</button>`
	const step = `click: 'role=button[name="Place order"]'`
	nearest := []string{`click role=button[name="Place order"] finds nothing, so either the page or the driver changed; ` +
		`nearest: role=button[name="Place my order"] | role=button[name="Close"] | role=link[name="Home"]`}
	crash := []string{"(page):2:1 threw ReferenceError: boom is not defined"}
	for title, test := range map[string]struct {
		fixture
		mode battery.Mode
		want map[string][]string
	}{
		"a renamed button": {fixture{page: buttons, driver: "fallback: [{" + step + "}]"}, none, map[string][]string{"none fallback": nearest}},
		"in a tool's question": {
			fixture{page: buttons + `<script>tool("a", () => new Promise(() => {}))</script>`, driver: "person: {confirm: [{" + step + "}]}", cases: `[{id: c1, tool: a, person: confirm}]`},
			native, map[string][]string{"native c1": nearest},
		},
		"not after an error": {
			fixture{page: buttons + "<script>\nboom()</script>", driver: "fallback: [{" + step + "}]"},
			none, map[string][]string{"none fallback": crash, "none errors": crash},
		},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			test.tools = "a"
			job := test.job(t, test.mode)
			job.Site.Timeout = brief
			wantClues(t, run(t, shared, job), test.want)
		})
	}
}

func TestAFailedLoginSaysWhatItMet(t *testing.T) {
	clicking := func(button, want string) scenario {
		return scenario{timeout: brief, want: []string{"* error: the login failed: *" + want}, fixture: fixture{
			page: `<button onclick="fetch('/session', {method: 'POST'})">Sign in</button>`, tools: "a",
			driver: `login: [{click: {selector: button, text: ` + button + `}}, {see: text=Welcome}]`,
		}}
	}
	play(t, map[string]scenario{
		"a wrong selector": clicking("Log in", `; nearest: *Sign in`),
		"a failed request": clicking("Sign in", "; POST /session answered HTTP 404"),
	})
}

func TestAskingForASessionIsNoCauseOfAFailedLogin(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: `<body><script type="module">await fetch("/me");
			document.body.innerHTML = "<button>Sign in</button>"; onclick = () => fetch("/session", {method: "POST"})</script>`,
		tools: "a", driver: `login: [{click: button}, {see: text=Welcome}]`,
	}.job(t, native)
	job.Site.Timeout = brief
	host(t, &job).HandleFunc("/me", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	want(t, run(t, shared, job), "* error: the login failed: *; POST /session answered HTTP 404")
}

func TestAKnownErrorOutlastsRebuildsAndUpgrades(t *testing.T) {
	known := func(page, detail string) scenario {
		return scenario{modes: []battery.Mode{none}, want: []string{"errors known/script"}, fixture: fixture{
			page: page, tools: "a", known: `[{check: errors, reason: accepted, detail: "` + detail + `"}]`,
		}}
	}
	play(t, map[string]scenario{
		"with a hash":         known(`<script src="assets/chat-D8kHags4.js"></script>`, "script assets/chat-*.js did not load: HTTP 404"),
		"written with a line": known("<script>\nboom()</script>", "uncaught ReferenceError: boom is not defined ((page):2)"),
	})
}
