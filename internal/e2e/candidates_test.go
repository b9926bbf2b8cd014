package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/nodeserver"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

// publishBeta serves a real browser, in a zip, as Beta's build.
func (r *rig) publishBeta(version, browser string) {
	r.Upstream.SetChannel("beta", version)
	r.Upstream.Builds.Publish(version, browser)
}

// onChrome150 installs Chromium 150, which Beta serves too.
func (r *rig) onChrome150() {
	r.useBrowser(testenv.OldHeadlessShell(r.t))
	r.configure("download: false", "download: true")
	r.publishBeta("150.0.7000.1", testenv.OldHeadlessShell(r.t))
}

// usePolyfill pins a release of the polyfill that most sites have, and makes it the latest.
func (r *rig) usePolyfill(version string) {
	r.publishPolyfill(version)
	r.configure("@w3c/webmcp-polyfill@0.2.1", "@mcp-b/webmcp-polyfill@"+version)
}

func (r *rig) publishPolyfill(version string) {
	r.Upstream.NPM.Publish("@mcp-b/webmcp-polyfill", version, testenv.NodeModule(r.t, "mcp-b-polyfill-"+version[:1]))
}

func TestBetaBreaksTheOldName(t *testing.T) {
	r := newRig(t)
	r.onChrome150()
	r.usePolyfill("4.0.0")
	r.deployOldName()
	r.acceptChrome150()
	r.checkNow(0).says("first run")

	r.publishBeta("156.0.8000.1", testenv.HeadlessShell(t))
	r.Upstream.Schedule.Set(156, time.Date(2099, time.January, 19, 0, 0, 0, 0, time.UTC))
	c := r.checkNow(0).flipped(map[string]int{"chrome-beta native broke chrome": 7}).
		says("Chrome Beta 156 breaks workshops", "it reaches your visitors on 19 January 2099", "reads navigator.modelContext",
			"does not fail this way with what is installed", "Fix it", "--browser beta native")
	r.checkNow(1, "--strict").ran(false).silent()
	r.watcher(1, strings.Fields(c.Guidance[0].Command)[1:]...)
}

// acceptChrome150 takes the one hint that Chromium 150 does not carry out of the contract.
func (r *rig) acceptChrome150() {
	r.Edit("site/app.js", "annotations: { consequentialHint: true }", "annotations: {}")
	r.Edit("battery/contract.json", `"consequentialHint": true`, "")
	r.watcher(0, "freeze", "--reason", "Chromium 150 has no consequentialHint")
}

func TestTheEntryForAHintThatTheBrowserDropsCanBePasted(t *testing.T) {
	r := newRig(t)
	r.useBrowser(testenv.OldHeadlessShell(t))
	c := r.checkNow(1).says("described differently", "not the site's doing")
	r.Write("battery/known.yaml", strings.Replace(c.Guidance[0].Known, `reason: ""`, "reason: an old browser", 1))
	r.watcher(0, "freeze", "--reason", "an old browser")
	r.watcher(0, "battery", "native")
}

func TestADeployThatCoincidesWithAReleaseIsBlamedOnTheSite(t *testing.T) {
	r := newRig(t)
	r.onChrome150()
	r.acceptChrome150()
	r.checkNow(0).says("first run")

	r.publishBeta("156.0.8000.1", testenv.HeadlessShell(t))
	r.configure(testenv.OldHeadlessShell(t), testenv.HeadlessShell(t))
	r.Edit("site/app.js", "commentsOn(workshop)", "({ comments: [] })")
	r.checkNow(1).flipped(map[string]int{"installed polyfill broke site": 1, "installed native broke site": 1}).
		says("A deploy broke workshops", "Cause: a deploy of your site", "Chrome Beta")
}

func TestAPolyfillUpgradeIsBlamedOnThePolyfill(t *testing.T) {
	r := newRig(t)
	r.usePolyfill("4.0.0")
	// Version 5 no longer gives a tool its second argument.
	r.Edit("site/app.js", "name, call?.signal", "name, call.signal")
	r.checkNow(0).says("first run: 24/24")

	r.publishPolyfill("5.1.0")
	r.checkNow(0).flipped(map[string]int{"polyfill-latest polyfill broke polyfill": 3}).
		says("@mcp-b/webmcp-polyfill@5.1.0 breaks workshops: agents cannot use book_seat", "Fix it")

	r.configure("polyfill@4.0.0", "polyfill@5.1.0")
	r.Edit("site/app.js", "// Starts the page", "// A harmless deploy beside the upgrade. Starts the page")
	r.checkNow(1).flipped(map[string]int{"installed polyfill broke polyfill": 3}).says("@mcp-b/webmcp-polyfill@5.1.0 broke workshops")
}

func TestADamagedDownloadLeavesTheCacheClean(t *testing.T) {
	r := newRig(t)
	r.configure("download: false", "download: true")
	const version = "156.0.8000.1"
	r.publishBeta(version, testenv.HeadlessShell(t))
	for _, damage := range []fakeupstream.Damage{
		fakeupstream.CutOff, fakeupstream.Corrupt, fakeupstream.NotZip, fakeupstream.Oversized,
		fakeupstream.Bomb, fakeupstream.Escaping, fakeupstream.EscapingLink,
	} {
		r.Upstream.Builds.Damage(version, damage)
		c := r.checkNow(3).flipped(nil)
		equal(t, string(damage)+": passed and errors", [2]int{24, 18}, [2]int{c.Passed, c.Errors})
		testrig.Must(t, filepath.WalkDir(r.Path("cache"), func(path string, entry fs.DirEntry, err error) error {
			if strings.Contains(path[len(r.Dir):], "chrome") && !entry.IsDir() && !strings.HasSuffix(path, "lock") {
				t.Errorf("%s left %s", damage, path)
			}
			return err
		}))
	}
	r.Upstream.Builds.Damage(version, fakeupstream.Intact)
	equal(t, "passed", 42, r.checkNow(0).Passed)
}

func TestANewSDKIsTestedInAScratchCopy(t *testing.T) {
	r := newRig(t)
	r.useServerOnly()
	for name, version := range map[string]string{"zod": "4.2.0", "@opentelemetry/api": "1.9.0", "@modelcontextprotocol/core": nodeserver.Newer} {
		r.Upstream.NPM.Publish(name, version, testenv.NodeModule(t, name))
	}
	r.Upstream.NPM.Publish("@modelcontextprotocol/core", nodeserver.Older, testenv.NodeModule(t, "mcp-server-older/node_modules/@modelcontextprotocol/core"))
	r.Upstream.NPM.Publish(nodeserver.Package, nodeserver.Older, testenv.NodeModule(t, "mcp-server-older"))

	server := nodeserver.Dir(t, nodeserver.Older)
	testrig.Must(t, os.RemoveAll(filepath.Join(server, "node_modules")))
	install := r.command("npm", "install", "--no-audit", "--no-fund", "--no-update-notifier", "--registry", r.Upstream.NPM.URL)
	install.Dir = server
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// Both releases serve it equally well, so it is made to give a wrong id on any but the older.
	nodeserver.Edit(t, server, "const bookings = new Set();", `const bookings = new Set();
const { readFileSync } = await import("node:fs");
if (!readFileSync("node_modules/`+nodeserver.Package+`/package.json", "utf8").includes('"`+nodeserver.Older+`"')) workshops[1].id = "w-999";`)
	r.configure(`mcp: {command: ["${WATCHER_BIN}", example-server]}`, `mcp:
      command: [node, server.mjs]
      dir: `+server+`
      upgrade:
        npm: "`+nodeserver.Package+`"
        command: [npm, install, --no-audit, --no-fund, --no-update-notifier, "`+nodeserver.Package+`@{{version}}"]`)
	equal(t, "passed", 4, r.checkNow(0).says("first run").Passed)

	r.Upstream.NPM.Publish(nodeserver.Package, nodeserver.Newer, testenv.NodeModule(t, nodeserver.Package))
	c := r.checkNow(0).flipped(map[string]int{"sdk-latest mcp broke sdk": 1}).says("SDK 2.6.0 breaks workshops: agents cannot use search_workshops", "w-999")
	equal(t, "passed: both checks in installed, and the contract on the new SDK", 3, c.Passed)
}
