package browser

import (
	"context"
	"errors"
)

// answer plays the person, and reports whether they were asked on the page.
func (t *Tab) answer(ctx context.Context, call Call, observable bool) (bool, error) {
	state := &t.api.call
	if call.Improviser != nil {
		return t.improvise(ctx, call)
	}
	if len(call.Steps) == 0 {
		return false, nil
	}
	// A form's button is on the screen before the tool has filled the form in.
	if err := t.await(ctx, func() bool { return state.started || call.Form && state.activated || state.ended || !observable }); err != nil {
		return false, err
	}
	// The engine's refusal of a form's input may still be on its way. A listing travels behind it.
	if call.Form {
		if err := errors.Join(t.invoke(ctx, nil, "list", []string{}), t.invoke(ctx, nil, "nextFrame")); err != nil {
			return false, err
		}
	}
	if asked, err := t.awaitQuestion(ctx, call); !asked || err != nil {
		return false, err
	}
	if call.Cancel {
		return true, t.cancel(ctx, call)
	}
	return true, t.take(ctx, call.Steps)
}

// awaitQuestion reports whether what the person's first step acts on is there while the call is pending.
func (t *Tab) awaitQuestion(ctx context.Context, call Call) (bool, error) {
	state := &t.api.call
	over := func() bool { return state.ended || state.finished }
	if call.Steps[0].Dialog != "" {
		asked := false
		err := t.await(ctx, func() bool { asked = t.dialogs.used > 0; return asked || over() })
		return asked, err
	}
	looking, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		_ = t.await(looking, over)
	}()
	var err error
	if selector := call.Steps[0].Selector(); selector != "" {
		_, err = t.find(looking, "see", selector, call.Steps[0].ClickText)
	} else {
		// Such as a bare key press: all there is to go by is that the call stays pending.
		err = t.invoke(looking, nil, "nextFrame")
	}
	tooLate := false
	t.locked(func() { tooLate = over() })
	if tooLate {
		return false, nil
	}
	return err == nil, err
}

// cancel aborts the call, and then has the person confirm if the question is still there.
func (t *Tab) cancel(ctx context.Context, call Call) error {
	state := &t.api.call
	if err := t.invoke(ctx, nil, "abort"); err != nil {
		return err
	}
	// The abort reaches the tool after the caller, and a click must not overtake it.
	if call.Abilities.Signal && !call.Form {
		t.awaitFor(ctx, t.options.Settle, func() bool { return state.aborted || state.finished })
	}
	if err := t.invoke(ctx, nil, "nextFrame"); err != nil {
		return err
	}
	// A cancelled form is an ordinary one again, and submitting it would be the person's own act.
	if call.Form {
		return nil
	}
	if selector := call.Steps[0].Selector(); selector != "" {
		if question, err := t.look(ctx, "point", selector, call.Steps[0].ClickText, 0); err != nil || question.Why != "" {
			return err
		}
	}
	if err := t.take(ctx, call.Steps); err != nil {
		return err
	}
	t.awaitFor(ctx, t.options.Settle, func() bool { return state.finished })
	return nil
}
