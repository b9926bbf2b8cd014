package decide

import (
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// waitingForEffects has been told as untested, because the day's one run with effects came before a deploy.
func waitingForEffects(t *testing.T) *rig {
	t.Helper()
	r := started(t, rationed, probed, func(r *rig) { r.Effects.PerDay = 1 }).deploy().cycle()
	return r.after(2 * time.Hour).cycle().open("untested").told("Inconclusive, Opened")
}

func TestAWaitForEffectsDoesNotHideAnOutageOfTheSafeCases(t *testing.T) {
	toldAfterItsOwnPatience := func(r *rig) {
		t.Helper()
		r.cycle().told("Inconclusive").after(2 * time.Hour).cycle().told("Inconclusive, Opened").cycle().told("Inconclusive")
	}
	toldAfterItsOwnPatience(waitingForEffects(t).spoil("native a", errs))

	noBrowser := waitingForEffects(t).spoil("native", errs)
	noBrowser.browser = ""
	toldAfterItsOwnPatience(noBrowser)

	// Only the server is down, which says nothing of the page.
	toldAfterItsOwnPatience(waitingForEffects(t).spoil("mcp", errs).spoil("native a", errs).cycle().cycle().open("down, untested"))
}

func TestASiteThatGoesDownWhileEffectsWaitIsToldOnce(t *testing.T) {
	r := waitingForEffects(t).spoil("", errs).cycle().cycle().open("down, untested").told("Inconclusive, Opened")
	r.after(2 * time.Hour).cycle().told("Inconclusive")
}

var resetFails = battery.Verdict{Status: battery.Error, Detail: "the reset failed: exit status 3", ResetFailed: true}

func TestAFailingResetIsToldAsSoonAsAnOutageButNotAsOne(t *testing.T) {
	r := started(t, channels("beta")).spoil("", resetFails).deploy()
	r.cycle().open("").advised(ResetFails)
	r.cycle().open("untested").told("Inconclusive, Opened").advised(ResetFails)

	r.spoil("", errs).cycle().open("down, untested").told("Inconclusive, Opened").advised(SiteIsDown)
	r.mend().cycle().open("").told("Resolved, Resolved")
}

func TestAFailingResetDoesNotHurryACandidatesOutage(t *testing.T) {
	r := started(t, channels("beta")).spoil("mcp", resetFails).spoil("native", resetFails, in("chrome-beta")).deploy()
	r.cycle().cycle().open("untested").advised(ResetFails, CouldNotRun)
}

func TestAFailingResetHidesNoOutageBesideIt(t *testing.T) {
	for _, down := range []battery.Mode{battery.Native, battery.MCP} {
		r := started(t).spoil("", resetFails).spoil(string(down), errs).deploy().cycle().cycle().open("down, untested")
		r.cycle().told("Inconclusive")
		if modes := r.Site.Incident(record.Installed, record.SiteDown).Modes; !slices.Equal(modes, []battery.Mode{down}) {
			t.Errorf("%s is down, and the incident has %s", down, modes)
		}
	}
}

func TestAFailingResetBesideAnotherErrorIsNoOutage(t *testing.T) {
	for _, modes := range [][]battery.Mode{{battery.MCP}, {battery.Polyfill, battery.Native}} {
		r := started(t, func(r *rig) { r.Modes, r.Effects.Modes = modes, modes })
		r.spoil("", resetFails).spoil("native", errs).deploy().cycle().cycle().open("untested")
	}
}

func TestAPageThatReturnsBeforeItsServerIsTold(t *testing.T) {
	r := started(t).spoil("", errs).deploy().cycle().cycle().open("down").cycle().told("Inconclusive")
	r.mend().spoil("mcp", errs).cycle().open("down").told("Inconclusive, Opened").cycle().told("Inconclusive")
}

func TestAServersOutageDoesNotHurryThePagesTrouble(t *testing.T) {
	started(t).spoil("mcp", errs).spoil("native a", errs).deploy().cycle().cycle().open("down")
}

func TestAServerIsDownThoughNoBrowserRan(t *testing.T) {
	r := started(t).spoil("mcp", errs).deploy()
	r.browser = ""
	r.cycle().cycle().open("down")
}
