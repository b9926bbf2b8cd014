package web

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// sumUp words a site's standing. Its text follows the site's name in a sentence.
func (v siteView) sumUp(site record.Site, now clock) mark {
	standing := site.Standing(false)
	outcome := standing.Outcome
	worst, _ := lists.Find(standing.Incidents, func(i record.Incident) bool { return !i.Ahead })
	today, ahead := failingEnvironments(site)
	switch {
	case worst.Kind == record.SiteDown && worst.OnlyServer():
		return mark{toneFail, "has an MCP server that is down, or turns watcher away"}
	case worst.Kind == record.SiteDown:
		return mark{toneFail, "is down, or turns watcher away"}
	case outcome == battery.Refused && site.Refusal.Invalid:
		return mark{toneRefused, "has an invalid battery"}
	case outcome == battery.Refused:
		return mark{toneRefused, "has a battery that was refused"}
	case len(today) > 0 && !slices.ContainsFunc(today, failsInLatestRun):
		return mark{toneFail, "was failing when it could last be tested"}
	case len(today) > 0 && worst.Kind == record.ChecksFail && worst.Summary != "":
		return mark{toneFail, "is failing: " + worst.Summary}
	case len(today) > 0:
		return mark{toneFail, "is failing"}
	case site.Awaits() != "":
		return mark{toneStale, site.Awaits()}
	case len(ahead) > 0:
		return mark{toneWarning, v.troubleAhead(ahead, now)}
	case batteryIsAhead(site):
		return mark{toneWarning, "has a battery that is ahead of its deploy"}
	case outcome != battery.Passed || v.shows(toneUnknown) || len(standing.Incidents) > 0:
		return mark{toneUnknown, "could not be fully tested"}
	case v.shows(toneStale):
		return mark{toneStale, "has out-of-date verdicts"}
	case v.Token != nil && v.Token.Tone.Trouble():
		return mark{v.Token.Tone, "needs a new origin-trial token"}
	case !v.shows(tonePass):
		return mark{toneUnknown, "has no check that passes"}
	}
	return mark{tonePass, "passes"}
}

// failingEnvironments splits those with a failure by whether visitors have them.
func failingEnvironments(site record.Site) (today, ahead []record.Environment) {
	for _, env := range site.Environments {
		switch {
		case !site.FailsIn(env):
		case batteryIsAhead(site) && (env.Name == record.Installed || len(failingChecks(env)) == 0):
			// It fails only as installed does, on what is not deployed yet.
		case env.VisitorsHave():
			today = append(today, env)
		default:
			ahead = append(ahead, env)
		}
	}
	return today, ahead
}

func batteryIsAhead(site record.Site) bool {
	failing := site.Incident(record.Installed, record.ChecksFail)
	return failing != nil && failing.Ahead
}

func failsInLatestRun(env record.Environment) bool { return record.TallyOf(env.Verdicts).Failed > 0 }

// troubleAhead says that visitors are fine only on fresh evidence, and only until the first failing build ships.
func (v siteView) troubleAhead(failing []record.Environment, now clock) string {
	var titles []string
	var first record.Environment
	for _, env := range failing {
		titles = append(titles, envTitle(env.Name))
		if !env.ShipsOn.IsZero() && (first.ShipsOn.IsZero() || env.ShipsOn.Before(first.ShipsOn)) {
			first = env
		}
	}
	fails := "fails in " + some(titles, 2)
	inDoubt := now.cyclesStopped || v.Token != nil && v.Token.Tone == toneFail || slices.ContainsFunc(v.Rows, func(r row) bool {
		return r.visitors && slices.ContainsFunc(r.Cells, func(c cell) bool { return c.Tone != "" && c.Tone.Trouble() })
	})
	switch {
	case first.ShipsOn.IsZero() && inDoubt:
		return fails
	case first.ShipsOn.IsZero():
		return "is fine for visitors today, but " + fails
	case inDoubt || !first.ShipsOn.After(now.Now):
		return fails + "; it " + now.ships(first.ShipsOn)
	}
	return "is fine for visitors until " + first.ShipsOn.UTC().Format("2 Jan") + ", but " + fails
}

func (v siteView) shows(t tone) bool {
	return slices.ContainsFunc(v.Rows, func(r row) bool {
		return slices.ContainsFunc(r.Cells, func(c cell) bool { return c.Tone == t })
	})
}
