package decide

import (
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

const twin = "polyfill-latest-firefox"

// inFirefox gives the site Firefox, and a polyfill that has a newer release. It has one mode.
func inFirefox(r *rig) {
	r.Modes, r.polyfill = []battery.Mode{battery.Polyfill}, "shim@1.0.0"
	r.facts.Firefox, r.facts.NewPolyfill, r.facts.Site.Polyfill = "firefox", true, r.polyfill
	r.facts.Channels = []candidate.Channel{{Name: "beta", Path: "beta"}}
	r.releasePolyfill("1.1.0")
}

func (r *rig) releasePolyfill(version string) *rig {
	r.facts.Readings[sources.ID{Kind: sources.KindPolyfill, Name: "shim"}] = sources.Reading{Version: version}
	return r
}

func anyFirefox(ask Ask) bool { return ask.Recipe.Browser.Firefox }

func TestAReleaseIsNotBlamedForWhatBrokeInItsBaseUnseen(t *testing.T) {
	r := started(t, inFirefox).spoil("polyfill a", wrong, anyFirefox).releasePolyfill("1.2.0").cycle()
	r.ran("polyfill-latest setup-changed, polyfill-latest-firefox setup-changed, comparison, firefox comparison, comparison, firefox confirm").open("firefox failing")
	r.cycle().ran("firefox recheck")
}

func TestABaseThatRanInThisCycleIsNotRunAgain(t *testing.T) {
	r := started(t, inFirefox).spoil("polyfill a", wrong, in(twin)).deploy().cycle().open(twin + " failing")
	runs := 0
	for _, run := range r.last.Runs {
		if run.Env == record.Firefox {
			runs++
		}
	}
	r.is("runs of firefox", 1, runs)
}

func TestAReleasesFailureIsToldOnceItsBaseNoLongerHidesIt(t *testing.T) {
	r := started(t, inFirefox, with("polyfill a", wrong, anyFirefox)).open("firefox failing")
	r.mend().spoil("polyfill a", wrong, in(twin)).cycle().open(twin + " failing").
		ran("firefox recheck, polyfill-latest-firefox setup-changed, comparison, polyfill-latest-firefox confirm")
}
