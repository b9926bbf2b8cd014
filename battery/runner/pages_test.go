package runner_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/testenv"
)

const callA = `[{id: c1, tool: a, expect: {result: ok}}]`

func TestLateTools(t *testing.T) {
	play(t, map[string]scenario{
		"after a timer": {modes: bothEngines, fixture: fixture{page: `<script>setTimeout(() => tool("a"), 900)</script>`, tools: "a", cases: callA}},
		"after nothing that can be seen, within the budget": {fixture: fixture{
			page:  `<script>const tick = setInterval(() => (clearInterval(tick), tool("a")), 1200)</script>`,
			tools: "a", cases: callA, driver: "tools_within: 30s",
		}},
		"past the budget": {fixture: fixture{
			page: `<script>onload = () => setTimeout(() => tool("a"), 2500)</script>`, tools: "a", cases: callA, driver: "tools_within: 100ms",
		}, want: []string{"contract fail/missing-tool: a: registered later than tools_within allows"}},
		"one too many": {fixture: fixture{
			page: `<script>tool("a"); setTimeout(() => tool("debug"), 700)</script>`, tools: "a",
		}, want: []string{"contract fail/contract: debug: new tool"}},
		"brought by a call": {modes: bothEngines, fixture: fixture{
			page: `<script>const first = new AbortController();
				tool("start", () => (setTimeout(() => (first.abort(), tool("a")), 700), "ok"), {signal: first.signal})</script>`,
			contract: `{"webmcp": {"start": {}, "a": {}}}`,
			cases:    `[{id: c0, tool: start, expect: {tools: [a]}}, {id: c1, tool: a}, {id: c2, tool: start}]`,
		}, want: []string{"contract fail/missing-tool", "c2 fail/missing-tool: tool missing"}},
		"a page that never stops polling": {fixture: fixture{
			page: `<script>tool("a"); const poll = () => fetch("/").then(() => setTimeout(poll, 100)); poll()</script>`, tools: "a", cases: callA,
		}},
	})
}

const form = `<form toolname="a" tooldescription="A" onsubmit="event.preventDefault(); event.respondWith(Promise.resolve('got ' + q.value))" toolautosubmit>
<input id="q" name="q"><button id="send">Send</button></form>`

func TestForms(t *testing.T) {
	submits := fixture{page: form, contract: `{"webmcp": {"a": {"autosubmit": true}}}`, cases: `[{id: c1, tool: a, input: {q: tea}, expect: {result: got tea}}]`}
	play(t, map[string]scenario{
		"one that submits itself": {fixture: submits},
		"in a polyfill that has none": {modes: []battery.Mode{polyfill}, fixture: submits, want: []string{
			"contract pass: 1 tool as frozen · not compared, because this polyfill has no form tools: a", "c1 skip: this polyfill has no form tools",
		}},
		"gone, in a polyfill that has none": {modes: []battery.Mode{polyfill}, fixture: fixture{contract: submits.contract, cases: submits.cases},
			want: []string{"contract fail/missing-tool: 0 registered", "c1 fail/missing-tool"}},
		"one that waits for a click": {fixture: fixture{
			page: strings.Replace(form, " toolautosubmit", "", 1), contract: `{"webmcp": {"a": {"autosubmit": false}}}`,
			driver: `person: {confirm: [{click: "#send"}]}`, cases: `[{id: c1, tool: a, input: {q: tea}, person: confirm, expect: {result: got tea}}]`,
		}},
		"one that no longer waits": {fixture: fixture{
			page: form, contract: `{"webmcp": {"a": {"autosubmit": false}}}`,
		}, want: []string{"contract fail/safety-hint: a: the form now submits itself"}},
		"one that navigates": {fixture: fixture{
			page:  `<form toolname="a" tooldescription="A" action="found.html" toolautosubmit><input name="q"></form>`,
			files: map[string]string{"found.html": prelude + `<script>tool("b")</script>`},
			tools: "a", driver: `observe: {query: {js: location.search}}`,
			cases: `[{id: c1, tool: a, input: {q: tea}, expect: {result: null, query: "?q=tea", tools: [b]}}]`,
		}},
		"a name with a space": {fixture: fixture{
			page: form + `<form toolname="b c" tooldescription="B"></form>`, tools: "a",
		}, want: []string{`contract fail/missing-tool: the form "b c" has a toolname but is not listed`}},
	})
}

func TestPages(t *testing.T) {
	play(t, map[string]scenario{
		"a tool that navigates": {modes: bothEngines, fixture: fixture{
			page:  `<script>tool("a", () => (location = "next.html", "going"))</script>`,
			files: map[string]string{"next.html": prelude + `<script>tool("b")</script>`},
			tools: "a", cases: `[{id: c1, tool: a, expect: {result: null, tools: [b]}}, {id: c2, before: [{back: true}], tool: a}]`,
		}},
		// Frames register after they have loaded, since Chromium sometimes never answers one that does so at once.
		"a frame's tool and question": {fixture: fixture{
			page: `<script>tool("a")</script><iframe src="frame.html" style="margin: 900px"></iframe>`,
			files: map[string]string{"frame.html": prelude + `<button id="yes" hidden>Yes</button><script>onload = () => setTimeout(() => {
				tool("a", () => "the frame's");
				tool("b", () => new Promise((answer) => { yes.hidden = false; yes.onclick = () => answer("ok") }))}, 100)</script>`},
			tools: "a b", driver: `person: {confirm: [{click: "#yes"}]}`,
			cases: `[{id: c1, tool: a, expect: {result: ok}}, {id: c2, tool: b, person: confirm, expect: {result: ok}}]`,
		}},
		"an alert is no question": {fixture: fixture{
			page:  `<script>tool("a", () => alert("Booked!"))</script>`,
			tools: "a", driver: `person: {confirm: [{dialog: accept}]}`, cases: `[{id: c1, tool: a, person: confirm}]`,
		}, want: []string{"c1 fail/effect: the person was never asked"}},
		"a crash on decline is shown": {fixture: fixture{
			page:  `<script>tool("a", () => confirm("Sure?") || refuse())</script>`,
			tools: "a", driver: `person: {decline: [{dialog: dismiss}]}`, cases: `[{id: c1, tool: a, person: decline}]`,
		}, want: []string{"c1 pass*refuse is not defined"}},
		"a frame that is touched before it loads": {modes: bothEngines, fixture: fixture{
			page:  `<iframe src="frame.html"></iframe><script>frames[0].document.title</script>`,
			files: map[string]string{"frame.html": prelude + `<script>onload = () => setTimeout(tool, 100, "a", () => { throw new Error("boom") })</script>`},
			tools: "a", cases: `[{id: c1, tool: a, expect: {error: boom}}]`,
		}},
		"dialogs": {modes: bothEngines, fixture: fixture{
			page:  `<script>alert("Welcome"); onbeforeunload = () => true; tool("a", () => ({agreed: confirm("Sure?")}))</script>`,
			tools: "a", driver: `person: {confirm: [{dialog: accept}], decline: [{dialog: dismiss}]}`,
			cases: `[{id: c1, tool: a, person: confirm, expect: {result: {agreed: true}}},
				{id: c2, tool: a, person: decline, expect: {result: {agreed: false}}}, {id: c3, tool: a}]`,
		}, want: []string{"c3 fail/effect: the person was asked, and the case has no answer"}},
		"every kind of step": {modes: []battery.Mode{none}, fixture: fixture{
			page: `<form onsubmit="event.preventDefault(); if (confirm('Send?')) { out.textContent = [...new FormData(this).values()].join(' '); this.remove() }">
				<input id="who" name="who" value="old"><input id="day" name="day" type="date"><input id="box" name="box" type="checkbox">
				<select id="size" name="size"><option>S<option value="l">Large</select><button>Send</button></form><p id="out"></p>
				<div id="host"></div><script>host.attachShadow({mode: "open"}).innerHTML = '<a id="deep" href="next.html">Next</a>'</script>`,
			files: map[string]string{"next.html": prelude + `<h1>Next</h1>`},
			tools: "a", driver: `
fallback:
  - fill: {selector: "#who", text: "Ana {{run}}"}
  - fill: {selector: "#day", text: "2027-01-19"}
  - check: {selector: "#box", checked: true}
  - select: {selector: "#size", option: Large}
  - press: {selector: "#who", key: Enter}
  - dialog: accept
  - gone: form
  - see: {selector: "#out", text: "Ana {{run}} 2027-01-19 on l"}
  - click: "#deep"
  - see: {selector: h1, text: Next}
  - back: true
  - see: {selector: "#deep"}
  - goto: next.html
  - see: {selector: h1}`,
		}},
		"a button that is covered": {modes: []battery.Mode{none}, timeout: brief, fixture: fixture{
			page: `<button>Go</button><div id="veil" style="position: fixed; inset: 0"></div>`, tools: "a", driver: `fallback: [{click: button}]`,
		}, want: []string{"fallback fail/fallback: click button: it is covered by div#veil"}},
	})
}

func TestFrameOfAnotherOrigin(t *testing.T) {
	t.Parallel()
	widget := fixture{tools: "a", page: `<script>
		document.modelContext.registerTool({name: "a", description: "A", execute: () => "ok"}, {exposedTo: [new URL(document.referrer).origin]});
		console.error("the widget's own trouble")</script>`}.job(t)
	host(t, &widget)
	address := strings.Replace(widget.Site.URL, "127.0.0.1", "localhost", 1)
	want(t, run(t, shared, fixture{page: `<iframe allow="tools" src="` + address + `"></iframe>`, tools: "a", cases: callA}.job(t, native)))
}

func TestOwnPolyfill(t *testing.T) {
	t.Parallel()
	for name, path := range testenv.Polyfills(t) {
		t.Run(name, func(t *testing.T) {
			job := fixture{
				page:  `<script src="polyfill.js"></script><script>tool("a"); tool("b", () => { throw new Error("boom") })</script>`,
				files: map[string]string{"polyfill.js": string(script(t, path))},
				tools: "a b", cases: `[{id: c1, tool: a, expect: {result: ok}}, {id: c2, tool: b, expect: {error: boom}}]`,
			}.job(t)
			job.Environment.Polyfill = runner.Polyfill{Own: true}
			want(t, run(t, shared, job))
		})
	}
	job := fixture{page: `<script src="polyfill.js"></script><script>tool("a")</script>`, tools: "a", cases: callA}.job(t, polyfill)
	job.Environment.Polyfill = runner.Polyfill{Own: true}
	want(t, run(t, shared, job), "contract fail/missing-tool: 0 registered*did not install its own polyfill",
		"c1 fail/missing-tool", "errors fail/script: script polyfill.js did not load: HTTP 404")
}

func TestAFormIsAFormInThePagesOwnPolyfill(t *testing.T) {
	t.Parallel()
	const polyfillTag = `<script src="polyfill.js"></script>`
	const replaced = `<script>document.modelContext.registerTool({name: "a", description: "A script", execute: () => "got tea"})</script>`
	for page, lines := range map[string][]string{
		polyfillTag + form:            nil,
		form + polyfillTag:            nil,
		polyfillTag + replaced + form: {"contract fail*a: is no longer a form tool"},
	} {
		job := fixture{
			page: page, files: map[string]string{"polyfill.js": string(script(t, testenv.Polyfills(t)["@mcp-b/webmcp-polyfill@5.1.0"]))},
			contract: `{"webmcp": {"a": {"autosubmit": true}}, "teardown": {}}`, cases: `[{id: c1, tool: a, input: {q: tea}, expect: {result: got tea}}]`,
		}.job(t, polyfill)
		job.Environment.Polyfill = runner.Polyfill{Own: true}
		if lines != nil {
			job.Cases = []string{battery.CheckContract}
		}
		want(t, run(t, shared, job), lines...)
	}
}

// @mcp-b 5 sets a timer for each listing. Taken for the page's, it would keep the wait going until the timeout.
func TestTheRunnersOwnListingLeavesThePageQuiet(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>tool("a")</script>`, tools: "a b"}.job(t, polyfill)
	job.Environment.Polyfill.Script = script(t, testenv.Polyfills(t)["@mcp-b/webmcp-polyfill@5.1.0"])
	job.Site.Timeout = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 2*patient)
	defer cancel()
	want(t, shared.Run(ctx, job), "contract fail/missing-tool: partly registered")
}

func TestErrors(t *testing.T) {
	fails := func(page, detail string) scenario {
		return scenario{modes: []battery.Mode{none}, fixture: fixture{page: page, tools: "a"}, want: []string{"errors fail/script: " + detail}}
	}
	neverReady := fails("", "the page never became ready: nothing matches #app")
	neverReady.driver, neverReady.timeout = `ready: "#app"`, brief
	ignoring := fails(`<script src="ads.js"></script><script>console.error("quota"); console.error("real")</script>`, "console.error: real")
	ignoring.driver, ignoring.files = `ignore: [quota, "/ads\\.js"]`, map[string]string{"ads.js": "show()"}
	play(t, map[string]scenario{
		"an exception":        fails("<script>\nboom()</script>", "uncaught ReferenceError: boom is not defined · (page):2:1 threw"),
		"a late one":          fails(`<script>setTimeout(() => boom(), 600)</script>`, "uncaught ReferenceError"),
		"a rejection":         fails(`<script>Promise.reject(new Error("no\nquota"))</script>`, "unhandled rejection: Error: no quota"),
		"console.error":       fails(`<script>console.error("at", location.href)</script>`, "console.error: at http://127.0.0.1/ "),
		"a script's 404":      fails(`<script src="/js/app.js?v=1"></script>`, "script js/app.js did not load: HTTP 404"),
		"an import's 404":     fails(`<script type="module">import "./part.js"</script>`, "script part.js did not load"),
		"never ready":         neverReady,
		"with an ignore list": ignoring,
		"an aborted fetch beside a withdrawn tool": {modes: bothEngines, fixture: fixture{tools: "a", page: `<script>
			tool("a"); const leaving = new AbortController(), other = new AbortController();
			tool("b", () => 1, {signal: leaving.signal}).catch(() => {}); leaving.abort();
			fetch("/", {signal: other.signal}); other.abort()</script>`}, want: []string{"errors fail/script: unhandled rejection: AbortError"}},
		"harmless noise": {modes: bothEngines, fixture: fixture{tools: "a", page: `<img src="gone.png"><link rel="stylesheet" href="gone.css"><script>
			tool("a"); console.warn("old"); fetch("/gone");
			const withdrawn = new AbortController(); tool("b", () => 1, {signal: withdrawn.signal}); withdrawn.abort();
			const late = Promise.reject(new Error("handled late")); setTimeout(() => late.catch(() => {}), 100)</script>`}},
	})
}

func TestConsoleIsKeptAsEvidence(t *testing.T) {
	t.Parallel()
	result := run(t, shared, fixture{page: `<script>console.log("step", 1); boom()</script>`, tools: "a"}.job(t, none))
	if len(result.Evidence) != 1 || !strings.HasPrefix(strings.Join(result.Evidence[0].Console, "|"), "log: step 1|uncaught ReferenceError") {
		t.Errorf("evidence: %+v", result.Evidence)
	}
}

func TestFolderIsServedWithoutItsHiddenFiles(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "a", cases: `[{id: c1, tool: a, expect: {result: ["?q=1", 404, 200]}}]`}.job(t, native)
	job.Site.Start = "/shop/?q=1"
	job.Site.Files = fstest.MapFS{".env": {}, ".well-known/x": {}, "shop/index.html": {Data: []byte(prelude + `<script>
		const status = async (path) => (await fetch(path)).status;
		tool("a", async () => [location.search, await status("/.env"), await status("/.well-known/x")])</script>`)}}
	want(t, run(t, shared, job))
}

func TestAFormThatAPolyfillCannotOfferIsNamed(t *testing.T) {
	t.Parallel()
	if v := run(t, shared, fixture{page: form, tools: "a"}.job(t, polyfill)).Verdicts[0]; !slices.Equal(v.Excused, []string{"a"}) {
		t.Errorf("got %+v", v)
	}
}

func TestACallThatWaitsHintsAtThePerson(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>tool("a", () => new Promise(() => {}))</script>`, tools: "a", cases: callA}.job(t, native)
	job.Site.Timeout = brief
	want(t, run(t, shared, job), "c1 fail/hang: no answer in time · if the tool asks the person first")
}
