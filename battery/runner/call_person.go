package runner

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/selector"
	"webmcp-watcher/battery/internal/surface"
)

// Question is what the person was shown: by the page, in a JavaScript dialog, or by a server.
type Question struct {
	Texts []string `json:"texts"`
	// Controls are selectors for what the person could use. Only a page's own question has any.
	Controls []string `json:"controls,omitempty"`
}

// noAnswer is why the person left a question open.
type noAnswer string

func (n noAnswer) Error() string { return string(n) }

// callWithPerson makes the call on a page, and keeps what the person saw and did.
func (c *caller) callWithPerson(ctx context.Context, call surface.Call) (surface.Reply, error) {
	s := c.cases.page
	tool, err := s.find(ctx, call.Tool)
	if err == nil {
		_, err = s.Tools(ctx)
	}
	if err != nil {
		return surface.Reply{}, err
	}
	tools := s.names(s.listing)
	person := &browser.Improviser{}
	person.Choose = func(ctx context.Context, q browser.Question) ([]battery.Step, error) {
		if slices.ContainsFunc(person.Steps, func(step battery.Step) bool { return step.Dialog == "" }) {
			return c.answerAgain(q), nil
		}
		return c.answerFirst(ctx, q)
	}
	s.untouched = false
	reply, err := s.tab.Call(ctx, browser.Call{Call: call, Form: tool.AutoSubmit != nil, Abilities: *s.abilities, Improviser: person})
	for _, q := range person.Questions {
		question := Question{Texts: []string{}}
		for _, text := range q.Texts {
			question.Texts = append(question.Texts, c.shown(text))
		}
		for _, control := range q.Controls {
			question.Controls = append(question.Controls, c.redact(control.Selector))
		}
		c.called.Questions = append(c.called.Questions, question)
	}
	for _, step := range person.Steps {
		if c.Person != "" {
			step.Click = c.redact(step.Click)
			c.called.Steps = append(c.called.Steps, step)
		}
	}
	if err == nil {
		c.noteTools(ctx, tools)
	}
	return reply, err
}

// shown makes a question's text fit to print.
func (c *caller) shown(text string) string { return match.Clip(c.line(text), longestMessage) }

// answerFirst takes the user's clicks, else the driver's steps if they fit, else the control whose name says the answer.
func (c *caller) answerFirst(ctx context.Context, q browser.Question) ([]battery.Step, error) {
	canStart := func(steps []battery.Step) bool {
		return len(steps) > 0 && steps[0].Selector() != "" && c.cases.page.tab.Shows(ctx, battery.See{Selector: steps[0].Selector(), Text: steps[0].ClickText}, 0)
	}
	known, _ := substituteSteps(c.Battery.PersonSteps(battery.Case{Person: c.Person}), c.cases.values) // steps that lack a value do not fit
	// The driver's button may be on the page all the time, for another tool's question.
	if len(known) > 0 && len(q.Controls) > 0 && !c.cases.page.tab.IsInQuestion(ctx, known[0].Selector()) {
		known = nil
	}
	clicks := clicksOn(q, c.Clicks)
	switch {
	case canStart(clicks):
		return clicks, nil
	case len(clicks) == 0 && canStart(known):
		c.called.DriverSteps = true
		return known, nil
	case len(q.Controls) == 0:
		return nil, nil
	case c.Person == "":
		return nil, noAnswer("the call was cancelled, since no answer was given")
	case len(clicks) > 0:
		return nil, noAnswer("the page shows nothing named " + match.Show(c.Clicks[0]))
	}
	if steps := stepsToAnswer(c.Person, q, c.Tool); len(steps) > 0 {
		return steps, nil
	}
	return nil, noAnswer("no one control plainly means " + string(c.Person) + ", so none was pressed")
}

// answerAgain answers a further dialog, such as "Are you sure?". Anything else that follows an answer is the tool at work.
func (c *caller) answerAgain(q browser.Question) []battery.Step {
	if !q.InDialog || c.called.DriverSteps || len(c.Clicks) > 0 || c.Person != battery.Confirm {
		return nil
	}
	return stepsToAnswer(c.Person, q, c.Tool)
}

// clicksOn turns what the user named into steps. Each is a control's name, or else a selector.
func clicksOn(q browser.Question, names []string) []battery.Step {
	var steps []battery.Step
	for _, name := range names {
		i := slices.IndexFunc(q.Controls, func(control browser.Control) bool { return strings.EqualFold(control.Name, name) })
		_, notSelector := selector.Parse(name)
		switch {
		case i >= 0:
			name = q.Controls[i].Selector
		case notSelector != nil || !writtenAsSelector.MatchString(name):
			name = `role=button[name="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `" i]`
		}
		steps = append(steps, battery.Step{Click: name})
	}
	return steps
}

var writtenAsSelector = regexp.MustCompile(`^(\w+=|\w*[#.\[][\w-])`)

// What buttons are called in English, Portuguese, Spanish, French, German and Italian. A name is known by how it starts.
var (
	saysYes = startsWith(`yes|ok|okay|confirm\pL*|accept\pL*|agree|i agree|approve|allow|proceed|continu\pL*|submit|place|pay|buy|book|order|send|save|` +
		`sim|sí|sì|oui|ja|aceitar|aceptar|valider|bestätigen|conferma`)
	saysNo    = startsWith(`no|not|don['’]t|do not|never|nevermind|decline|reject|deny|keep|back|go back|maybe later|não|non|nein|recusar|rechazar|refuser|ablehnen`)
	saysClose = regexp.MustCompile(`(?i)^(close( dialog| modal)?|dismiss|[x×✕✖]|fechar|cerrar|fermer|schließen|chiudi)$`)
	// Alone these mean no. With more, as in "Cancel booking", they may be the very thing that is asked.
	saysCancel = startsWith(`cancel|abort|cancelar|annuler|abbrechen|annulla`)
)

func startsWith(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\PL*(?:` + words + `)(\PL.*)?$`)
}

// meaning returns the answer that a control gives, or "" if its name does not tell.
func meaning(control browser.Control, tool string) battery.Answer {
	cancel := saysCancel.FindStringSubmatch(control.Name)
	switch {
	case saysClose.MatchString(control.Name):
		return battery.Dismiss
	case control.FormAction == "reset", saysNo.MatchString(control.Name):
		return battery.Decline
	case cancel != nil && (cancel[1] == "" || !strings.Contains(strings.ToLower(tool), "cancel")):
		return battery.Decline
	case control.FormAction == "submit", saysYes.MatchString(control.Name):
		return battery.Confirm
	}
	return ""
}

// stepsToAnswer returns the steps that give an answer, or none where it would take a guess.
func stepsToAnswer(answer battery.Answer, q browser.Question, tool string) []battery.Step {
	by := map[battery.Answer][]browser.Control{}
	for _, control := range q.Controls {
		if control.Role == "button" {
			by[meaning(control, tool)] = append(by[meaning(control, tool)], control)
		}
	}
	fitting := by[answer]
	// Beside a button that says no, the only other one says yes. The reverse is not risked: it could place an order.
	if answer == battery.Confirm && len(fitting) == 0 && len(by[battery.Decline]) == 1 {
		fitting = by[""]
	}
	switch {
	case len(fitting) == 1 && !fitting[0].Disabled:
		return []battery.Step{{Click: fitting[0].Selector}}
	case len(fitting) == 0 && answer == battery.Dismiss && q.InDialog:
		// The see tells a run that the question has come.
		return []battery.Step{{See: &battery.See{Selector: q.Controls[0].Selector}}, {Press: &battery.Press{Key: "Escape"}}}
	}
	return nil
}
