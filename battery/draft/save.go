package draft

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
)

// NewCase is a call that is to become a case at the end of a job's battery.
type NewCase struct {
	ID      string
	Job     runner.Job
	Request runner.Request
	// ExpectError says that the call is meant to end in an error.
	ExpectError bool
}

// Saved is what was added to a battery.
type Saved struct {
	ID        string     `json:"id"`
	Additions []Addition `json:"additions"`
	// Notes say what the case leaves unchecked.
	Notes []string `json:"notes,omitempty"`
}

// UnfitError says that what a call did must not be frozen as right.
type UnfitError struct{ Why string }

func (e *UnfitError) Error() string { return e.Why }

// Check finds, before a call has had its effect, what would keep its case from being saved.
func (n NewCase) Check() error {
	b, tool := n.Job.Battery, n.Request.Tool
	input := match.JSON(n.Request.Input)
	switch {
	case b.Kit:
		return errors.New("a battery in the kit's format cannot be added to")
	case slices.ContainsFunc(b.Cases, func(c battery.Case) bool { return c.ID == n.ID }):
		return fmt.Errorf("there is a case %q already: choose another id, or remove that case", n.ID)
	case secretsOf(n.Job).MatchString(input) || secret.Redact(input) != input:
		return errors.New("the input holds one of the site's secrets, which would end up in the battery")
	}
	frozen := slices.DeleteFunc(b.Modes(), func(mode battery.Mode) bool {
		return !b.Contract.Has(mode.Surface(), tool) || len(n.Job.Modes) > 0 && !slices.Contains(n.Job.Modes, mode)
	})
	if len(frozen) == 0 {
		return fmt.Errorf("unknown tool %s: the contract does not have it in this mode, on the start page or on a route%s\n"+
			"Try: watcher call, which lists the tools. If this one is new, watcher freeze --capture", match.Show(tool), yamlfile.Suggest(tool, frozenNames(b)))
	}
	files, err := editBattery(b.Dir)
	if err == nil {
		err = files.addCase([]field{{"id", n.ID}, {"tool", tool}, {"input", literal(n.Request.Input)}})
	}
	if err == nil {
		err = files.validate()
	}
	return err
}

func frozenNames(b *battery.Battery) []string {
	names := b.Contract.ToolNames(battery.ServerSurface, "")
	for _, route := range append(b.Contract.RouteNames(), "") {
		names = append(names, b.Contract.ToolNames(battery.PageSurface, route)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Save appends the case, and adds to the driver what it needs. It writes nothing unless the battery is then valid.
func (n NewCase) Save(ctx context.Context, called runner.Called) (Saved, error) {
	// The files may have been edited during the call.
	b, err := battery.Read(n.Job.Battery.Dir)
	if err != nil {
		return Saved{}, err
	}
	files, err := editBattery(b.Dir)
	if err != nil {
		return Saved{}, err
	}
	w := &caseWriter{NewCase: n, called: called, battery: b, files: files, surface: called.Mode.Surface()}
	if err := w.write(ctx); err != nil {
		return Saved{}, err
	}
	if err := files.validate(); err != nil {
		return Saved{}, err
	}
	slices.SortStableFunc(files.additions, func(a, b Addition) int { return strings.Compare(a.Where, b.Where) })
	return Saved{ID: n.ID, Additions: files.additions, Notes: w.notes}, files.save()
}

// caseWriter makes one call's additions to a battery.
type caseWriter struct {
	NewCase
	called  runner.Called
	battery *battery.Battery
	files   *batteryEdit
	surface battery.Surface
	notes   []string
}

func (w *caseWriter) saysNo() bool {
	return w.Request.Person == battery.Decline || w.Request.Person == battery.Dismiss
}

func (w *caseWriter) write(ctx context.Context) error {
	request := w.Request
	if request.Person != "" && len(w.called.Questions) == 0 {
		return &UnfitError{"the person was never asked"}
	}
	expect, err := w.expectAnswer(ctx)
	if err != nil {
		return err
	}
	effects, err := w.expectEffects()
	if err != nil {
		return err
	}
	fields := []field{{"id", w.ID}, {"tool", request.Tool}}
	if contract := &w.battery.Contract; contract.Has(battery.PageSurface, request.Tool) && contract.Has(battery.ServerSurface, request.Tool) {
		fields = append(fields, field{"surfaces", []any{string(w.surface)}})
	}
	if len(w.called.Before) > 0 {
		fields = append(fields, field{"before", stepsValue(w.called.Before)})
	}
	if len(request.Input) > 0 {
		fields = append(fields, field{"input", request.Input})
	}
	if w.marksSafe() {
		fields = append(fields, field{"safe", true})
	}
	person, err := w.person()
	if err != nil {
		return err
	}
	if expect = append(expect, effects...); len(expect) > 0 {
		person = append(person, field{"expect", expect})
	}
	return w.files.addCase(append(fields, person...))
}

// marksSafe reports whether the case needs the mark to run without effects. One that counts on another
// case's effects gets none, since it would fail where that case is left out.
func (w *caseWriter) marksSafe() bool {
	safeAnyway := w.battery.Safe(battery.Case{Tool: w.Request.Tool, Before: w.called.Before}, w.surface)
	needsEffects := len(w.called.Follows) > 0
	if safeAnyway && needsEffects {
		w.notes = append(w.notes, "the case is read-only, so it also runs where the case before it is left out for its effects, and may fail there")
	}
	return w.called.Harmless && !safeAnyway && !needsEffects
}

// person returns the case's keys for the answer. The first steps for an answer go to the driver, for other cases to share.
func (w *caseWriter) person() ([]field, error) {
	answer := w.Request.Person
	if answer == "" {
		return nil, nil
	}
	fields := []field{{"person", string(answer)}}
	known := w.battery.PersonSteps(battery.Case{Person: answer})
	if w.surface == battery.ServerSurface || w.called.DriverSteps || reflect.DeepEqual(known, w.called.Steps) {
		return fields, nil
	}
	steps := w.withNames(stepsValue(w.called.Steps))
	switch {
	case strings.Contains(match.JSON(steps), secret.Mask):
		return nil, &UnfitError{"the control's name holds a secret: name it by another selector with --click"}
	case len(known) > 0 || len(match.Names(steps)) > 0 || w.files.driver.Has("person", string(answer)):
		return append(fields, field{"person_steps", steps}), nil
	}
	return fields, w.files.addToDriver("person", field{string(answer), steps})
}

// expectAnswer returns what to expect of the result, the error and the tools.
func (w *caseWriter) expectAnswer(ctx context.Context) ([]field, error) {
	called := w.called
	var seen draftCase
	seen.learn(ctx, called.Result)
	failed := called.IsError || seen.held != "" || seen.errorRule != ""
	switch {
	case called.Crashed:
		return nil, &UnfitError{"the tool crashed"}
	case failed && !w.ExpectError && !w.saysNo():
		return nil, &UnfitError{"its answer is an error. If that is the right answer to this input, add --expect-error"}
	case !failed && w.ExpectError:
		return nil, &UnfitError{"its answer is no error, though --expect-error was given"}
	}
	input, err := match.Substitute(w.Request.Input, called.Values)
	if err != nil {
		return nil, err
	}
	stable := stability{
		input: input, unfit: unfitToFreeze(time.Now(), secretsOf(w.Job)), compared: len(called.Repeats) > 0,
		afterEffects: slices.ContainsFunc(w.battery.CasesFor(called.Mode), func(c battery.Case) bool {
			return !w.battery.Safe(c, w.surface) && !slices.Contains(w.Request.After, c.ID) && !leavesNoEffect(c)
		}),
	}
	for _, c := range called.Follows {
		stable.makers = append(stable.makers, c.Input, called.Values)
	}
	results := append([]any{called.Result}, called.Repeats...)
	// What is still there on a later visit piles up from run to run.
	if len(called.Later) > 0 && match.Compare(stable.expect(results), called.Later[0]) == nil {
		stable.afterEffects = true
	}
	var expect []field
	switch {
	case called.Threw && w.saysNo() && w.isForm():
		// Each engine has its own words for a form that was not sent.
	case called.IsError:
		expect = append(expect, field{"error", w.withNames(errorWords(stable, called))})
	case called.Result != nil:
		want := unlessErrorText(stable.expect(results), called.Result)
		expect = append(expect, field{"result", w.withNames(want)})
		if note := stable.looseNote(want, called.Result); note != "" {
			w.notes = append(w.notes, note)
		}
	default:
		expect = append(expect, field{"error", false})
	}
	if content := contentShape(called.Parts); content != nil {
		expect = append(expect, field{"content", content})
	}
	if called.Tools != nil {
		expect = append(expect, field{"tools", match.Normalize(called.Tools)})
	}
	return expect, nil
}

func (w *caseWriter) isForm() bool {
	return w.surface == battery.PageSurface &&
		w.battery.Contract.Tools(w.surface, w.called.Route)[w.Request.Tool].AutoSubmit != nil
}

func leavesNoEffect(c battery.Case) bool {
	return c.Cancel || c.Person == battery.Decline || c.Person == battery.Dismiss
}

// errorWords returns the longest stable stretch of an error's text, or true.
func errorWords(stable stability, called runner.Called) any {
	const shortest, longest = 8, 80
	texts := []string{called.Error}
	if _, isObject := called.Result.(map[string]any); isObject {
		texts = nil
		match.MapTexts(called.Result, func(text string) any { texts = append(texts, text); return text })
	}
	best := ""
	for _, text := range slices.Sorted(slices.Values(texts)) {
		line, _, _ := strings.Cut(text, "\n")
		stretch := ""
		for word := range strings.SplitSeq(line, " ") {
			isOneWord := slices.Equal(strings.Fields(word), []string{word})
			if !isOneWord || !stable.keepsWord(word, "", word) || strings.Contains(word, secret.Mask) || len(stretch+word) > longest {
				stretch = ""
			} else if stretch = strings.TrimSpace(stretch + " " + word); len(stretch) > len(best) {
				best = stretch
			}
		}
	}
	if len(best) < shortest {
		return true
	}
	return best
}

// withNames makes the site's texts literal, and puts {{run}} and saved names where their values stand.
func (w *caseWriter) withNames(value any) any {
	return match.MapTexts(literal(value), func(text string) any {
		for _, name := range sortedKeys(w.called.Values) {
			if w.called.Values[name] == text {
				return "{{" + name + "}}"
			}
		}
		if run, _ := w.called.Values[match.RunName].(string); run != "" {
			return strings.ReplaceAll(text, run, "{{"+match.RunName+"}}")
		}
		return text
	})
}

// stepsValue returns steps as a battery has them.
func stepsValue(steps []battery.Step) any {
	values := make([]any, len(steps))
	for i, step := range steps {
		if values[i] = match.Normalize(step); step.Back {
			values[i] = "back"
		} else if step.Fill != nil && step.Fill.Secret != "" {
			values[i] = map[string]any{"fill": map[string]any{"selector": step.Fill.Selector, "secret": step.Fill.Secret}}
		}
	}
	return values
}
