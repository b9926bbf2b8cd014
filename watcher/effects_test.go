package watcher_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
)

func TestRepeatsPlaceNoOrdersOnARemoteSite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(wrongEffect(battery.MCP, "c4"), nil)
		var withEffects int
		w.lab.amend = func(job runner.Job, _ *runner.Result) {
			if job.Site.Effects {
				withEffects++
			}
		}
		o := w.cycle().flipped("installed mcp c4 broke site").says("book_seat", "unconfirmed", "c4")
		o.equal("runs with effects", 1, withEffects)

		withEffects = 0
		w.site().Target.Reset = &runner.Reset{}
		w.deploy.patch("d3")
		o = w.cycle().silent()
		o.equal("runs with effects, given a reset", 4, withEffects)
	})
}

// c6 may read what c4 wrote, and c4 is withheld from a candidate.
func TestACandidateIsNotBlamedForAWithheldCase(t *testing.T) {
	for _, failure := range []battery.Verdict{wrongEffect(battery.Native, "c6"), missingTool("c6")} {
		t.Run(string(failure.Fault), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.withChannels()
				w.site().Local = false
				w.lab.spoil(failure, withoutEffects)
				w.cycle().flipped().is(battery.Passed)
			})
		})
	}
}

func TestAWithheldCaseExcusesOnlyTheFailureThatItCauses(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.lab.spoil(missingTool("c6"), fromChrome(153))
		w.lab.spoil(wrongEffect(battery.Native, "c6"), withoutEffects)
		w.start()
		w.stable.release("153.0.1.1")
		w.cycle().flipped("chrome-stable native c6 broke chrome").is(battery.Failed)
	})
}

func TestAControlThatCannotRunExcusesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.lab.spoil(wrongEffect(battery.Native, "c6"), fromChrome(153))
		w.lab.spoil(couldNotRun(battery.Native, "c6"), withoutEffects)
		w.start()
		w.stable.release("153.0.1.1")
		w.cycle().flipped().is(battery.Inconclusive).says("Not fully tested")

		w.lab.flaws = w.lab.flaws[:1]
		w.cycle().flipped("chrome-stable native c6 broke chrome")
	})
}

func TestACandidateIsBlamedForACheckThatNeedsNoWithheldCase(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c6"), fromChrome(153))
		w.stable.release("153.0.1.1")
		w.cycle().ran("installed", "chrome-stable", "installed", "chrome-stable/confirm").
			flipped("chrome-stable native c6 broke chrome").is(battery.Failed).omits("unconfirmed")
	})
}

func TestRetriesPlaceNoOrders(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.start()
		var orders int
		w.lab.amend = func(job runner.Job, _ *runner.Result) {
			if job.Site.Effects && slices.Contains(job.Modes, battery.Native) {
				orders++
			}
		}
		w.lab.spoil(battery.Verdict{Mode: battery.Native, ID: "c4", Status: battery.Error, Detail: "the observation gave 503"}, nil)
		w.deploy.release("d2")
		w.cycle().says("Not fully tested")
		w.request(watcher.Request{}).is(battery.Inconclusive)
		w.after(3*time.Hour).says("cannot be tested", "may have placed its orders", "check-now --force").equal("orders", 1, orders)

		w.lab.mend()
		w.after(day).is(battery.Passed).equal("orders", 2, orders)
	})
}

func TestSkippingAFailureIsNoPass(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(wrongEffect(battery.Native, "c4"), nil)
		w.cycle().is(battery.Failed)
		w.site().Target.Effects, w.site().Config = false, "no effects"
		w.cycle().is(battery.Inconclusive).advises(record.Review)
		w.after(day).says("still failing", "now skipped").omits("Visitors affected now")
	})
}

func TestAKnownErrorInARepeatWithoutEffectsClearsNothing(t *testing.T) {
	scriptError := func(detail string) battery.Verdict {
		return battery.Verdict{Mode: battery.Native, ID: battery.CheckErrors, Status: battery.Fail, Fault: battery.FaultScript, Detail: detail}
	}
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.editBattery("known.yaml", "", "- {check: errors, mode: native, detail: old, reason: harmless}\n")
		w.freeze("accept it")
		w.lab.spoil(scriptError("old"), nil)
		w.start()

		w.lab.mend()
		w.lab.spoil(scriptError("old"), withoutEffects)
		w.lab.spoil(scriptError("old; TypeError while booking"), nil)
		w.deploy.patch("d2")
		w.cycle().is(battery.Failed).says("TypeError while booking", "unconfirmed")
	})
}

func TestAControlThatFailsTooIsNoAllClear(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.start()
		w.sdk.release("1.9.0")
		w.after(20 * time.Hour).ran("installed")
		w.lab.spoil(missingTool("c6"), nil)
		w.after(4 * time.Hour).is(battery.Failed).says("shop is broken")
	})
}

func TestACandidatesRaceCountsAfterAWithheldCase(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.start()
		for i, id := range []string{"c1", "c6"} {
			nth := inRun(i + 1)
			w.lab.spoil(wrongEffect(battery.Native, id), func(job runner.Job) bool { return fromChrome(153)(job) && nth(job) })
		}
		w.stable.release("153.0.1.1")
		w.cycle().is(battery.Failed).says("the repeat failed in c6")
	})
}

func TestACandidateCanRecoverIntoASkip(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.lab.spoil(missingTool("c6"), fromChrome(153))
		w.lab.spoil(wrongEffect(battery.Native, "c6"), withoutEffects)
		w.start()
		w.stable.release("153.0.1.1")
		w.cycle().is(battery.Failed)

		w.lab.flaws = w.lab.flaws[1:]
		w.deploy.patch("d2")
		w.cycle().is(battery.Passed).says("recovered", "it may depend on c3")
		w.after(day).silent()
	})
}

func TestASiteThatComesAndGoesPlacesFewOrders(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.start()
		var orders int
		w.lab.amend = func(job runner.Job, _ *runner.Result) {
			if job.Site.Effects {
				orders++
			}
		}
		for range 40 {
			w.deploy.err = errors.New("HTTP 503")
			w.lab.spoil(couldNotRun(battery.Native, "c4"), nil)
			w.cycle().silent()
			w.deploy.err = nil
			w.lab.mend()
			w.cycle().silent().is(battery.Passed).equal("runs with effects", 0, orders)
		}
	})
}
