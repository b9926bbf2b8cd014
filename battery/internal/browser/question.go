package browser

import (
	"context"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/selector"
)

// mostQuestions is how many times in one call the person is willing to answer.
const mostQuestions = 4

// Question is what a page has put before the person while a call waits.
type Question struct {
	Texts    []string
	Controls []Control
	// InDialog says that the controls are those of a dialog.
	InDialog bool
}

// Control is something that the person can use.
type Control struct {
	Role, Name, Selector string
	Disabled             bool
	// FormAction is "submit" or "reset" for such a button of a form tool.
	FormAction string
}

// Improviser plays the person in a call that has no steps for them.
type Improviser struct {
	// Choose is asked whenever the page has gone quiet with the call still open. It returns the steps
	// to take, or none to wait on. Its error abandons the call.
	Choose func(context.Context, Question) ([]battery.Step, error)

	// Questions are those that the page asked, and Steps all that the person did, JavaScript dialogs included.
	Questions []Question
	Steps     []battery.Step
	// dialogs counts the JavaScript dialogs that Steps has.
	dialogs int
}

// IsInQuestion reports whether a selector finds one of the controls of the latest Question.
func (t *Tab) IsInQuestion(ctx context.Context, written string) bool {
	parts, err := selector.Parse(written)
	var found bool
	return err == nil && t.invoke(ctx, &found, "isInQuestion", parts) == nil && found
}

// improvise answers each question as it comes, and reports whether there was one.
func (t *Tab) improvise(ctx context.Context, call Call) (asked bool, err error) {
	person, form := call.Improviser, ""
	if call.Form {
		form = call.Tool
	}
	over := func() bool { return t.api.call.ended || t.api.call.finished }
	// unanswered is what has appeared and been no question yet. It is told if the call never ends.
	var unanswered Question
	// A page that is never quiet gets half of the call's time.
	halfTime := time.Now().Add(remaining(ctx) / 2)
	for answers := 0; answers < mostQuestions; {
		quiet := t.awaitStall(ctx, over)
		if t.awaitFor(ctx, 0, over) {
			t.noteDialogs(person, call.Person)
			return asked, nil
		}
		var question Question
		if err = t.invoke(ctx, &question, "sceneChanges", form); err != nil {
			break
		}
		t.noteDialogs(person, call.Person)
		var steps []battery.Step
		// Other buttons may be what a tool draws while it is still at work.
		if idle := quiet || time.Now().After(halfTime) && !t.callHasRequestOpen(); idle || question.InDialog || form != "" {
			steps, err = person.Choose(ctx, question)
		}
		if len(steps) == 0 && err == nil {
			unanswered = question
			continue
		}
		// The tool may have answered while the page was being read.
		if t.awaitFor(ctx, 0, over) {
			return asked, nil
		}
		person.Questions, unanswered, asked, form = append(person.Questions, question), Question{}, true, ""
		if err == nil {
			err = t.takeImprovised(ctx, person, steps)
		}
		if answers++; err != nil {
			break
		}
	}
	if len(unanswered.Texts) > 0 || len(unanswered.Controls) > 0 {
		person.Questions = append(person.Questions, unanswered)
	}
	return asked, err
}

// awaitStall waits a few seconds for the call to be over or the page to go quiet, and reports the latter.
func (t *Tab) awaitStall(ctx context.Context, over func() bool) (quiet bool) {
	const shortest = 250 * time.Millisecond
	if t.awaitFor(ctx, shortest, over) {
		return false
	}
	// It keeps the call's deadline, by which awaitQuiet tells the timers that count.
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		t.awaitFor(waiting, t.lingerLimit(), over)
	}()
	t.awaitQuiet(waiting)
	return waiting.Err() == nil
}

func (t *Tab) callHasRequestOpen() (open bool) {
	t.locked(func() { open = t.network.any(func(r request) bool { return r.serial > t.api.call.afterRequest }) })
	return open
}

func (t *Tab) takeImprovised(ctx context.Context, person *Improviser, steps []battery.Step) error {
	if err := t.invoke(ctx, nil, "markScene"); err != nil {
		return err
	}
	// A JavaScript dialog among the steps gets the person's answer like any other, and is noted as it comes.
	steps = slices.DeleteFunc(slices.Clone(steps), func(step battery.Step) bool { return step.Dialog != "" })
	person.Steps = append(person.Steps, steps...)
	return t.take(ctx, steps)
}

// noteDialogs adds the JavaScript dialogs that have been answered since it last looked.
func (t *Tab) noteDialogs(person *Improviser, answer battery.Answer) {
	step := battery.Step{Dialog: battery.DismissDialog}
	if answer == battery.Confirm {
		step.Dialog = battery.AcceptDialog
	}
	t.locked(func() {
		for _, message := range t.dialogs.questions[person.dialogs:] {
			person.Questions, person.Steps = append(person.Questions, Question{Texts: []string{message}}), append(person.Steps, step)
		}
		person.dialogs = len(t.dialogs.questions)
	})
}
