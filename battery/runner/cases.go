package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
)

// cases judges a mode's cases, in the same way on a page and on a server.
type cases struct {
	*run
	sheet   *sheet
	surface surface.Surface
	// page is for what only a page has: steps, scripts and tools that come late. It is nil for a server.
	page *session
	// values holds {{run}} and what earlier cases saved.
	values map[string]any
	// stopped, once set, answers for every later case, so that a page that froze costs one timeout.
	stopped error
	// hung lists the cases that got no answer, but for those that known.yaml expects to.
	hung []string
	// leftBehind is the id of a case whose before steps were not taken, until a later case takes its own.
	leftBehind string
	// judging is the id of the case in hand.
	judging string
	// asOlderClient holds, by case, what was wrong with its call over the older handshake.
	asOlderClient map[string]error
	// sessionEnded says that the last call found its session gone.
	sessionEnded bool
	// afterLast is one more thing to hold of the case whose id is last, if that is set.
	last      string
	afterLast func(context.Context) error
}

// mostHangs is how many timeouts a mode spends on tools that do not answer. One may be a tool's own
// fault, but when a back end hangs they all do, and waiting for each would only delay the alert.
const mostHangs = 2

func newCases(sheet *sheet, on surface.Surface, page *session) *cases {
	return &cases{run: sheet.run, sheet: sheet, surface: on, page: page, values: map[string]any{match.RunName: sheet.runID}}
}

// newRunID starts with a letter and has one case, to fit a name, an address or a slug.
func newRunID() string { return "r" + strings.ToLower(rand.Text()[:9]) }

func (j *cases) check(ctx context.Context) {
	for _, c := range j.sheet.cases {
		saved := map[string]any{}
		j.judging = c.ID
		j.sheet.check(ctx, c.ID, func(ctx context.Context) (battery.Verdict, error) {
			v, err := j.judge(ctx, c, saved)
			if c.ID == j.last && err == nil && (v.Status == battery.Pass || v.Status == battery.Skip) {
				err = j.afterLast(ctx)
			}
			return v, err
		})
		if j.sheet.hangs(c.ID) {
			j.hung = append(j.hung, c.ID)
		}
		j.keep(c, saved)
	}
}

// keep puts what a case saved in the place of any earlier values of those names.
func (j *cases) keep(c battery.Case, saved map[string]any) {
	for name := range c.Save {
		delete(j.values, name)
	}
	maps.Copy(j.values, saved)
}

func (j *cases) judge(ctx context.Context, c battery.Case, saved map[string]any) (battery.Verdict, error) {
	if j.stopped != nil {
		return battery.Verdict{}, j.stopped
	}
	if len(j.hung) >= mostHangs {
		return skipped("not run, since %s got no answer", strings.Join(j.hung[:mostHangs], " and ")), nil
	}
	for _, name := range j.Battery.Needs(c, j.sheet.mode.Surface()) {
		if _, known := j.values[name]; known {
			continue
		}
		if j.page != nil && len(c.Before) == 0 && slices.Contains(j.page.absent, c.Tool) {
			return battery.Verdict{}, surface.ErrMissing
		}
		if j.page != nil && len(c.Before) > 0 {
			j.leftBehind = c.ID
		}
		return skipped("it needs {{%s}}, which no earlier case saved", name), nil
	}
	if len(c.Before) > 0 {
		j.leftBehind = ""
	}
	v, err := j.try(ctx, c, saved)
	_, onStartPage := j.Battery.Contract.Page[c.Tool]
	switch {
	case errors.Is(err, surface.ErrMissing) && j.leftBehind != "" && !onStartPage:
		return skipped("its tool is where the steps of %s lead, and those were not taken", j.leftBehind), nil
	case errors.Is(err, errNoForms):
		return skipped("%v", err), nil // the contract's verdict names these tools as excused
	case errors.Is(err, mcpclient.ErrNeedsSampling):
		return untested(c.Tool, err), nil
	case errors.Is(err, surface.ErrDead):
		j.stopped = fmt.Errorf("not run, since in %s %w", c.ID, err)
	case ctx.Err() != nil:
		j.stopped = ctx.Err()
	case j.page != nil:
		j.stopped = j.page.tab.Err()
		if routes := j.Battery.Contract.RoutesWith(c.Tool); errors.Is(err, surface.ErrMissing) && !onStartPage && len(c.Before) == 0 {
			v = j.sheet.verdictOn(err)
			v.Notes = []string{"the contract has it on the route " + list(routes) + ": unless an earlier case leads there, put the route's steps under `before`"}
			return v, nil
		}
		if errors.Is(err, surface.ErrHung) && c.Person == "" && !c.Cancel && !j.Battery.Safe(c, battery.PageSurface) {
			v, err = j.sheet.verdictOn(err), nil
			v.Notes = []string{"if the tool asks the person first, the case needs `person`"}
		}
	}
	return v, err
}

// untested is the skip of a case that the site itself keeps from running. Every other skip follows from
// the config or from another verdict; this one would go untold without its warning.
func untested(tool string, why error) battery.Verdict {
	v := skipped("%v", why)
	v.Warnings = []battery.Warning{{Kind: battery.WarnUntestable, Tool: tool, Text: fmt.Sprintf("%s goes untested: %v", tool, why)}}
	return v
}

// try makes a case's one call, and judges all that it expects.
func (j *cases) try(ctx context.Context, c battery.Case, saved map[string]any) (battery.Verdict, error) {
	call, err := j.prepare(ctx, c)
	if err != nil {
		return battery.Verdict{}, err
	}
	before, err := j.observeBefore(ctx, c)
	if err != nil {
		return battery.Verdict{}, err
	}
	reply, err := j.surface.Call(ctx, call)
	if err != nil {
		return battery.Verdict{}, err
	}
	got := j.decode(ctx, reply)

	var f findings
	endedBefore := j.sessionEnded
	switch j.sessionEnded = reply.SessionExpired; {
	case j.sessionEnded && endedBefore:
		f.troubled(wireError("the server ends its session after every call, so the official clients fail their second one"))
	case j.sessionEnded:
		f.warnings = append(f.warnings, battery.Warning{
			Kind: battery.WarnSessionEnded, Text: "the server had ended the session, so watcher opened a new one; the official clients fail the call",
		})
	}
	f.judgeQuestion(c, reply.Asked)
	j.judgeError(&f, c, got)
	j.judgeResult(&f, c, got)
	j.judgeContent(&f, c, got)
	j.judgeTools(ctx, &f, c)
	if j.page != nil && len(c.Expect.Observed) > 0 {
		f.troubled(j.page.tab.AwaitWrites(ctx, j.page.ignores))
	}
	for _, expected := range c.Expect.Observed {
		j.judgeObservation(ctx, &f, expected, got, before[expected.Name])
	}
	j.save(ctx, &f, c, got, saved)
	f.troubled(j.asOlderClient[c.ID])
	return f.verdict(got)
}

// prepare fills in the call and, on a page, goes to where its tool is.
func (j *cases) prepare(ctx context.Context, c battery.Case) (call surface.Call, err error) {
	call = surface.Call{Case: c.ID, Tool: c.Tool, Person: c.Person, Cancel: c.Cancel, Timeout: time.Duration(c.Timeout)}
	if call.Input, err = match.Substitute(c.Input, j.values); err != nil || j.page == nil {
		return call, err
	}
	if call.Steps, err = substituteSteps(j.Battery.PersonSteps(c), j.values); err != nil {
		return call, err
	}
	before, err := substituteSteps(c.Before, j.values)
	if err != nil {
		return call, err
	}
	if err := j.page.take(ctx, before); err != nil {
		return call, fmt.Errorf("before the call: %w", err)
	}
	_, err = j.page.find(ctx, c.Tool)
	return call, err
}

func substituteSteps(steps []battery.Step, values map[string]any) ([]battery.Step, error) {
	filled := make([]battery.Step, len(steps))
	for i, step := range steps {
		var err error
		if filled[i], err = step.Substitute(values); err != nil {
			return nil, err
		}
	}
	return filled, nil
}

// answer is a reply, decoded.
type answer struct {
	match.Result
	// threw says that there is no value, only an error's text.
	threw bool
	// crashed says that the error is a server's internal one.
	crashed bool
	// unsure is set if the driver's error expression failed on the value.
	unsure error
}

func (r *run) decode(ctx context.Context, reply surface.Reply) answer {
	if reply.Threw {
		return answer{Result: match.Result{IsError: true, Text: reply.Message}, threw: true, crashed: crashed(reply)}
	}
	a := answer{Result: match.Decode(reply.Result), crashed: crashed(reply)}
	if _, isObject := a.Value.(map[string]any); isObject && !a.IsError && r.Battery.Driver.Error != nil {
		a.IsError, a.unsure = r.Battery.Driver.Error.True(ctx, a.Value)
	}
	return a
}

// show gives an answer in few words.
func (j *cases) show(a answer) string { return match.Show(j.shownValue(a)) }

// showPlainly is like show, but gives a text without JSON's quotes and escapes.
func (j *cases) showPlainly(a answer) string {
	if text, isText := j.shownValue(a).(string); isText {
		return match.Clip(strings.Join(strings.Fields(text), " "), longestToolError)
	}
	return j.show(a)
}

const longestToolError = 160

func (j *cases) shownValue(a answer) any {
	if _, isText := a.Value.(string); isText || a.threw {
		return j.sheet.steady(a.Text)
	}
	return j.sheet.steady(a.Value)
}

// mismatch words how a value is not as wanted, or is empty. Only an observation has a value from before.
func (j *cases) mismatch(subject string, want, before, got any) string {
	mismatch := match.CompareChange(want, before, got)
	if mismatch == nil {
		return ""
	}
	steady := j.sheet.steady
	redacted := match.CompareChange(steady(want), before, steady(got))
	// A change by so much is told by the detail, and not by the value after it.
	if redacted != nil && !match.UsesDelta(want) {
		j.keepWhole(subject, redacted)
	}
	return cmp.Or(redacted, mismatch).Describe(subject)
}
