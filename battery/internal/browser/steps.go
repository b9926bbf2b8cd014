package browser

import (
	"context"
	"errors"
	"fmt"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/selector"
	"webmcp-watcher/battery/internal/surface"
)

// StepError says that the page did not let a person take a step.
type StepError struct {
	Step battery.Step
	Why  string
}

func (e *StepError) Error() string { return e.Step.String() + ": " + e.Why }

// obstacle is what kept a step from being taken.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// absence is the obstacle that nothing on the page fits a step.
type absence struct{ obstacle }

func (a absence) Unwrap() error { return a.obstacle }

// Do takes steps as a person, with real input events. Each has the timeout to itself.
func (t *Tab) Do(ctx context.Context, steps []battery.Step) error {
	t.planDialogs(steps, dialogState{})
	defer t.planDialogs(nil, dialogState{})
	return t.take(ctx, steps)
}

func (t *Tab) take(ctx context.Context, steps []battery.Step) error {
	var dialogs, requests int
	var inCall bool
	t.locked(func() { requests, inCall = t.network.serial, t.api.call.underWay })
	for _, step := range steps {
		if step.Dialog != "" {
			dialogs++
		}
		// During a call the page is waiting for its answer, and the call's time is running.
		if acts(step) && !inCall {
			t.LetStart(ctx)
		}
		err := t.takeOne(ctx, step, dialogs)
		var unserved unservedRequest
		t.locked(func() { t.lastAction, unserved = time.Now(), t.network.unserved })
		var why obstacle
		var gone *PageError
		switch {
		case errors.As(err, &why) && unserved.serial > requests:
			return fmt.Errorf("%s: the site answered HTTP %d for %s", step, unserved.status, t.scriptName(unserved.url))
		case errors.As(err, new(absence)):
			t.noteAbsence(ctx, step)
			return &StepError{step, err.Error()}
		case errors.As(err, &why), errors.As(err, &gone):
			return &StepError{step, err.Error()}
		case errors.Is(err, surface.ErrHung) && step.Dialog != "":
			return &StepError{step, "no dialog opened"}
		case errors.Is(err, surface.ErrHung):
			return &StepError{step, "the page did not respond in time"}
		case err != nil:
			return fmt.Errorf("%s: %w", step, err)
		}
	}
	return nil
}

// acts reports whether a step does something to the page. One that only looks must not miss a passing message.
func acts(step battery.Step) bool { return step.See == nil && step.Gone == "" && step.Dialog == "" }

func (t *Tab) takeOne(ctx context.Context, step battery.Step, dialogs int) error {
	if step.Goto != "" {
		return t.Load(ctx, step.Goto)
	}
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	var err error
	switch {
	case step.Click != "":
		err = t.click(ctx, step.Click, step.ClickText)
	case step.Fill != nil:
		err = t.fill(ctx, step.Fill)
	case step.Select != nil:
		_, err = t.find(ctx, "select", step.Select.Selector, step.Select.Option)
	case step.Check != nil:
		err = t.check(ctx, step.Check)
	case step.Press != nil:
		err = t.press(ctx, step.Press)
	case step.See != nil:
		_, err = t.find(ctx, "see", step.See.Selector, step.See.Text)
	case step.Gone != "":
		_, err = t.find(ctx, "gone", step.Gone, "")
	case step.Back:
		err = t.back(ctx)
	case step.Dialog != "":
		err = t.await(ctx, func() bool { return t.dialogs.used >= dialogs })
	}
	if err == nil {
		t.page.Flush()
		err = t.awaitLoad(ctx)
	}
	return t.blame(ctx, err)
}

// blame is explain for a step: an obstacle stands only if the page that showed it still answers.
func (t *Tab) blame(ctx context.Context, err error) error {
	reason := t.explain(ctx, err)
	var why obstacle
	if errors.Is(reason, surface.ErrHung) && errors.As(err, &why) {
		return err
	}
	return reason
}

// AwaitElement waits until something matches the selector, visible or not. It reports whether that happened.
func (t *Tab) AwaitElement(ctx context.Context, selector string) (bool, error) {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	_, err := t.find(ctx, "exist", selector, "")
	var why obstacle
	if err = t.blame(ctx, err); errors.As(err, &why) {
		return false, nil
	}
	return err == nil, err
}

// found is Found in script/dom.js.
type found struct {
	Why             string
	X, Y            *float64
	Checked, Absent bool
}

// look tries an action of script/dom.js for some time.
func (t *Tab) look(ctx context.Context, action, written, text string, patience time.Duration) (found, error) {
	parts, err := selector.Parse(written)
	if err != nil {
		return found{}, err
	}
	var f found
	err = t.invoke(ctx, &f, "find", action, parts, text, patience.Milliseconds())
	return f, err
}

// find tries an action until it works. When ctx ends, the error is the last obstacle.
// It waits in short spells, so that nothing is left running in the page.
func (t *Tab) find(ctx context.Context, action, selector, text string) (found, error) {
	var last error
	for {
		f, err := t.look(ctx, action, selector, text, 200*time.Millisecond)
		switch {
		case err != nil && ctx.Err() != nil && last != nil:
			return f, last
		case err != nil || f.Why == "":
			return f, err
		case f.Absent:
			last = absence{obstacle(f.Why)}
		default:
			last = obstacle(f.Why)
		}
	}
}

func (t *Tab) click(ctx context.Context, selector, text string) error {
	target, err := t.find(ctx, "point", selector, text)
	if err != nil {
		return err
	}
	return t.clickAt(ctx, target)
}

func (t *Tab) clickAt(ctx context.Context, target found) error {
	if err := t.readyForInput(ctx); err != nil {
		return err
	}
	return t.page.Click(ctx, *target.X, *target.Y)
}

func (t *Tab) readyForInput(ctx context.Context) error {
	if !t.browser.DropsEarlyInput {
		return nil
	}
	return errors.Join(t.invoke(ctx, nil, "nextFrame"), t.invoke(ctx, nil, "nextFrame"))
}

func (t *Tab) check(ctx context.Context, check *battery.Check) error {
	box, err := t.find(ctx, "point", check.Selector, "")
	if err != nil || box.Checked == check.Checked {
		return err
	}
	return t.clickAt(ctx, box)
}

func (t *Tab) fill(ctx context.Context, fill *battery.Fill) error {
	text := fill.Text
	if fill.Secret != "" {
		value, known := t.options.Secrets[fill.Secret]
		if !known {
			return fmt.Errorf("the config has no secret named %q", fill.Secret)
		}
		text = value.Reveal()
	}
	field, err := t.find(ctx, "fill", fill.Selector, text)
	switch {
	case err != nil || field.X == nil:
		return err
	case text == "":
		return t.press(ctx, &battery.Press{Key: "Delete"})
	}
	return t.page.Type(ctx, text)
}

func (t *Tab) press(ctx context.Context, press *battery.Press) error {
	if press.Selector != "" {
		if _, err := t.find(ctx, "focus", press.Selector, ""); err != nil {
			return err
		}
	}
	if err := t.readyForInput(ctx); err != nil {
		return err
	}
	return t.page.Press(ctx, press.Key)
}
