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
	unjudged(with("native b", wrong, safe)).spoil("native b", wrong, safe).cycle().flipped("")
	// The next whole run starts afresh.
	unjudged().spoil("native b", wrong, safe).deploy().cycle().cycle().flipped("").open("")
}

func TestWhatPassedInAnUnsettledControlIsNotExcusedLater(t *testing.T) {
	r := started(t, rationed).deploy().spoil("native a", errs).cycle().mend()
	r.spoil("native b", wrong).cycle().flipped("native b broke site")
}
