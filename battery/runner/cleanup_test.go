package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// ordersJob is a site that counts the orders that were placed and not taken back.
func ordersJob(t *testing.T, cases, cleanup string, modes ...battery.Mode) (runner.Job, *atomic.Int32) {
	job := fixture{
		page: `<button id="order" onclick="send('POST')">Order</button><button id="undo" onclick="send('DELETE')">Undo</button><script>
const send = (method) => fetch("/orders", {method}).then(() => ({id: "o-1"}));
tool("order", () => send("POST"));
tool("cancel", ({id}) => { if (id !== "o-1") throw new Error("no such order"); return send("DELETE"); });
tool("freeze", () => { for (;;); });
</script>`,
		tools: "order cancel freeze", cases: cases, driver: "fallback: [{click: \"#order\"}]\ncleanup: " + cleanup,
	}.job(t, modes...)
	var open atomic.Int32
	mux := host(t, &job)
	mux.HandleFunc("POST /orders", func(http.ResponseWriter, *http.Request) { open.Add(1) })
	mux.HandleFunc("DELETE /orders", func(http.ResponseWriter, *http.Request) { open.Add(-1) })
	return job, &open
}

func TestCleanup(t *testing.T) {
	t.Parallel()
	const (
		order      = `{id: c1, tool: order, save: {id: .id}}`
		wrongOrder = `{id: c1, tool: order, save: {id: .id}, expect: {result: 0}}`
		byCall     = `[{tool: cancel, input: {id: "{{id}}"}}]`
		byMistake  = `[{tool: cancel, input: {id: other}}]`
	)
	for name, test := range map[string]struct {
		cases, cleanup string
		change         func(*runner.Job)
		want           []string
		left           int32
	}{
		"by steps, in each page mode": {
			cases: order, cleanup: `[{click: "#undo"}]`, change: func(job *runner.Job) { job.Modes = []battery.Mode{none, native} },
			want: []string{"cleanup pass"},
		},
		"by a call, after a failure": {cases: wrongOrder, cleanup: byCall, want: []string{"c1 fail", "cleanup pass"}},
		"in a new tab, after the page froze": {
			cases: order + ", {id: c2, tool: freeze}", cleanup: byCall, change: func(job *runner.Job) { job.Site.Timeout = brief },
			want: []string{"c2 fail/hang", "errors fail/hang", "cleanup pass"},
		},
		"after one case alone": {cases: order, cleanup: byCall, change: func(job *runner.Job) { job.Cases = []string{"c1"} }, want: []string{"cleanup pass"}},
		"not in a safe run":    {cases: order, cleanup: byMistake, change: func(job *runner.Job) { job.Safe = true }, want: []string{"c1 skip", "cleanup skip"}},
		"not after a check that has no effects": {
			cases: order, cleanup: `[{click: "#undo"}]`, change: func(job *runner.Job) { job.Cases = []string{"contract"} },
		},
		"that fails says so": {cases: order, cleanup: byMistake, want: []string{"cleanup fail/effect: cancel gave the error *no such order"}, left: 1},
		"that fails after a failure is no second fault": {
			cases: wrongOrder, cleanup: byMistake, want: []string{"c1 fail", "cleanup error: effects may be left"}, left: 1,
		},
		"without its saved value": {
			cases: `{id: c1, tool: order, save: {id: .absent}}`, cleanup: byCall, want: []string{"c1 fail", "cleanup skip: it needs id"}, left: 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, open := ordersJob(t, "["+test.cases+"]", test.cleanup, native)
			if test.change != nil {
				test.change(&job)
			}
			want(t, run(t, shared, job), test.want...)
			if open.Load() != test.left {
				t.Errorf("%d orders are left, want %d", open.Load(), test.left)
			}
		})
	}
}

func TestCleanupAfterTheRunIsStopped(t *testing.T) {
	t.Parallel()
	job, open := ordersJob(t, `[{id: c1, tool: order, save: {id: .id}}]`, `[{tool: cancel, input: {id: "{{id}}"}}]`, native)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var placed int32
	job.OnVerdict = func(v battery.Verdict) {
		if v.ID == "c1" {
			placed = open.Load()
			stop()
		}
	}
	if result := shared.Run(ctx, job); placed != 1 || open.Load() != 0 {
		t.Errorf("%d of %d orders are left:%s", open.Load(), placed, summary(result))
	}
}

func TestCleanupOnAServer(t *testing.T) {
	t.Parallel()
	job := fixture{
		contract: `{"mcp": {"search_workshops": {}, "book_seat": {}}}`, cases: `[{id: c1, tool: search_workshops}]`,
		driver: `cleanup: [{tool: search_workshops, input: {topic: juggling}}]`,
	}.job(t, mcp)
	want(t, run(t, shared, job), "cleanup fail/effect: search_workshops gave the error")
}

func TestCleanupSignsInAgainWhereTheReturnReplacedItsToken(t *testing.T) {
	t.Parallel()
	const driver = anyoneSignsIn + `
fallback: [{see: "#me"}]
cleanup: [{goto: /home}, {click: "#undo"}]`
	var token, undone atomic.Int32
	job := fixture{tools: "a", driver: driver}.job(t, none)
	job.Site.Timeout = brief
	job.Site.Files, job.Site.URL = nil, serve(t, func(w http.ResponseWriter, r *http.Request) {
		cookie, err := r.Cookie("token")
		switch path := r.URL.Path; {
		case path == "/undo":
			undone.Add(1)
		case path == "/favicon.ico":
		case path == "/in" || err == nil && cookie.Value == fmt.Sprint(token.Load()):
			http.SetCookie(w, &http.Cookie{Name: "token", Value: fmt.Sprint(token.Add(1))})
			fmt.Fprint(w, prelude+`<p id="me">Noor</p><button id="undo" onclick="fetch('/undo', {method: 'POST'})">Undo</button>
				<script>history.replaceState(null, "", "/home")</script>`)
		default:
			fmt.Fprint(w, prelude+`<a id="in" href="/in">In</a>`)
		}
	})
	want(t, run(t, shared, job))
	if got := undone.Load(); got != 1 {
		t.Errorf("undone %d times, want once", got)
	}
}
