package watcher_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
)

func TestFirstRunIsToldAndThenNothingRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.cycle().ran("installed").flipped().is(battery.Passed).says("shop: first run: 24/24 pass", "no case covers my_bookings")
		quiet := w.cycle().ran().silent().is(battery.Passed)
		quiet.equal("the ID of a cycle in which nothing happened", int64(0), quiet.Cycle.ID)
	})
}

func TestEachChangeCausesOneRunAndOneMessage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		for _, step := range []struct {
			change func()
			says   string
		}{
			{func() { w.spec.commit("b") }, "the spec: aaaaaaa → bbbbbbb"},
			{func() { w.beta.release("152.0.1.1") }, "Chrome Beta: 151.0.1.1 → 152.0.1.1"},
			{func() { w.sdk.release("1.9.0") }, "go-sdk 1.9.0 was not tested"},
		} {
			step.change()
			w.cycle().ran("installed").flipped().says("No flips after a change", "24/24 pass", step.says)
			w.cycle().ran().silent()
		}
	})
}

func TestARunIsOwed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.installed = "150.0.1.3"
		w.cycle().ran("installed").silent()
		w.site().Config = "another"
		w.cycle().ran("installed").silent()
		w.after(23 * time.Hour).ran()
		w.after(time.Hour).ran("installed").silent()
		w.request(watcher.Request{Force: true}).ran("installed").silent()
	})
}

func TestBreakThenRepair(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		alert := w.cycle().ran("installed", "installed/confirm").flipped("installed native c3 broke site").is(battery.Failed).advises(record.Fix).
			says("✗ A deploy broke shop: agents cannot use book_seat", "book_seat, in a case where the person declines: bookings: want 0, got 1", "Fails c3 in native. 23/24 pass",
				"d1 → d2", "Fix it", "watcher battery --site shop native")
		w.cycle().ran("installed").silent().is(battery.Failed)

		w.deploy.patch("d3")
		w.lab.mend()
		recovery := w.cycle().flipped("installed native c3 recovered site").says("shop recovered: 24/24 pass")
		recovery.equal("thread", alert.posted[0].ID, recovery.posted[0].ReplyTo)
		recovery.equal("tone", notify.Good, recovery.posted[0].Tone)
	})
}

func TestAFirstRunThatFailsIsAnAlert(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(wrongEffect(battery.MCP, "c3"), nil)
		first := w.cycle().advises(record.Fix).says("first run: 23/24", "agents cannot use book_seat", "Fails c3 in mcp")
		first.equal("tone", notify.Bad, first.posted[0].Tone)
		first.equal("cause", record.Cause(""), first.State.Sites[0].Environments[0].Failures()[0].Cause)
	})
}

func TestAnErrorNeverReplacesABaseline(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		force := watcher.Request{Force: true}
		w.lab.broken = errors.New("no browser")
		w.request(force).flipped().silent().is(battery.Inconclusive).advises(record.NoAction)
		w.lab.broken = nil
		w.request(force).flipped().silent()

		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		w.request(force).says("broke")
		w.lab.broken = errors.New("no browser")
		w.request(force).flipped().silent()
		w.lab.broken = nil
		w.request(force).flipped().silent().is(battery.Failed)
	})
}

func TestAChangeWhileTheBrowserIsBrokenIsTestedLater(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.broken = errors.New("no browser")
		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		w.spec.commit("b")
		w.cycle().is(battery.Inconclusive).says("Not fully tested after a change in the spec", "no browser", "watcher doctor")

		w.lab.broken = nil
		retry := w.cycle().flipped("installed native c3 broke unknown").says("shop is broken").omits("the spec")
		retry.equal("checks run again, which leave out mcp's", 18, len(retry.Cycle.Runs[0].Verdicts))
	})
}

func TestInconclusiveRunsBackOffAndBlindnessIsToldOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.broken = errors.New("no browser")
		w.deploy.patch("d2")
		var runs, messages int
		for range 6 * 60 {
			o := w.after(time.Minute)
			runs, messages = runs+len(o.Cycle.Runs), messages+len(o.posted)
			if len(o.posted) > 0 {
				o.says("shop cannot be tested", "no browser")
			}
		}
		if runs < 8 || runs > 15 || messages != 1 {
			t.Errorf("six hours gave %d runs and %d messages", runs, messages)
		}
		w.lab.broken = nil
		w.request(watcher.Request{}).says("the battery runs again")
	})
}

func TestAnUnreadableSourceIsNoChangeAndHidesNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.spec.err = errors.New("502")
		w.spec.commit("b")
		w.cycle().ran().silent().is(battery.Inconclusive)
		w.sdk.release("1.9.0")
		w.cycle().says("go-sdk: 1.8.0 → 1.9.0", "the spec could not be read: 502")
		w.after(2 * time.Hour).says("The spec has been unreadable since 1 January 00:30")
		w.after(2 * time.Hour).silent()
		w.spec.err = nil
		w.cycle().says("The spec can be read again", "aaaaaaa → bbbbbbb")
	})
}

func TestAFailureThatDoesNotRepeatIsFlaky(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		runs := 0
		w.lab.spoil(wrongEffect(battery.Native, "c3"), func(runner.Job) bool { runs++; return runs == 1 })
		w.after(day).ran("installed", "installed/confirm").flipped().silent().is(battery.Passed)
		w.after(7*day).says("Weekly digest", "native c3 is flaky")
	})
}

func TestAFurtherFailureOfAFailingCheckIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(contractDiffers(battery.Native, "description", battery.FaultContract), nil)
		w.cycle().advises(record.Review).says("shop differs from its contract")
		w.deploy.patch("d3")
		w.lab.mend()
		w.lab.spoil(contractDiffers(battery.Native, "annotations.consequentialHint", battery.FaultSafetyHint), nil)
		w.cycle().flipped("installed native contract changed site").advises(record.Fix).says("consequentialHint")
	})
}

func TestASealIsRefusedRepairedAndRenewed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.editBattery("cases.yaml", "bookings: 0", "bookings: 1")
		w.sdk.release("1.9.0")
		refused := w.cycle().ran("installed").is(battery.Refused).says("shop is not being tested", "cases.yaml", "Restore the file", "freeze --site shop")
		refused.equal("the site that ran", "other", refused.Cycle.Runs[0].Site)
		w.cycle().ran().silent().is(battery.Refused)

		w.editBattery("cases.yaml", "bookings: 1", "bookings: 0")
		w.cycle().ran("installed").says("matches its seal again")

		w.editBattery("cases.yaml", "id: c6", "id: c7")
		w.freeze("renumber", "c6")
		w.cycle().flipped(
			"installed polyfill c7 new battery", "installed native c7 new battery",
			"installed polyfill c6 gone battery", "installed native c6 gone battery",
		).says("re-frozen: renumber")
	})
}

func TestAnInvalidBatteryStopsOnlyItsSite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.editBattery("cases.yaml", "person: decline", "persn: decline")
		o := w.cycle().ran("installed").says("shop is not being tested", "cases.yaml:", "persn")
		o.equal("invalid", true, o.State.Invalid())
	})
}

func TestDryRunStoresAndSendsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		dry := w.request(watcher.Request{DryRun: true}).ran("installed").silent()
		dry.equal("messages composed", 1, len(dry.Messages))
		w.start()
	})
}

func TestACycleThatIsCutShortStoresNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.spec.commit("b")
		ctx, cancel := context.WithCancel(w.t.Context())
		w.lab.amend = func(runner.Job, *runner.Result) { cancel() }
		if _, err := w.Cycle(ctx, watcher.Request{}); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		w.cycle().ran("installed").says("aaaaaaa → bbbbbbb")
	})
}

func TestAPanicIsABugAndNotAVerdict(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.amend = func(runner.Job, *runner.Result) { panic("oops") }
		if _, err := w.Cycle(w.t.Context(), watcher.Request{}); !errors.Is(err, watcher.ErrBug) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestManySitesShareOneMessage(t *testing.T) {
	inWorld(t, func(w *world) {
		for i := range 11 {
			w.Sites = append(w.Sites, w.newSite(fmt.Sprint("site", i)))
		}
		w.withChannels()
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(153))
		w.dev.release("153.0.1.1")
		w.cycle().says("Chrome Dev 153 breaks shop", "(and 11 more sites)", "The same for site0, site1", "site10", "c3", "Cause")
	})
}

func TestSlackNamesEverySiteThatBroke(t *testing.T) {
	const sites = 60
	var messages []notify.Message
	t.Run("compose", func(t *testing.T) {
		t.Run("in a world", func(t *testing.T) {
			inWorld(t, func(w *world) {
				for i := range sites {
					site := w.Sites[0]
					site.Name, site.Target.URL, site.Deploys = fmt.Sprintf("site%d-", i), fmt.Sprint(i), nil
					w.Sites = append(w.Sites, site)
				}
				w.Sites[0] = w.newSite("shop")
				w.editBattery("cases.yaml", "id: c1", "id: c9")
				w.lab.amend = func(job runner.Job, r *runner.Result) {
					r.Verdicts[0].Status, r.Verdicts[0].Detail = battery.Fail, job.Site.URL+strings.Repeat(` "<wrong>"`, 30)
				}
				messages = w.cycle().posted
			})
		})
	})
	slack := fakeslack.New(t)
	hook, err := notify.NewSlackWebhook(secret.String(slack.WebhookURL()))
	must(t, err)
	for _, m := range messages {
		_, err = hook.Send(t.Context(), m, notify.Progress{})
		must(t, err)
	}
	var text string
	for _, m := range slack.Messages() {
		text += m.Text
	}
	for i := range sites {
		if !strings.Contains(text, fmt.Sprintf("--site site%d-", i)) {
			t.Errorf("Slack has no advice for site %d", i)
		}
	}
	if !strings.Contains(text, "was changed after the battery was frozen") {
		t.Error("Slack does not have the refusal")
	}
}

func TestABusySiteHoldsUpNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.start()
		w.lab.busy = "other"
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.sdk.release("1.9.0")
		o := w.cycle()
		o.posted = o.posted[:1]
		o.says("shop is broken").omits("other")
		o.equal("the other site", battery.Inconclusive, o.State.Sites[1].Outcome(false))

		w.lab.busy = ""
		w.cycle().says("other is broken")
	})
}

func TestACycleThatFailsStillDeliversWhatWasStored(t *testing.T) {
	inWorld(t, func(w *world) {
		w.slack.fail(&notify.Failure{Err: errors.New("503")})
		w.cycle().silent()
		w.slack.fail(nil)
		w.lab.amend = func(runner.Job, *runner.Result) { panic("oops") }
		if _, err := w.Cycle(w.t.Context(), watcher.Request{Force: true}); err == nil || len(w.slack.take()) == 0 {
			w.t.Errorf("the cycle gave %v, and the first run was not told", err)
		}
	})
}

func TestASiteCanHaveItsOwnChannel(t *testing.T) {
	inWorld(t, func(w *world) {
		own, other := &inbox{}, w.newSite("other")
		other.Channel, w.Senders["team"] = "team", own
		w.Sites = append(w.Sites, other)
		w.cycle().says("shop: first run").omits("other")
		own.take()

		w.lab.spoil(wrongEffect(battery.MCP, "c3"), func(job runner.Job) bool { return job.Site.URL == "other" })
		o := w.after(day).silent()
		o.posted = own.take()
		o.says("other is broken").omits("shop")
	})
}

func TestScreenshotsOfASiteWithALoginAreOptIn(t *testing.T) {
	for name, test := range map[string]struct {
		login   bool
		setting *bool
		images  int
	}{"no login": {images: 1}, "login": {login: true}, "opted in": {true, new(true), 1}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				if w.site().Screenshots = test.setting; test.login {
					w.editBattery("driver.yaml", "fallback:", "login: [{see: {selector: body}}]\nfallback:")
					w.freeze("log in")
				}
				w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
				w.lab.amend = func(_ runner.Job, r *runner.Result) {
					r.Evidence = []runner.Evidence{{Mode: battery.Native, Screenshot: []byte("png")}}
				}
				o := w.cycle().says("c3")
				o.equal("images", test.images, len(o.posted[0].Images))
				o.equal("stored", test.images > 0, slices.ContainsFunc(o.Cycle.Runs, func(r record.Run) bool { return r.Evidence[0].Screenshot != nil }))
			})
		})
	}
}

func TestAFailureDoesNotHideChecksThatCannotRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(contractDiffers(battery.Native, "title", battery.FaultContract), nil)
		w.lab.spoil(battery.Verdict{Mode: battery.Native, ID: "c4", Status: battery.Error, Detail: "503"}, nil)
		w.cycle().says("first run", "Review it")
		w.after(3 * time.Hour).ran("installed").says("cannot be tested")
	})
}

func TestASiteThatCannotBeReadIsTested(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.deploy.err = errors.New("HTTP 404")
		w.lab.spoil(missingTool("c1"), nil)
		w.cycle().is(battery.Failed).says("shop is broken", "HTTP 404")
		w.cycle().ran("installed").silent()

		w.deploy.err = nil
		w.lab.mend()
		w.cycle().is(battery.Passed).says("shop recovered").omits("look first")

		w.deploy.err = errors.New("a blip")
		w.cycle().ran("installed").silent()
		w.deploy.err = nil
		w.cycle().ran("installed").silent()
		w.cycle().ran().silent()
	})
}

func TestEachSitesFirstRunIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Sites = append(w.Sites, w.newSite("other"))
		w.lab.spoil(couldNotRun(battery.MCP, "c1"), func(job runner.Job) bool { return job.Site.URL == "other" })
		w.cycle().says("other: first run: 23/24", "no case covers", "shop: first run: 24/24")
		o := w.after(3 * time.Hour).says("other cannot be tested")
		o.equal("times that the reason is given", 1, strings.Count(o.text(), "503"))
	})
}
