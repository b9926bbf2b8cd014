package watcher_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

func TestAFailureIsFollowedFromDevToStable(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(153))
		w.cycle().ran("installed", "chrome-stable", "chrome-beta", "chrome-dev").says("first run")

		w.dev.release("153.0.1.1")
		o := w.cycle().ran("installed", "chrome-dev", "installed", "chrome-dev/confirm").flipped("chrome-dev native c3 broke chrome").is(battery.Passed).
			says("Chrome Dev 153 breaks shop: agents cannot use book_seat; it reaches your visitors on 12 February 2000",
				"153.0.9.9", "does not fail this way with what is installed", "Fix it", "watcher battery --site shop --browser dev native")
		o.equal("strict outcome", battery.Failed, o.State.Outcome(true))

		w.beta.patch("153.0.1.1")
		w.cycle().flipped("chrome-beta native c3 broke chrome").silent()
		w.after(6 * day).silent()
		w.after(day).says("shop still fails with Chrome Beta 153", "Digest since")
		w.after(27 * day).says("still fails")
		w.after(day).says("shop still fails with Chrome Beta 153", "it reaches your visitors on 12 February")
		w.after(day).silent()

		w.stable.release("153.0.1.1")
		w.cycle().is(battery.Failed).says("✗ Chrome Stable 153 breaks shop: agents cannot use book_seat; your visitors have it now")

		w.lab.mend()
		w.deploy.patch("d2")
		w.cycle().is(battery.Passed).says("recovered")
	})
}

func TestTheEndOfAFailureInSeveralChannelsIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(151))
		o := w.cycle().says("Chrome Beta 151 breaks", "151.0.9.9", "The same on Chrome Dev 152")
		o.equal("times told", 1, strings.Count(o.text(), "want 0, got 1"))
		w.lab.mend()
		w.deploy.patch("d2")
		w.cycle().says("recovered")
	})
}

func TestChannelsOnOneBuildShareARun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.dev.release("151.0.5.5")
		o := w.cycle().ran("installed", "chrome-stable", "chrome-beta")
		o.equal("Dev's checks", 18, len(o.State.Sites[0].Environment("chrome-dev").Verdicts))
	})
}

func TestAFailureInInstalledIsToldOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.deploy.patch("d2")
		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		w.cycle().flipped("installed native c3 broke site").advises(record.Fix).says("A deploy broke shop").omits("chrome-")

		// A repair that works only on today's browser leaves the candidate's failure to be told.
		w.deploy.patch("d3")
		w.lab.mend()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(152))
		w.cycle().flipped("installed native c3 recovered site", "chrome-dev native c3 broke chrome").says("Chrome Dev 152 breaks")
	})
}

func TestABuildThatIsNotThereYetIsTriedEachCycle(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), fromChrome(153))
		w.lab.unfetchable = map[int]error{153: chrome.ErrNotPublished}
		w.dev.release("153.0.1.1")
		o := w.cycle().is(battery.Passed).says("Chrome Dev 153.0.1.1 is not tested yet")
		o.equal("strict outcome", battery.Inconclusive, o.State.Outcome(true))
		w.after(6 * time.Hour).silent()
		w.lab.unfetchable = nil
		w.after(time.Minute).says("Chrome Dev 153 breaks")
	})
}

func TestCanarysBuildDoesNotStandInForDev(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.lab.onlyLaterBranch = 153
		w.dev.release("153.0.1.1")
		w.cycle().says("Chrome Dev 153.0.1.1 is not tested yet")
	})
}

func TestAFailedDownloadIsInconclusive(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.lab.unfetchable = map[int]error{153: errors.New("cut off")}
		w.dev.release("153.0.1.1")
		w.cycle().flipped().is(battery.Inconclusive).says("Not fully tested", "could not run on chrome-dev: cut off")
	})
}

func TestAChannelThatCannotBeBuiltIsUntestedAndNoError(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.Download = false
		w.start()
		w.dev.release("153.0.1.1")
		w.cycle().ran("installed").is(battery.Passed).omits("✓").
			says("not every new release was tested", "Chrome Dev 153.0.1.1 was not tested", "sources.chrome.download")
	})
}

func TestACandidatesContractDifferenceCanBeMadeKnown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.spoil(contractDiffers(battery.Native, "title", battery.FaultContract), fromChrome(152))
		o := w.cycle().advises(record.Review).says("differs from its contract on Chrome Dev 152", "Review it", `check: "contract"`)

		w.editBattery("known.yaml", "", strings.Replace(o.Cycle.Guidance[0].Known, `reason: ""`, "reason: harmless", 1))
		w.freeze("accept Dev's title")
		w.cycle().advises(record.NoAction).says("recovered")

		w.lab.mend()
		w.dev.release("152.0.2.2")
		w.cycle().says("the known difference in contract no longer occurs (harmless)")
	})
}

func TestTheNewestPolyfill(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(wrongEffect(battery.Polyfill, "c3"), withNewPolyfill)
		w.polyfill.release("0.3.0")
		w.cycle().flipped("polyfill-latest polyfill c3 broke polyfill").is(battery.Passed).
			says(polyfillName+"@0.3.0 breaks shop: agents cannot use book_seat; nobody is affected until you upgrade", "--polyfill "+polyfillName+"@0.3.0 polyfill")

		w.site().Polyfill = polyfillName + "@0.3.0"
		w.cycle().flipped("installed polyfill c3 broke polyfill").is(battery.Failed).says("broke shop").omits("no longer tested")
	})
}

func TestTheNewestPolyfillIsOptInBehindALogin(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Target.Cookies = map[string]secret.String{"session": "s3cret"}
		w.start()
		w.polyfill.release("0.3.0")
		w.cycle().ran("installed").says("was not tested", "polyfill_latest")
		w.site().PolyfillLatest = new(true)
		w.cycle().ran("polyfill-latest")
	})
}

func TestTheNewestSDK(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Upgrade = &lab.Upgrade{SDK: w.sdk.id}
		w.start()
		w.lab.spoil(wrongEffect(battery.MCP, "c3"), func(job runner.Job) bool { return job.Environment.Server.Dir == "2.0.0" })
		w.sdk.release("1.9.0")
		w.cycle().says("tested on sdk-latest (1.9.0): 6/6 pass")
		w.sdk.release("2.0.0")
		w.cycle().flipped("sdk-latest mcp c3 broke sdk").says("SDK 2.0.0 breaks shop: agents cannot use book_seat", "--env sdk-latest mcp")
	})
}

func TestAChangeInAnEnginesAbilitiesIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.amend = func(job runner.Job, r *runner.Result) {
			input := map[bool]string{false: "text", true: "object"}[fromChrome(153)(job)]
			r.Abilities = map[battery.Mode]map[string]string{battery.Native: {"input": input}}
		}
		w.cycle().omits("abilities")
		w.dev.release("153.0.1.1")
		o := w.cycle().says("No flips").omits("abilities")
		o.equal("the thread", "shop: the native engine's abilities changed on chrome-dev: input: text → object", o.posted[0].Details[0].Lines[0].Text)
	})
}

func TestACandidateIsNotBlamedForAnOutageOfTheBackEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c3"), inRunsFrom(2))
		w.after(day).flipped("installed native c3 broke unknown").is(battery.Failed).says("shop is broken")
	})
}

func TestADifferenceOnDevDoesNotSilenceABreakOnBeta(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.spoil(contractDiffers(battery.Native, "title", battery.FaultContract), fromChrome(152))
		w.cycle().says("differs from its contract on Chrome Dev")
		w.lab.spoil(contractDiffers(battery.Native, "", battery.FaultMissingTool), fromChrome(151))
		w.deploy.patch("d2")
		w.cycle().says("A deploy broke shop with Chrome Beta 151")
		w.spec.commit("b")
		w.cycle().says("24/24 pass; still failing on chrome-beta, chrome-dev")
	})
}

func TestACandidateIsNotTheCauseWhileInstalledCannotRun(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Download, w.Channels = true, []watcher.ChromeChannel{{Name: "beta"}}
		w.start()
		w.lab.broken = errors.New("it does not start")
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.after(day).flipped("chrome-beta native c1 broke unknown").says("fails with Chrome Beta 151").omits("breaks")
	})
}

func TestNoSDKIsListedWhereNoneIsWatched(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Upstream = nil
		o := w.cycle()
		o.equal("environments", 1, len(o.State.Sites[0].Environments))
	})
}

func TestALateFlipInInstalledReachesEveryCandidate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.lab.unfetchable = map[int]error{152: errors.New("503")}
		w.lab.spoil(contractDiffers(battery.Native, "title", battery.FaultContract), nil)
		w.start()

		w.lab.mend()
		w.lab.unfetchable = nil
		w.lab.spoil(wrongEffect(battery.Native, "c2"), fromChrome(152))
		w.cycle().ran("chrome-dev", "installed", "chrome-dev/confirm")
		w.cycle().ran("chrome-stable", "chrome-beta").is(battery.Passed)
	})
}

func TestAPolyfillThatLosesFormToolsIsTold(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Changes = watcher.FlipsOnly
		w.start()
		w.lab.spoil(battery.Verdict{Mode: battery.Polyfill, ID: battery.CheckContract, Status: battery.Pass, Excused: []string{"book_seat"}}, withNewPolyfill)
		w.polyfill.release("0.3.0")
		w.cycle().says("agents do not get book_seat with "+polyfillName+"@0.3.0", "on polyfill-latest")
		w.after(day).silent()
		w.site().Polyfill = polyfillName + "@0.3.0"
		w.cycle().says("agents do not get book_seat", "on installed")
		w.after(day).silent()
	})
}

func TestABusySiteDoesNotMakeAPendingBuildAnOutage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withChannels()
		w.start()
		w.lab.unfetchable = map[int]error{153: chrome.ErrNotPublished}
		w.dev.release("153.0.1.1")
		w.cycle()
		w.lab.busy = "shop"
		w.after(3 * time.Hour).silent()
	})
}
