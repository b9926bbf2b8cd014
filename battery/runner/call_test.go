package runner_test

import (
	"errors"
	"strings"
	"testing"

	"webmcp-watcher/battery/runner"
)

// routed has a tool on its start page, and on its route one that is frozen and one that is not.
var routed = fixture{
	page: `<a href="#cart">Cart</a><script>tool("a"); onhashchange = () => (tool("pay"), tool("fresh", () => "new"))</script>`,
	contract: `{"webmcp": {"a": {"annotations": {"readOnlyHint": true}}},
		"routes": {"cart": {"steps": [{"click": "text=Cart"}], "tools": {"pay": {}}}}}`,
	cases: `[{id: c1, tool: pay}]`,
}

func TestACaseOnTheWrongPageIsToldItsToolsRoute(t *testing.T) {
	t.Parallel()
	job := routed.job(t, native)
	job.Cases = []string{"c1"}
	want(t, run(t, shared, job), "c1 fail/missing-tool: tool missing · the contract has it on the route cart: *`before`")
}

func TestACallLooksOnEachRouteAndHoldsToTheLiveHints(t *testing.T) {
	t.Parallel()
	job := routed.job(t, native)
	if called, err := shared.Call(t.Context(), job, runner.Request{Tool: "fresh"}); err != nil || called.Route != "cart" || called.Result != "new" {
		t.Errorf("a tool that is not frozen yet gives %+v, %v", called, err)
	}
	job.Site.Effects = false
	for tool, refusal := range map[string]string{
		"a":     "a may change the site's data", // it is frozen as read-only, and no longer says so
		"fresh": "fresh may change the site's data",
		"gone":  "neither on the start page nor on a route (the contract has cart)",
	} {
		_, err := shared.Call(t.Context(), job, runner.Request{Tool: tool})
		if !errors.As(err, new(*runner.RequestError)) || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s gives %v", tool, err)
		}
	}
}
