package runner

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/words"
)

// pageChecks judges one of the modes that use a browser.
type pageChecks struct {
	*session
	sheet *sheet
	// told holds the diagnoses that a verdict already has.
	told []string
}

func (r *run) checkPage(ctx context.Context, sheet *sheet) {
	p := &pageChecks{session: &session{run: r, mode: sheet.mode, runID: sheet.runID}, sheet: sheet}
	defer p.close()
	defer p.keepFindings()
	sheet.onFailure = func() []string { return p.explainFailure(ctx) }

	err := p.begin(ctx)
	if err == nil {
		err = r.reset(ctx)
	}
	if err == nil {
		err = p.visit(ctx)
	}
	if err != nil {
		sheet.finish(ctx, err)
		return
	}
	sheet.check(ctx, battery.CheckFallback, p.checkFallback)
	sheet.check(ctx, battery.CheckContract, p.checkContract)
	if len(sheet.cases) > 0 {
		cases := newCases(sheet, p.session, p.session)
		cases.stopped = p.visit(ctx)
		cases.check(ctx)
	}
	sheet.check(ctx, battery.CheckErrors, p.checkErrors)
	sheet.check(ctx, battery.CheckLifecycle, p.checkLifecycle)
	sheet.check(ctx, battery.CheckTeardown, p.checkTeardown)
	sheet.check(ctx, battery.CheckBFCache, p.checkBFCache)
	sheet.check(ctx, battery.CheckOriginTrial, p.checkOriginTrial)
}

// explainFailure takes the screenshot at the first failure, and returns the diagnoses that are new.
func (p *pageChecks) explainFailure(ctx context.Context) []string {
	if p.tab != nil && !p.sheet.failed {
		p.sheet.evidence.Screenshot = p.tab.Screenshot(ctx)
	}
	notes := without(p.diagnose(), p.told)
	p.told = append(p.told, notes...)
	return notes
}

func (p *pageChecks) keepFindings() {
	const consoleLines = 100
	seen := p.seen()
	p.sheet.evidence.Console = seen.console[max(0, len(seen.console)-consoleLines):]
	var usage []Use
	for _, use := range seen.uses {
		usage = append(usage, Use{Name: p.line(use.Name), At: p.line(use.At), Missing: use.Missing})
	}
	slices.SortStableFunc(usage, func(a, b Use) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.At, b.At)) })
	p.record(func(result *Result) {
		// What is missing depends on the engine, and the browser's is the one that the spec describes.
		if len(usage) > 0 && (p.mode == battery.Native || result.Usage == nil) {
			result.Usage = slices.Compact(usage)
		}
	})
}

func (p *pageChecks) checkFallback(ctx context.Context) (battery.Verdict, error) {
	steps := p.Battery.Driver.Fallback
	return passed("a person can do it without the API, in %s", words.Count(len(steps), "step")), p.act(ctx, steps)
}

func (p *pageChecks) checkErrors(ctx context.Context) (battery.Verdict, error) {
	err := p.broken
	if err == nil {
		err = p.tab.Linger(ctx)
	}
	findings := p.scriptErrors(p.seen().problems)
	if p.neverReady {
		findings = append(findings, "the page never became ready: nothing matches "+p.Battery.Driver.Ready)
	}
	if len(findings) > 0 {
		return failed(battery.FaultScript, "%s", summarize(findings)), nil
	}
	return passed("no JavaScript error"), err
}

// scriptErrors words the problems that the driver does not ignore, each once.
func (s *session) scriptErrors(problems []browser.Problem) []string {
	var findings []string
	for _, problem := range problems {
		ignored := s.ignores(problem.Text) || problem.URL != "" && s.ignores(problem.URL)
		text := match.Clip(s.line(problem.Text), 400)
		if problem.At != "" {
			text += " (" + problem.At + ")"
		}
		if !ignored && !slices.Contains(findings, text) {
			findings = append(findings, text)
		}
	}
	return findings
}

func (s *session) ignores(text string) bool {
	return slices.ContainsFunc(s.Battery.Driver.Ignore, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}
