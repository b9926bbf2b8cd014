package watcher_test

import (
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

func eachKindOfSite(t *testing.T, test func(*world)) {
	for name, local := range map[string]bool{"local": true, "remote": false} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.site().Local, w.site().Probe = local, time.Hour
				test(w)
			})
		})
	}
}

func TestAProbeFindsABreakInTheBackEndAndTheNextCycleItsEnd(t *testing.T) {
	eachKindOfSite(t, func(w *world) {
		w.start()
		orders := w.countOrders()
		w.after(45 * time.Minute).ran()
		o := w.cycle().ran("installed").silent().is(battery.Passed).equal("orders", 0, *orders)
		o.equal("passed, with the cases that it left out", 24, len(o.State.Checks()))

		w.lab.spoil(wrongEffect(battery.Native, "c6"), nil)
		w.after(time.Hour).flipped("installed native c6 broke unknown").says("shop is broken").omits("unconfirmed")
		w.lab.mend()
		w.cycle().is(battery.Passed).says("shop recovered: 24/24 pass")
	})
}

func TestACheckThatNeedsASkippedCaseIsNotArguedOver(t *testing.T) {
	eachKindOfSite(t, func(w *world) {
		w.lab.spoil(wrongEffect(battery.Native, "c6"), withoutEffects)
		w.start()
		w.after(time.Hour).silent()
		for range 3 {
			o := w.after(time.Hour).silent().is(battery.Passed)
			if w.site().Local {
				o.ran("installed/control", "installed")
			} else {
				o.ran("installed")
			}
			o.equal("the run as history shows it", battery.Passed, battery.OutcomeOf(o.Cycle.Runs[len(o.Cycle.Runs)-1].Verdicts))
		}
		w.lab.flaws = append([]flaw{{missingTool("c6"), nil}}, w.lab.flaws...)
		w.after(time.Hour).flipped("installed native c6 broke unknown")
	})
}

func TestASafeRunDoesNotClearWhatOnlyAnOrderShows(t *testing.T) {
	eachKindOfSite(t, func(w *world) {
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(wrongEffect(battery.Native, "c6"), func(job runner.Job) bool { return job.Site.Effects })
		w.lab.spoil(wrongEffect(battery.MCP, "c4"), nil)
		w.cycle().says("A deploy broke shop")
		w.after(time.Hour).flipped().is(battery.Failed)
	})
}

func TestRetriesOfOneModeDoNotPutOffTheProbe(t *testing.T) {
	eachKindOfSite(t, func(w *world) {
		w.BlindAfter = day
		w.lab.spoil(couldNotRun(battery.MCP, "c1"), nil)
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		for range 3 {
			w.cycle().flipped()
		}
		w.cycle().flipped("installed native c1 broke unknown")
	})
}
