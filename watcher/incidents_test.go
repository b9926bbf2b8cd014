package watcher_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
)

func TestASiteThatIsDownInTwoCyclesIsAnIncident(t *testing.T) {
	for name, notice := range map[string]func(*world){
		"unreadable":       func(w *world) { w.deploy.err = errors.New("HTTP 503") },
		"turning us away":  func(w *world) { w.deploy.data = []byte(`{"turned_away": true, "unseen": "the page answers HTTP 403"}`) },
		"found by a probe": func(w *world) { w.site().Probe = time.Minute },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.withChannels()
				w.start()
				w.lab.down = true
				notice(w)
				w.cycle().ran("installed").silent().is(battery.Inconclusive)
				alert := w.cycle().says("✗ shop is down, or turns watcher away", "HTTP 503")
				w.after(3 * time.Hour).silent()
				w.after(day).ran("installed").says("shop is still down")

				w.lab.down, w.deploy.err, w.deploy.data = false, nil, nil
				back := w.cycle().is(battery.Passed).says("✓ shop: it answers again: 24/24 pass")
				back.equal("thread", alert.posted[0].ID, back.posted[0].ReplyTo)
			})
		})
	}
}

func TestABreakNamesTheRedirectThatCameWithIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.deploy.data = []byte(`{"turned_away": true, "unseen": "the page redirects to https://parked.example"}`)
		w.lab.spoil(missingTool("c1"), nil)
		w.cycle().says("shop is broken", "shop: the page redirects to https://parked.example")
	})
}

func TestABlipDoesNotDelayALasting404(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local = false
		w.start()
		w.deploy.err = errors.New("a blip")
		w.cycle().silent()
		w.deploy.err = errors.New("HTTP 404")
		w.lab.spoil(missingTool("c1"), nil)
		w.cycle().says("shop is broken")
	})
}

func TestAdviceOutlastsAnOutageAndABrokenSeal(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		w.start()
		w.lab.down = true
		w.cycle().advises(record.Fix, record.NoAction).is(battery.Failed)
		w.cycle().advises(record.Fix, record.Fix).says("shop is down", "Bring it back", "watcher battery --site shop --safe").omits("wrong result").omits("shop native")
		w.editBattery("cases.yaml", "id: c1", "id: c9")
		w.cycle().advises(record.Review, record.Fix, record.Fix)
	})
}

func TestAFailingSiteThatCannotBeTestedGetsAdviceOnThat(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Local, w.site().EffectRuns = false, 1
		w.lab.spoil(wrongEffect(battery.Native, "c4"), nil)
		w.start()
		w.deploy.patch("d2")
		w.cycle()
		w.after(2*time.Hour).says("shop cannot be tested", "raise effect_runs")
	})
}

func TestAFailureOutlastsABuildThatIsNotThereYet(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(151))
		w.cycle().says("Chrome Beta 151 breaks")
		w.lab.unfetchable = map[int]error{153: chrome.ErrNotPublished}
		w.beta.release("153.0.1.1")
		w.dev.release("153.0.1.1")
		o := w.cycle().advises(record.Fix, record.Fix).says("still failing on chrome-beta").omits("✓")
		o.equal("strict outcome", battery.Failed, o.State.Outcome(true))
	})
}

func TestEveryIncidentHasAReminderThatLinksToItsEvidence(t *testing.T) {
	for says, happen := range map[string]func(*world){
		"shop is still not being tested": func(w *world) { w.editBattery("cases.yaml", "id: c1", "id: c9") },
		"shop still cannot be tested":    func(w *world) { w.lab.broken = errors.New("no browser") },
		"shop is still failing":          func(w *world) { w.lab.spoil(wrongEffect(battery.Native, "c3"), nil) },
	} {
		t.Run(says, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.PublicURL, w.BlindAfter = "https://watcher.example", 0
				w.start()
				happen(w)
				w.deploy.patch("d2")
				alert := w.cycle().says("shop")
				o := w.after(day).says(says, "watcher ack --site shop")
				evidence := o.Cycle.ID
				if len(o.Cycle.Runs) == 0 {
					evidence = alert.Cycle.ID
				}
				o.equal("link", fmt.Sprintf("https://watcher.example/runs/%d?site=shop", evidence), o.posted[0].Link)
				o.equal("thread", alert.posted[0].ID, o.posted[0].ReplyTo)
			})
		})
	}
}

func TestAHangingSiteHoldsAnAlertForHalfAMinute(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), onSite("shop"))
		w.lab.amend = func(job runner.Job, _ *runner.Result) {
			if job.Site.URL == "other" {
				time.Sleep(20 * time.Minute)
			}
		}
		w.sdk.release("1.9.0")
		defer w.serve("@daily")()
		time.Sleep(31 * time.Second)
		outcome{t: t, posted: w.slack.take()}.says("shop is broken", "go-sdk")
		time.Sleep(time.Hour)
		outcome{t: t, posted: w.slack.take()}.silent()
	})
}

func TestAPanicInOneSiteCostsNoOtherItsAlert(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.lab.amend = func(job runner.Job, _ *runner.Result) {
			if job.Site.URL == "other" {
				panic("oops")
			}
		}
		if _, err := w.Cycle(w.t.Context(), watcher.Request{Force: true}); !errors.Is(err, watcher.ErrBug) {
			t.Fatalf("got %v", err)
		}
		state, err := w.Store.State(w.t.Context())
		must(t, err)
		outcome{t: t, posted: w.slack.take()}.says("shop is broken").equal("the site that panicked", battery.Inconclusive, state.Sites[1].Outcome(false))
	})
}

func TestASiteThatIsDoneOutlastsAKill(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), onSite("shop"))
		ctx, kill := context.WithCancel(w.t.Context())
		w.lab.amend = func(job runner.Job, _ *runner.Result) {
			if job.Site.URL == "other" {
				time.Sleep(time.Second)
				kill()
			}
		}
		w.deploy.patch("d2")
		w.sdk.release("1.9.0")
		if _, err := w.Cycle(ctx, watcher.Request{}); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		w.restart()
		w.cycle().flipped().ran("installed", "installed").says("A deploy broke shop", "go-sdk: 1.8.0 → 1.9.0")
	})
}

func TestEachFreezeSinceTheLastCycleIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.editBattery("cases.yaml", "topic: juggling", "topic: knitting")
		w.freeze("the first reason")
		w.editBattery("cases.yaml", "topic: knitting", "topic: sailing")
		w.freeze("the second reason")
		w.cycle().says("re-frozen: the first reason; then: the second reason")
	})
}

func TestASiteThatLeavesTheConfigIsToldOfAndKept(t *testing.T) {
	inWorld(t, func(w *world) {
		older, team := w.Sites, &inbox{}
		newer := []watcher.Site{w.Sites[0], w.newSite("other")}
		newer[1].Channel, w.Senders["team"] = "team", team
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), onSite("other"))
		w.Sites = newer
		w.cycle().silent()
		team.take()

		w.Sites = older
		o := w.cycle().silent().is(battery.Passed)
		outcome{t: t, posted: team.take()}.says("other: it left the config", "agents cannot use")
		for _, w.Sites = range [][]watcher.Site{newer, older, newer} {
			w.cycle().silent()
		}
		o.equal("further messages", 0, len(team.take()))
	})
}

func TestABlipDuringAChannelsRunIsNotPutOnChrome(t *testing.T) {
	for runs := 1; runs <= 3; runs++ {
		t.Run(fmt.Sprint(runs, " runs long"), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Download, w.Channels = true, []watcher.ChromeChannel{{Name: "stable"}}
				w.start()
				from, over := inRunsFrom(2), inRunsFrom(2+runs)
				w.lab.spoil(wrongEffect(battery.Native, "c1"), func(job runner.Job) bool { started, ended := from(job), over(job); return started && !ended })
				w.after(day).omits("Chrome")
				w.cycle().is(battery.Passed)
			})
		})
	}
}

func TestTheInstalledBinaryIsNotBlamedAsAChannel(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Channels = []watcher.ChromeChannel{{Name: "stable", Path: w.lab.installed}}
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), inRun(2))
		w.lab.spoil(wrongEffect(battery.Native, "c1"), inRun(3))
		w.after(day).flipped("chrome-stable native c1 broke unknown").omits("breaks")
		w.cycle().says("recovered").is(battery.Passed)
	})
}

func TestAFailureInMCPModeClearsTheBrowser(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.installed, w.lab.unfetchable = "156.0.1.1", map[int]error{150: errors.New("offline")}
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.lab.spoil(wrongEffect(battery.MCP, "c1"), nil)
		w.lab.spoil(wrongEffect(battery.Native, "c2"), nil)
		w.cycle().flipped("installed native c1 broke unknown", "installed native c2 broke chrome", "installed mcp c1 broke unknown").
			says("shop is broken", "Chrome 150.0.1.1 → 156.0.1.1 is a suspect")
	})
}

func TestAFurtherFailureHasItsOwnTimeAndCause(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		first := w.cycle().Cycle.StartedAt
		w.deploy.patch("d3")
		w.lab.flaws[0].Verdict = missingTool("c1")
		o := w.cycle().says("d2 → d3")
		site := o.State.Sites[0]
		o.equal("the failure", o.Cycle.StartedAt, site.Environments[0].Failures()[0].Since).equal("the incident", first, site.Incidents[0].Since)
	})
}

// calendarDown cannot be read.
type calendarDown struct{}

func (calendarDown) StableDate(context.Context, int) (time.Time, error) {
	return time.Time{}, errors.New("503")
}

func TestAShipDateIsNotLost(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Download, w.Channels, w.Calendar = true, []watcher.ChromeChannel{{Name: "beta"}}, calendarDown{}
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(151))
		w.cycle().says("gives no date")
		w.Calendar = fortnightly{}
		o := w.cycle().ran()
		o.equal("the day", 15, o.State.Sites[0].Environments[1].ShipsOn.Day())
		w.Calendar = calendarDown{}
		w.after(8 * day).says("reaches your visitors on 15 January")
		o = w.after(8 * day).says("it was due to reach your visitors on 15 January")
		o.equal("tone", notify.Warning, o.posted[0].Tone)
	})
}

func TestAClockThatStepsBackPutsNothingOff(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Probe = time.Hour
		w.start()
		w.SetClockStep(-3 * time.Hour)
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.cycle().says("shop is broken")
		w.SetClockStep(-48 * time.Hour)
		w.cycle().silent()
		w.after(day).says("still failing")
	})
}

func TestAFlakyRunIsStoredWithTheVerdictsThatCounted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), inRun(1))
		o := w.after(day)
		stored, err := w.Store.Cycle(w.t.Context(), o.Cycle.ID)
		must(t, err)
		o.equal("the run", battery.Passed, battery.OutcomeOf(stored.Runs[0].Verdicts)).equal("its reason", record.Daily, stored.Runs[0].Reason)
	})
}

func TestUsageThatCouldNotBeSeenIsNotCalledUnused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.spec.commit("b", renamed)
		w.cycle().says("could not see which parts").omits("not seen using")
	})
}
