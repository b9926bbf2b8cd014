package draft

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/yamlfile"
)

func recordingOf(t *testing.T, steps string) string {
	return saved(t, "recording.json", "\ufeff{\"title\": \"A recording\", \"steps\": [\r\n"+steps+"]}")
}

func TestARecordingBecomesSteps(t *testing.T) {
	const password = `[["aria/Senha"], ["form > input:nth-of-type(2)"], ["xpath//html/body/form/input[2]"], ["text/Hunter22"]]`
	steps, err := ReadSteps(recordingOf(t, `
		{"type": "setViewport", "width": 900, "height": 700, "deviceScaleFactor": 1, "isMobile": false},
		{"type": "navigate", "url": "chrome://new-tab-page/"},
		{"type": "navigate", "url": "https://me:Hunter22@shop.example/login?token=abc", "assertedEvents": [{"type": "navigation"}]},
		{"type": "click", "target": "main", "selectors": [["aria/Email"], ["#email"]], "offsetX": 3, "offsetY": 4},
		{"type": "change", "value": "r", "selectors": [["aria/Email"], ["#email"]]},
		{"type": "keyDown", "key": "Backspace"}, {"type": "keyUp", "key": "Backspace"}, {"type": "keyDown", "key": " "},
		{"type": "change", "value": "rita {{x}}", "selectors": [["aria/Email"], ["#email"]]},
		{"type": "keyDown", "key": "Tab"}, {"type": "keyDown", "key": "Shift"}, {"type": "keyDown", "key": "H"},
		{"type": "change", "value": "Hunter", "selectors": `+password+`},
		{"type": "doubleClick", "selectors": `+password+`},
		{"type": "change", "value": "Hunter22", "selectors": `+password+`},
		{"type": "change", "value": "Hunter22", "selectors": ["#again"]},
		{"type": "keyDown", "key": "Tab"}, {"type": "keyDown", "key": " "}, {"type": "keyDown", "key": "Enter"},
		{"type": "scroll", "y": 300}, {"type": "hover", "selectors": ["nav"]},
		{"type": "click", "selectors": [["aria/Place \"it\"", "aria/[role=\"generic\"]"], ["div > span"], ["xpath///*[@id=\"root\"]/div/button[2]/span"]]},
		{"type": "click", "selectors": [["aria/[role=\"dialog\"]", "aria/Yes[role=\"button\"]"], ["#radix-\\:r1\\: > button"]]},
		{"type": "click", "selectors": [["aria/Save the draft"], ["#b17"], ["text/Save the dra"]]},
		{"type": "click", "selectors": [["[data-testid='basket']"], ["text/2 items"]]},
		{"type": "click", "selectors": [["my-app", "button.go"], ["pierce/button.go"]]},
		{"type": "click", "button": "secondary", "selectors": ["p"]},
		{"type": "change", "value": "L", "selectors": [["aria/Size"], ["#password-form > select"], ["xpath//html/body/select"]]},
		{"type": "navigate", "url": "https://other.example/"},
		{"type": "waitForElement", "selectors": [".spinner"], "operator": "==", "count": 0},
		{"type": "waitForElement", "selectors": ["h1"], "properties": {"innerText": "Thanks"}}`))
	if err != nil {
		t.Fatal(err)
	}
	want := `- goto: "/login"
- fill: {selector: "#email", text: "rita \\{{x}}"}
- fill: {selector: 'label="Senha"', secret: password}
- fill: {selector: "#again", secret: password}
- press: Tab
- press: Space
- press: Enter
- click: 'role=button[name="Place \"it\""]'
- click: 'role=dialog >> role=button[name="Yes"]'
- click: "text=Save the draft"
- click: "testid=basket"
- click: "my-app >> button.go"
- fill: {selector: 'role=combobox[name="Size"]', text: L}
- goto: "https://other.example/"
- gone: ".spinner"
- see: {selector: h1, text: Thanks}
`
	if diff := cmp.Diff(want, steps.YAML()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if err := steps.validate(); err != nil || len(steps.Notes) != 3 {
		t.Errorf("%v; notes %q", err, steps.Notes)
	}
	for _, choices := range steps.given.Steps {
		if text := stepsInLine(choices); strings.Contains(text, "Hunter") {
			t.Errorf("the password is in %s", text)
		}
	}
}

func TestTheLastFieldOfARecordedLoginIsItsPassword(t *testing.T) {
	login, err := ReadLogin(recordingOf(t, `{"type": "change", "value": "rita", "selectors": ["#a"]}, {"type": "change", "value": "hunter2", "selectors": ["#b"]}`))
	if want := "- fill: {selector: \"#a\", text: rita}\n- fill: {selector: \"#b\", secret: password}\n"; err != nil || login.YAML() != want {
		t.Errorf("%v\n%s", err, login.YAML())
	}
}

func TestBadRecordingsAreRefusedWithTheirLine(t *testing.T) {
	for _, tt := range []struct {
		file  string
		line  int
		cause string
	}{
		{saved(t, "a.json", `{"title": "x"}`), 1, "want a list of steps, or a recording"},
		{saved(t, "a.js", "const puppeteer = require('puppeteer');\n"), 0, "export the recording as JSON"},
		{recordingOf(t, `{"type": "navigate", "url": "https://example.org/"}`), 0, "records nothing"},
		{recordingOf(t, "{\"type\": \"scroll\"},\n7"), 3, "want a step with a type"},
		{recordingOf(t, `{"type": "change", "value": 4412, "selectors": ["#pin"]}`), 2, "value is not as the Recorder writes it"},
		{recordingOf(t, `{"type": "click", "selectors": [[], ["xpath//html/body/p"]]}`), 2, "no selector that a step can use"},
		{recordingOf(t, `{"type": "click", "target": "https://pay.example/", "selectors": ["a"]}`), 2, "another window"},
	} {
		_, err := ReadSteps(tt.file)
		if mistake, ok := errors.AsType[*yamlfile.Error](err); !ok || mistake.Line != tt.line || !strings.Contains(mistake.Cause, tt.cause) {
			t.Errorf("got %v, want line %d and %q", err, tt.line, tt.cause)
		}
	}
}

func TestWrittenStepsReadBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "a" + rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`'"\#:{}[], a`)))).Draw(t, "text")
		want := []battery.Step{
			{Goto: text}, {Click: text}, {Click: text, ClickText: text}, {Back: true}, {Gone: text}, {Dialog: battery.AcceptDialog},
			{Fill: &battery.Fill{Selector: text, Text: text}}, {Fill: &battery.Fill{Selector: text, Secret: text}},
			{Select: &battery.Select{Selector: text, Option: text}}, {Check: &battery.Check{Selector: text}},
			{Press: &battery.Press{Key: "Enter"}}, {Press: &battery.Press{Selector: text, Key: "y"}},
			{See: &battery.See{Selector: text}}, {See: &battery.See{Selector: text, Text: text}},
		}
		for _, written := range []string{stepsOf(want).YAML(), stepsInLine(want)} {
			var got []battery.Step
			if _, err := yamlfile.Decode("steps.yaml", []byte(written), &got, yamlfile.Options{}); err != nil || !cmp.Equal(want, got) {
				t.Fatalf("%v\n%s\n%s", err, written, cmp.Diff(want, got))
			}
		}
	})
}

func TestALoginThatAsksForTheNameFirstIsDraftedWhole(t *testing.T) {
	login := LoginFor(&runner.LoginPage{Goto: "/in", Fields: []runner.LoginField{{Selector: "#who", Name: "Member no.", Type: "text"}}})
	want := `- goto: "/in"
- fill: {selector: "#who", secret: member_no}
- press: Enter
- fill: {selector: "input[type=password]", secret: password}
- press: Enter
`
	if diff := cmp.Diff(want, login.YAML()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
