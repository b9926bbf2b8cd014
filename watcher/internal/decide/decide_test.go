package decide

import (
	"fmt"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
)

const (
	beta, dev, stable = "chrome-beta", "chrome-dev", "chrome-stable"
	installed         = record.Installed
)

func TestWhatIsOwed(t *testing.T) {
	started(t).ran("first-run").told("FirstRun").cycle().ran("").after(day).cycle().ran("daily")
	started(t, with("", errs)).told("FirstRun, Inconclusive")
	started(t).after(-time.Hour).cycle().ran("daily")
	started(t).deploy().cycle().ran("deployed")
	started(t).upgrade().cycle().ran("setup-changed")
	started(t, probed).cycle().ran("probe safe")
	r := started(t, func(r *rig) { r.Probe = time.Hour })
	r.cycle().ran("").after(time.Hour).cycle().ran("probe safe")
	started(t, with("native a", wrong)).cycle().ran("recheck")
	started(t, with("native a", differs)).cycle().ran("")

	r = newRig(t, func(r *rig) { r.WatchesToken = true })
	expiry := r.Now.Add(time.Hour)
	r.amend = func(_ Ask, a *Answer) { a.Run.TokenExpiry = expiry }
	r.cycle().told("FirstRun, TokenExpires").cycle().ran("").after(time.Hour).cycle().ran("token-lapsed").cycle().ran("")

	// A run without the page says nothing about its token.
	r.spoil("mcp a", errs).deploy().cycle().amend = nil
	r.cycle().ran("retry").is("expiry", expiry, r.Site.Token.Expiry)
}

func TestRetriesBackOff(t *testing.T) {
	r := started(t, with("mcp a", errs)).told("FirstRun, Inconclusive")
	r.cycle().ran("retry").cycle().ran("retry").cycle().ran("")
	r.Scheduled = false
	r.cycle().ran("retry").mend().cycle().told("FirstRun").cycle().ran("")

	r = started(t, channels("beta"), with("native a", errs, in(beta)))
	r.cycle().ran("chrome-beta retry").cycle().ran("chrome-beta retry").cycle().ran("")
	// While installed cannot run the mode either, a candidate waits for it.
	r = started(t, channels("beta"), with("native a", errs)).advised(CouldNotRun)
	r.cycle().ran("retry").mend().cycle().ran("retry, chrome-beta retry")
}

func TestEffectsAreRationed(t *testing.T) {
	r := started(t, rationed, channels("beta")).ran("first-run, control safe, chrome-beta setup-changed safe")
	r.Site.Changes = []sources.Change{{Source: sources.KindSDK}}
	r.cycle().ran("upstream-changed safe").shows(installed, "pass, pass, pass")

	r = started(t, rationed, func(r *rig) { r.Effects.PerDay = 1 })
	r.deploy().spoil("native order", wrong).cycle().ran("deployed safe").shows(installed, "pass, skip, pass")
	r.cycle().ran("").after(23*time.Hour + 30*time.Minute).cycle().ran("effects-due, control safe").flipped("native order broke site unconfirmed")
	r.deploy().cycle().ran("deployed safe").shows(installed, "pass, fail, pass")

	r = started(t, func(r *rig) { r.Effects = Effects{Modes: r.Modes, PerDay: 0} })
	r.ran("first-run").is("ledger", 0, len(r.Effects.Ledger))

	r = started(t, rationed)
	r.is("what a sound site's control adds", 0, len(r.Site.Environments[0].SafeDifferences))
	r.Effects.Rationed = false
	r.deploy().cycle().is("ledger, once the site has a reset", 1, len(r.Effects.Ledger))

	// The ledger cannot be written.
	r = newRig(t, rationed)
	r.amend = func(_ Ask, a *Answer) { a.Run.Safe = true }
	r.cycle().ran("first-run safe")
	r.amend = nil
	r.cycle().ran("effects-due, control safe")

	// One attempt that reached the site is all there is. One that did not is made again.
	started(t, rationed, with("native order", errs)).mend().cycle().ran("retry safe").cycle().ran("")
	started(t, rationed, with("", errs)).mend().cycle().ran("recheck safe, effects-due, control safe")
	r = started(t, rationed, with("mcp", errs))
	r.cycle().ran("recheck safe")
}

func TestSafeRunsAreComparedWithSafeRuns(t *testing.T) {
	r := started(t, rationed, probed, with("native b", wrong, safe)).ran("first-run, control safe, control safe")
	r.cycle().flipped("").spoil("native b", hangs).cycle().flipped("native b broke unknown")
	// What passes once without effects does not need them.
	r = started(t, rationed, probed, with("native b", wrong, safe)).mend().cycle()
	r.spoil("native b", wrong).cycle().flipped("native b broke unknown")
	// Nothing that was skipped comes before a.
	r = started(t, rationed, probed, with("native a", wrong, safe)).ran("first-run, control safe")
	r.cycle().flipped("native a broke unknown")
	started(t, rationed, with("native b", wrong)).ran("first-run, control safe").mend().cycle().flipped("native b recovered unknown")
	started(t, rationed, with("native b", wrong, whole)).cycle().flipped("").cycle().flipped("").open("failing")
	started(t, rationed, probed, with("native b", known, safe)).ran("first-run, control safe").cycle().flipped("")

	// It hung, and now has a result that only a whole run can judge.
	r = started(t, rationed, channels("beta"), with("native b", wrong, safe), with("native b", hangs))
	r.flaws = r.flaws[:1]
	r.release("beta", "152.0.0.1").cycle().flipped("").shows(beta, "pass, skip, skip")
	started(t, rationed, with("native a", hangs)).spoil("native a", wrong).cycle().flipped("native a changed unknown")

	r = started(t, rationed, probed).spoil("", errs).cycle().shows(installed, "error, error, error")
	r.mend().cycle().shows(installed, "pass, pass, pass")
	started(t, rationed, probed, with("native order", skips)).spoil("", errs).cycle().mend().cycle().shows(installed, "pass, skip, pass")
	started(t, rationed, probed).spoil("native order", skips).deploy().cycle().cycle().shows(installed, "pass, skip, pass")
	r = started(t, rationed, probed)
	r.spoil("native b", errs).cycle().shows(installed, "pass, pass, error")
	r = started(t, rationed, probed).spoil("native", errs).spoil("native b", battery.Verdict{Status: battery.Error, Detail: "own"}).cycle()
	r.is("detail", "own", r.Site.Environments[0].Verdicts[2].Detail)
}

func TestAProbeThatDiffersIsSettledByAWholeRun(t *testing.T) {
	started(t, probed).spoil("native a", wrong).cycle().ran("control safe, probe-differed, confirm").flipped("native a broke unknown")
	r := started(t, probed, with("native a", wrong, safe))
	for range 2 {
		r.cycle().ran("control safe, probe-differed").flipped("")
	}
	r.spoil("native a", wrong).cycle().flipped("native a broke unknown")
}

func TestConfirming(t *testing.T) {
	first := as("")
	started(t).deploy().spoil("native a", wrong, first).cycle().flipped("").told("Flaky")
	started(t).deploy().spoil("native a", wrong).spoil("native b", errs, first).cycle().shows(installed, "fail, pass, pass")
	started(t).deploy().spoil("native a", wrong).spoil("native b", known, first).cycle().shows(installed, "fail, pass, known")
	started(t).deploy().spoil("native a", wrong).spoil("native b", skips).spoil("native b", errs, first).cycle().shows(installed, "fail, pass, error")
	started(t, rationed).deploy().spoil("native a", wrong, whole).cycle().told("Flaky")
	started(t, rationed).deploy().spoil("native b", wrong, whole).cycle().flipped("native b broke site unconfirmed")
	started(t, rationed).deploy().spoil("native b", wrong).cycle().flipped("native b broke site")
}

func TestFlips(t *testing.T) {
	started(t).spoil("native a", known).deploy().cycle().flipped("native a changed site").mend().deploy().cycle().flipped("native a recovered site")
	started(t, with("native a", errs)).mend().cycle().flipped("")
	started(t, with("native a", errs)).spoil("native a", wrong).cycle().flipped("native a broke unknown")
	started(t, channels("beta")).spoil("native a", known, in(beta)).deploy().cycle().flipped("")
	started(t, with("native a", wrong)).spoil("native a", errs).cycle().flipped("").open("failing")

	r := started(t).spoil("native a", battery.Verdict{ID: "c", Status: battery.Pass}).deploy().cycle()
	r.flipped("native c new battery, native a gone battery").is("baselines", 6, len(r.Site.Environments[0].Baselines))
	r.spoil("native a", battery.Verdict{ID: battery.CheckOriginTrial, Status: battery.Pass}).deploy().cycle().flipped("native origin_trial new site, native c gone battery")
	r.spoil("native a", battery.Verdict{ID: battery.CheckOriginTrial, Status: battery.Fail}).after(day).cycle().flipped("native origin_trial broke unknown")
	r.Modes = []battery.Mode{battery.Native, battery.MCP, battery.None}
	r.upgrade().cycle().told("")
}

func TestCause(t *testing.T) {
	upgraded := func(ask Ask) bool { return ask.Recipe.Browser.Version == "" }
	noOldBrowser := func(r *rig) {
		r.amend = func(ask Ask, a *Answer) {
			if ask.Purpose == record.HoldingBack {
				*a = Answer{NotRun: "gone"}
			}
		}
	}
	started(t).upgrade().spoil("native a", wrong, upgraded).cycle().flipped("native a broke chrome")
	started(t, rationed).upgrade().spoil("native a", wrong, upgraded).cycle().flipped("native a broke chrome")
	started(t, rationed).upgrade().spoil("native b", wrong, whole).cycle().flipped("native b broke chrome suspect unconfirmed")
	started(t).upgrade().spoil("native a", wrong).cycle().flipped("native a broke unknown")
	started(t).upgrade().deploy().spoil("native a", wrong).cycle().flipped("native a broke site")
	started(t, noOldBrowser).upgrade().spoil("native a", wrong).cycle().flipped("native a broke chrome suspect")
	started(t, noOldBrowser).upgrade().spoil("mcp a", wrong).cycle().flipped("mcp a broke unknown")
	started(t, noOldBrowser).upgrade().spoil("native a", wrong).spoil("mcp a", wrong).cycle().flipped("native a broke unknown, mcp a broke unknown")
	started(t, noOldBrowser).upgrade().spoil("native a", wrong).spoil("mcp a", hangs).spoil("mcp b", wrong).cycle().
		flipped("native a broke chrome suspect, mcp a broke unknown, mcp b broke unknown")
	started(t, with("mcp a", wrong)).upgrade().mend().cycle().flipped("mcp a recovered unknown")

	started(t).deploy().spoil("native a", wrong).spoil("native a", errs, as(record.Confirming)).cycle().flipped("native a broke site unconfirmed")

	// A wrapper script hides the upgrade.
	r := started(t).upgrade().spoil("native a", wrong, upgraded)
	r.amend = func(_ Ask, a *Answer) { a.Run.On.Browser.Version = r.browser }
	r.cycle().flipped("native a broke chrome suspect")

	// A deploy that could not be seen, before or now, is a suspect too.
	r = started(t, noOldBrowser).upgrade().spoil("native a", wrong)
	r.Unreadable = true
	r.cycle().flipped("native a broke unknown")
	r = started(t, noOldBrowser, func(r *rig) { r.Unreadable = true }).upgrade().spoil("native a", wrong)
	r.Unreadable = false
	r.cycle().flipped("native a broke unknown")

	r = started(t, func(r *rig) { r.Modes, r.polyfill = []battery.Mode{battery.Polyfill, battery.Native}, "p1" })
	r.spoil("polyfill b", wrong).after(day).cycle().flipped("polyfill b broke unknown").ran("daily, confirm")
	r.polyfill = "p2"
	r.spoil("polyfill a", wrong, func(ask Ask) bool { return ask.Recipe.Polyfill == "" }).spoil("native a", wrong).cycle()
	r.flipped("polyfill a broke polyfill, native a broke unknown").ran("recheck, confirm, hold-back")
}

func TestTheSiteAsACause(t *testing.T) {
	r := started(t).spoil("native a", wrong)
	r.Config, r.Setup = "edited", "k2"
	r.cycle().flipped("native a broke site").is("with no deploy", true, r.failure().NoDeploy)
	r = started(t).deploy().spoil("native a", wrong)
	r.Deploy = ""
	r.cycle().flipped("native a broke site").is("with no deploy", false, r.failure().NoDeploy)
	r = started(t).spoil("native a", wrong).after(day).cycle()
	r.is("with no deploy", false, r.failure().NoDeploy)
	started(t).deploy().spoil("native", errs).cycle().mend().spoil("native a", wrong).cycle().flipped("native a broke site")

	r = newRig(t)
	server := "1"
	r.amend = func(_ Ask, a *Answer) { a.Run.On.Server = server }
	r.cycle().spoil("mcp b", wrong).after(day).cycle().flipped("mcp b broke unknown")
	server = "2"
	r.spoil("mcp a", wrong).spoil("native a", hangs).cycle().flipped("native a broke unknown, mcp a broke site")

	// A deploy that safe runs have passed is not blamed for what they would have shown.
	spent := func() *rig {
		return started(t, rationed, probed, func(r *rig) { r.Effects.PerDay = 1 }).deploy().cycle()
	}
	spent().spoil("native a", wrong).cycle().flipped("native a broke unknown")
	spent().spoil("native a", wrong, as("")).spoil("native a", errs, as(record.Confirming)).cycle().flipped("native a broke unknown unconfirmed")
	spent().spoil("native a", wrong).after(2 * day).cycle().flipped("native a broke unknown")

	// Nor is what our own order changed.
	r = started(t, rationed).spoil("native order", wrong)
	r.amend = func(ask Ask, a *Answer) { a.DeployAfter = flag(!ask.Safe, "less stock") }
	r.after(day).cycle().flipped("native order broke unknown unconfirmed")
}

func TestACandidateIsBlamedByExperiment(t *testing.T) {
	breaks := func(options ...func(*rig)) *rig {
		return started(t, append(options, channels("beta"))...).release("beta", "152.0.0.1")
	}
	r := breaks().spoil("native a", wrong, in(beta)).cycle().ran("chrome-beta setup-changed, comparison, chrome-beta confirm")
	r.flipped("chrome-beta native a broke chrome").cycle().ran("").mend().release("beta", "153.0.0.1").cycle().flipped("chrome-beta native a recovered chrome")
	breaks().spoil("native a", wrong).cycle().flipped("native a broke unknown").open("failing")
	breaks().spoil("native a", errs).spoil("native a", wrong, in(beta)).cycle().flipped("chrome-beta native a broke unknown")
	breaks().release("beta", "150.0.0.1").spoil("native a", wrong, in(beta)).cycle().flipped("chrome-beta native a broke unknown")
	breaks().deploy().spoil("native a", wrong, in(beta)).cycle().flipped("chrome-beta native a broke chrome")
	started(t, channels("beta")).deploy().spoil("native a", wrong, in(beta)).cycle().flipped("chrome-beta native a broke site")
	r = started(t, channels("beta")).spoil("native a", wrong).deploy().cycle().mend().deploy().spoil("native a", wrong, in(beta)).cycle()
	r.flipped("native a recovered site, chrome-beta native a broke chrome")
	r = started(t, channels("beta"), with("native a", wrong, in(beta)))
	r.is("flipped from", battery.Pass, r.last.Flips[0].From)
	started(t, channels("stable"), with("native a", wrong, in(stable))).cycle().ran("chrome-stable recheck")

	// Its own failure outlasts one of installed's, and is not told again.
	r.spoil("native a", hangs).deploy().cycle().open("failing, chrome-beta failing")
	r.flaws = r.flaws[:1]
	r.deploy().cycle().flipped("native a recovered site")
	r.mend().deploy().cycle().flipped("chrome-beta native a recovered site").told("").open("")
	started(t, channels("beta"), with("native a", wrong, in(beta))).spoil("native a", hangs, in(beta)).deploy().cycle().flipped("chrome-beta native a changed site")
}

func TestACandidatesSafeRuns(t *testing.T) {
	started(t, rationed, channels("beta"), with("native b", wrong, safe)).shows(beta, "pass, skip, skip").flipped("")
	started(t, rationed, channels("beta"), with("native b", wrong, whole)).shows(beta, "pass, skip, pass")
	started(t, rationed, channels("beta"), with("native b", wrong, in(beta))).flipped("chrome-beta native b broke chrome")
	noControl := with("native b", errs, safe, in(installed))
	started(t, rationed, channels("beta"), noControl, with("native b", wrong, in(beta))).shows(beta, "pass, skip, error")
	started(t, rationed, channels("beta"), noControl).shows(beta, "pass, skip, pass")
	started(t, channels("beta"), with("native order", skips), with("native b", wrong, in(beta))).shows(beta, "pass, skip, fail")
	r := started(t, probed, channels("beta"), with("native b", wrong, safe)).cycle()
	r.spoil("native b", wrong, in(beta)).spoil("native b", errs, in(installed), whole).release("beta", "152.0.0.1").cycle().shows(beta, "pass, pass, fail")

	r = started(t, rationed, channels("beta"), with("native b", wrong, safe), with("native b", hangs, in(beta)))
	r.flaws = r.flaws[:1]
	r.deploy().cycle().flipped("chrome-beta native b recovered site").open("")
}

func TestRecoveredIntoSkip(t *testing.T) {
	failing := func(v battery.Verdict) record.Baseline { return record.Baseline{Verdict: v} }
	excused := battery.Verdict{Status: battery.Skip, Fault: battery.FaultEffect}
	got := []bool{
		recoveredIntoSkip(failing(hangs), excused),
		recoveredIntoSkip(failing(wrong), excused), recoveredIntoSkip(failing(passes), excused),
		recoveredIntoSkip(failing(hangs), skips), recoveredIntoSkip(failing(hangs), wrong),
	}
	newRig(t).is("recovered", []bool{true, false, false, false, false}, got)
}

func TestSkipBefore(t *testing.T) {
	for id, wanted := range map[string]string{"a": "", battery.CheckErrors: "order", battery.CheckContract: "order"} {
		v := battery.Verdict{ID: id}
		newRig(t).is(id, wanted, skipBefore([]battery.Verdict{v, {ID: "order", Status: battery.Skip}}, v))
	}
}

func TestAFamilyTellsAFailureOnce(t *testing.T) {
	candidates := func(ask Ask) bool { return ask.Env != installed }
	r := started(t, channels("beta", "dev", "stable"), with("native a", wrong, candidates))
	r.flipped("chrome-beta native a broke chrome, chrome-dev native a broke chrome echo, chrome-stable native a broke chrome")
	started(t, channels("beta", "dev"), with("native a", wrong, candidates), with("native a", hangs, in(dev))).
		flipped("chrome-beta native a broke chrome, chrome-dev native a broke chrome")
	started(t, channels("beta", "dev"), with("native a", wrong, candidates)).spoil("native a", hangs, candidates).deploy().cycle().
		flipped("chrome-beta native a changed site, chrome-dev native a changed site")
	started(t, channels("beta", "dev"), with("native a", wrong, candidates)).mend().deploy().cycle().
		flipped("chrome-beta native a recovered site echo, chrome-dev native a recovered site")
	started(t, channels("beta", "dev"), with("native a", wrong)).spoil("native a", passes, in(installed)).deploy().cycle().
		flipped("native a recovered site, chrome-beta native a broke chrome, chrome-dev native a broke chrome echo")
	started(t, channels("beta"), specChange(removed), with("native a", wrong, candidates)).
		flipped("chrome-beta native a broke chrome, spec-draft native a broke spec")
}

func TestABuildThatIsNotThereYet(t *testing.T) {
	r := started(t, channels("beta"))
	asked := 0
	pending := func(ask Ask, a *Answer) {
		if ask.Env == beta {
			a.NotRun, asked = "not yet", asked+1
		}
	}
	r.amend = pending
	r.release("beta", "152.0.0.1").cycle().advised().cycle().cycle().after(day).cycle().open("").is("looked for", 4, asked)
	r.amend = func(_ Ask, a *Answer) { a.Busy = true }
	r.cycle().is("pending while busy", true, r.Site.Environment(beta).Pending)
	r.amend = pending
	r.after(2 * day).cycle().open("chrome-beta untested")
	r.amend = nil
	r.cycle().told("Resolved")

	r.amend = func(_ Ask, a *Answer) { a.Busy = true }
	r.release("beta", "153.0.0.1").spoil("", errs).cycle().shows(beta, "error, error, error")
	r.facts.Download = false
	r.mend().cycle().ran("").shows(beta, "")

	// The back-off of an earlier build's errors does not hold.
	r = started(t, channels("beta"), with("native a", errs, in(beta))).after(time.Hour).cycle()
	r.amend, asked = pending, 0
	r.release("beta", "152.0.0.1").cycle().cycle().is("looked for", 2, asked)
}

func TestDown(t *testing.T) {
	r := started(t, probed, channels("beta")).spoil("", errs).cycle().open("")
	r.cycle().open("down").advised(SiteIsDown).told("Inconclusive, Opened").after(day).cycle().ran("daily").open("down")
	r.mend().cycle().told("Resolved").open("")

	started(t, with("mcp", errs), channels("beta")).ran("first-run, chrome-beta setup-changed").cycle().open("down")
	started(t, with("native", errs)).cycle().open("down")
	started(t, with("native a", errs)).cycle().open("")
	both := func(r *rig) { r.Modes = []battery.Mode{battery.None, battery.Native} }
	started(t, both, with("native", errs), channels("beta")).ran("first-run, chrome-beta setup-changed").cycle().open("")
	started(t, with("native", errs), func(r *rig) { r.browser = "" }).cycle().open("")
	started(t, with("", errs), func(r *rig) { r.amend = func(_ Ask, a *Answer) { a.LabFailed = true } }).cycle().open("")
	started(t, channels("beta"), with("native", errs), func(r *rig) { r.browser = "" }).ran("first-run, chrome-beta setup-changed")
}

func TestUntested(t *testing.T) {
	r := started(t, with("mcp a", errs)).cycle().open("").after(2 * time.Hour).cycle().open("untested")
	r.after(-5 * time.Hour).cycle().open("untested").told("Inconclusive")
	r.spoil("native a", errs).deploy().cycle().told("Inconclusive").after(2 * time.Hour).cycle().told("Inconclusive, Opened")

	r = started(t, with("mcp a", errs))
	since := r.Now
	r.spoil("native a", errs).deploy().cycle().is("since", since, r.Site.Environments[0].Outage.Since)
	r = started(t, with("native a", errs))
	r.spoil("mcp a", errs).deploy().cycle().is("since", since, r.Site.Environments[0].Outage.Since)

	r = started(t, channels("beta"), with("native a", errs, in(beta))).after(2 * time.Hour).cycle().open("chrome-beta untested")
	r.spoil("native a", errs).deploy().cycle().open("chrome-beta untested")
	started(t, with("native order", wrong)).spoil("native order", skips).cycle().advised(FailuresSkipped)
}

func TestIncidentsAreFollowedUp(t *testing.T) {
	r := started(t, with("native", wrong))
	r.Site.Incidents[0].Alert = "m1"
	r.cycle().is("follows", "", r.last.Follows).after(day).cycle().told("Reminder").is("evidence", r.Cycle, r.Site.Incidents[0].Run)
	r.spoil("native a", passes).cycle().is("follows", "m1", r.last.Follows)
	r.spoil("native a", wrong).cycle().is("alert, once it is worse", "", r.Site.Incidents[0].Alert)
	r.SnoozedUntil = r.Now.Add(2 * day)
	evidence := r.Cycle
	r.after(day).cycle().told("")
	r.spoil("native", errs).spoil("native order", skips).after(day)
	r.amend = func(_ Ask, a *Answer) { a.LabFailed = true }
	r.cycle().is("evidence", evidence, r.Site.Incidents[0].Run)

	r = started(t, with("mcp a", errs)).after(2 * time.Hour).cycle()
	r.Site.Incidents[0].Alert = "m1"
	r.spoil("native a", known).deploy().cycle().is("follows", "", r.last.Follows)
}

func TestARefusedBattery(t *testing.T) {
	r := started(t, with("native a", errs), specChange(removed), with("native a", wrong, in(record.SpecDraft)))
	modes := r.Modes
	r.Refusal, r.Modes = &record.Refusal{Text: "edited"}, nil
	r.cycle().told("Opened").is("rehearsal", 1, len(r.Site.Rehearsal))
	opened := r.Cycle
	r.after(day).cycle().is("evidence", opened, r.Site.Incidents[0].Run)

	r = started(t)
	r.Refusal = &record.Refusal{Text: "edited"}
	r.cycle().advised(BrokenSeal)
	r.Refusal, r.Modes = nil, modes
	r.cycle().told("Resolved").ran("setup-changed")
	r.Refusal = &record.Refusal{Text: "edited"}
	r.cycle()
	r.Refusal, r.Seal = nil, "s2"
	r.cycle().told("Refrozen")

	r = started(t, with("mcp a", errs)).after(2 * time.Hour).cycle().mend()
	r.Seal, r.Setup = "s2", "k2"
	r.cycle().told("Refrozen, FirstRun, Resolved")
}

func TestACandidateThatEnds(t *testing.T) {
	r := started(t, channels("beta"), with("native a", wrong, in(beta)))
	r.facts.Channels = nil
	r.cycle().told("Dropped")
	r = started(t, channels("beta"), with("native a", wrong, in(beta)))
	r.facts.Download = false
	r.cycle().told("Dropped")
	r = started(t, channels("beta"), with("native a", wrong, in(beta)))
	r.facts.Channels, r.browser = nil, "151.0.0.1"
	r.after(day).cycle().told("")

	// A later release may have stored a kind that this one does not know.
	r = started(t)
	r.Site.Environments = append(r.Site.Environments, record.Environment{Name: "other"})
	r.Site.Incidents = []record.Incident{{Env: "other", Kind: record.ChecksFail}}
	r.cycle().told("Dropped")
}

func TestShipping(t *testing.T) {
	shipsIn := func(wait time.Duration) func(*rig) {
		return func(r *rig) {
			day := r.Now.Add(wait)
			r.amend = func(_ Ask, a *Answer) { a.ShipsOn = day }
		}
	}
	candidates := func(ask Ask) bool { return ask.Env != installed }
	r := started(t, channels("beta", "dev"), shipsIn(9*day), with("native a", wrong, candidates))
	r.after(day).cycle().told("").after(day).cycle().told("ShipsSoon").after(day).cycle().told("")
	started(t, channels("beta"), shipsIn(day), with("native a", wrong, candidates)).told("FirstRun")
	started(t, channels("beta"), shipsIn(day)).cycle().told("")
	r = started(t, channels("beta"), with("native a", wrong, candidates))
	r.is("warned with no date", false, r.Site.Environment(beta).ShipWarned)
}

var removed = spec.Change{Op: spec.Removed, Name: "Tool.title", Breaking: true}

func specChange(changes ...spec.Change) func(*rig) {
	return func(r *rig) { r.Site.Changes = []sources.Change{{Spec: &spec.Diff{Changes: changes}}} }
}

func TestRehearsal(t *testing.T) {
	moved := spec.Change{Op: spec.Moved, Name: "Tool.label", To: "Tool.title", Breaking: true}
	for name, test := range map[string]struct {
		changes []spec.Change
		left    int
	}{
		"removed":       {[]spec.Change{removed}, 1},
		"not breaking":  {[]spec.Change{{Op: spec.Removed, Name: "A"}}, 0},
		"changed":       {[]spec.Change{removed, {Op: spec.Changed, Name: "Tool.title", Breaking: true}}, 1},
		"another added": {[]spec.Change{removed, {Op: spec.Added, Name: "A"}}, 1},
		"added again":   {[]spec.Change{removed, {Op: spec.Added, Name: "Tool.title"}}, 0},
		"moved back":    {[]spec.Change{removed, moved}, 1},
	} {
		r := started(t, specChange(test.changes...), with("native a", wrong, in(record.SpecDraft)))
		r.is(name, test.left, len(r.Site.Rehearsal))
	}
	started(t, specChange(removed)).told("FirstRun, RehearsalPassed")
	started(t, channels("beta")).told("FirstRun").shows(beta, "pass, pass, pass")
	r := started(t, specChange(removed), func(r *rig) { r.Modes = r.Modes[1:] })
	r.is("with no native mode", 0, len(r.Site.Rehearsal))

	caughtUp := func(r *rig) { r.amend = func(ask Ask, a *Answer) { a.Run.CaughtUp = ask.Recipe.Reshape } }
	started(t, specChange(removed), caughtUp).told("FirstRun, NotRehearsed")
	started(t, specChange(removed), caughtUp, with("native a", errs, in(record.SpecDraft))).told("FirstRun, Inconclusive")
	started(t, specChange(removed), func(r *rig) {
		r.amend = func(ask Ask, a *Answer) { a.Run.Unrehearsed = ask.Recipe.Reshape }
	}).told("FirstRun, NotRehearsed")
}

func TestEngines(t *testing.T) {
	r, abilities := newRig(t), map[string]string{"input": "text"}
	r.amend = func(_ Ask, a *Answer) {
		a.Run.Abilities = map[battery.Mode]map[string]string{battery.Native: abilities}
	}
	r.cycle().told("FirstRun").deploy().cycle().told("")
	abilities = map[string]string{"input": "object"}
	r.deploy().cycle().told("AbilitiesChanged")
	r.amend = nil
	r.deploy().cycle().told("")

	excused := battery.Verdict{Status: battery.Pass, Excused: []string{"form"}}
	started(t, with("native a", excused)).told("FirstRun")
	started(t).spoil("native a", excused).deploy().cycle().told("ToolsLost").deploy().cycle().told("")
}

func TestGrounds(t *testing.T) {
	changes := []record.SpecChange{{Change: spec.Change{Name: "Tool.title"}}, {Change: spec.Change{Name: "Hints.old", To: "Hints.readOnlyHint"}}}
	failure := func(fault battery.Fault, differences ...battery.Difference) record.Baseline {
		return record.Baseline{Verdict: battery.Verdict{Status: battery.Fail, Fault: fault, Differences: differences}}
	}
	by := func(cause record.Cause, proven bool, b record.Baseline) record.Baseline {
		b.Cause, b.Proven = cause, proven
		return b
	}
	lifecycle := failure(battery.FaultLifecycle, battery.Difference{Field: "title"})
	lifecycle.ID = battery.CheckLifecycle
	for name, test := range map[string]struct {
		failure record.Baseline
		ground  Ground
	}{
		"a hang":                       {by(record.ByChrome, true, failure(battery.FaultHang)), RealFault},
		"a proven upgrade":             {by(record.ByChrome, true, failure(battery.FaultContract)), UpgradeProven},
		"a hint, by a proven upgrade":  {by(record.ByChrome, true, failure(battery.FaultSafetyHint)), UpgradeProven},
		"a suspected upgrade":          {by(record.ByChrome, false, failure(battery.FaultContract)), UpgradeSuspected},
		"proven of another cause":      {by(record.BySite, true, failure(battery.FaultContract)), Unexplained},
		"dropped by the browser":       {failure(battery.FaultContract, battery.Difference{Uncarried: true}), BrowserDropsIt},
		"partly dropped":               {failure(battery.FaultContract, battery.Difference{Uncarried: true}, battery.Difference{}), Unexplained},
		"named by the spec":            {failure(battery.FaultContract, battery.Difference{Field: "title", Want: "1"}), SpecChangedIt},
		"inside what the spec named":   {failure(battery.FaultContract, battery.Difference{Field: "title", Want: "1", Got: "2"}), Unexplained},
		"a hint that the spec renamed": {failure(battery.FaultContract, battery.Difference{Field: "annotations.readOnlyHint", Want: "1", Got: "2"}), SpecChangedIt},
		"partly named by the spec":     {failure(battery.FaultContract, battery.Difference{Field: "name"}, battery.Difference{Field: "title"}), Unexplained},
		"a lifecycle":                  {lifecycle, RealFault},
	} {
		newRig(t).is(name, test.ground, groundOf(test.failure, false, changes))
	}
}

func TestKnownEntries(t *testing.T) {
	plain := record.Baseline{Verdict: differs}
	plain.ID = battery.CheckContract
	proven := func(cause record.Cause, b record.Baseline) record.Baseline {
		b.Cause, b.Proven = cause, true
		return b
	}
	dropped, partly, lifecycle := plain, plain, proven(record.ByPolyfill, plain)
	dropped.Differences = []battery.Difference{{Uncarried: true}}
	partly.Differences = []battery.Difference{{Uncarried: true}, {}}
	lifecycle.ID = battery.CheckLifecycle
	for _, test := range []struct {
		env     string
		failure record.Baseline
		entry   string
	}{
		{beta, plain, "for 156"},
		{record.PolyfillLatest, plain, "for"},
		{installed, dropped, "for 156"},
		{installed, partly, ""},
		{installed, proven(record.ByChrome, dropped), "for 156"},
		{installed, proven(record.ByChrome, plain), ""},
		{installed, proven(record.ByPolyfill, plain), "for"},
		{installed, lifecycle, ""},
	} {
		env := record.Environment{Name: test.env, Baselines: []record.Baseline{test.failure}, On: record.Conditions{Browser: record.Browser{Version: "156"}}}
		want(newRig(t), fmt.Sprintf("%+v", test), test.entry, adviseOnFailures(env, nil).Known, func(e KnownEntry) string { return "for " + e.Browser })
	}
}

func TestProofCoversOnlyWhatTheUpgradeBroke(t *testing.T) {
	upgraded := func(ask Ask) bool { return ask.Purpose != record.HoldingBack }
	further := battery.Verdict{Status: battery.Fail, Fault: battery.FaultSafetyHint}
	started(t, with("native a", differs)).upgrade().spoil("native a", further, upgraded).cycle().advised(RealFault)
	r := started(t).upgrade().spoil("native a", differs, upgraded).cycle().advised(UpgradeProven)
	r.browser, r.Setup = "157.0.0.1", "k3"
	r.mend().spoil("native a", differs).spoil("native a", further, upgraded).cycle().advised(UpgradeProven)
	r.spoil("native a", differs).deploy().cycle().is("proven", false, r.failure().Proven)
}
