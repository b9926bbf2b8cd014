package runner

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
)

// pageChecks judges one of the modes that use a browser.
type pageChecks struct {
	*session
	sheet *sheet
	// told holds the diagnoses that a verdict already has.
	told   []string
	losses agentLosses
	// walk is how the routes went in mode none.
	walk routeWalk
}

func (r *run) checkPage(ctx context.Context, sheet *sheet) {
	if !r.Environment.Browser.has(sheet.mode) {
		sheet.finish(ctx, skipError("Firefox has no WebMCP of its own"))
		return
	}
	if r.Environment.Browser.Firefox {
		select {
		case r.firefoxTurn <- struct{}{}:
			defer func() { <-r.firefoxTurn }()
		case <-ctx.Done():
			sheet.finish(ctx, errStopped)
			return
		}
	}
	p := &pageChecks{session: &session{run: r, mode: sheet.mode, runID: sheet.runID}, sheet: sheet}
	defer p.close()
	defer p.keepFindings(ctx)
	sheet.onFailure = func(v *battery.Verdict, began time.Time) { p.explainFailure(ctx, v, began) }
	cases := newCases(sheet, p.session, p.session)
	resumer := &resumer{pageChecks: p, cases: cases}
	if r.Environment.Browser.remote() {
		sheet.through = resumer.judge
	}

	err := p.begin(ctx)
	if err == nil {
		err = p.resetOrSeeOutage(ctx)
	}
	if err == nil {
		err = resumer.persist(ctx, func() error { return p.visit(ctx) })
		err = cmp.Or(p.leftTheBuild(), err)
	}
	if crash, ok := errors.AsType[*loginCrash](err); ok {
		sheet.check(ctx, battery.CheckErrors, crash.judge)
	}
	if err != nil {
		sheet.finish(ctx, err)
		return
	}
	if p.mode == battery.None && sheet.blank(battery.CheckErrors) >= 0 {
		p.walk.err = resumer.persist(ctx, func() error {
			p.walk = p.walkRoutes(ctx)
			return p.walk.err
		})
	}
	sheet.check(ctx, battery.CheckFallback, p.checkFallback)
	sheet.check(ctx, battery.CheckContract, p.checkContract)
	sheet.check(ctx, battery.CheckAgents, p.checkAgents)
	if len(sheet.cases) > 0 {
		p.untouched = p.untouched && !p.owesCasesANewTab()
		cases.stopped = p.visit(ctx)
		cases.check(ctx)
	}
	sheet.check(ctx, battery.CheckErrors, p.checkErrors)
	cases.cleanUp(ctx)
	sheet.check(ctx, battery.CheckLifecycle, p.checkLifecycle)
	sheet.check(ctx, battery.CheckTeardown, p.checkTeardown)
	sheet.check(ctx, battery.CheckBFCache, p.checkBFCache)
	sheet.check(ctx, battery.CheckOriginTrial, p.checkOriginTrial)
}

// resetOrSeeOutage visits a hosted page after a reset that failed, since a site that is down fails its reset too.
func (s *session) resetOrSeeOutage(ctx context.Context) error {
	resetErr := s.reset(ctx)
	if hosted := s.Site.Files == nil && s.Site.Serve == nil; resetErr != nil && hosted {
		return outageBehind(resetErr, s.visit(ctx))
	}
	return resetErr
}

func (p *pageChecks) checkFallback(ctx context.Context) (battery.Verdict, error) {
	if err := p.visit(ctx); err != nil {
		return battery.Verdict{}, err
	}
	steps := p.Battery.Driver.Fallback
	return passed("a person can do it without the API, in %s", words.Count(len(steps), "step")), p.act(ctx, steps)
}

func (p *pageChecks) checkErrors(ctx context.Context) (battery.Verdict, error) {
	err := cmp.Or(p.broken, p.walk.err)
	if err == nil {
		err = p.tab.Linger(ctx)
	}
	findings := p.scriptErrors(p.seen().problems)
	if err == nil && len(findings) == 0 {
		findings, err = p.comeBack(ctx)
	}
	if err := p.leftTheBuild(); err != nil {
		return battery.Verdict{}, err
	}
	if p.neverReady {
		findings = append(findings, "the page never became ready: nothing matches "+p.Battery.Driver.Ready)
	}
	if len(findings) > 0 {
		return failed(battery.FaultScript, "%s", summarize(findings)), nil
	}
	v := passed("no JavaScript error")
	v.Notes = p.walk.unreached
	return v, err
}

func (s *session) ignores(text string) bool {
	return slices.ContainsFunc(s.Battery.Driver.Ignore, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}
