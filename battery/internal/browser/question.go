package browser

import (
	"context"
	"slices"
	"time"

	"webmcp-watcher/battery"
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

// improvise answers each question as it comes, and reports whether there was one.
func (t *Tab) improvise(ctx context.Context, call Call) (asked bool, err error) {
	person, form := call.Improviser, ""
	if call.Form {
		form = call.Tool
	}
	over := func() bool { return t.api.call.ended || t.api.call.finished }
	// unanswered is what has appeared and been no question yet. It is told if the call never ends.
	var unanswered Question
	for answers := 0; answers < mostQuestions; {
		if t.awaitStall(ctx, over) {
			t.noteDialogs(person, call.Person)
			return asked, nil
		}
		var question Question
		if err = t.invoke(ctx, &question, "sceneChanges", form); err != nil {
			break
		}
		t.noteDialogs(person, call.Person)
		var steps []battery.Step
		// Buttons that a tool draws while it waits for its server are no question.
		if question.InDialog || form != "" || !t.callHasRequestOpen() {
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
	if len(unanswered.Texts)+len(unanswered.Controls) > 0 {
		person.Questions = append(person.Questions, unanswered)
	}
	return asked, err
}

// awaitStall returns once the call is over, which it reports, or the page does nothing more for it.
// A page that is never quiet gets half of the time that is left.
func (t *Tab) awaitStall(ctx context.Context, over func() bool) bool {
	const shortest = 250 * time.Millisecond
	if t.awaitFor(ctx, shortest, over) {
		return true
	}
	quiet, stop := t.within(ctx, remaining(ctx)/2)
	defer stop()
	go func() {
		defer stop()
		_ = t.await(quiet, over)
	}()
	t.awaitQuiet(quiet)
	return t.awaitFor(ctx, 0, over)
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
