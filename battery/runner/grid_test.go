package runner_test

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/fakegrid"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

var cutStride = flag.Int("cut-stride", 0, "cut a remote browser's connection at every so many messages, not only at a few")

// behind has a job reach its browser through a grid.
func behind(t *testing.T, grid *fakegrid.Grid, job *runner.Job, socket, query string) {
	address := secret.String("ws" + strings.TrimPrefix(serve(t, grid.ServeHTTP), "http") + socket + "?token=" + fakegrid.Token + query)
	job.Environment.Browser = runner.Browser{NativeURL: address, PlainURL: address}
}

// gridShop counts what its page asks of its server. A request can have the grid cut the connection under it.
type gridShop struct {
	mu    sync.Mutex
	asked map[string]int
}

func (s *gridShop) count(what string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[what]
}

// newGridShop has a case that works only on the page where the one before it ran.
func newGridShop(t *testing.T, mode battery.Mode, asked func(what string, times int, r *http.Request)) (runner.Job, *gridShop) {
	job := fixture{
		page: `<button id="order" onclick="ask('order').then(() => this.className = 'done')">Order</button>
<button id="undo" onclick="ask('undo').then(() => this.className = 'undone')">Undo</button><button id="more" onclick="ask('route')">More</button>
<script src="/ask/load"></script><script>
const ask = (what) => fetch("/ask/" + what).then(() => ({id: what}));
let picked;
tool("pick", async () => picked = await ask("pick"));
tool("look", async ({id}) => { await ask("look"); return {same: picked?.id === id}; });
tool("order", () => ask("order"));
</script>`,
		contract: `{"webmcp": {"pick": {}, "look": {}, "order": {}}, "routes": {"more": {"steps": [{"click": "#more"}]}}}`,
		cases: `[{id: c1, tool: pick, safe: true, save: {id: .id}},
{id: c2, tool: look, safe: true, input: {id: "{{id}}"}, expect: {result: {same: true}}},
{id: c3, tool: order}, {id: c4, tool: pick, safe: true}]`,
		driver: `{fallback: [{click: "#order"}, {see: .done}], cleanup: [{click: "#undo"}, {see: .undone}]}`,
	}.job(t, mode)
	shop := &gridShop{asked: map[string]int{}}
	host(t, &job).HandleFunc("/ask/{what}", func(_ http.ResponseWriter, r *http.Request) {
		what := r.PathValue("what")
		shop.mu.Lock()
		shop.asked[what]++
		times := shop.asked[what]
		shop.mu.Unlock()
		asked(what, times, r)
	})
	return job, shop
}

func TestGrid(t *testing.T) {
	t.Parallel()
	port, socket := fakegrid.Browser(t, testenv.HeadlessShell(t), "--disable-features=WebMCP")

	const never = "error: the connection to the remote browser ended, and what has effects is never repeated"
	for name, test := range map[string]struct {
		mode battery.Mode
		// The connection ends under the first so many requests for this.
		under  string
		times  int
		want   []string
		orders int
	}{
		"the first load":  {mode: none, under: "load", times: 1, orders: 1},
		"a route":         {mode: polyfill, under: "route", times: 1, orders: 1},
		"a safe case":     {mode: polyfill, under: "look", times: 2, orders: 1},
		"an order":        {mode: polyfill, under: "order", times: 1, orders: 1, want: []string{"c3 " + never, "c4 " + never, "errors " + never}},
		"the fallback":    {mode: none, under: "order", times: 1, orders: 1, want: []string{"fallback " + never, "errors " + never}},
		"the cleanup":     {mode: none, under: "undo", times: 1, orders: 1, want: []string{"cleanup error: effects may be left"}},
		"each connection": {mode: none, under: "load", times: math.MaxInt, want: []string{"* error: the connection to the remote browser ended 3 times"}},
	} {
		t.Run("cut under "+name, func(t *testing.T) {
			grid := &fakegrid.Grid{Port: port}
			job, shop := newGridShop(t, test.mode, func(what string, times int, r *http.Request) {
				if what == test.under && times <= test.times {
					grid.Cut()
					<-r.Context().Done()
				}
			})
			behind(t, grid, &job, socket, "&timeout=600000")
			want(t, run(t, shared, job), test.want...)
			if orders, undone := shop.count("order"), shop.count("undo"); orders != test.orders || undone != test.orders {
				t.Errorf("%d orders and %d cleanups, want %d of each", orders, undone, test.orders)
			}
		})
	}

	t.Run("a real failure outlasts a cut", func(t *testing.T) {
		grid := &fakegrid.Grid{Port: port}
		job := fixture{
			page:  `<script>tool("a", () => { setTimeout(() => { throw new Error("late") }); return fetch("/cut").then(() => "wrong"); })</script>`,
			tools: "a", cases: `[{id: c1, tool: a, safe: true, expect: {result: right}}]`,
		}.job(t, polyfill)
		var first sync.Once
		host(t, &job).HandleFunc("/cut", func(_ http.ResponseWriter, r *http.Request) {
			first.Do(func() { grid.Cut(); <-r.Context().Done() })
		})
		behind(t, grid, &job, socket, "")
		want(t, run(t, shared, job), "c1 fail/", "errors fail/script: *late")
	})

	// With so short a life no connection is young, so each visit asks for another.
	t.Run("room for one, and a second visitor", func(t *testing.T) {
		grid := &fakegrid.Grid{Port: port, Room: 1, Refusals: 1}
		job, _ := joinClub(t, byCookie, signInDriver)
		job.Modes, job.Site.FreshLogins = []battery.Mode{none, polyfill}, true
		behind(t, grid, &job, socket, "&timeout=1")
		want(t, run(t, shared, job))
		if admitted := grid.Counts().Admitted; admitted <= len(job.Modes) {
			t.Errorf("%d connections served every visit", admitted)
		}
	})

	t.Run("a spent connection is left before an order", func(t *testing.T) {
		job, shop := newGridShop(t, polyfill, func(string, int, *http.Request) {})
		behind(t, &fakegrid.Grid{Port: port}, &job, socket, "&timeout=1")
		want(t, run(t, shared, job))
		if looks, orders := shop.count("look"), shop.count("order"); looks != 2 || orders != 1 {
			t.Errorf("%d looks and %d orders, want 2 and 1", looks, orders)
		}
	})

	t.Run("full for good", func(t *testing.T) {
		job, _ := newGridShop(t, none, func(string, int, *http.Request) {})
		behind(t, &fakegrid.Grid{Refusals: math.MaxInt}, &job, socket, "")
		want(t, run(t, ownRunner(t, runner.Options{QueueWait: 300 * time.Millisecond}), job), "* error: the grid had no free browser in time")
	})

	for _, mode := range []battery.Mode{none, polyfill} {
		t.Run("cut anywhere in "+string(mode), func(t *testing.T) { cutAnywhere(t, mode, port, socket) })
	}
}

// cutAnywhere ends the connection at one message after another. No cut may fail a check or repeat an order,
// and one that comes where nothing has effects may not show at all.
func cutAnywhere(t *testing.T, mode battery.Mode, port, socket string) {
	try := func(cutAt int, safe bool) (writes int) {
		grid := &fakegrid.Grid{Port: port, CutAt: cutAt}
		job, shop := newGridShop(t, mode, func(string, int, *http.Request) {})
		job.Safe = safe
		behind(t, grid, &job, socket, "&timeout=600000")
		result := run(t, shared, job)
		where := fmt.Sprintf("cut at message %d, safe %t", cutAt, safe)
		for _, v := range result.Verdicts {
			if v.Status == battery.Fail || v.Status == battery.Error && (safe || !strings.Contains(v.Detail, "never repeated")) {
				t.Fatalf("%s:%s", where, summary(result))
			}
		}
		if shop.count("order") > 1 || shop.count("undo") > 1 {
			t.Fatalf("%s: an effect was repeated: %v", where, shop.asked)
		}
		return grid.Counts().Writes
	}
	if *cutStride == 0 {
		try(12, true) // while the first tab opens
		return
	}
	// The first write is the handshake.
	for _, safe := range []bool{true, false} {
		writes := try(0, safe)
		for cutAt := 2; cutAt <= writes; cutAt += *cutStride {
			try(cutAt, safe)
		}
		t.Logf("safe %t: %d messages", safe, writes)
	}
}
