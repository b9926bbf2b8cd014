package watcher_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/store"
)

func (w *world) heard() outcome { return outcome{t: w.t, posted: w.slack.take()} }

// hang makes each run that matches take ten minutes.
func (w *world) hang(when func(runner.Job) bool) {
	w.lab.amend = func(job runner.Job, _ *runner.Result) {
		if when(job) {
			time.Sleep(10 * time.Minute)
		}
	}
}

func TestAnAlertThatIsRefusedOnceIsResentWhileASiteHangs(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), onSite("shop"))
		w.hang(onSite("other"))
		w.sdk.release("1.9.0")
		w.slack.fail(errDown)
		defer w.serve("@daily")()
		time.Sleep(31 * time.Second)
		w.slack.fail(nil)
		time.Sleep(2 * time.Second)
		w.heard().says("shop is broken")
		time.Sleep(time.Hour)
	})
}

func TestABreakDoesNotWaitForItsOwnSitesCandidates(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.lab.spoil(missingTool("c2"), fromChrome(153))
		w.hang(fromChrome(151))
		w.deploy.patch("d2")
		w.dev.release("153.0.1.1")
		stop := w.serve("@daily")
		time.Sleep(31 * time.Second)
		w.heard().says("A deploy broke shop", "153.0.1.1 was not tested: it waits for the next cycle")
		time.Sleep(3 * time.Hour)
		stop()
		w.heard().silent()

		w.lab.amend = nil
		w.cycle().flipped("chrome-dev native c2 broke chrome").says("Chrome Dev 153")
	})
}

func TestASiteIsNotGreenWhileItsDeployIsBeingTested(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.hang(onSite("shop"))
		w.deploy.patch("d2")
		defer w.serve("@daily")()
		for _, want := range []battery.Outcome{battery.Inconclusive, battery.Passed} {
			time.Sleep(time.Minute)
			state, stateErr := w.Store.State(w.t.Context())
			history, historyErr := w.Store.History(w.t.Context(), store.Page{Limit: 1})
			if err := errors.Join(stateErr, historyErr); err != nil {
				w.t.Fatal(err)
			}
			if state.Outcome(false) != want || history[0].Outcome != want || strings.HasPrefix(history[0].Headline, "No flips") != (want == battery.Passed) {
				w.t.Errorf("the state is %s, and history has %s, %q; want %s", state.Outcome(false), history[0].Outcome, history[0].Headline, want)
			}
			time.Sleep(3 * time.Hour)
		}
	})
}

func TestASiteIsNotGreenWhileANewSetUpIsBeingTested(t *testing.T) {
	for name, change := range map[string]func(*world){
		"config": func(w *world) { w.site().Config = "edited" },
		"seal": func(w *world) {
			w.editBattery("driver.yaml", "fallback:", "login: [{see: {selector: body}}]\nfallback:")
			w.freeze("log in")
		},
		"browser": func(w *world) { w.lab.installed = "156.0.1.1" },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start()
				w.hang(onSite("shop"))
				change(w)
				defer w.serve("@daily")()
				for _, want := range []battery.Outcome{battery.Inconclusive, battery.Passed} {
					time.Sleep(time.Minute)
					state, err := w.Store.State(w.t.Context())
					must(t, err)
					if got := state.Outcome(false); got != want {
						t.Errorf("the state is %s; want %s", got, want)
					}
					time.Sleep(3 * time.Hour)
				}
			})
		})
	}
}

// killOnceShopIsDone leaves shop's news stored, and untold.
func (w *world) killOnceShopIsDone() {
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	w.lab.amend = func(job runner.Job, _ *runner.Result) {
		if job.Site.URL == "other" {
			time.Sleep(time.Second)
			kill()
		}
	}
	if _, err := w.Cycle(ctx, watcher.Request{Force: true}); !errors.Is(err, context.Canceled) {
		w.t.Fatalf("got %v", err)
	}
	w.lab.amend = nil
	w.restart()
}

func TestNewsThatOutlastsAKillIsToldOnceAndIsNotMergedAway(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), onSite("shop"))
		w.killOnceShopIsDone()
		w.hang(onSite("shop"))
		w.cycle().says("shop is broken")

		w.lab.spoil(wrongEffect(battery.Native, "c2"), onSite("shop"))
		w.killOnceShopIsDone()
		w.lab.mend()
		o := w.cycle()
		o.equal("messages", 2, len(o.posted))
		outcome{t: t, posted: o.posted[:1]}.says("shop is broken")
		outcome{t: t, posted: o.posted[1:]}.says("shop recovered")
	})
}

// buggyLab panics outside any run.
type buggyLab struct {
	*scriptedLab
	mended atomic.Bool
}

func (l *buggyLab) Identify(site lab.Site) string {
	if !l.mended.Load() {
		panic("oops")
	}
	return l.scriptedLab.Identify(site)
}

func (w *world) failingCycle(wait time.Duration) outcome {
	w.t.Helper()
	time.Sleep(wait)
	if _, err := w.Cycle(w.t.Context(), watcher.Request{Scheduled: true}); err == nil {
		w.t.Fatal("the cycle did not fail")
	}
	return w.heard()
}

func TestASiteThatABugStopsIsNotGreenAndIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		buggy := &buggyLab{scriptedLab: w.lab}
		w.Lab = buggy
		w.deploy.patch("d2")
		o := w.failingCycle(time.Minute).says("shop cannot be tested", "a bug in watcher: oops")
		state, err := w.Store.State(w.t.Context())
		must(t, err)
		o.equal("outcome", battery.Inconclusive, state.Outcome(false))
		w.failingCycle(time.Hour).silent()
		w.failingCycle(day).says("shop still cannot be tested")

		buggy.mended.Store(true)
		w.cycle().is(battery.Passed).says("the battery runs again")
	})
}

func TestEachChannelHearsThatTheStoreFails(t *testing.T) {
	inWorld(t, func(w *world) {
		team, other := &inbox{}, w.newSite("other")
		other.Channel = "team"
		w.Sites, w.Senders = append(w.Sites, other), map[string]notify.Sender{"": w.slack, "team": team}
		w.start()
		defer w.fillDisk()()
		// Neither a bug nor a receiver that is down for a moment may hide it.
		w.lab.amend = func(runner.Job, *runner.Result) { panic("oops") }
		w.sdk.release("1.9.0")
		team.take()
		team.fail(errDown)
		w.failingCycle(time.Minute).says("cannot store")
		team.fail(nil)
		w.failingCycle(time.Minute).silent()
		outcome{t: t, posted: team.take()}.says("cannot store")
	})
}

func TestStableLeadsAFindingThatItSharesWithBeta(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Download, w.Channels = true, []watcher.ChromeChannel{{Name: "beta"}, {Name: "stable"}}
		w.lab.installed = "149.0.1.1"
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), fromChrome(150))
		w.deploy.patch("d2")
		o := w.cycle().says("Chrome Stable", "The same on Chrome Beta")
		o.equal("tone", notify.Bad, o.posted[0].Tone)
	})
}
