package battery

import (
	"strings"
	"testing"

	"webmcp-watcher/battery/internal/match"
)

func TestLosingASchemasTypeIsBreaking(t *testing.T) {
	c := fromJSON[Contract](t, `{"mcp": {"find": {"inputSchema": {"type": "object", "properties": {"q": {"type": "string"}}}}}}`)
	for _, schema := range []string{`{"properties": {"q": {"type": "string"}}}`, `{"type": "object", "properties": {"q": {}}}`} {
		got := c.Compare(Listing{Surface: ServerSurface, Tools: []Tool{{Name: "find", InputSchema: fromJSON[any](t, schema)}}})
		if len(got) != 1 || !got[0].Breaking {
			t.Errorf("%s: got %+v", schema, got)
		}
	}
}

func TestACaptureKeepsPatternsAndLeavesOutWhatWasTakenOut(t *testing.T) {
	c := fromJSON[Contract](t, `{"mcp": {"find": {}}, "mcp_protocols": ["2025-11-25"], "mcp_prompts": {"plan": {"description": {"$pattern": "^Plan"}}}}`)
	next, err := c.capture(Offer{
		Server: []Tool{{Name: "find"}}, Protocols: []string{"2025-11-25"},
		Prompts: []Prompt{{Name: "plan", Description: "Plan 3 beds"}}, Resources: []Resource{{URI: "note://1"}},
	})
	if got := match.JSON(next.Prompts); err != nil || next.Resources != nil || got != `{"plan":{"description":{"$pattern":"^Plan"},"arguments":{}}}` {
		t.Errorf("got %s, %v and %v", got, next.Resources, err)
	}
}

func TestServerExtrasAndContentAreValidated(t *testing.T) {
	whole := *copyOf(t, format1Fixture).load()
	tool := whole.Cases[0].Tool
	content := func(want string) string {
		return `[{"id": "a", "tool": "` + tool + `", "expect": {"content": ` + want + `}}]`
	}
	for _, tc := range []struct{ file, text, want string }{
		{contractFile, `{"webmcp": {"a": {}}, "mcp_prompts": {}}`, "the contract has no mcp"},
		{contractFile, `{"mcp": {"a": {}}, "mcp_protocols": []}`, "is empty"},
		{contractFile, `{"mcp": {"a": {}}, "mcp_protocols": ["latest"]}`, "want an MCP version"},
		{contractFile, `{"mcp": {"a": {}}, "mcp_resources": {"a://b.c": {"name": 7}}}`, "want text"},
		{casesFile, content(`["imgae"]`), `did you mean "image"`},
		{casesFile, content(`"image"`), "want a list"},
		{casesFile, content(`null`), "want a list"},
		{casesFile, content(`[7]`), "want a kind"},
		{casesFile, content(`[{"name": "{{unsaved}}"}]`), "before a case"},
	} {
		whole.Cases = nil
		if err := loadOne(whole, tc.file, tc.text); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.text, err, tc.want)
		}
	}

	whole.Driver.Observe[contentKey] = Observation{Page: &Probe{}, Server: &Probe{}}
	if err := loadOne(whole, casesFile, content(`"a page of text"`)); err != nil {
		t.Errorf("an observation called content must go on working: %v", err)
	}
}
