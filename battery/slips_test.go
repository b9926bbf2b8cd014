package battery

import (
	"regexp"
	"testing"
)

func TestAnIgnorePatternMustBeAboutOneError(t *testing.T) {
	for _, pattern := range []string{`[GSI_LOGGER]`, `[WDS]`, `^[vite]`, `[Vue warn]: `, `[GA].*`, `Error`, `TypeError`, `quota| `, `\.js`, `https?:`} {
		if !isTooBroad(regexp.MustCompile(pattern)) {
			t.Errorf("%s is let through", pattern)
		}
	}
	for _, pattern := range []string{`\[GSI_LOGGER\]`, `quota`, `/ads\.js`, `[Ff]ailed to fetch`, `^https://ads\.`, `Cannot read properties of undefined`, `HTTP 404`} {
		if isTooBroad(regexp.MustCompile(pattern)) {
			t.Errorf("%s is refused", pattern)
		}
	}
}

func TestACallMayBringAToolThatIsInNoRoute(t *testing.T) {
	s := withContract(t, `{"webmcp": {"b": {}, "step1": {}, "lock": {}, "get_item": {}}}`)
	for names, loads := range map[string]bool{
		"pay": true, "c": true, "step2": true, "unlock": true, "get_item, get_items": true,
		"bb": false, "Lock": false, "lokc": false, "getItem": false, "get_itm": false,
	} {
		s.write(casesFile, "- {id: c1, tool: b, expect: {tools: ["+names+"]}}")
		if _, err := Read(s.dir); (err == nil) != loads {
			t.Errorf("%s: %s", names, s.message(err))
		}
	}
}

func TestHintsThatASiteMisspellsCanBeFrozen(t *testing.T) {
	for _, hint := range []string{"readonlyHint", "read_only_hint", "readOnly", "destructveHint", "openWorldHnit"} {
		if _, err := Read(withContract(t, `{"mcp": {"a": {"annotations": {"`+hint+`": true}}}}`).dir); err == nil {
			t.Errorf("%s is let through", hint)
		}
		for _, value := range []any{true, false, "yes", 1.0, []any{}} {
			tools := []Tool{{Name: "a", Annotations: map[string]any{hint: value, "cachedHint": true}}}
			text, err := NewContract(Offer{Server: tools}, "")
			if err != nil {
				t.Fatal(err)
			}
			c := withContract(t, string(text)).freeze(FreezeOptions{}).Battery.Contract
			equal(t, true, c.Server["a"].Annotations["cachedHint"])
			equal(t, nil, c.Compare(Listing{Surface: ServerSurface, Tools: tools}))
			delete(tools[0].Annotations, hint)
			equal(t, value != false, len(c.Compare(Listing{Surface: ServerSurface, Tools: tools})) > 0)
		}
	}
}

func TestACancelCannotReachAPageBehindADialog(t *testing.T) {
	const refusal = "cases.yaml:1: [0].cancel: cannot work where the person answers a JavaScript dialog, which blocks the page " +
		"so that the abort cannot arrive: use person: decline, or keep the case to mcp"
	for rest, want := range map[string]string{
		"":                                 refusal,
		"person_steps: [{dialog: accept}]": refusal,
		"person_steps: [{click: b}, {dialog: accept}]": "no error",
		"surfaces: [mcp]": "no error",
	} {
		s := withContract(t, `{"webmcp": {"a": {}}, "mcp": {"a": {}}}`)
		s.write(driverFile, "person: {confirm: [{dialog: accept}]}")
		s.write(casesFile, "- cancel: true\n  id: c1\n  tool: a\n  "+rest)
		_, err := Freeze(s.dir, FreezeOptions{Reason: "a reason"})
		equal(t, want, s.message(err))
	}
}
