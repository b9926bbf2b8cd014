package battery

import (
	"fmt"
	"strings"
	"testing"
)

func sentences(differences []Difference) (all []string) {
	for _, d := range differences {
		kind := "compatible"
		if d.Fault == FaultSafetyHint && d.Breaking {
			kind = "safety"
		} else if d.Breaking {
			kind = "breaking"
		}
		all = append(all, kind+": "+d.Text)
	}
	return all
}

// differences compares one tool, named t, with its frozen form.
func differences(t *testing.T, l Listing, frozen, offered string) string {
	t.Helper()
	tools := map[string]FrozenTool{"t": fromJSON[FrozenTool](t, frozen)}
	l.Tools = []Tool{fromJSON[Tool](t, offered)}
	l.Tools[0].Name = "t"
	return strings.Join(sentences((&Contract{Page: tools, Server: tools}).Compare(l)), " | ")
}

func TestToolDifferences(t *testing.T) {
	for _, c := range []struct{ frozen, offered, want string }{
		{`{}`, `{"description": "Any", "inputSchema": {"required": ["a"]}, "annotations": {"readOnlyHint": true}}`, ""},
		{`{"description": {"$pattern": "^On \\w+$"}}`, `{"description": "On Friday"}`, ""},
		{`{"description": {"$pattern": "^On"}}`, `{}`, "compatible: t: the description is gone, was text matching /^On/"},
		{`{"description": "Books"}`, `{"description": "Books."}`, `compatible: t: the description is now "Books.", was "Books"`},
		{`{"autosubmit": false}`, `{"autosubmit": true}`, "safety: t: the form now submits itself, without the person"},
		{`{"autosubmit": true}`, `{"autosubmit": false}`, "breaking: t: the form no longer submits itself"},
		{`{"autosubmit": false}`, `{}`, "breaking: t: is no longer a form tool"},
		{`{"inputSchema": {}}`, `{}`, ""},
		{`{"inputSchema": {"type": "object", "properties": {}, "required": []}}`, `{"inputSchema": ""}`, ""},
		{`{"inputSchema": {"required": ["a"]}}`, `{"inputSchema": "{\"required\": [\"a\"]}"}`, ""},
		{`{"inputSchema": {"required": ["a"]}}`, `{}`, `breaking: t: the input schema is gone, was {"required":["a"]}`},
		{`{"inputSchema": {"properties": {"a": {}}}}`, `{"inputSchema": {}}`, "breaking: t: a is gone"},
		{`{"outputSchema": {"required": ["a"]}}`, `{"outputSchema": {"required": ["b"]}}`, "breaking: t: the output's a is no longer required | compatible: t: the output's b is now required"},
	} {
		equal(t, c.want, differences(t, Listing{Surface: PageSurface}, c.frozen, c.offered))
	}
}

func TestHintDifferences(t *testing.T) {
	for _, c := range []struct {
		surface               Surface
		frozen, offered, want string
	}{
		{PageSurface, `{}`, `null`, ""},
		{PageSurface, `{}`, `{"readOnlyHint": false, "brandNewHint": false, "other": null, "title": "T"}`, ""},
		{PageSurface, `{"readOnlyHint": false}`, `{}`, ""},
		{PageSurface, `{"readOnlyHint": {"$any": true}}`, `{}`, ""},
		{PageSurface, `{}`, `{"brandNewHint": true}`, "compatible: t: brandNewHint is now true"},
		{PageSurface, `{}`, `{"readOnlyHint": true}`, "safety: t: readOnlyHint is now true"},
		{PageSurface, `{}`, `{"readOnlyHint": "true"}`, `compatible: t: the annotation readOnlyHint is now "true"`},
		{PageSurface, `{"readOnlyHint": true}`, `{}`, "safety: t: readOnlyHint is no longer true"},
		{PageSurface, `{"consequentialHint": true}`, `null`, "safety: t: consequentialHint is no longer true"},
		{PageSurface, `{"untrustedContentHint": true}`, `{"untrustedContentHint": false}`, "safety: t: untrustedContentHint is no longer true"},
		{PageSurface, `{}`, `{"consequentialHint": true}`, "compatible: t: consequentialHint is now true"},
		{ServerSurface, `{"audience": ["user"]}`, `{"audience": []}`, `compatible: t: the annotation audience is now [], was ["user"]`},
		{ServerSurface, `{}`, `{"destructiveHint": false, "openWorldHint": false}`, ""},
		{ServerSurface, `{"destructiveHint": null}`, `{}`, ""},
		{ServerSurface, `{"destructiveHint": true}`, `{"destructiveHint": false}`, "safety: t: destructiveHint is no longer true"},
		{ServerSurface, `{"destructiveHint": false}`, `{}`, "compatible: t: destructiveHint is gone, which MCP reads as true; it was false"},
		{ServerSurface, `{}`, `{"idempotentHint": true}`, "safety: t: idempotentHint is now true"},
	} {
		equal(t, c.want, differences(t, Listing{Surface: c.surface}, `{"annotations": `+c.frozen+`}`, `{"annotations": `+c.offered+`}`))
	}
}

func TestSchemaDifferences(t *testing.T) {
	for _, c := range []struct{ frozen, offered, want string }{
		{`{"type": "string", "title": "A"}`, `{"title": "A", "type": ["string"], "default": null}`, ""},
		{`{"required": ["x", "y"], "enum": [1, 2]}`, `{"required": ["y", "x"], "enum": [2.0, 1], "properties": {}}`, ""},
		{`{"anyOf": [{"type": "null"}, {"type": "string"}]}`, `{"anyOf": [{"type": "string"}, {"type": "null"}]}`, ""},
		{`{"enum": [{"$any": true}, "x"]}`, `{"enum": ["x", "y"]}`, ""},
		{`{"enum": [{"$any": true}, "x"]}`, `{"enum": ["x"]}`, "breaking: t: a can no longer be any value"},
		{`{"enum": [{"$pattern": "^20"}]}`, `{"enum": ["2026", "2027"]}`, `compatible: t: a can now also be "2027"`},
		{`{"enum": ["x", "y"]}`, `{"enum": ["x"]}`, `breaking: t: a can no longer be "y"`},
		{`{}`, `{"required": ["email"]}`, "breaking: t: a.email is now required"},
		{`{"required": ["email"]}`, `{}`, "compatible: t: a.email is no longer required"},
		{`{"type": "integer"}`, `{"type": "number"}`, `compatible: t: type of a is now "number", was "integer"`},
		{`{"type": "string"}`, `{"type": "number"}`, `breaking: t: type of a is now "number", was "string"`},
		{`{"type": ["string", "null"]}`, `{"type": "string"}`, `breaking: t: type of a is now "string", was ["string","null"]`},
		{`{"const": "integer"}`, `{"const": "number"}`, `breaking: t: const of a is now "number", was "integer"`},
		{`{}`, `{"const": null}`, "breaking: t: const of a is now null"},
		{`{"const": null}`, `{}`, "compatible: t: const of a is gone, was null"},
		{`{"maximum": 9}`, `{"maximum": 5}`, "breaking: t: maximum of a is now 5, was 9"},
		{`{"minLength": 2}`, `{"minLength": 1}`, "compatible: t: minLength of a is now 1, was 2"},
		{`{}`, `{"additionalProperties": false}`, "breaking: t: additionalProperties of a is now false"},
		{`{"description": "x"}`, `{"description": "y"}`, `compatible: t: description of a is now "y", was "x"`},
		{`{"items": {"properties": {"row": {}}}}`, `{"items": {"properties": {"seat": {}}}}`, "breaking: t: a[].row is gone | compatible: t: a[].seat is new"},
		{`{"prefixItems": [{}, true]}`, `{"prefixItems": [true, {}]}`, "breaking: t: a is now true, was {} | breaking: t: a is now {}, was true"},
		{`{"anyOf": []}`, `{}`, "compatible: t: anyOf of a is gone, was []"},
		{`{"x-new": 1}`, `{"x-new": 2}`, "breaking: t: x-new of a is now 2, was 1"},
	} {
		const tool = `{"inputSchema": {"properties": {"a": %s}}}`
		equal(t, c.want, differences(t, Listing{Surface: PageSurface}, fmt.Sprintf(tool, c.frozen), fmt.Sprintf(tool, c.offered)))
	}
}

func TestOnlyWhatAnEngineCannotCarryIsExcused(t *testing.T) {
	const frozen = `{"title": "T", "outputSchema": {"type": "array"}, "annotations": {"consequentialHint": true, "readOnlyHint": true}}`
	l := Listing{Surface: PageSurface, Uncarried: []string{"title", "outputSchema", "consequentialHint"}}
	equal(t, "safety: t: readOnlyHint is no longer true", differences(t, l, frozen, `{}`))
}

func TestTheSetOfToolsMustMatch(t *testing.T) {
	c := copyOf(t, format1Fixture).load().Contract
	book := Tool{Name: "book", Annotations: map[string]any{"destructiveHint": false}}
	found := c.Compare(Listing{Surface: ServerSurface, Protocol: "2025-11-25", Tools: []Tool{{Name: "ad\n"}, book, book}})
	equal(t, []string{
		"breaking: search: tool missing",
		"breaking: book: registered 2 times",
		"breaking: the MCP protocol agreed is now 2025-11-25, was 2026-07-28",
		`compatible: ad\u000a: new tool, not in the contract`,
	}, sentences(found))
	equal(t, FaultMissingTool, FaultOf(found))
	equal(t, []string{
		"breaking: book on route cart: tool missing",
		"breaking: search on route cart: tool missing",
		"compatible: comments on route cart: new tool, not in the contract",
	}, sentences(c.Compare(Listing{Surface: PageSurface, Route: "cart", Tools: []Tool{{Name: "pay"}, {Name: "comments"}}})))
}

func TestASummaryIsShortYetTellsAllResultsApart(t *testing.T) {
	c := Contract{Page: map[string]FrozenTool{"t": {Description: "short"}}}
	summary := func(description string, others ...string) string {
		tools := []Tool{{Name: "t", Description: description}}
		for _, name := range others {
			tools = append(tools, Tool{Name: name})
		}
		return Summarize(c.Compare(Listing{Surface: PageSurface, Tools: tools}))
	}
	long := strings.Repeat("x", 5000)
	for _, pair := range [][2]string{
		{summary(long + "a"), summary(long + "b")},
		{summary("short", "a", "b", "c", "d", "e"), summary("short", "a", "b", "c", "d", "f")},
	} {
		if pair[0] == pair[1] || len(pair[0]) > 300 {
			t.Errorf("got %q", pair)
		}
	}
}
