package runner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/surface"
)

// Request is one call that a user makes by hand.
type Request struct {
	Tool string
	// Input may hold {{run}}, and the names that the cases in After save.
	Input map[string]any
	// Person is the answer to give if the tool asks. Without one, nothing is pressed.
	Person battery.Answer
	// Clicks name the controls by which the person answers. Without any, one is chosen by its name.
	Clicks []string
	// Safe is the user's word that the call changes nothing.
	Safe bool
	// After names the cases to run first.
	After []string
	// ForCase says that the call is to become a case. Its effects are then measured, and a call that
	// changes nothing is made twice.
	ForCase bool
}

// Called is what came of a Request. It holds none of the job's secrets.
type Called struct {
	Mode battery.Mode `json:"mode"`
	// Route is where the tool was found, if not on the page as it opens.
	Route string `json:"route,omitempty"`
	// Failure says how the site kept the call from an answer.
	Failure string `json:"failure,omitempty"`
	// Unanswered says why the person gave no answer to the last question, which ended the call.
	Unanswered string `json:"unanswered,omitempty"`
	// Result is decoded as for a case. Parts are the kinds of the parts of its content.
	Result any      `json:"result"`
	Parts  []string `json:"content,omitempty"`
	// Error is the text of the error in which the call ended, if IsError.
	IsError bool   `json:"is_error"`
	Error   string `json:"error,omitempty"`
	// Threw says that there is no result, and Crashed that the error is a fault in the tool's code.
	Threw   bool `json:"-"`
	Crashed bool `json:"-"`

	Questions []Question `json:"questions"`
	// Steps are what the person did on the page, and DriverSteps says that they are the driver's.
	Steps       []battery.Step `json:"person_steps,omitempty"`
	DriverSteps bool           `json:"-"`
	// Tools are the page's after the call, if the call changed them.
	Tools []string `json:"tools,omitempty"`
	Notes []string `json:"notes,omitempty"`

	// Harmless says that the call changes nothing, by the tool's hint or the user's word.
	Harmless bool `json:"-"`
	// Repeats holds the result of the second call, if there was one.
	Repeats []any `json:"-"`
	// Follows holds those of the cases in After that have effects.
	Follows []battery.Case `json:"-"`
	// Later holds the result on a later visit without them, if there was one.
	Later []any `json:"-"`
	// Readings are the numbers that were read before and after the call, the most telling first.
	Readings []Reading `json:"-"`
	// Before leads to the tool from where the battery's cases leave the page.
	Before []battery.Step `json:"-"`
	// Values holds {{run}} and what the cases in After saved.
	Values map[string]any `json:"-"`
}

// Answered reports whether the tool gave a result or an error.
func (c Called) Answered() bool { return c.Failure == "" && c.Unanswered == "" }

// RequestError says that a call was not made because of what was asked for.
type RequestError struct{ Text string }

func (e *RequestError) Error() string { return e.Text }

func badRequest(format string, args ...any) error { return &RequestError{fmt.Sprintf(format, args...)} }

// Call makes one call as an agent would: signed in, on the route that has the tool, and in the first
// of the job's modes that has it. An error means that the site was not found at fault.
func (r *Runner) Call(ctx context.Context, job Job, request Request) (Called, error) {
	called, err := r.call(ctx, job, request)
	for _, one := range job.Battery.Cases {
		if slices.Contains(request.After, one.ID) && !job.Battery.Safe(one, called.Mode.Surface()) {
			called.Follows = append(called.Follows, one)
		}
	}
	if err == nil && len(called.Repeats) > 0 && len(called.Follows) > 0 {
		called.Later = r.callLater(ctx, job, request, called)
	}
	return called, err
}

// callLater repeats a harmless call on a new visit and without the earlier cases, to see whether the next run
// would still meet what they did. It returns nil if the tool is then missing or refuses.
func (r *Runner) callLater(ctx context.Context, job Job, request Request, first Called) []any {
	filled, err := match.Substitute(request.Input, first.Values)
	if err != nil {
		return nil
	}
	input, _ := filled.(map[string]any)
	job.Modes = []battery.Mode{first.Mode}
	later, err := r.call(ctx, job, Request{Tool: request.Tool, Input: input, Safe: true, ForCase: true})
	if err != nil || !later.Answered() || later.IsError {
		return nil
	}
	return []any{later.Result}
}

func (r *Runner) call(ctx context.Context, job Job, request Request) (Called, error) {
	job.Cases = request.After
	run := r.begin(ctx, job)
	defer run.end()
	modes := run.callModes()
	frozen := slices.DeleteFunc(slices.Clone(modes), func(mode battery.Mode) bool { return !run.Battery.Contract.Has(mode.Surface(), request.Tool) })
	if len(frozen) > 0 {
		modes = frozen[:1]
	}
	var offered []string
	for _, mode := range modes {
		c := &caller{Request: request, run: run, called: Called{Mode: mode, Questions: []Question{}}, frozen: len(frozen) > 0}
		err := c.callIn(ctx, mode)
		if errors.Is(err, errNotOffered) {
			offered = append(offered, c.offered...)
			continue
		}
		return c.called, run.redacted(err)
	}
	return Called{}, run.redacted(run.unknownTool(request.Tool, modes, offered))
}

// callModes returns the job's modes, or else one for each surface.
func (r *run) callModes() []battery.Mode {
	return slices.DeleteFunc(r.modes(), func(mode battery.Mode) bool {
		return mode == battery.None || mode == battery.Polyfill && len(r.Modes) == 0
	})
}

// caller makes a Request in one mode.
type caller struct {
	Request
	*run
	// cases has the surface, the page if there is one, and the saved values.
	cases  *cases
	called Called
	// frozen says that the contract has the tool.
	frozen bool
	// offered names the tools that were met in the search for this one.
	offered []string
}

func (c *caller) callIn(ctx context.Context, mode battery.Mode) error {
	// What the contract alone rules out needs no visit.
	if mayBeHarmless := !c.frozen || c.frozenReadOnly(c.Tool) || c.vouchedFor(mode.Surface()); !mayBeHarmless && !c.Site.Effects {
		return c.refuseEffects()
	}
	sheet, err := c.sheetFor(mode)
	if err != nil {
		return err
	}
	if mode == battery.MCP {
		return c.callServer(ctx, sheet)
	}
	return c.callPage(ctx, sheet)
}

// sheetFor returns a sheet with the cases to run first.
func (c *caller) sheetFor(mode battery.Mode) (*sheet, error) {
	s := &sheet{run: c.run, mode: mode, runID: newRunID()}
	all := c.Battery.CasesFor(mode)
	chosen := c.chosen(all, mode.Surface())
	saved := []string{match.RunName}
	for _, one := range all {
		if slices.Contains(chosen, one.ID) {
			s.cases, s.verdicts = append(s.cases, one), append(s.verdicts, battery.Verdict{Mode: mode, ID: one.ID, Tool: one.Tool})
			for name := range one.Save {
				saved = append(saved, name)
			}
		}
	}
	for _, id := range c.After {
		if s.blank(id) < 0 {
			return nil, badRequest("no case %q runs in mode %s", id, mode)
		}
	}
	for _, one := range s.cases {
		if s.withheld(one.ID) {
			return nil, badRequest("the case %s may change the site's data, and %s", one.ID, c.whyNoEffects())
		}
	}
	if unknown := without(match.Names(c.Input), saved); len(unknown) > 0 {
		return nil, badRequest("the input has {{%s}}: name the case that saves it with --after, or write \\{{ for the text itself\n"+
			"Try: if no case saves it yet, add save: {%[1]s: .PATH} to the one whose result has it", unknown[0])
	}
	return s, nil
}

// likeARun reports whether the call stands among cases, so that the site's reset and cleanup apply.
func (c *caller) likeARun() bool { return c.ForCase || len(c.After) > 0 }

func (c *caller) callServer(ctx context.Context, sheet *sheet) error {
	if len(c.Clicks) > 0 {
		return badRequest("an MCP server has nothing to click")
	}
	if c.likeARun() {
		if err := c.reset(ctx); err != nil {
			return err
		}
	}
	server, err := c.connect(ctx, nil)
	if err != nil {
		return c.blame(sheet, err)
	}
	defer func() { server.Close() }()
	c.cases = newCases(sheet, strictly(server, nil), nil)
	tools, err := server.Tools(ctx)
	if err == nil {
		err = c.admit(tools)
	}
	if err == nil {
		defer c.cleanUp(ctx)
		err = c.runEarlier(ctx)
	}
	if err == nil {
		err = c.measure(ctx, c.metersAmong(tools), func(call surface.Call) (surface.Reply, error) { return c.cases.surface.Call(ctx, call) })
	}
	if err == nil && c.repeatable() {
		c.repeat(ctx, func() error {
			again, err := c.connect(ctx, nil)
			if err == nil {
				server.Close()
				server, c.cases.surface = again, strictly(again, nil)
			}
			return err
		})
	}
	return c.blame(sheet, err)
}

func (c *caller) callPage(ctx context.Context, sheet *sheet) error {
	s := &session{run: c.run, mode: sheet.mode, runID: sheet.runID}
	defer s.close()
	c.cases = newCases(sheet, s, s)
	began := time.Now()
	err := s.begin(ctx)
	if err == nil && c.likeARun() {
		err = c.reset(ctx)
	}
	if err == nil {
		err = c.locate(ctx)
	}
	var meters []meter
	if err == nil {
		meters, err = c.stayingMeters(ctx)
	}
	if err == nil {
		defer c.cleanUp(ctx)
		err = c.approach(ctx)
	}
	if err == nil {
		began = time.Now()
		err = c.measure(ctx, meters, func(call surface.Call) (surface.Reply, error) { return c.callWithPerson(ctx, call) })
	}
	if err = c.blame(sheet, err); err != nil {
		return err
	}
	c.noteClues(ctx, began)
	if c.repeatable() {
		c.repeat(ctx, func() error { return c.revisit(ctx) })
	}
	return nil
}

// vouchedFor reports whether the user, or a case of theirs with this input, says that the call changes nothing.
func (c *caller) vouchedFor(on battery.Surface) bool {
	return c.Safe || slices.ContainsFunc(c.Battery.Cases, func(one battery.Case) bool {
		return one.Safe && one.Tool == c.Tool && one.Person == c.Person && slices.Contains(one.Surfaces, on) && reflect.DeepEqual(one.Input, c.Input)
	})
}

// admit finds the tool among those offered, and holds the call to the rules on effects.
func (c *caller) admit(tools []battery.Tool) error {
	c.offered = append(c.offered, browser.Listing{Tools: tools}.Names()...)
	i := slices.IndexFunc(tools, func(tool battery.Tool) bool { return tool.Name == c.Tool })
	switch {
	case i < 0 && c.frozen:
		return surface.ErrMissing
	case i < 0:
		return errNotOffered
	}
	c.called.Harmless = c.vouchedFor(c.called.Mode.Surface()) || c.isReadOnly(tools[i])
	if !c.called.Harmless && !c.Site.Effects {
		return c.refuseEffects()
	}
	return nil
}

// isReadOnly takes the word of the site and of the contract, each where it has one.
func (c *caller) isReadOnly(tool battery.Tool) bool {
	hintIsDropped := c.cases.page != nil && slices.Contains(c.cases.page.dropped(), "readOnlyHint")
	switch {
	case tool.Annotations["consequentialHint"] == true:
		return false
	case !c.Battery.Contract.Has(c.called.Mode.Surface(), tool.Name):
		return tool.Annotations["readOnlyHint"] == true
	}
	return c.frozenReadOnly(tool.Name) && (hintIsDropped || tool.Annotations["readOnlyHint"] == true)
}

func (c *caller) frozenReadOnly(tool string) bool {
	return c.Battery.Safe(battery.Case{Tool: tool}, c.called.Mode.Surface())
}

func (c *caller) refuseEffects() error {
	return badRequest("%s may change the site's data, and %s\nTry: --safe if this call changes nothing, or effects: allow for a site whose data may be changed", c.Tool, c.whyNoEffects())
}

// runEarlier runs the cases that the call comes after, each of which must pass.
func (c *caller) runEarlier(ctx context.Context) error {
	c.cases.check(ctx)
	for _, v := range c.cases.sheet.verdicts {
		switch text := fmt.Sprintf("the case %s, which comes first, did not pass: %s", v.ID, v.Detail); v.Status {
		case battery.Pass:
		case battery.Fail:
			return wrongError(text)
		default:
			return errors.New(text)
		}
	}
	return nil
}

// measure makes the one call, between two readings of the meters.
func (c *caller) measure(ctx context.Context, meters []meter, send func(surface.Call) (surface.Reply, error)) error {
	input, err := match.Substitute(c.Input, c.cases.values)
	if err != nil {
		return err
	}
	before := c.readSteady(ctx, meters)
	reply, err := send(surface.Call{Tool: c.Tool, Input: input, Person: c.Person})
	for _, message := range reply.Questions {
		c.called.Questions = append(c.called.Questions, Question{Texts: []string{c.shown(message)}})
	}
	if err != nil {
		return err
	}
	got := c.decode(ctx, reply)
	called := &c.called
	called.Result, called.Parts, called.Values = c.masked(got.Value), got.Kinds(), c.cases.values
	called.IsError, called.Threw = got.IsError, got.threw
	if got.IsError {
		called.Error, called.Crashed = c.redact(got.Text), got.crashed || engineError.MatchString(got.Text)
	}
	if reply.Asked && c.Person == "" {
		called.Unanswered = "it got a no, since no answer was given"
	}
	called.Readings, err = c.readChanges(ctx, meters, before)
	return err
}

func (c *caller) repeatable() bool {
	asked := len(c.called.Questions) > 0
	return c.ForCase && c.called.Harmless && c.called.Answered() && !c.called.IsError && !asked
}

// repeat calls once more, to see what varies. It starts afresh, unless that would run the earlier cases again.
func (c *caller) repeat(ctx context.Context, afresh func() error) {
	input, err := match.Substitute(c.Input, c.cases.values)
	if err == nil && len(c.After) == 0 {
		err = afresh()
	}
	var reply surface.Reply
	if err == nil {
		reply, err = c.cases.surface.Call(ctx, surface.Call{Tool: c.Tool, Input: input})
	}
	switch got := c.decode(ctx, reply); {
	case err != nil:
		c.note("a second call, to see what varies, failed: %v", err)
	case got.IsError:
		c.note("a second call, to see what varies, gave the error %s", c.cases.show(got))
	default:
		c.called.Repeats = []any{c.masked(got.Value)}
	}
}

// cleanUp takes the driver's cleanup, where a run with this call in it would.
func (c *caller) cleanUp(ctx context.Context) {
	sheet := c.cases.sheet
	hadEffects := !c.called.Harmless || slices.ContainsFunc(sheet.cases, func(one battery.Case) bool { return !c.Battery.Safe(one, sheet.mode.Surface()) })
	if !c.likeARun() || !hadEffects || len(c.Battery.CleanupFor(sheet.mode)) == 0 {
		return
	}
	sheet.verdicts = append(sheet.verdicts, battery.Verdict{Mode: sheet.mode, ID: battery.CheckCleanup})
	c.cases.cleanUp(ctx)
	v := sheet.verdicts[len(sheet.verdicts)-1]
	c.note("cleanup: %s: %s", v.Status, v.Detail)
}

// blame keeps an error that is the site's fault as the call's failure, and returns any other.
func (c *caller) blame(sheet *sheet, err error) error {
	if why, ok := errors.AsType[noAnswer](err); ok {
		c.called.Unanswered = c.line(string(why))
		return nil
	}
	if err != nil && faultOf(sheet.mode, err) != "" {
		c.called.Failure = c.line(err.Error())
		return nil
	}
	return err
}

func (c *caller) note(format string, args ...any) {
	c.called.Notes = append(c.called.Notes, c.line(fmt.Sprintf(format, args...)))
}

// masked returns JSON with no secret in its keys or its values.
func (r *run) masked(value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = r.masked(item)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[r.redact(key)] = r.masked(item)
		}
		return object
	case string:
		return r.redact(value)
	}
	return value
}
