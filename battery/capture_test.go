package battery

import (
	"strings"
	"testing"

	"webmcp-watcher/battery/internal/match"
)

func wantJSON(t *testing.T, want, got string) {
	t.Helper()
	equal(t, fromJSON[any](t, want), fromJSON[any](t, got))
}

func TestACaptureKeepsThePatternsThatStillHold(t *testing.T) {
	s := withContract(t, `{"$schema": "s.json", "spec": "2026-10-16", "webmcp": {"search": {
		"title": {"$pattern": "^Find"},
		"description": {"$pattern": "^Lists"},
		"inputSchema": {"properties": {"day": {"default": {"$pattern": "^20"}, "enum": [{"$pattern": "^20"}, "any"]}}},
		"outputSchema": {"$contains": {"$any": true}}}}}`)
	frozen := s.freeze(FreezeOptions{Spec: "2026-11-20", Captured: &Offer{Page: fromJSON[[]Tool](t, `[{
		"name": "search", "title": "Search", "description": "Lists <b>Friday</b>",
		"inputSchema": {"properties": {"day": {"default": "2026-12-25", "enum": ["never", "2026-12-25", "any"]}}, "required": ["day"]},
		"outputSchema": {"type": "array"},
		"annotations": {"readOnlyHint": true, "consequentialHint": false}}]`)}})
	wantJSON(t, `{"$schema": "s.json", "spec": "2026-11-20", "webmcp": {"search": {
		"title": "Search",
		"description": {"$pattern": "^Lists"},
		"inputSchema": {"properties": {"day": {"default": {"$pattern": "^20"}, "enum": ["never", {"$pattern": "^20"}, "any"]}}, "required": ["day"]},
		"outputSchema": {"type": "array"},
		"annotations": {"readOnlyHint": true}}}}`, s.read(contractFile))
	equal(t, []string{
		"breaking: search: day is now required",
		`breaking: search: the output schema is now {"type":"array"}, not something containing any value`,
		`compatible: search: the title is now "Search", not text matching /^Find/`,
		`compatible: search: day can now also be "never"`,
	}, sentences(frozen.Differences))
	s.load()
}

func TestACaptureLeavesWhatItDidNotSee(t *testing.T) {
	s := copyOf(t, format1Fixture)
	want := s.load().Contract
	frozen := s.freeze(FreezeOptions{Captured: &Offer{Protocol: "2027-03-01", Server: []Tool{{Name: "search"}, {Name: "book"}}}})
	equal(t, []string{"tool book changed", "tool search changed", "contract.json changed"}, frozen.Changes)
	got := s.load().Contract
	equal(t, "2027-03-01", got.MCPProtocol)
	want.Server, want.MCPProtocol = got.Server, got.MCPProtocol
	equal(t, match.JSON(want), match.JSON(got))
}

func TestACaptureFreezesRoutesAndLifecycles(t *testing.T) {
	s := withContract(t, `{"webmcp": {"search": {}}, "routes": {"cart": {"steps": ["back"]}}, "lifecycle": {}}`)
	offer := Offer{
		Page:      []Tool{{Name: "search"}, {Name: "help"}, {Name: "add"}},
		Routes:    map[string][]Tool{"cart": {{Name: "search"}, {Name: "help", Description: "On paying"}, {Name: "pay"}}},
		Lifecycle: map[Mode]Lifecycle{Polyfill: {Abort: "AbortError"}},
	}
	c := s.freeze(FreezeOptions{Captured: &offer}).Battery.Contract
	equal(t, []string{"help", "pay"}, sortedKeys(c.Routes["cart"].Tools))
	equal(t, []string{"add"}, c.Routes["cart"].Without)
	lifecycle, _ := c.LifecycleFor(Polyfill)
	equal(t, Lifecycle{Duplicate: NoError, Abort: "AbortError", Events: []string{}}, lifecycle)

	again := s.freeze(FreezeOptions{Captured: &offer})
	equal(t, true, again.Unchanged)
	equal(t, nil, again.Differences)
}

func TestANewContractNoticesWhatAServerAdds(t *testing.T) {
	text, err := NewContract(Offer{Server: []Tool{{Name: "book"}}}, "")
	if err != nil {
		t.Fatal(err)
	}
	c := withContract(t, string(text)).freeze(FreezeOptions{}).Battery.Contract
	for fields, want := range map[string]string{
		`"title": "Book"`:                                                `compatible: book: the title is now "Book"`,
		`"description": "Books."`:                                        `compatible: book: the description is now "Books."`,
		`"annotations": {"destructiveHint": false}`:                      "safety: book: destructiveHint is now false; it was left out, which MCP reads as true",
		`"inputSchema": {"type": "object", "properties": {"seat": {}}}`:  "compatible: book: seat is new",
		`"outputSchema": {"type": "object", "properties": {"seat": {}}}`: "compatible: book: the output's seat is new",
	} {
		tool := fromJSON[Tool](t, `{"name": "book", `+fields+`}`)
		equal(t, []string{want}, sentences(c.Compare(Listing{Surface: ServerSurface, Tools: []Tool{tool}})))
	}
	if _, err := NewContract(Offer{Page: []Tool{}}, ""); err == nil {
		t.Error("a site with no tools gets a contract")
	}
}

func TestACaptureKeepsWhatTheEngineCannotShow(t *testing.T) {
	const all = `{"title": "A", "description": "", "inputSchema": {}, "outputSchema": {"required": ["id"]},
		"annotations": {"consequentialHint": true, "idempotentHint": true}}`
	bare := []Tool{{Name: "search"}, {Name: "pay"}}
	for name, c := range map[string]struct {
		uncarried   []string
		want        string
		differences int
	}{
		"an engine that shows none of it": {[]string{"title", "outputSchema", "consequentialHint", "idempotentHint"}, all, 0},
		"one that was not probed": {nil, `{"title": "", "description": "", "inputSchema": {}, "outputSchema": {"required": ["id"]},
			"annotations": {"idempotentHint": true}}`, 4},
		"one that shows all": {[]string{}, `{"title": "", "description": "", "inputSchema": {}, "annotations": {}}`, 8},
	} {
		t.Run(name, func(t *testing.T) {
			s := withContract(t, `{"webmcp": {"search": `+all+`}, "routes": {"cart": {"steps": ["back"], "tools": {"pay": `+all+`}}}}`)
			offer := Offer{Page: bare[:1], Routes: map[string][]Tool{"cart": bare}, Uncarried: c.uncarried}
			frozen := s.freeze(FreezeOptions{Captured: &offer})
			equal(t, c.differences, len(frozen.Differences))
			wantJSON(t, `{"search": `+c.want+`}`, match.JSON(frozen.Battery.Contract.Page))
			wantJSON(t, `{"pay": `+c.want+`}`, match.JSON(frozen.Battery.Contract.Routes["cart"].Tools))

			offer.Page = bare // pay moves to the start page
			wantJSON(t, match.JSON(frozen.Battery.Contract.Page["search"].OutputSchema),
				match.JSON(s.freeze(FreezeOptions{Captured: &offer}).Battery.Contract.Page["pay"].OutputSchema))
		})
	}
}

func TestARoutesFirstCaptureCallsNoToolOfTheStartPageMissing(t *testing.T) {
	const contract = `{"webmcp": {"search": {}}, "routes": {"cart": {"steps": [{"goto": "/cart"}]}}}`
	offer := &Offer{Page: []Tool{{Name: "search"}}, Routes: map[string][]Tool{"cart": {{Name: "pay"}}}}
	const arrival = "compatible: pay on route cart: new tool, not in the contract"

	s := withContract(t, contract)
	equal(t, []string{arrival}, sentences(s.freeze(FreezeOptions{Captured: offer}).Differences))
	equal(t, []string{"pay"}, s.load().Contract.ToolNames(PageSurface, "cart"))

	sealed := withContract(t, contract)
	sealed.freeze(FreezeOptions{})
	equal(t, []string{"breaking: search on route cart: tool missing", arrival}, sentences(sealed.freeze(FreezeOptions{Captured: offer}).Differences))
}

func TestTheAdviceForAMissingContractWorks(t *testing.T) {
	s := withContract(t, noContract[strings.Index(noContract, "{"):strings.LastIndex(noContract, "}")+1])
	s.replace(contractFile, "TOOL", "search")
	s.freeze(FreezeOptions{Captured: &Offer{Page: []Tool{{Name: "search"}, {Name: "pay"}}}})
	equal(t, []string{"pay", "search"}, s.load().Contract.ToolNames(PageSurface, ""))
}
