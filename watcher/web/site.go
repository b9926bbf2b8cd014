package web

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

const (
	maxShownFindings = 6
	tokenWarning     = 30 * day
)

// siteView is one site on the overview. Its mark's text follows the site's name in a sentence.
type siteView struct {
	mark
	Name         string
	Open         bool
	Tested       moment
	Refusal      *record.Refusal
	Modes        []battery.Mode
	Rows         []row
	Findings     []finding
	MoreFindings int
	Guidance     []record.Guidance
	Gaps         []string
	Token        *mark
}

// row is one environment of a site's grid.
type row struct {
	Env      string
	Versions []string
	Ships    string
	// Untested stands in place of the cells.
	Untested *mark
	Cells    []cell
}

// cell is one mode of one environment. It is zero where the mode does not apply.
type cell struct {
	summary
	Link string
}

// finding is a reason why checks do not pass, with all the checks that share it.
type finding struct {
	mark
	Env     string
	Mode    battery.Mode
	ids     []string
	Since   moment
	Because string
	Link    string
}

// Checks names the checks.
func (f finding) Checks() string { return some(f.ids, 4) }

func newSiteView(site record.Site, now clock) siteView {
	view := siteView{
		Name: site.Name, Refusal: site.Refusal, Modes: battery.Modes(), Gaps: site.Gaps,
		Token: tokenMark(site.Token.Expiry, now), Tested: now.Ago(time.Time{}),
	}
	if installed := site.Environment(record.Installed); installed != nil {
		view.Tested = now.Ago(installed.TestedAt)
	}
	var findings []finding
	for _, env := range site.Environments {
		view.Rows = append(view.Rows, newRow(site, env, now))
		if site.Refusal == nil {
			findings = addFindings(findings, site.Name, env, now)
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return byUrgency(a.Tone, b.Tone) })
	view.Findings, view.MoreFindings = firstOf(findings, maxShownFindings)
	view.mark = view.sumUp(site)
	for _, g := range worthShowing(site.Guidance) {
		g.Site, g.Evidence = "", slices.DeleteFunc(slices.Clone(g.Evidence), view.says)
		view.Guidance = append(view.Guidance, g)
	}
	return view
}

// says reports whether the site's section has this text already.
func (v siteView) says(text string) bool {
	return v.Refusal != nil && v.Refusal.Text == text || slices.ContainsFunc(v.Findings, func(f finding) bool { return f.Text == text })
}

func (v siteView) sumUp(site record.Site) mark {
	outcome := site.Outcome(false)
	failingAhead := v.environmentsWith(toneFail)
	switch {
	case outcome == battery.Refused && site.Refusal.Invalid:
		return mark{toneRefused, "has an invalid battery"}
	case outcome == battery.Refused:
		return mark{toneRefused, "has a battery that was refused"}
	case outcome == battery.Failed:
		return mark{toneFail, "is failing"}
	case failedWhenLastKnown(site):
		return mark{toneFail, "was failing when it could last be tested"}
	case len(failingAhead) > 0:
		return mark{toneWarning, "fails in " + some(failingAhead, 2)}
	case outcome != battery.Passed || len(v.environmentsWith(toneUnknown)) > 0:
		return mark{toneUnknown, "could not be fully tested"}
	case len(v.environmentsWith(toneStale)) > 0:
		return mark{toneStale, "has out-of-date verdicts"}
	case v.Token != nil && v.Token.Tone.Trouble():
		return mark{v.Token.Tone, "needs a new origin-trial token"}
	case len(v.environmentsWith(tonePass)) == 0:
		return mark{toneUnknown, "has no check that passes"}
	}
	return mark{tonePass, "passes"}
}

// failedWhenLastKnown keeps an outage from hiding a failure that visitors have.
func failedWhenLastKnown(site record.Site) bool {
	return slices.ContainsFunc(site.Environments, func(env record.Environment) bool {
		return record.AffectsVisitors(env.Name) && len(env.Failures()) > 0
	})
}

func (v siteView) environmentsWith(t tone) []string {
	var titles []string
	for _, r := range v.Rows {
		if slices.ContainsFunc(r.Cells, func(c cell) bool { return c.Tone == t }) {
			titles = append(titles, envTitle(r.Env))
		}
	}
	return titles
}

func newRow(site record.Site, env record.Environment, now clock) row {
	modes := byMode(env.Verdicts)
	r := row{Env: env.Name, Versions: versions(env.On, modes)}
	if env.Name != record.Installed {
		r.Versions = swappedVersions(r.Versions, site.Environment(record.Installed))
	}
	if !env.ShipsOn.IsZero() && !env.ShipsOn.Before(now.Now.Truncate(day)) {
		r.Ships = fmt.Sprintf("ships %s, %s", now.until(env.ShipsOn), env.ShipsOn.UTC().Format("2 Jan"))
	}
	if env.Untested != "" || len(env.Verdicts) == 0 {
		r.Versions = nil
		r.Untested = &mark{toneSkip, capitalize(cmp.Or(env.Untested, "not tested yet"))}
		if env.Pending {
			r.Untested.Tone = toneStale
		}
		return r
	}
	for _, mode := range battery.Modes() {
		var c cell
		owed := slices.Contains(env.Owed, mode)
		if verdicts := modes[mode]; len(verdicts) > 0 {
			c = cell{summarize(verdicts), runLink(site.Name, env, mode)}
			old := now.stale(env.TestedAt)
			if site.Refusal != nil || !c.Tone.Trouble() && (owed || old) {
				c.summary = summary{mark{toneStale, "stale"}, "was " + c.Text}
			}
		} else if owed {
			c.mark = mark{toneStale, "owed"}
		}
		r.Cells = append(r.Cells, c)
	}
	return r
}

// swappedVersions leaves what a candidate has that installed has not, if there is any such.
func swappedVersions(all []string, installed *record.Environment) []string {
	if installed == nil {
		return all
	}
	shared := versions(installed.On, byMode(installed.Verdicts))
	own := slices.DeleteFunc(slices.Clone(all), func(v string) bool { return slices.Contains(shared, v) })
	if len(own) == 0 {
		own, _ = firstOf(all, 1)
	}
	return own
}

func runLink(site string, env record.Environment, mode battery.Mode) string {
	if env.Cycle == 0 {
		return ""
	}
	return fmt.Sprintf("runs/%d#%s", env.Cycle, anchor(site, env.Name, string(mode)))
}

// addFindings adds what fails in an environment, unless it fails in installed too, and what left it inconclusive.
func addFindings(findings []finding, site string, env record.Environment, now clock) []finding {
	modes := byMode(env.Verdicts)
	for _, v := range env.Verdicts {
		if v.Status == battery.Pass || v.Status == battery.Known {
			continue
		}
		var baseline record.Baseline
		if i := slices.IndexFunc(env.Baselines, func(b record.Baseline) bool { return b.Mode == v.Mode && b.ID == v.ID }); i >= 0 {
			baseline = env.Baselines[i]
		}
		f := finding{mark: mark{statusTone(v.Status), v.Detail}, Env: env.Name, Mode: v.Mode, Link: runLink(site, env, v.Mode)}
		if v.Status == battery.Error || v.Status == battery.Skip && summarize(modes[v.Mode]).Tone == toneUnknown {
			f.Since = now.Ago(env.Outage.Since)
			findings = mergeFinding(findings, f, v.ID)
		}
		if baseline.Failing() {
			f.Tone, f.Since = toneFail, now.Ago(baseline.Since)
			f.Because = baseline.Because
			if v.Status != battery.Fail {
				f.Text = baseline.Detail
			}
		}
		if f.Tone == toneFail && !baseline.Shared {
			findings = mergeFinding(findings, f, v.ID)
		}
	}
	return findings
}

func mergeFinding(findings []finding, f finding, id string) []finding {
	i := slices.IndexFunc(findings, func(g finding) bool { return g.mark == f.mark && g.Env == f.Env && g.Mode == f.Mode })
	if i < 0 {
		i, findings = len(findings), append(findings, f)
	}
	findings[i].ids = append(findings[i].ids, id)
	return findings
}

func tokenMark(expiry time.Time, now clock) *mark {
	if expiry.IsZero() {
		return nil
	}
	when := now.until(expiry) + ", " + date(expiry)
	switch left := expiry.Sub(now.Now); {
	case left <= 0:
		return &mark{toneFail, "The origin-trial token expired " + when}
	case left <= tokenWarning:
		return &mark{toneWarning, "The origin-trial token expires " + when}
	}
	return &mark{toneNeutral, "The origin-trial token expires " + when}
}
