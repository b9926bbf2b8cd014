package battery

import (
	"encoding/json"
	"strings"
	"testing"

	"webmcp-watcher/internal/yamlfile"
)

func readSteps(text string) ([]Step, error) {
	var driver Driver
	f := folder{files: map[string]file{driverFile: {text: []byte("fallback:\n  - " + text)}}}
	err := f.decode(driverFile, &driver, func(v *validator) { v.steps("fallback", driver.Fallback) })
	return driver.Fallback, err
}

func TestClickTakesAText(t *testing.T) {
	steps, err := readSteps(`click: {selector: button, text: "Pay {{run}}"}`)
	if err != nil {
		t.Fatal(err)
	}
	filled, _ := steps[0].Substitute(map[string]any{"run": "r1"})
	equal(t, `click button with "Pay r1"`, filled.String())

	steps = append(steps, Step{Click: "#yes"})
	written, _ := json.Marshal(steps)
	var again []Step
	if _, err := yamlfile.Decode("steps.json", written, &again, yamlfile.Options{}); err != nil {
		t.Fatal(err)
	}
	equal(t, steps, again)
}

func TestABadSelectorIsRefusedWithItsLine(t *testing.T) {
	for step, want := range map[string]string{
		`gone: role=dailog`:                     `did you mean "dialog"?`,
		`fill: {selector: lable=Name, text: A}`: `did you mean "label"?`,
		`click: {selector: button, txt: Pay}`:   `did you mean "text"?`,
		`click: {text: Pay}`:                    `needs a selector`,
	} {
		if _, err := readSteps(step); err == nil || !strings.Contains(err.Error(), "driver.yaml:2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %s, got %v", step, want, err)
		}
	}
}
