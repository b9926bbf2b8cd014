package runner_test

import "testing"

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
