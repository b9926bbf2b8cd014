package runner_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

// asks is a page whose tool books once the person has clicked yes. The %s is run on an abort.
const asks = `<p id="ask" hidden><button id="yes">Yes</button><button id="no">No</button></p><script>
let booked = 0;
tool("book", async (_, {signal}) => {
  ask.hidden = false;
  const agreed = await new Promise((answer) => {
    yes.onclick = () => answer(true);
    no.onclick = () => answer(false);
    signal.onabort = () => { %s };
  });
  ask.hidden = true;
  return {booked: booked += agreed};
});
</script>`

const asksDriver = `{person: {confirm: [{click: "#yes"}], decline: [{click: "#no"}]}, observe: {booked: {js: booked}}}`

func TestCases(t *testing.T) {
	play(t, map[string]scenario{
		"wanted and got": {modes: bothEngines, fixture: fixture{
			page:  `<script>tool("a", ({n}) => ({n})); tool("b", () => { throw new TypeError("boom") }); tool("c", () => ({ok: false}))</script>`,
			tools: "a b c", driver: `error: ".ok == false"`,
			cases: `
- {id: result, tool: a, input: {n: 2}, expect: {result: {n: 1}}}
- {id: no-error, tool: a, input: {n: "{{run}}"}, expect: {error: true}}
- {id: throws, tool: b}
- {id: words, tool: b, expect: {error: bang}}
- {id: soft, tool: c}
- {id: soft-wanted, tool: c, expect: {error: true}}
- {id: set, tool: a, expect: {tools: [a, b]}}`,
		}, want: []string{
			"result fail/effect: result.n: want 1, got 2",
			`no-error fail/effect: error: want one, got the result {"n":"{{run}}"}`,
			`throws fail/effect: error: want none, got "TypeError: boom"`,
			`words fail/effect: error: want "bang" in it, got "TypeError: boom"`,
			`soft fail/effect: error: want none, got {"ok":false}`,
			"set fail/effect: tools: want 2 tools, got c too",
		}},
		"saved values": {fixture: fixture{
			page: `<script>tool("a", (input) => input)</script>`, tools: "a",
			cases: `
- {id: c1, tool: a, input: {id: 7}, save: {id: .id}}
- {id: c2, tool: a, input: {n: "{{id}}"}, expect: {result: {n: 7}}}
- {id: c3, tool: a, save: {id: .id}}
- {id: c4, tool: a, input: {n: "{{id}}"}}`,
		}, want: []string{"c3 fail/effect: save id: want a value at .id, got {}", "c4 skip: it needs {{id}}"}},
		"a missing tool satisfies nothing": {fixture: fixture{
			page: `<script>tool("a")</script>`, tools: "a b", cases: `[{id: c1, tool: b, expect: {error: true}}, {id: c2, tool: a}]`,
		}, want: []string{"contract fail/missing-tool: partly registered, 1 of 2: b: tool missing", "c1 fail/missing-tool: tool missing"}},
		"a tool that the engine does not run satisfies nothing": {fixture: fixture{
			page:  `<form toolname="a" tooldescription="A"><input name="q"><button>Send</button><button id="no" type="reset">No</button></form>`,
			tools: "a", driver: `person: {decline: [{click: "#no"}]}`,
			cases: `[{id: c1, tool: a, input: {unknown: x}, expect: {error: true}},
				{id: c2, tool: a, input: {unknown: x}, person: decline}, {id: c3, tool: a, input: {q: x}, person: decline}]`,
		}, want: []string{"c1 fail/effect: the tool never ran: *unknown", "c2 fail/effect: the tool never ran: *unknown"}},
		"the person": {modes: bothEngines, fixture: fixture{
			page: fmt.Sprintf(asks, "answer(false)") + `<script>tool("rude")</script>`, tools: "book rude", driver: asksDriver,
			cases: `
- {id: "no", tool: book, person: decline, expect: {booked: 0}}
- {id: cancel, tool: book, cancel: true, expect: {booked: 0}}
- {id: "yes", tool: book, person: confirm, expect: {booked: {$delta: 1}}}
- {id: unasked, tool: rude, person: confirm}`,
		}, want: []string{"unasked fail/effect: the person was never asked"}},
		"a cancel that is ignored": {modes: bothEngines, fixture: fixture{
			page: fmt.Sprintf(asks, ""), tools: "book", driver: asksDriver, cases: `[{id: c1, tool: book, cancel: true, expect: {booked: 0}}]`,
		}, want: []string{"c1 fail/effect: booked: want 0, got 1"}},
		"an effect just after the answer": {fixture: fixture{
			page:  `<script>let booked = 0; tool("a", () => (setTimeout(() => booked++, 200), "no"))</script>`,
			tools: "a", driver: asksDriver, cases: `[{id: c1, tool: a, expect: {booked: 0}}]`,
		}, want: []string{"c1 fail/effect: booked: want 0, got 1"}},
		"observations that give nothing": {fixture: fixture{
			page:  `<script>tool("a", () => 5); tool("b", () => { throw "no" })</script>`,
			tools: "a b", driver: `observe: {script: {js: gone.length}, query: {jq: ".[]"}, other: {tool: b}, address: {url: /gone}}`,
			cases: `[{id: js, tool: a, expect: {script: null}}, {id: jq, tool: a, expect: {query: null}},
				{id: tool, tool: a, expect: {other: null}}, {id: url, tool: a, expect: {address: null}}]`,
		}, want: []string{
			"js fail/effect: script: want null, but its script threw ReferenceError", "jq fail/effect: query: want null, but .[] finds nothing in 5",
			`tool fail/effect: other: want null, but b gave the error "no"`, "url fail/effect: address: want null, but /gone answered HTTP 404",
		}},
		"known differences": {fixture: fixture{
			page: `<script>tool("a", () => 2)</script>`, tools: "a",
			cases: `[{id: same, tool: a, expect: {result: 1}}, {id: other, tool: a, expect: {result: 1}}, {id: over, tool: a}, {id: elsewhere, tool: a}]`,
			known: `
- {check: same, detail: "result: want 1, got 2", reason: agreed}
- {check: other, mode: native, detail: "result: want 1, got 3", reason: once}
- {check: over, mode: native, detail: broken, reason: mended}
- {check: elsewhere, detail: broken, reason: in a mode that did not run}`,
		}, want: []string{
			"same known/effect: result: want 1, got 2 · known: agreed", "other fail/effect",
			"over pass: it ran · a known difference no longer occurs (mended)",
		}},
	})
}

func TestSameResultGivesTheSameDetail(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: `<script>tool("a", ({name}) => (location.href + name).repeat(20))</script>`, tools: "a",
		cases: `[{id: c1, tool: a, input: {name: "{{run}}"}, expect: {result: "{{run}}", error: true}}]`,
	}.job(t, native)
	first := run(t, shared, job)
	want(t, first, "c1 fail/effect: *http://127.0.0.1/{{run}}")
	if again := run(t, shared, job); summary(again) != summary(first) {
		t.Errorf("first:%s\nthen:%s", summary(first), summary(again))
	}
}

func TestAWrongResultIsToldFromAnError(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: `<script>tool("a", () => 1); tool("b", () => { throw new Error("boom") })</script>`, tools: "a b",
		cases: `[{id: right, tool: a}, {id: wrong, tool: a, expect: {result: 2}}, {id: throws, tool: b, expect: {result: 2}}]`,
	}.job(t, native)
	result := run(t, shared, job)
	want(t, result, "wrong fail/effect: *", "throws fail/effect: *")
	for _, v := range result.Verdicts {
		if v.GaveResult != (v.ID == "wrong") {
			t.Errorf("%s has GaveResult %t", v.ID, v.GaveResult)
		}
	}
}

func TestKnownDifferenceOfAModeThatDidNotRunIsNotStale(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>tool("a")</script>`, tools: "a", known: `[{check: contract, detail: broken, reason: why}]`}.job(t, native)
	if result := run(t, shared, job); strings.Contains(summary(result), "no longer occurs") {
		t.Error(summary(result))
	}
	job.Modes = nil
	if result := run(t, shared, job); strings.Count(summary(result), "no longer occurs") != 1 {
		t.Error(summary(result))
	}
}

// database is a site whose count of orders outlives its pages.
func database(t *testing.T) (job runner.Job, orders, resets *atomic.Int32) {
	job = fixture{
		page: `<button id="buy" onclick="order()">Buy</button><script>
const order = () => fetch("/order", {method: "POST"}).then(() => (buy.textContent = "Bought"));
tool("order", order);
document.modelContext?.registerTool({name: "look", description: "Look", annotations: {readOnlyHint: true}, execute: () => "ok"});
</script>`,
		contract: `{"webmcp": {"order": {}, "look": {"annotations": {"readOnlyHint": true}}}}`,
		driver:   `{fallback: [{click: "#buy"}, {see: {selector: "#buy", text: Bought}}], observe: {orders: {url: /count, jq: .orders}}}`,
		cases:    `[{id: look, tool: look}, {id: order, tool: order, expect: {orders: {$delta: 1}}}]`,
	}.job(t)
	orders, resets = new(atomic.Int32), new(atomic.Int32)
	mux := host(t, &job)
	mux.HandleFunc("POST /order", func(http.ResponseWriter, *http.Request) { orders.Add(1) })
	mux.HandleFunc("GET /count", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"orders": %d}`, orders.Load()) })
	mux.HandleFunc("POST /reset", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Reset") != "reset-key" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		resets.Add(1)
		orders.Store(0)
	})
	job.Site.Reset = &runner.Reset{URL: job.Site.URL + "/reset", Headers: map[string]secret.String{"X-Reset": "reset-key"}}
	return job, orders, resets
}

func TestAnUnwantedErrorIsKeptInTheToolsWords(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: `<script>tool("say", input => input.value); tool("fail", input => { throw new Error(input.text) })</script>`, tools: "say fail",
		cases: `
- {id: lines, tool: fail, input: {text: "no \"db\";\n retry"}}
- {id: long, tool: fail, input: {text: ` + strings.Repeat("a", 200) + `}}
- {id: secret, tool: fail, input: {text: "open-sesame {{run}}"}}
- {id: wanted, tool: fail, input: {text: a}, expect: {error: other words}}
- {id: quotes, tool: say, input: {value: "error: want none, got 2"}, expect: {result: 1}}`,
	}.job(t, native)
	job.Site.Secrets = map[string]secret.String{"password": "open-sesame"}
	got := map[string]string{}
	for _, v := range run(t, shared, job).Verdicts {
		if v.ToolError != nil {
			got[v.ID] = *v.ToolError
		}
	}
	wanted := map[string]string{
		"lines":  `Error: no "db"; retry`,
		"long":   "Error: " + strings.Repeat("a", 153) + "…",
		"secret": "Error: " + secret.Mask + " {{run}}",
	}
	if !maps.Equal(wanted, got) {
		t.Errorf("want %q, got %q", wanted, got)
	}
}

func TestResetComesBeforeEachMode(t *testing.T) {
	t.Parallel()
	job, orders, resets := database(t)
	want(t, run(t, shared, job))
	if orders.Load() != 1 || resets.Load() != 3 {
		t.Errorf("%d orders are left after %d resets", orders.Load(), resets.Load())
	}
}

func TestFailedResetStopsTheMode(t *testing.T) {
	t.Parallel()
	job, orders, _ := database(t)
	job.Modes, job.Site.Reset.Headers = []battery.Mode{native}, nil
	want(t, run(t, shared, job), "* error: the reset failed: /reset answered HTTP 403")
	job.Site.Reset = &runner.Reset{Command: []string{"sh", "-c", "echo no database >&2; exit 3"}}
	want(t, run(t, shared, job), "* error: the reset failed: exit status 3: no database")
	if orders.Load() != 0 {
		t.Errorf("%d orders were placed", orders.Load())
	}
}

func TestAFailedResetHidesNoOutage(t *testing.T) {
	t.Parallel()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	job := exampleJob(t, native, mcp)
	job.Site.Files, job.Site.URL, job.Environment.Server = nil, down.URL, &runner.Server{URL: down.URL}
	job.Site.Reset = &runner.Reset{Command: []string{"false"}}
	result := run(t, shared, job)
	want(t, result, "* error: *503*; the reset failed")
	if slices.ContainsFunc(result.Verdicts, func(v battery.Verdict) bool { return v.ResetFailed }) {
		t.Errorf("the reset is blamed: %s", summary(result))
	}
}

func TestWithoutEffectsNothingChanges(t *testing.T) {
	t.Parallel()
	job, orders, resets := database(t)
	job.Site.Effects = false
	want(t, run(t, shared, job), "fallback skip: *effects: allow", "order skip: *effects: allow")
	if orders.Load() != 0 || resets.Load() != 0 {
		t.Errorf("%d orders and %d resets", orders.Load(), resets.Load())
	}
}
