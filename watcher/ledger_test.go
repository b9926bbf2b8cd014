package watcher_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher"
)

// countOrders counts the runs with effects from now on, and calls then after each.
func (w *world) countOrders(then ...func()) *int {
	orders := new(int)
	var sitesTakeTurns sync.Mutex
	w.lab.amend = func(job runner.Job, _ *runner.Result) {
		sitesTakeTurns.Lock()
		defer sitesTakeTurns.Unlock()
		if job.Site.Effects {
			*orders++
			for _, do := range then {
				do()
			}
		}
	}
	return orders
}

func TestOurOwnOrderIsNoDeploy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		orders := w.countOrders(func() { w.deploy.patch(w.deploy.version + " less one") })
		w.start()
		for range 20 {
			w.cycle().ran().silent().is(battery.Passed).equal("orders", 1, *orders)
		}
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.sdk.release("1.9.0")
		w.cycle().flipped("installed native c1 broke unknown")

		w.lab.spoil(wrongEffect(battery.Native, "c4"), nil)
		w.deploy.patch("d2")
		w.cycle().flipped("installed native c4 broke site").equal("orders", 2, *orders)
	})
}

func TestTheDaysBudgetHoldsAndIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		orders := w.countOrders()
		w.start()
		for i := range 13 {
			w.deploy.patch(fmt.Sprint("e", i))
			w.cycle().silent()
		}
		w.cycle().is(battery.Inconclusive).says("shop cannot be tested", "effect_runs are used up", "give it a version")
		w.request(watcher.Request{Force: true}).equal("orders", 6, *orders)

		w.lab.spoil(wrongEffect(battery.Native, "c4"), nil)
		w.after(21*time.Hour).flipped("installed native c4 broke site").equal("orders", 7, *orders)
	})
}

func TestAWaitForEffectsHidesNoOutageOfTheSafeCases(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local, w.site().EffectRuns, w.site().Probe = false, 1, time.Hour
		w.start()
		w.deploy.patch("d2")
		w.cycle().silent()
		w.after(2*time.Hour).says("shop cannot be tested", "effect_runs are used up")

		w.lab.spoil(couldNotRun(battery.Native, "c1"), inRun(1))
		w.after(time.Hour).silent()
		w.after(3 * time.Hour).silent()

		w.lab.spoil(couldNotRun(battery.Native, "c1"), nil)
		w.after(time.Hour).silent()
		w.after(2*time.Hour).says("shop cannot be tested", "503")
		w.after(3 * time.Hour).silent()
	})
}

func TestAnOrderThatCouldNotBeJudgedIsToldWithItsError(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local, w.site().Probe = false, time.Hour
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(couldNotRun(battery.Native, "c3"), func(job runner.Job) bool { return !withoutEffects(job) })
		w.cycle()
		w.after(time.Hour).silent()
		w.after(2*time.Hour).says("shop cannot be tested", "did not judge c3 (503)")
	})
}

func TestAFullDiskPlacesNoOrdersAndIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.start()
		orders, free := w.countOrders(), w.fillDisk()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.deploy.patch("d2")
		for range 10 {
			time.Sleep(time.Minute)
			if _, err := w.Cycle(w.t.Context(), watcher.Request{Scheduled: true}); err == nil {
				t.Fatal("the cycle did not fail")
			}
		}
		outcome{t: t, posted: w.slack.take()}.says("cannot store", "disk is full", "shop on installed: agents cannot use").equal("orders", 0, *orders)
		free()
		w.cycle().says("A deploy broke shop").equal("orders", 1, *orders)
	})
}

func TestARestartDoesNotRepeatAnOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.start()
		w.deploy.patch("d2")
		var orders int
		for range 4 {
			ctx, kill := context.WithCancel(w.t.Context())
			w.lab.amend = func(job runner.Job, _ *runner.Result) {
				if kill(); job.Site.Effects {
					orders++
				}
			}
			if _, err := w.Cycle(ctx, watcher.Request{}); !errors.Is(err, context.Canceled) {
				t.Fatalf("got %v", err)
			}
			w.restart()
		}
		later := w.countOrders()
		w.cycle().is(battery.Inconclusive).equal("orders", 1, orders+*later)
		w.request(watcher.Request{Force: true}).is(battery.Passed).equal("orders, once asked for", 1, *later)
	})
}

func TestADryRunPlacesNoOrders(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		orders := w.countOrders()
		w.request(watcher.Request{DryRun: true}).ran("installed").equal("orders", 0, *orders)
	})
}

func TestADeployDuringAnOutageGetsItsOrderAfterwards(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.start()
		w.deploy.patch("d2")
		w.lab.down = true
		orders := w.countOrders()
		for range 8 {
			w.cycle()
		}
		w.lab.down = false
		w.lab.spoil(wrongEffect(battery.Native, "c4"), nil)
		w.cycle().flipped("installed native c4 broke site").equal("attempts", 2, *orders)
	})
}

func TestAFlakyCandidatePlacesNoOrders(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.site().Local = false
		w.start()
		orders := w.countOrders()
		for i := range 10 {
			first := inRun(1)
			w.lab.spoil(wrongEffect(battery.Native, "c1"), func(job runner.Job) bool { return fromChrome(152)(job) && first(job) })
			w.dev.patch(fmt.Sprint("152.0.2.", i))
			w.cycle().flipped().equal("orders", 0, *orders)
		}

		w.lab.spoil(wrongEffect(battery.Native, "c1"), fromChrome(153))
		w.dev.release("153.0.1.1")
		w.cycle().says("watcher battery --site shop --browser dev --safe native").omits("effects: allow")
	})
}

func TestANamedDeployDuringOurOrderIsStillADeploy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local, w.deploy.data = false, []byte(`{"named": true}`)
		w.countOrders(func() { w.deploy.patch("d2") })
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c4"), nil)
		w.cycle().flipped("installed native c4 broke site")
	})
}

func TestABreakIsNotExcusedByAControlThatCameLate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local, w.site().Probe = false, time.Hour
		w.lab.spoil(couldNotRun(battery.Native, battery.CheckErrors), withoutEffects)
		w.start()
		w.lab.mend()
		orders := w.countOrders()
		w.lab.spoil(battery.Verdict{Mode: battery.Native, ID: battery.CheckErrors, Status: battery.Fail, Fault: battery.FaultScript}, nil)
		w.after(time.Hour).is(battery.Failed).says("shop is broken")
		w.after(time.Hour).silent().equal("orders", 1, *orders)
	})
}
