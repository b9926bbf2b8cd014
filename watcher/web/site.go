package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

const tokenWarning = 30 * day

// siteView is one site on the overview. Its mark's text follows the site's name in a sentence.
type siteView struct {
	mark
	Name      string
	Open      bool
	Tested    moment
	Modes     []battery.Mode
	Rows      []row
	Incidents []incidentView
	// Guidance is that which belongs to no incident.
	Guidance []record.Guidance
	Warnings []string
	Gaps     []string
	Token    *mark

	visitorsMeetIt bool
}

// row is one environment of a site's grid.
type row struct {
	Env      string
	Versions []string
	Ships    string
	// Untested stands in place of the cells.
	Untested *mark
	Cells    []cell

	visitors bool
}

// cell is one mode of one environment. It is zero where the mode does not apply.
type cell struct {
	summary
	Link string
}

func newSiteView(site record.Site, now clock) siteView {
	view := siteView{
		Name: site.Name, Modes: battery.Modes(), Gaps: site.Gaps,
		Token: tokenMark(site.Token.Expiry, now), Tested: now.Ago(time.Time{}),
	}
	if installed := site.Environment(record.Installed); installed != nil {
		view.Tested = now.Ago(installed.TestedAt)
	}
	for _, env := range site.Environments {
		view.Rows = append(view.Rows, newRow(site, env, now))
		if site.Refusal == nil {
			view.Warnings = append(view.Warnings, env.WarningLines()...)
		}
	}
	view.Incidents, view.Guidance = newIncidentViews(site, now)
	view.visitorsMeetIt = slices.ContainsFunc(site.Incidents, record.Incident.VisitorsMeet)
	view.mark = view.sumUp(site, now)
	return view
}

// bySiteUrgency puts a site that visitors cannot use before one that only differs from its contract.
func bySiteUrgency(a, b siteView) int {
	switch {
	case a.Tone != b.Tone || a.visitorsMeetIt == b.visitorsMeetIt:
		return byUrgency(a.Tone, b.Tone)
	case a.visitorsMeetIt:
		return -1
	}
	return 1
}

// isDownIn reports whether the site no longer answers in a mode, which outdates a pass in any environment.
func isDownIn(site record.Site, mode battery.Mode) bool {
	down := site.Incident(record.Installed, record.SiteDown)
	return down != nil && slices.Contains(down.Modes, mode)
}

func newRow(site record.Site, env record.Environment, now clock) row {
	modes := byMode(env.Verdicts)
	r := row{Env: env.Name, visitors: env.VisitorsHave(), Versions: versions(env.On, modes)}
	if env.Name != record.Installed {
		r.Versions = swappedVersions(r.Versions, site.Environment(record.Installed))
	}
	if !env.ShipsOn.IsZero() {
		r.Ships = now.ships(env.ShipsOn)
	}
	if env.Untested != "" || len(env.Verdicts) == 0 {
		r.Versions = nil
		r.Untested = &mark{toneSkip, capitalize(cmp.Or(env.Untested, "not tested yet"))}
		switch {
		case site.FailsIn(env):
			r.Untested = &mark{toneFail, "Failed when it was last tested. " + r.Untested.Text}
		case env.Pending:
			r.Untested.Tone = toneStale
		}
		return r
	}
	for _, mode := range battery.Modes() {
		var c cell
		owed := slices.Contains(env.Owed, mode) || slices.Contains(env.EffectsOwed, mode)
		if verdicts := modes[mode]; len(verdicts) > 0 {
			c = cell{summarize(verdicts), runLink(site.Name, env, mode)}
			lasting := lists.Filter(env.Failures(), func(b record.Baseline) bool { return b.Mode == mode })
			stale := summary{mark{toneStale, "stale"}, "was " + c.Text}
			switch {
			case site.Refusal != nil:
				c.summary = stale
			case c.Tone.Trouble():
			case len(lasting) > 0:
				// The latest run was a safe one, and left out the checks that fail.
				c.summary = summary{mark{toneFail, fmt.Sprintf("%d fail", len(lasting))}, "when last run"}
			case owed, site.Awaits() != "", isDownIn(site, mode), now.stale(env.TestedAt):
				c.summary = stale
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
	return runAddress(env.Cycle, url.Values{"site": {site}}) + "#" + anchor(site, env.Name, string(mode))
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
