package runner_test

import (
	"testing"

	"webmcp-watcher/battery"
)

func TestAToolBehindStepsThatWereNotTakenIsNotCalledMissing(t *testing.T) {
	play(t, map[string]scenario{"a failed case saves nothing": {
		fixture: fixture{
			page:     `<button onclick="tool('list'); tool('cancel')">Orders</button><script>tool("order", () => ({}))</script>`,
			contract: `{"webmcp": {"order": {}}, "routes": {"orders": {"steps": [{"click": "button"}], "tools": {"list": {}, "cancel": {}}}}}`,
			cases: `[{id: c1, tool: order, save: {id: .id}}, {id: c2, tool: list, before: [{click: button}], input: {id: "{{id}}"}},
  {id: c3, tool: cancel}, {id: c4, tool: cancel, before: [{see: button}]}]`,
		},
		want: []string{"c1 fail/effect", "c2 skip", "c3 skip: its tool is where the steps of c2 lead", "c4 fail/missing-tool"},
	}})
}

func TestModeNoneTakesTheRoutes(t *testing.T) {
	with := func(script, way string, want ...string) scenario {
		return scenario{modes: []battery.Mode{none}, want: want, fixture: fixture{
			page:     `<a id="start" href="cart.html">Cart</a>`,
			files:    map[string]string{"cart.html": prelude + "<script>" + script + "</script>"},
			contract: `{"webmcp": {"a": {}}, "routes": {"cart": {"steps": [` + way + `]}}}`,
			driver:   `fallback: [{see: "#start"}]`,
		}}
	}
	const link = `{"click": "#start"}`
	forAgents := with("", `{"click": "#agents-only"}`, "errors pass: *route cart was not reached without the API")
	forAgents.timeout = brief
	play(t, map[string]scenario{
		"guarded":                    with(`tool("pay")`, link),
		"unguarded":                  with(`setTimeout(() => document.modelContext.registerTool({}), 100)`, link, "errors fail/script: uncaught TypeError"),
		"the way is only for agents": forAgents,
	})
}
