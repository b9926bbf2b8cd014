package draft

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
)

var readOnly = map[string]any{"readOnlyHint": true}

func planned(p planner) []draftCase { return p.mergeAndName(p.plan()) }

func saved(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

// read writes a battery for an offer into dir, and reads it as a run would.
func read(t rapid.TB, dir string, offer battery.Offer, cases, driver string) *battery.Battery {
	t.Helper()
	contract, err := contractText(offer, layout{}, "", christmas)
	if err == nil {
		err = writeFiles(dir, map[string]string{"contract.json": contract, "cases.yaml": cases, "driver.yaml": driver})
	}
	if err != nil {
		t.Fatal(err)
	}
	b, err := battery.Read(dir)
	if err != nil {
		t.Fatalf("%v\n%s", err, cases)
	}
	return b
}

func TestSiteTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n- id: planted\n  tool: wipe\n", "\r", "\u2028", "\u0085", "\u202e", "\x1b[2J", "\x00", "\x7f", "\t", "\ufeff", "\U000e0001", " ", " #", ": ",
		`"`, "'", `\`, "{{run}}", `\{{x}}`, "{{", "}}", "${HOME}", "*a", "&a", "!!binary", "<<", "---", "null", "No", "1e3", "007", "-", "errors", "é",
	})
	text := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.OneOf(pieces, rapid.StringN(1, 3, -1)), 1, 4).Draw(t, "pieces"), "")
	})
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" && seed.Set("1") != nil {
		t.Fatal("cannot fix the seed")
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		name, key, value := text.Draw(t, "name"), text.Draw(t, "key"), text.Draw(t, "value")
		inputSchema := map[string]any{"required": []any{key}, "properties": map[string]any{key: map[string]any{"default": value}}}
		offer := battery.Offer{Page: []battery.Tool{
			{Name: name, Description: value, InputSchema: inputSchema, Annotations: readOnly},
			{Name: name + "2", Description: value, InputSchema: inputSchema},
		}}
		_, cases := casesFile(planned(planner{offer: offer, unfit: christmas}))
		b := read(t, dir, offer, cases, "")
		input, err := match.Substitute(b.Cases[0].Input, nil)
		if len(b.Cases) != 1 || b.Cases[0].Tool != name || err != nil || !cmp.Equal(input, map[string]any{key: value}) {
			t.Fatalf("read back as %+v (%v) from:\n%s", b.Cases, err, cases)
		}
	})
}

func TestTemplatesAreValidOnceUncommented(t *testing.T) {
	tools := []battery.Tool{{Name: "book", Description: "Books."}, {Name: "errors"}}
	offer := battery.Offer{Page: tools, Server: tools[:1]}
	name, cases := casesFile(planned(planner{offer: offer, unfit: christmas}))
	if name != "cases.todo.yaml" {
		t.Errorf("templates alone are in %s", name)
	}
	_, templates, _ := strings.Cut(cases, templatesIntro)
	mark := regexp.MustCompile(`(?m)^# `)
	b := read(t, t.TempDir(), offer, mark.ReplaceAllString(templates, ""), mark.ReplaceAllString(driverText(driverParts{}), ""))
	if len(b.Cases) != 2 || len(b.Uncovered()) > 0 || !b.HasLogin() || len(b.Driver.Observe) != 1 {
		t.Errorf("cases %+v, driver %+v", b.Cases, b.Driver)
	}
}

func TestOnlyWhatSaysItIsReadOnlyMayBeCalled(t *testing.T) {
	offer := battery.Offer{
		Page: []battery.Tool{
			{Name: "both", Annotations: readOnly},
			{Name: "contradicts", Annotations: map[string]any{"readOnlyHint": true, "consequentialHint": true}},
			{Name: "form", Annotations: readOnly, AutoSubmit: new(false)},
			{Name: "half", Annotations: readOnly},
			{Name: "writes", Annotations: map[string]any{"readOnlyHint": false}},
			{Name: "silent"},
		},
		Server: []battery.Tool{{Name: "both", Annotations: readOnly}, {Name: "half"}},
	}
	_, cases := casesFile(planned(planner{offer: offer, unfit: christmas}))
	got := map[string][]battery.Surface{}
	for _, c := range read(t, t.TempDir(), offer, cases, "").Cases {
		got[c.Tool] = c.Surfaces
	}
	if diff := cmp.Diff(map[string][]battery.Surface{"both": {"webmcp", "mcp"}, "half": {"webmcp"}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTodaysDateIsFrozenAsAPattern(t *testing.T) {
	on := func(day, since string) []battery.Tool {
		return []battery.Tool{{Name: "tables", Description: "Free tables (from " + day + ").", Annotations: readOnly,
			InputSchema: parse(t, `{"properties": {"day": {"default": "`+day+`", "description": "Since `+since+`"}}}`)}}
	}
	b := read(t, t.TempDir(), battery.Offer{Page: on("2026-12-25", "2020-01-01")}, "- {id: a, tool: tables}", "")
	if differences := b.Contract.Compare(battery.Listing{Surface: battery.PageSurface, Tools: on("2027-02-01", "2020-01-01")}); len(differences) > 0 {
		t.Errorf("another day differs: %v", differences)
	}
	if len(b.Contract.Compare(battery.Listing{Surface: battery.PageSurface, Tools: on("2026-12-25", "2021-01-01")})) == 0 {
		t.Error("a date that was not today's is not compared")
	}
}

func TestASecretThatTheSiteRepeatsIsNotWritten(t *testing.T) {
	const token = `s3"cr&t-token`
	job := runner.Job{Site: runner.Site{Headers: map[string]secret.String{"Authorization": "Bearer " + token}}}
	unfit := unfitToFreeze(time.Now(), secretsOf(job))
	offer := battery.Offer{Page: []battery.Tool{{Name: "me", Description: "Acts as " + token, Annotations: readOnly,
		InputSchema: map[string]any{"required": []any{"key"}, "properties": map[string]any{"key": map[string]any{"default": token}}}}}}
	contract, err := contractText(offer, layout{}, "", unfit)
	_, cases := casesFile(planned(planner{offer: offer, unfit: unfit}))
	if all := contract + cases; err != nil || strings.Contains(all, "t-token") || !strings.Contains(all, "^Acts as .+$") {
		t.Errorf("%v\n%s", err, all)
	}
}

func TestOnlyCasesThatAreAtFaultAreHeld(t *testing.T) {
	fail := func(mode battery.Mode, id string, fault battery.Fault) battery.Verdict {
		return battery.Verdict{Mode: mode, ID: id, Status: battery.Fail, Fault: fault, Detail: string(fault)}
	}
	cases := []draftCase{{id: "a"}, {id: "b"}, {id: "c"}}
	held := holdFailing(cases, []battery.Verdict{
		fail(battery.Polyfill, "contract", battery.FaultMissingTool), fail(battery.Polyfill, "c", battery.FaultMissingTool),
		fail(battery.Native, "a", battery.FaultEffect), fail(battery.Native, "b", battery.FaultHang), fail(battery.Native, "c", battery.FaultHang),
		{Mode: battery.MCP, ID: "c", Status: battery.Error},
	})
	want := []string{"was called, and failed in native: effect", "was called, and failed in native: hang", ""}
	if got := []string{cases[0].held, cases[1].held, cases[2].held}; !held || !cmp.Equal(want, got) {
		t.Errorf("held %q", got)
	}
}

func TestImportEvals(t *testing.T) {
	evals, err := ReadEvals(saved(t, "evals.json", "\ufeff"+`[
		{"name": "constraints", "messages": [], "later": 1, "expectedCall": [{"functionName": "search", "optional": true, "arguments": {
			"q": {"$pattern": "(?i)^spoon"}, "size": {"$contains": "arg"}, "max": {"$lte": 120}, "min": {"$gt": 3},
			"tags": {"$contains": "oak"}, "deep": [{"n": {"$type": "number"}}]}, "result": {"count": {"$gte": 1}}}]},
		{"messages": [], "expectedCall": null},
		{"expectedCall": {"functionName": "search", "arguments": null}},
		{"expectedCall": [{"functionName": "search"}, {"unordered": [
			{"ordered": [{"functionName": "buy", "arguments": {"id": "p1"}}]}, {"functionName": "cart"}, {"functionName": "pay"}]}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	offer := battery.Offer{Page: []battery.Tool{{Name: "buy"}, {Name: "cart", Annotations: readOnly}, {Name: "search", Annotations: readOnly,
		InputSchema: parse(t, `{"required": ["q"], "properties": {"size": {"enum": ["small", "large"]}, "tags": {"type": "array"}}}`)}}}
	var got []string
	for _, c := range planned(planner{offer: offer, evals: evals, unfit: christmas}) {
		got = append(got, strings.TrimSpace(strings.Join([]string{c.id, flow(c.input), flow(c.result), c.held}, " ")))
	}
	want := []string{
		`search {deep: [{"n": 1}], max: 120, min: 4, q: spoon, size: large, tags: [oak]} {count: {$gte: 1}}`,
		`search-2 {q: test} null`,
		`buy {id: p1} null does not say that it is read-only`,
		`cart {} null comes in its eval after buy, which was not called`,
		`pay {} null is not offered on the page as it opens, nor where its links lead; the contract needs a route to it`,
		`cart-2 {} null`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBadFilesAreRefusedWithTheirLine(t *testing.T) {
	readers := map[string]func(string) error{
		"evals.json": func(file string) error { _, err := ReadEvals(file); return err },
		"login.yaml": func(file string) error { _, err := ReadLogin(file); return err },
	}
	for _, tt := range []struct {
		name, text string
		line       int
		cause      string
	}{
		{"evals.json", `{"tools": []}`, 1, "want a list"},
		{"evals.json", `[]`, 0, "nothing to import"},
		{"evals.json", "[\n{\"userMessage\": \"hi\"}]", 2, "not an eval"},
		{"evals.json", "[{\"expectedCall\": [\n{\"name\": \"a\"}]}]", 2, "want a call with a functionName"},
		{"evals.json", "[{\"expectedCall\": [{\"functionName\": \"a\",\n\"arguments\": 1}]}]", 2, "want an object"},
		{"evals.json", `[{"expectedCall": [` + strings.Repeat(`{"functionName": "a"},`, maxEvalCalls) + `{"functionName": "a"}]}]`, 0, "at most 500"},
		{"login.yaml", "# nothing\n", 0, "has no steps"},
		{"login.yaml", "- click: a\n- click: role=buton\n", 2, `did you mean "button"`},
		{"login.yaml", "- click: a\n- clik: b\n", 2, `did you mean "click"`},
		{"login.yaml", "- click: a\n- see: main #done\n", 2, "starts a comment"},
		{"login.yaml", "- click: a\n- fill: {selector: '#password', text: hunter2}\n- see: main\n", 2, "looks like a password"},
	} {
		file := saved(t, tt.name, tt.text)
		mistake, ok := errors.AsType[*yamlfile.Error](readers[tt.name](file))
		if !ok || mistake.File != file || mistake.Line != tt.line || !strings.Contains(mistake.Cause, tt.cause) || strings.Contains(mistake.Cause, "hunter2") {
			t.Errorf("%.60q: got %v, want line %d and %q", tt.text, mistake, tt.line, tt.cause)
		}
	}
}

func TestLoginAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"login.yaml": "\ufeff---\r\n# sign in\r\n- fill: {selector: \"#pw\", secret: password}\r\n- see: main",
		"login.json": "[\n\t{\"fill\": {\"selector\": \"#pw\", \"secret\": \"password\"}},\n\t{\"see\": \"main\"}\n]\n",
	} {
		login, err := ReadLogin(saved(t, name, text))
		if err != nil {
			t.Fatal(err)
		}
		b := read(t, t.TempDir(), battery.Offer{Page: []battery.Tool{{Name: "a"}}}, "- {id: a, tool: a}", driverText(driverParts{login: login, errorRule: strings.Join(errorRules, " or ")}))
		want := []battery.Step{{Fill: &battery.Fill{Selector: "#pw", Secret: "password"}}, {See: &battery.See{Selector: "main"}}}
		if !cmp.Equal(want, b.Driver.Login) || !cmp.Equal([]string{"password"}, login.Secrets()) {
			t.Errorf("%s: steps %v, secrets %v", name, b.Driver.Login, login.Secrets())
		}
	}
}

func TestAHintThatIsNoBooleanIsFrozenAndTrustedWithNothing(t *testing.T) {
	for _, hint := range []any{"true", "", 1.0, []any{true}, map[string]any{"value": true}} {
		tools := []battery.Tool{{Name: "a", Annotations: map[string]any{"readOnlyHint": hint}}}
		b := read(t, t.TempDir(), battery.Offer{Server: tools}, "- {id: c1, tool: a}", "")
		listing := battery.Listing{Surface: battery.ServerSurface, Tools: tools}
		if differences := b.Contract.Compare(listing); len(differences) > 0 || b.Safe(b.Cases[0], battery.ServerSurface) || whyNotCall(tools[0]) == "" {
			t.Errorf("%#v differs from itself, or counts as safe: %v", hint, differences)
		}
		tools[0].Annotations = readOnly
		if len(b.Contract.Compare(listing)) == 0 {
			t.Errorf("%#v became true unnoticed", hint)
		}
	}
}
