package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

// Choices are the ways to write one step, the preferred one first. A recording gives several.
type Choices []battery.Step

// Rehearsal is steps that are not yet fit for a driver.
type Rehearsal struct {
	Steps []Choices
	// Recorded says that the first step, if it is a goto, is only where a recording began.
	Recorded bool
}

// EndsInSee reports whether the steps already say what shows that they worked.
func (r Rehearsal) EndsInSee() bool { return r.Steps[len(r.Steps)-1][0].See != nil }

// RehearseLogin signs in once, in native mode, and returns the steps as they worked, ending in a see.
func (r *Runner) RehearseLogin(ctx context.Context, job Job, login Rehearsal) ([]battery.Step, error) {
	job.Site.StorageState = ""
	return r.rehearse(ctx, job, battery.Native, login, (*rehearser).login)
}

// RehearseFallback takes steps without the API, and returns them as they worked, ending in a see. Where it has
// to find that see it takes them twice, since a count or an id may hold only once. The caller answers for the effects.
func (r *Runner) RehearseFallback(ctx context.Context, job Job, fallback Rehearsal) ([]battery.Step, error) {
	return r.rehearse(ctx, job, battery.None, fallback, (*rehearser).fallback)
}

func (r *Runner) rehearse(ctx context.Context, job Job, mode battery.Mode, given Rehearsal, play func(*rehearser, context.Context) error) ([]battery.Step, error) {
	run := r.begin(ctx, job)
	defer run.end()
	h := &rehearser{session: &session{run: run, mode: mode, runID: newRunID()}, Rehearsal: given}
	defer h.close()
	if err := h.open(ctx); err != nil {
		return nil, run.redacted(err)
	}
	began := time.Now()
	err := play(h, ctx)
	if err != nil && ctx.Err() == nil {
		err = h.withHint(ctx, err, began)
		if findings := h.scriptErrors(crashes(h.tab.Problems())); len(findings) > 0 {
			err = fmt.Errorf("%w, after %s", err, findings[0])
		}
	}
	return h.taken, run.redacted(cmp.Or(ctx.Err(), err))
}

type rehearser struct {
	*session
	Rehearsal
	taken []battery.Step
	// before holds all that the page showed ahead of any step.
	before []browser.Text
}

func (h *rehearser) login(ctx context.Context) error {
	if err := h.tab.Linger(ctx); err != nil {
		return err
	}
	// The site leads to its login by itself, and the address that was recorded may work only once.
	if h.beginsWithItsAddress() && h.firstShown(ctx, h.Steps[1]) >= 0 {
		h.Steps = h.Steps[1:]
	}
	if err := h.takeAll(ctx); err != nil || h.EndsInSee() {
		return err
	}
	if err := h.awaitFormGone(ctx); err != nil {
		return err
	}
	signs, err := h.awaitSigns(ctx, loginSigns)
	if err == nil {
		h.taken = append(h.taken, battery.Step{See: &battery.See{Selector: signs[0]}})
	}
	return err
}

// awaitFormGone keeps the words of a refusal from being taken for the sign of a login.
func (h *rehearser) awaitFormGone(ctx context.Context) error {
	var field string
	for _, step := range h.taken {
		if step.Fill != nil {
			field = step.Fill.Selector
		}
	}
	if field == "" || !h.tab.Shows(ctx, battery.See{Selector: field}, 0) {
		return nil
	}
	if err := h.complaint(ctx); err != nil {
		return err
	}
	if err := h.act(ctx, []battery.Step{{Gone: field}}); !errors.As(err, new(*browser.StepError)) {
		return cmp.Or(err, h.tab.Linger(ctx))
	}
	return cmp.Or(h.complaint(ctx), errors.New("its form is still there: check the secrets, or if the form does stay, end the steps in a see"))
}

func (h *rehearser) fallback(ctx context.Context) error {
	if h.beginsWithItsAddress() && h.Steps[0][0].Goto == relative(h.here()) {
		h.Steps = h.Steps[1:]
	}
	if err := h.takeAll(ctx); err != nil || h.EndsInSee() {
		return err
	}
	first, err := h.signsOfFallback(ctx)
	if err != nil {
		return err
	}
	h.runID = newRunID()
	if err := h.visit(ctx); err != nil {
		return err
	}
	if err := h.takeAll(ctx); err != nil {
		return fmt.Errorf("the second time: %w", err)
	}
	second, err := h.signsOfFallback(ctx)
	if err != nil {
		return fmt.Errorf("the second time: %w", err)
	}
	i := slices.IndexFunc(first, func(sign string) bool { return slices.Contains(second, sign) })
	if i < 0 {
		return fmt.Errorf("nothing new shows each time (first %s, then %s): end the steps in a see", first[0], second[0])
	}
	h.taken = append(h.taken, battery.Step{See: &battery.See{Selector: first[i]}})
	return nil
}

func (h *rehearser) signsOfFallback(ctx context.Context) ([]string, error) {
	signs, err := h.awaitSigns(ctx, outcomeSigns)
	return signs, cmp.Or(h.complaint(ctx), err)
}

func (h *rehearser) beginsWithItsAddress() bool {
	return h.Recorded && len(h.Steps) > 1 && h.Steps[0][0].Goto != ""
}

func (h *rehearser) takeAll(ctx context.Context) error {
	h.taken, h.before = nil, nil
	for i := 0; i < len(h.Steps); {
		if err := h.tab.Linger(ctx); err != nil {
			return err
		}
		step := h.choose(ctx, h.Steps[i])
		if fill := step.Fill; fill != nil && fill.Text != "" && h.tab.IsPassword(ctx, fill.Selector) {
			return fmt.Errorf("%s types a password, which would end up in the battery: give it as secret: NAME", step)
		}
		texts, err := h.tab.Texts(ctx)
		if err != nil {
			return err
		}
		// A dialog's answer must be laid out before the step that opens it.
		batch := []battery.Step{step}
		for i++; i < len(h.Steps) && h.Steps[i][0].Dialog != ""; i++ {
			batch = append(batch, h.Steps[i][0])
		}
		h.taken, h.before = append(h.taken, batch...), append(h.before, texts...)
		if err := h.act(ctx, batch); err != nil {
			return err
		}
	}
	_ = h.tab.AwaitWrites(ctx, h.ignores) // one that never ends may be a long poll, so the page decides
	return h.tab.Linger(ctx)
}

// choose waits for one of the choices to find something. If none does, the first is left to say so.
func (h *rehearser) choose(ctx context.Context, choices Choices) battery.Step {
	chosen := 0
	if len(choices) > 1 && choices[0].Gone == "" {
		h.retry(ctx, func() bool { chosen = h.firstShown(ctx, choices); return chosen >= 0 })
	}
	return choices[max(chosen, 0)]
}

func (h *rehearser) firstShown(ctx context.Context, choices Choices) int {
	return slices.IndexFunc(choices, func(step battery.Step) bool {
		return step.Selector() != "" && h.tab.Shows(ctx, battery.See{Selector: step.Selector()}, 0)
	})
}

// retry asks until the answer is yes, or the site's timeout has passed.
func (h *rehearser) retry(ctx context.Context, done func() bool) {
	limited, cancel := context.WithTimeout(ctx, h.Site.Timeout)
	defer cancel()
	for !done() && h.tab.Err() == nil {
		select {
		case <-limited.Done():
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// awaitSigns returns selectors for what the steps have brought onto the page, the best first, and at least one.
func (h *rehearser) awaitSigns(ctx context.Context, signsAmong func(before, after []browser.Text) []string) (signs []string, err error) {
	const most = 20
	h.retry(ctx, func() bool {
		var after []browser.Text
		after, err = h.tab.Texts(ctx)
		after = slices.DeleteFunc(after, func(t browser.Text) bool { return h.redact(t.Text) != t.Text })
		for _, sign := range signsAmong(h.before, after) {
			if len(signs) < most && h.tab.Shows(ctx, battery.See{Selector: sign}, 0) {
				signs = append(signs, sign)
			}
		}
		return err != nil || len(signs) > 0 || h.complaint(ctx) != nil
	})
	if err == nil && len(signs) == 0 {
		err = cmp.Or(h.complaint(ctx), errors.New("the last step brings no new text onto the page: end the steps in a see that shows that they worked"))
	}
	return signs, err
}

// complaint is an error if the steps have brought up words that read like one.
func (h *rehearser) complaint(ctx context.Context) error {
	after, err := h.tab.Texts(ctx)
	for _, t := range after {
		isNew := !slices.ContainsFunc(h.before, func(old browser.Text) bool { return old.Text == t.Text })
		if isNew && readsLikeError.MatchString(t.Text) && len(strings.Fields(t.Text)) < longestComplaint {
			return fmt.Errorf("the page says %q", h.line(t.Text))
		}
	}
	return err
}

// longestComplaint, in words, passes over prose that only mentions an error.
const longestComplaint = 25
