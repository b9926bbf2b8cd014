package battery

import (
	"encoding/json"
	"strconv"

	"webmcp-watcher/battery/internal/match"
)

// Step is one thing that a person does or sees. Exactly one action is set.
type Step struct {
	// Goto is a URL to load, which may be relative to the site.
	Goto string `json:"goto,omitempty"`
	// Click is a selector. ClickText, if set, is a text that the element must contain, as in See.
	Click     string  `json:"click,omitempty"`
	ClickText string  `json:"-"`
	Fill      *Fill   `json:"fill,omitempty"`
	Select    *Select `json:"select,omitempty"`
	Check     *Check  `json:"check,omitempty"`
	Press     *Press  `json:"press,omitempty"`
	See       *See    `json:"see,omitempty"`
	// Gone is a selector, and waits until nothing visible matches it.
	Gone string `json:"gone,omitempty"`
	// Back is the browser's back button.
	Back bool `json:"back,omitempty"`
	// Dialog answers the JavaScript dialog that is open, or that the step before it opens.
	Dialog DialogAnswer `json:"dialog,omitempty"`
}

// Fill replaces a field's text with Text, or with the config's secret named Secret.
type Fill struct {
	Selector string `json:"selector"`
	Text     string `json:"text"`
	Secret   string `json:"secret,omitempty"`
}

// Select picks the option whose value, or else whose label, is Option.
type Select struct {
	Selector string `json:"selector"`
	Option   string `json:"option"`
}

// Check leaves a checkbox or radio button in the state Checked.
type Check struct {
	Selector string `json:"selector"`
	Checked  bool   `json:"checked"`
}

// Press presses a key, such as "Enter" or "Escape", on Selector or else where the focus is.
type Press struct {
	Selector string `json:"selector,omitempty"`
	Key      string `json:"key"`
}

// See waits for a visible element that matches Selector and, if Text is set, contains it.
type See struct {
	Selector string `json:"selector"`
	Text     string `json:"text,omitempty"`
}

// DialogAnswer is a person's answer to alert, confirm or prompt.
type DialogAnswer string

// The answers to a dialog.
const (
	AcceptDialog  DialogAnswer = "accept"
	DismissDialog DialogAnswer = "dismiss"
)

// Selector returns the element that the step is about, or "" if it has none.
func (s Step) Selector() string {
	switch {
	case s.Fill != nil:
		return s.Fill.Selector
	case s.Select != nil:
		return s.Select.Selector
	case s.Check != nil:
		return s.Check.Selector
	case s.Press != nil:
		return s.Press.Selector
	case s.See != nil:
		return s.See.Selector
	case s.Gone != "":
		return s.Gone
	}
	return s.Click
}

// String names the step for a report, such as "click #yes". It leaves out what is typed.
func (s Step) String() string {
	switch {
	case s.Goto != "":
		return "goto " + s.Goto
	case s.Fill != nil:
		return "fill " + s.Selector()
	case s.Select != nil:
		return "select " + s.Selector()
	case s.Check != nil:
		return "check " + s.Selector()
	case s.Press != nil:
		return "press " + s.Press.Key
	case s.See != nil:
		return "see " + s.Selector()
	case s.Gone != "":
		return "gone " + s.Gone
	case s.Back:
		return "back"
	case s.Dialog != "":
		return "dialog " + string(s.Dialog)
	case s.ClickText != "":
		return "click " + s.Click + " with " + strconv.Quote(s.ClickText)
	}
	return "click " + s.Click
}

// MarshalJSON writes the step as a battery has it.
func (s Step) MarshalJSON() ([]byte, error) {
	if s.ClickText != "" {
		return json.Marshal(map[string]See{"click": {Selector: s.Click, Text: s.ClickText}})
	}
	type plain Step
	return json.Marshal(plain(s))
}

// Substitute returns a copy of the step with each {{NAME}} replaced.
func (s Step) Substitute(values map[string]any) (Step, error) {
	for _, text := range s.detach() {
		var err error
		if *text, err = match.SubstituteText(*text, values); err != nil {
			return Step{}, err
		}
	}
	return s, nil
}

// detach makes the step share nothing with its copies, and returns the texts that may hold a name.
func (s *Step) detach() []*string {
	switch {
	case s.Fill != nil:
		s.Fill = new(*s.Fill)
		return []*string{&s.Fill.Selector, &s.Fill.Text}
	case s.Select != nil:
		s.Select = new(*s.Select)
		return []*string{&s.Select.Selector, &s.Select.Option}
	case s.Check != nil:
		s.Check = new(*s.Check)
		return []*string{&s.Check.Selector}
	case s.Press != nil:
		s.Press = new(*s.Press)
		return []*string{&s.Press.Selector}
	case s.See != nil:
		s.See = new(*s.See)
		return []*string{&s.See.Selector, &s.See.Text}
	}
	return []*string{&s.Goto, &s.Click, &s.ClickText, &s.Gone}
}

func stepTexts(steps []Step) []any {
	var texts []any
	for _, step := range steps {
		for _, text := range step.detach() {
			texts = append(texts, *text)
		}
	}
	return texts
}
