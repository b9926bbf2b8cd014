package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/surface"
)

// MaxResult is the most characters that a tool may return.
const MaxResult = 4 << 20

// Call is one use of a tool in the page.
type Call struct {
	surface.Call
	// Form says that the tool is a form.
	Form      bool
	Abilities Abilities
	// Improviser, if set, answers in place of Steps.
	Improviser *Improviser
}

// callState is what is known of the call under way.
type callState struct {
	tool string
	// underWay lasts until the page has finished what the call began.
	underWay bool
	// afterRequest is the serial of the last request before the call.
	afterRequest int
	// activated is the engine's word, which it also gives for a form that it then fails to fill in.
	// started says that the tool's own code runs, or that its form was submitted.
	activated, started bool
	// finished says that the tool's own code is done, and ended that the caller has its answer.
	finished, ended bool
	aborted         bool
	returnedNothing bool
	threw           string
	outcome         callOutcome
	arrival         arrival
	err             error
}

// callOutcome is the answer of the call command.
type callOutcome struct {
	Missing, TooLarge bool
	Result            any
	Error             string
}

func (api *apiState) onCallReport(r report) {
	if r.Kind == "threw" && len(api.throws) < maxReports {
		api.throws = append(api.throws, r.Text)
	}
	c := &api.call
	if r.Name != c.tool {
		return
	}
	switch r.Kind {
	case "activated":
		c.activated = true
	case "started":
		c.started = true
	case "aborted":
		c.aborted = true
	case "returned":
		c.finished, c.returnedNothing = c.started, r.Missing
	case "threw":
		c.finished, c.threw = c.started, r.Text
	}
}

// NeverRanError is the engine's refusal to run a tool. It is a surface.ErrNeverRan.
type NeverRanError struct{ Message string }

func (e *NeverRanError) Error() string { return surface.ErrNeverRan.Error() + ": " + e.Message }

func (e *NeverRanError) Unwrap() error { return surface.ErrNeverRan }

// Call runs a tool once and answers as the person. Its errors are those of a surface.Surface,
// and a *StepError if the person could not answer.
func (t *Tab) Call(ctx context.Context, call Call) (surface.Reply, error) {
	if call.Improviser != nil {
		if err := t.ask(ctx, nil, "markScene"); err != nil {
			return surface.Reply{}, err
		}
	}
	t.planDialogs(call.Steps, dialogState{
		refuse: call.Person != battery.Confirm && !call.Cancel, asking: len(call.Steps) > 0 && call.Steps[0].Dialog != "",
	})
	defer t.planDialogs(nil, dialogState{})
	var documents, requests int
	var observable bool
	t.locked(func() {
		documents, requests = t.loading.documents, t.network.serial
		// Without a way to see it start, a tool is known to have run only if it answers.
		_, followed := t.api.followed[call.Tool]
		observable = call.Form || followed
		t.api.call = callState{tool: call.Tool, underWay: true, afterRequest: requests}
	})
	defer t.locked(func() { t.api.call.underWay = false })

	pending, stop := t.within(ctx, cmp.Or(call.Timeout, t.options.Timeout))
	defer stop()
	returned := t.start(pending, call)
	defer func() { stop(); <-returned }()

	asked, err := t.answer(pending, call, observable)
	if err == nil {
		err = t.await(pending, func() bool { return t.api.call.ended })
	}
	if err != nil {
		return surface.Reply{}, t.abandon(ctx, pending, call, asked, err)
	}

	var state callState
	var navigated bool
	t.locked(func() {
		state, t.lastAction = t.api.call, time.Now()
		asked = asked || len(t.dialogs.questions) > 0
		navigated = t.loading.documents != documents || t.loading.requested || t.network.awaitsDocument() && t.loading.busy && !t.loading.committed
	})
	if state.err != nil && !errors.Is(state.err, connection.ErrNavigated) {
		return surface.Reply{}, t.explain(pending, state.err)
	}
	if err := t.awaitEffects(ctx, requests); err != nil {
		return surface.Reply{}, err
	}
	// Whether the value outruns the navigation is a race, so it never counts.
	if state.err != nil || navigated && state.threw == "" && t.Place().Document != documents {
		state.outcome = callOutcome{}
	}
	// A form that waited for the person has run, even if they did not submit it.
	state.started = state.started || call.Form && asked
	return state.reply(asked, observable)
}

// start begins the call. The channel is closed once its goroutine is done.
func (t *Tab) start(ctx context.Context, call Call) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		var outcome callOutcome
		err := t.invokeOnce(ctx, &outcome, "call", call.Tool, call.Input, t.frameOrigins(), call.Abilities, MaxResult)
		if ctx.Err() == nil {
			t.locked(func() {
				t.api.call.ended, t.api.call.outcome, t.api.call.err = true, outcome, err
				t.wake()
			})
		}
	}()
	return done
}

func (c callState) reply(asked, observable bool) (surface.Reply, error) {
	failure := c.outcome.Error
	switch {
	case c.outcome.Missing:
		return surface.Reply{}, surface.ErrMissing
	case !c.started && (observable || failure != ""):
		if failure == "" {
			failure = fmt.Sprint(c.outcome.Result)
		}
		return surface.Reply{}, &NeverRanError{failure}
	case c.outcome.TooLarge:
		return surface.Reply{}, fmt.Errorf("the result is over the limit of %d MiB", MaxResult>>20)
	case c.threw != "":
		failure = c.threw // engines hide the real message
	case failure != "" && c.returnedNothing && !c.aborted:
		failure += " (the tool returned nothing)"
	}
	return surface.Reply{Result: c.outcome.Result, Threw: failure != "", Message: failure, Asked: asked}, nil
}

// abandon aborts a call that did not end, so that its question does not cover the next one, and says why it did not.
func (t *Tab) abandon(ctx, pending context.Context, call Call, asked bool, err error) error {
	_, neverShown := errors.AsType[absence](err)
	var step *StepError
	if !errors.As(err, &step) {
		err = t.explain(pending, err)
	}
	if neverShown && errors.Is(err, surface.ErrHung) {
		t.noteAbsence(ctx, call.Steps[0])
	}
	ctx, cancel := t.within(ctx, pingTimeout)
	defer cancel()
	_ = t.invokeOnce(ctx, nil, "abort")
	if errors.Is(err, surface.ErrHung) && !asked && len(call.Steps) > 0 && call.Steps[0].Selector() != "" {
		return fmt.Errorf("%w, and the person never saw %s", err, call.Steps[0].Selector())
	}
	return err
}

// awaitEffects lets the page finish what a call began: a navigation, requests and short timers.
// Otherwise a booking made just after the answer would go unseen.
func (t *Tab) awaitEffects(ctx context.Context, afterRequest int) error {
	loading, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	if err := t.explain(loading, t.awaitLoad(loading)); err != nil {
		return err
	}
	return t.drain(ctx, effectDelay, afterRequest)
}

// AwaitWrites waits for the requests of the last call that may change something, on any host.
// While one is open, an effect that is absent may be only late.
func (t *Tab) AwaitWrites(ctx context.Context, ignored func(address string) bool) error {
	var last string
	done := func() bool {
		return !t.network.any(func(r request) bool {
			open := r.write && r.serial > t.api.call.afterRequest && !ignored(r.url)
			if open {
				last = t.scriptName(r.url)
			}
			return open
		})
	}
	if !t.awaitFor(ctx, t.options.Timeout, done) && t.Err() == nil {
		return fmt.Errorf("the call's request to %s had not ended in time, so its effect is unknown; if it has none, add it to the driver's ignore", last)
	}
	if last == "" {
		return t.Err()
	}
	return t.CatchUp(ctx)
}
