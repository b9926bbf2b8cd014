package decide

import (
	"testing"

	"webmcp-watcher/watcher/record"
)

func TestALateControlLetsAWholeRunDecide(t *testing.T) {
	noControl := func(options ...func(*rig)) *rig {
		return started(t, append(options, rationed, probed, with("native", errs, safe))...).mend()
	}
	noControl().spoil("native b", wrong).cycle().flipped("native b broke unknown")
	noControl().spoil("native b", wrong, safe).cycle().flipped("").open("")

	// Only a failure that would pass for sound is worth an order.
	noControl(with("native b", hangs, whole)).spoil("native b", wrong).cycle().ran("recheck safe")
	noControl().spoil("native b", known).cycle().ran("probe safe")
}

func TestABreakThatSparesOneWholeRunIsFoundByTheNextProbe(t *testing.T) {
	r := started(t, probed).spoil("native b", wrong).spoil("native b", passes, whole).cycle().flipped("")
	r.spoil("native b", wrong).cycle().flipped("native b broke unknown")
}

func TestAWrongResultInTheControlExcusesNoError(t *testing.T) {
	wrongResult := wrong
	wrongResult.GaveResult = true
	dependent := func() *rig {
		return started(t, rationed, probed, channels("beta"), with("native b", wrongResult, safe)).cycle().flipped("")
	}
	r := dependent().spoil("native b", wrong).cycle().flipped("native b broke unknown")
	r.mend().spoil("native b", wrongResult, safe).cycle().flipped("native b recovered unknown").open("")

	onBeta := in(record.ChromeEnv("beta"))
	dependent().spoil("native b", wrong, onBeta).release("beta", "152.0.0.1").cycle().flipped("chrome-beta native b broke chrome")
	started(t, rationed, probed, with("native b", wrong, safe)).spoil("native b", wrongResult).cycle().flipped("")
}

func TestAControlExcusesOnlyWhatItsWholeRunJudged(t *testing.T) {
	// A gateway's status is an error at first, and a failure once it repeats.
	r := started(t, rationed).deploy().spoil("native b", wrong).spoil("native b", errs, whole).cycle()
	r.cycle().flipped("native b broke site").mend().cycle().flipped("native b recovered unknown")

	unjudged := func(options ...func(*rig)) *rig {
		return started(t, append(options, rationed)...).deploy().spoil("native b", errs).cycle().mend()
	}
	unjudged().spoil("native b", wrong).cycle().flipped("native b broke site")
	unjudged(with("native b", wrong)).cycle().flipped("native b recovered site")
	// The earlier control still excuses what needs effects.
	r = unjudged(with("native b", wrong, safe)).spoil("native b", wrong, safe).cycle().flipped("")
	r.is("excuses", 1, len(r.Site.Environments[0].SafeDifferences)).is("checks denied one", 0, len(r.Site.Environments[0].Unexcused))
	// The next whole run starts afresh.
	unjudged().spoil("native b", wrong, safe).deploy().cycle().cycle().flipped("").open("")
}

func TestWhatPassedInAnUnsettledControlIsNotExcusedLater(t *testing.T) {
	r := started(t, rationed).deploy().spoil("native a", errs).cycle().mend()
	r.spoil("native b", wrong).cycle().flipped("native b broke site")
}

func TestAnUnsettledControlVouchesOnlyForWhatPassedInBothRuns(t *testing.T) {
	unsettled := func(options ...func(*rig)) *rig {
		return started(t, append(options, rationed, probed, with("native a", errs, safe))...).mend()
	}
	// That needs no whole run to decide.
	unsettled().spoil("native b", wrong).cycle().ran("probe safe, confirm safe").flipped("native b broke unknown")
	// Only effects bring this failure out, so a safe run cannot end it.
	unsettled(with("native b", wrong, whole)).cycle().flipped("").open("failing")
	// A check that failed in both may yet need effects.
	unsettled(with("native b", wrong)).spoil("native b", hangs, safe).cycle().flipped("").open("failing")
}

func TestAControlExcusesACheckThatNoWholeRunHasJudged(t *testing.T) {
	r := started(t, rationed, with("native b", wrong, safe), with("native b", errs, whole))
	r.cycle().flipped("").shows(installed, "pass, skip, skip")
}

func TestAWholeRunThatDoesNotReachAModeLeavesItsControlAlone(t *testing.T) {
	outage := func(control func(*rig)) *rig {
		return started(t, rationed, control).spoil("native", errs).deploy().cycle().mend()
	}
	outage(with("native b", wrong, safe)).spoil("native b", wrong, safe).cycle().flipped("")
	// Where there was none, a late one may still come.
	outage(with("native", errs, safe)).spoil("native b", wrong, safe).cycle().flipped("")
}

func TestASiteThatGainsAResetKeepsNoExcuses(t *testing.T) {
	r := started(t, rationed, with("native b", wrong, safe))
	r.Effects.Rationed = false
	r.spoil("native b", errs).deploy().cycle().is("excuses", 0, len(r.Site.Environments[0].SafeDifferences))
	r.is("checks denied one", 0, len(r.Site.Environments[0].Unexcused))
}

func TestAResultWithAWarningStillAwaitsAWholeRun(t *testing.T) {
	warned := wrong
	warned.Warnings = locksOut.Warnings
	started(t, rationed, with("native b", hangs)).spoil("native b", warned).cycle().flipped("").open("failing")
}

func TestNothingExcusesACandidatesWholeRun(t *testing.T) {
	r := started(t, channels("beta"), with("native order", skips), with("native b", hangs), with("native b", wrong, in(beta)))
	r.shows(beta, "pass, skip, fail")
}
