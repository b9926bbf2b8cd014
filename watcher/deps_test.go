package watcher_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
)

// bundles gives the site an upgrade for packages that are locked at 1.0.0, and runs the first cycle.
func (w *world) bundles(names ...string) (feeds []*feed) {
	w.site().App = &lab.App{Packages: names}
	for _, name := range names {
		feeds = append(feeds, newFeed(sources.KindDependency, name, "1.0.0"))
		w.Upstream = append(w.Upstream, feeds[len(feeds)-1])
	}
	w.start()
	return feeds
}

func has(release string) func(runner.Job) bool {
	return func(job runner.Job) bool { return strings.Contains(builtWith(job), release) }
}

func TestAHarmlessReleaseIsOneLine(t *testing.T) {
	inWorld(t, func(w *world) {
		w.bundles("hooks")[0].release("1.1.0")
		o := w.cycle().ran("installed", "deps-latest").says("shop: safe to upgrade to hooks@1.1.0: 18/18 pass")
		o.equal("sections", 0, len(o.posted[0].Sections)).equal("tone", notify.Good, o.posted[0].Tone)
		w.cycle().ran().silent()
	})
}

func TestOfSeveralReleasesTheOneThatBreaksIsNamed(t *testing.T) {
	inWorld(t, func(w *world) {
		feeds := w.bundles("core", "hooks", "types")
		for _, feed := range feeds {
			feed.release("2.0.0")
		}
		// Holding back core or types alone fails too, as they only work in step.
		w.lab.spoil(wrongEffect(battery.Native, "c1"), func(job runner.Job) bool { return has("hooks@2")(job) || has("core@2")(job) != has("types@2")(job) })
		o := w.cycle().flipped("deps-latest native c1 broke dependency").is(battery.Passed).
			says("hooks@2.0.0 breaks shop", "visitors are not affected until you upgrade", "Cause: hooks 1.0.0 → 2.0.0;", "--env deps-latest native").omits("core@")
		o.equal("package", "hooks", o.Cycle.Flips[0].Package)
		w.after(day).silent()

		w.lab.mend()
		feeds[1].release("2.0.1")
		o = w.cycle().flipped("deps-latest native c1 recovered dependency").says("recovered", "safe to upgrade")
		o.equal("package", "hooks", o.Cycle.Flips[0].Package)
	})
}

func TestAFailureThatAnotherPackageTakesOverIsToldAgain(t *testing.T) {
	for fix, want := range map[string]string{"2.0.1": "hooks", "1.0.0": "hooks", "2.0.0": "core, hooks"} {
		t.Run("core at "+fix, func(t *testing.T) {
			inWorld(t, func(w *world) {
				feeds := w.bundles("core", "hooks")
				w.lab.spoil(wrongEffect(battery.Native, "c1"), func(job runner.Job) bool { return has("core@2.0.0")(job) || has("hooks@2")(job) })
				feeds[0].release("2.0.0")
				w.cycle().says("core@2.0.0 breaks shop")
				feeds[1].release("1.1.0")
				w.cycle().flipped()

				feeds[0].release(fix)
				feeds[1].release("2.0.0")
				o := w.cycle().flipped("deps-latest native c1 changed dependency").says("hooks@2.0.0", "hooks 1.0.0 → 2.0.0")
				o.equal("package", want, o.Cycle.Flips[0].Package)
				feeds[1].release("2.1.0")
				w.cycle().flipped()
			})
		})
	}
}

func TestPackagesThatOnlyWorkInStepAreNamedTogether(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, feed := range w.bundles("core", "hooks", "types") {
			feed.release("2.0.0")
		}
		w.lab.spoil(wrongEffect(battery.Native, "c1"), func(job runner.Job) bool { return has("core@2")(job) || has("types@2")(job) })
		o := w.cycle().says("core@2.0.0, types@2.0.0 breaks shop")
		o.equal("package", "core, types", o.Cycle.Flips[0].Package)
	})
}

func TestALocalBuildsOwnFailureIsNeitherBlamedNorCalledSafe(t *testing.T) {
	inWorld(t, func(w *world) {
		w.bundles("hooks")[0].release("1.1.0")
		w.lab.spoil(wrongEffect(battery.Native, "c1"), has("hooks"))
		o := w.cycle().flipped().is(battery.Passed).says("not every check could be compared", "1 skipped").omits("safe to")
		o.equal("tone", notify.Info, o.posted[0].Tone)
	})
}

func TestAReleaseIsUntestedWhileTheLockedBuildProvesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*scriptedLab){
		"it fails every case": func(l *scriptedLab) {
			for _, id := range []string{"c1", "c2", "c3", "c4", "c5", "c6"} {
				l.spoil(wrongEffect(battery.Native, id), has("hooks"))
			}
		},
		"it cannot run": func(l *scriptedLab) {
			l.spoil(wrongEffect(battery.Native, "c1"), has("hooks@1.1.0"))
			l.spoil(couldNotRun(battery.Native, "c1"), has("hooks@1.0.0"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.bundles("hooks")[0].release("1.1.0")
				spoil(w.lab)
				w.cycle().flipped().is(battery.Inconclusive).says("Not fully tested", "a build on the locked versions")
			})
		})
	}
}

func TestBisectIsOfferedWhereReleasesWereSkipped(t *testing.T) {
	for want, change := range map[string]func(*world){
		"hooks --good 1.1.0 --bad 2.0.0": func(w *world) {
			hooks := w.bundles("hooks")[0]
			hooks.release("1.1.0")
			w.cycle()
			hooks.release("2.0.0")
			w.lab.spoil(wrongEffect(battery.Native, "c1"), has("hooks@2"))
		},
		polyfillName + " --good 0.2.1 --bad 0.3.0": func(w *world) {
			w.start()
			w.polyfill.release("0.3.0")
			w.lab.spoil(wrongEffect(battery.Polyfill, "c1"), withNewPolyfill)
		},
		"chrome --good 150.0.1.1 --bad 156.0.1.1": func(w *world) {
			w.start()
			w.lab.installed = "156.0.1.1"
			w.lab.spoil(wrongEffect(battery.Native, "c1"), fromChrome(156))
		},
		"": func(w *world) {
			hooks := w.bundles("hooks")[0]
			hooks.release("2.0.0")
			hooks.data = []byte(`{"previous": "1.0.0"}`)
			w.lab.spoil(wrongEffect(battery.Native, "c1"), has("hooks@2"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, func(w *world) {
				change(w)
				if o := w.cycle(); want == "" {
					o.says("breaks shop").omits("bisect")
				} else {
					o.says("watcher bisect " + want + " --site shop")
				}
			})
		})
	}
}

func TestAReleaseThatNoRunUsedGetsNoTick(t *testing.T) {
	onlyMode := func(w *world, surface string) {
		w.site().Battery = t.TempDir()
		w.editBattery("contract.json", "", `{"`+surface+`": {"read": {}}}`)
		w.editBattery("cases.yaml", "", `[{id: look, tool: read, expect: {result: {ok: true}}}]`)
		w.freeze("one surface")
	}
	for name, change := range map[string]func(*world){
		"an SDK, for a site with no server": func(w *world) { onlyMode(w, "webmcp"); w.start(); w.sdk.release("1.9.0") },
		"Chrome, for a site with no page":   func(w *world) { onlyMode(w, "mcp"); w.withChannels(); w.start(); w.beta.release("153.0.1.1") },
		"a polyfill below the pinned one":   func(w *world) { w.start(); w.polyfill.release("0.1.0") },
		"a package below the locked one":    func(w *world) { w.bundles("hooks")[0].release("0.9.0") },
		"Chrome, ahead of its channel's binary": func(w *world) {
			w.withChannels()
			w.Channels[1].Path = w.lab.installed
			w.start()
			w.beta.release("153.0.1.1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				change(w)
				o := w.cycle().says("not every new release was tested", "was not tested")
				o.equal("tone", notify.Info, o.posted[0].Tone)
			})
		})
	}
}

func (w *world) withFirefox() {
	w.Firefox = filepath.Join(w.t.TempDir(), "firefox")
	must(w.t, os.WriteFile(w.Firefox, []byte("153.0"), 0o600))
	w.lab.amend = func(job runner.Job, result *runner.Result) {
		if inFirefox(job) {
			result.Used.BrowserProduct = "Firefox"
		}
	}
}

func inFirefox(job runner.Job) bool { return job.Environment.Browser.Firefox }

func TestAReleaseThatBreaksFirefoxAloneIsNotSafe(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFirefox()
		hooks := w.bundles("hooks")[0]
		hooks.release("1.1.0")
		o := w.cycle().ran("installed", "deps-latest", "deps-latest-firefox").says("safe to upgrade to hooks@1.1.0: 28/28 pass")
		o.equal("sections", 0, len(o.posted[0].Sections))

		hooks.release("2.0.0")
		w.lab.spoil(wrongEffect(battery.Polyfill, "c1"), func(job runner.Job) bool { return inFirefox(job) && has("hooks@2")(job) })
		w.cycle().flipped("deps-latest-firefox polyfill c1 broke dependency").is(battery.Passed).omits("safe to").
			says("hooks@2.0.0 in Firefox breaks shop", "--env deps-latest --browser firefox polyfill", "--bad 2.0.0 --site shop --browser firefox")
	})
}

func TestAPolyfillThatBreaksFirefoxAloneGetsNoTick(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFirefox()
		w.start()
		w.polyfill.release("0.3.0")
		w.lab.spoil(wrongEffect(battery.Polyfill, "c1"), func(job runner.Job) bool { return inFirefox(job) && withNewPolyfill(job) })
		w.cycle().flipped("polyfill-latest-firefox polyfill c1 broke polyfill").says("@0.3.0 in Firefox breaks shop").omits("tested on")
	})
}

func TestAReleaseThatBreaksBothBrowsersIsToldOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFirefox()
		w.bundles("hooks")[0].release("2.0.0")
		w.lab.spoil(wrongEffect(battery.Polyfill, "c1"), has("hooks@2"))
		w.cycle().says("hooks@2.0.0 breaks shop", "The same on hooks@2.0.0 in Firefox").omits("in Firefox breaks")
	})
}

func TestWhatFailsInFirefoxAlreadyIsNotPutOnARelease(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withFirefox()
		w.lab.spoil(wrongEffect(battery.Polyfill, "c1"), inFirefox)
		w.site().App = &lab.App{Packages: []string{"hooks"}}
		hooks := newFeed(sources.KindDependency, "hooks", "1.0.0")
		w.Upstream = append(w.Upstream, hooks)
		w.cycle()
		hooks.release("1.1.0")
		w.polyfill.release("0.3.0")
		w.cycle().flipped().says("not every check could be compared").omits("safe to")
	})
}

func TestAReleasesAlertLeadsWithTheThrowAndExplainsItsSkips(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, feed := range w.bundles("core", "hooks") {
			feed.release("2.0.0")
		}
		schema := contractDiffers(battery.Native, "inputSchema", battery.FaultContract)
		schema.Detail = `seat of the input schema is now {"_def":{"typeName":"ZodEnum","values":["skiff","canoe","punt"]},"~standard":{"vendor":"zod"}}`
		schema.Differences[0].Text = schema.Detail
		w.lab.spoil(schema, has("core@2"))
		for _, id := range []string{"c1", "c2"} {
			throw := wrongEffect(battery.Native, id)
			throw.Clues = []battery.Clue{{Kind: battery.ClueException, Text: "TypeError: no execute"}}
			w.lab.spoil(throw, has("hooks@2"))
		}
		w.lab.spoil(battery.Verdict{Mode: battery.Native, ID: "c3", Status: battery.Skip, Detail: "it needs {{seat}}"}, has("hooks@2"))
		o := w.cycle().says(`is now {"_def"`, "Skips c3 in native (c3: it needs {{seat}})", "bisect hooks").omits("~standard")
		o.equal("the throw leads", true, strings.Contains(o.posted[0].Sections[0].Lines[0].Text, "no execute"))
	})
}
