package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/yamlfile"
)

// recordedStep is a step in the JSON that Chrome DevTools' Recorder exports, whose schema is that of @puppeteer/replay.
type recordedStep struct {
	Type      string          `json:"type"`
	Target    string          `json:"target"`
	Selectors []recordedChain `json:"selectors"`
	URL       string          `json:"url"`
	Value     string          `json:"value"`
	Key       string          `json:"key"`
	Button    string          `json:"button"`
	// These are of waitForElement.
	Operator   string `json:"operator"`
	Count      *int   `json:"count"`
	Visible    *bool  `json:"visible"`
	Properties struct {
		InnerText   string `json:"innerText"`
		TextContent string `json:"textContent"`
	} `json:"properties"`

	// index is its place in the file.
	index int
}

// converter turns a recording into steps.
type converter struct {
	recorded []recordedStep
	// secrets names each value that was typed as a password.
	secrets map[string]string
	// origin is where the recording began.
	origin string
	steps  []runner.Choices
	notes  []string
}

// readRecording passes over keys that it does not know, since the format is another project's.
func readRecording(file string, text []byte, isLogin bool) (Steps, error) {
	var flow map[string]any
	doc, err := yamlfile.Decode(file, text, &flow, yamlfile.Options{})
	if err != nil {
		return Steps{}, err
	}
	list, ok := flow["steps"].([]any)
	if !ok {
		return Steps{}, doc.Errorf("", "want a list of steps, or a recording from Chrome DevTools' Recorder, which has one under steps")
	}
	var c converter
	for i, item := range list {
		step, err := decodeRecorded(item)
		if err != nil {
			return Steps{}, doc.Errorf(fmt.Sprintf("steps[%d]", i), "%v", err)
		}
		if step.index = i; !slices.Contains(withoutMeaning, step.Type) {
			c.recorded = append(c.recorded, step)
		}
	}
	c.tidy()
	c.findSecrets(isLogin)
	for _, step := range c.recorded {
		if err := c.convert(step); err != nil {
			return Steps{}, doc.Errorf(fmt.Sprintf("steps[%d]", step.index), "%v", err)
		}
	}
	if !slices.ContainsFunc(c.steps, func(choices runner.Choices) bool { return choices[0].Goto == "" }) {
		return Steps{}, &yamlfile.Error{File: file, Cause: "records nothing that a person does on a page"}
	}
	steps := Steps{Notes: c.notes, file: file, given: runner.Rehearsal{Steps: c.steps, Recorded: true}}
	steps.text = stepsOf(steps.List()).text
	return steps, nil
}

func decodeRecorded(item any) (step recordedStep, err error) {
	text, err := json.Marshal(item)
	if err == nil {
		err = json.Unmarshal(text, &step)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return step, fmt.Errorf("%s is not as the Recorder writes it", wrong.Field)
	}
	if err != nil || step.Type == "" {
		return step, errors.New("want a step with a type")
	}
	return step, nil
}

// withoutMeaning are the steps that a runner has no need of: it scrolls by itself, and a press is a key's down and up.
var withoutMeaning = []string{"setViewport", "emulateNetworkConditions", "scroll", "keyUp", "close"}

// tidy leaves one change for each time a field was filled in, without the clicks and keys that went into it.
func (c *converter) tidy() {
	changes := slices.DeleteFunc(slices.Clone(c.recorded), func(s recordedStep) bool { return s.Type != "change" })
	var kept, keys []recordedStep
	for _, step := range c.recorded {
		if step.Type == "keyDown" {
			keys = append(keys, step)
			continue
		}
		kept, keys = append(kept, keysThatAct(keys, step.Type == "change")...), nil
		last := len(kept) - 1
		switch {
		case step.Type == "change" && last >= 0 && kept[last].Type == "change" && kept[last].sameElement(step):
			kept[last].Value = step.Value
		case step.isClick() && slices.ContainsFunc(changes, step.sameElement):
		default:
			kept = append(kept, step)
		}
	}
	c.recorded = slices.Concat(kept, keysThatAct(keys, false))
}

func (s recordedStep) isClick() bool { return s.Type == "click" || s.Type == "doubleClick" }

// keysThatAct keeps of a run of keys those that act, and the moves that lead up to them. A character is never kept:
// it is in its field's change, and may be of a password.
func keysThatAct(keys []recordedStep, beforeChange bool) []recordedStep {
	var kept, moves []recordedStep
	for _, step := range keys {
		switch key := step.Key; {
		case key == "Tab", strings.HasPrefix(key, "Arrow"):
			moves = append(moves, step)
		case key == "Enter", key == "NumpadEnter":
			step.Key = "Enter"
			kept, moves = append(append(kept, moves...), step), nil
		case key == "Escape":
			kept, moves = append(append(kept, moves...), step), nil
		case key == " " && (!beforeChange || len(moves) > 0):
			step.Key = "Space"
			kept, moves = append(append(kept, moves...), step), nil
		}
	}
	return kept
}

// asksForSecret is wider than passwordField: a wrong guess here costs a variable, and refuses nothing.
var asksForSecret = regexp.MustCompile(`(?i)passcode|passphrase|senha|kennwort|mot de passe|contraseña|wachtwoord|api[ _-]?key|` +
	`(^|[^a-z])(pass|pw|pin|otp|cvv|cvc)([^a-z]|$)`)

func (c *converter) findSecrets(isLogin bool) {
	c.secrets = map[string]string{}
	var names []string
	var last string
	for _, step := range c.recorded {
		if step.Type != "change" || step.Value == "" {
			continue
		}
		last = step.Value
		if about := step.describesField(); c.secrets[last] == "" && (passwordField.MatchString(about) || asksForSecret.MatchString(about)) {
			names = append(names, unused("password", "_", names))
			c.secrets[last] = names[len(names)-1]
		}
	}
	if isLogin && len(names) == 0 && last != "" {
		c.secrets[last] = "password"
	}
}

// holdsSecret also finds the start of one, which is all that a text selector may have.
func (c *converter) holdsSecret(text string) bool {
	const shortest = 4
	for value := range c.secrets {
		if strings.Contains(text, value) || strings.Contains(text, url.QueryEscape(value)) || len(text) >= shortest && strings.HasPrefix(value, text) {
			return true
		}
	}
	return false
}

func (c *converter) convert(step recordedStep) error {
	if step.Target != "" && step.Target != "main" {
		return errors.New("is taken in another window or in another site's frame, where steps do not reach")
	}
	switch step.Type {
	case "navigate":
		return c.navigate(step)
	case "keyDown":
		c.steps = append(c.steps, runner.Choices{{Press: &battery.Press{Key: step.Key}}})
	case "change":
		return c.choose(step, func(selector string) battery.Step {
			if name := c.secrets[step.Value]; name != "" {
				return battery.Step{Fill: &battery.Fill{Selector: selector, Secret: name}}
			}
			return battery.Step{Fill: &battery.Fill{Selector: selector, Text: literalText(step.Value)}}
		})
	case "click", "doubleClick":
		if cmp.Or(step.Button, "primary") != "primary" {
			c.note(step, "is left out, since it uses another button of the mouse")
			return nil
		}
		if step.Type == "doubleClick" {
			c.note(step, "is now a single click")
		}
		return c.choose(step, func(selector string) battery.Step { return battery.Step{Click: selector} })
	case "waitForElement":
		return c.waitForElement(step)
	default:
		c.note(step, "is left out, since there is no such step")
	}
	return nil
}

func (c *converter) note(step recordedStep, what string) {
	c.notes = append(c.notes, fmt.Sprintf("steps[%d], a %s, %s", step.index, oneLine(step.Type), what))
}

var secretParameter = regexp.MustCompile(`(?i)(^|[?&])[\w-]*(token|key|secret|password|signature|code|state|nonce)=`)

// navigate makes the site's own addresses relative, so that the steps suit each place where it is deployed.
func (c *converter) navigate(step recordedStep) error {
	address, err := url.Parse(step.URL)
	if err != nil {
		return errors.New("its url is not an address")
	}
	if address.Scheme != "http" && address.Scheme != "https" {
		return nil // such as the new tab that the recording began in
	}
	address.User = nil
	for _, part := range []*string{&address.RawQuery, &address.Fragment} {
		if secretParameter.MatchString(*part) || c.holdsSecret(*part) {
			*part = ""
			c.note(step, "has lost the end of its address, which seems to hold a secret")
		}
	}
	origin := address.Scheme + "://" + address.Host
	if c.origin = cmp.Or(c.origin, origin); origin == c.origin && !strings.HasPrefix(address.Path, "//") {
		address.Scheme, address.Host, address.Path = "", "", cmp.Or(address.Path, "/")
	}
	c.steps = append(c.steps, runner.Choices{{Goto: literalText(address.String())}})
	return nil
}

func (c *converter) waitForElement(step recordedStep) error {
	none := step.Count != nil && *step.Count == 0
	switch {
	case none && step.Operator == ">=", !none && step.Operator == "<=":
		c.note(step, "is left out, since a step cannot count")
		return nil
	case none, step.Visible != nil && !*step.Visible:
		return c.choose(step, func(selector string) battery.Step { return battery.Step{Gone: selector} })
	}
	text := cmp.Or(step.Properties.InnerText, step.Properties.TextContent)
	if c.holdsSecret(text) {
		text = ""
	}
	return c.choose(step, func(selector string) battery.Step {
		return battery.Step{See: &battery.See{Selector: selector, Text: literalText(text)}}
	})
}

// choose adds a step, in each way that its element can be selected.
func (c *converter) choose(step recordedStep, with func(selector string) battery.Step) error {
	var choices runner.Choices
	for _, selector := range step.spellings(c.holdsSecret) {
		choices = append(choices, with(literalText(selector)))
	}
	if len(choices) == 0 {
		return errors.New("has no selector that a step can use: record it with the selector types CSS and ARIA on")
	}
	c.steps = append(c.steps, choices)
	return nil
}
