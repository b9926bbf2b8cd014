package watcher_test

import (
	"errors"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher/record"
)

func TestCause(t *testing.T) {
	upgrade := func(w *world) { w.lab.installed = "156.0.1.1" }
	deploy := func(w *world) { w.deploy.patch("d2") }
	repin := func(w *world) { w.site().Polyfill = polyfillName + "@0.3.0" }
	commit := func(w *world) { w.spec.commit("b"); w.sdk.release("1.9.0") }
	loseOldBrowser := func(w *world) { w.lab.unfetchable = map[int]error{150: errors.New("offline")} }

	for name, test := range map[string]struct {
		changes  []func(*world)
		unseen   bool
		when     func(runner.Job) bool
		cause    string
		heldBack int
	}{
		"the browser alone":                   {changes: steps(upgrade), when: fromChrome(156), cause: "chrome", heldBack: 1},
		"the back end beside the browser":     {changes: steps(upgrade), cause: "unknown", heldBack: 1},
		"a deploy alone":                      {changes: steps(deploy), cause: "site"},
		"the polyfill alone":                  {changes: steps(repin), when: withNewPolyfill, cause: "polyfill", heldBack: 1},
		"what the run did not use":            {changes: steps(commit), cause: "unknown"},
		"a deploy beside a spec commit":       {changes: steps(deploy, commit), cause: "site"},
		"a deploy beside a browser":           {changes: steps(deploy, upgrade), cause: "site", heldBack: 1},
		"a browser beside a deploy":           {changes: steps(deploy, upgrade), when: fromChrome(156), cause: "chrome", heldBack: 1},
		"the polyfill beside both":            {changes: steps(deploy, upgrade, repin), when: withNewPolyfill, cause: "polyfill", heldBack: 2},
		"a deploy beside both":                {changes: steps(deploy, upgrade, repin), cause: "site", heldBack: 2},
		"a browser that cannot be held back":  {changes: steps(deploy, upgrade, loseOldBrowser), cause: "unknown"},
		"a browser, deploys unseen":           {changes: steps(upgrade), unseen: true, when: fromChrome(156), cause: "chrome", heldBack: 1},
		"an unseen deploy beside the browser": {changes: steps(upgrade), unseen: true, cause: "unknown", heldBack: 1},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				if test.unseen {
					w.site().Deploys = nil
				}
				w.start()
				for _, change := range test.changes {
					change(w)
				}
				w.lab.spoil(wrongEffect(battery.Polyfill, "c3"), test.when)
				runs := []string{"installed", "installed/confirm"}
				for range test.heldBack {
					runs = append(runs, "installed/hold-back")
				}
				w.cycle().flipped("installed polyfill c3 broke " + test.cause).ran(runs...).advises(record.Fix).says("Cause: ")
			})
		})
	}
}

func steps(changes ...func(*world)) []func(*world) { return changes }

func TestABrowserIsNeverTheCauseInMCPMode(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.installed = "156.0.1.1"
		w.lab.spoil(wrongEffect(battery.MCP, "c3"), nil)
		w.cycle().flipped("installed mcp c3 broke unknown")
	})
}

func TestADeployIsASuspectWhileTheSiteCannotBeRead(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.installed, w.deploy.err = "156.0.1.1", errors.New("502")
		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		w.cycle().flipped("installed native c3 broke unknown").omits("your site did not change")
	})
}

func TestADeployThatWasSeenIsTheCauseEvenIfOthersCannotBe(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.deploy.patch("d2")
		w.deploy.data = []byte(`{"unseen": "the page has no scripts of its own"}`)
		w.lab.spoil(missingTool("c1"), nil)
		w.cycle().flipped("installed native c1 broke site").says("Cause: a deploy of your site")
	})
}
